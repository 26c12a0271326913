"""What each method of XlaService does."""

import functools
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any, NoReturn, TypeVar

from grpc import ServicerContext, StatusCode

from tfconfig_msgs._support.wording import printable, shortened
from tfconfig_msgs.xla import _shapes
from tfconfig_msgs.xla._literals import fill_literal, from_literal
from tfconfig_msgs.xla._server.deadline import Deadline
from tfconfig_msgs.xla._server.jobs import Job
from tfconfig_msgs.xla._server.limits import Limits
from tfconfig_msgs.xla._server.programs import Program, flattened, nested, program_of
from tfconfig_msgs.xla._server.refusal import Refusal
from tfconfig_msgs.xla._server.store import Datum, Store
from tfconfig_msgs.xla._server.workers import Workers
from tfconfig_msgs.xla._timeouts import TIMEOUT_KEY
from tfconfig_msgs.xla.pb import xla_pb2 as xla
from tfconfig_msgs.xla.pb.xla_data_pb2 import (
    ComputationStats,
    DeviceHandle,
    ExecutionHandle,
    GlobalDataHandle,
    ShapeProto,
)
from tfconfig_msgs.xla.pb.xla_service_pb2_grpc import XlaServiceServicer

_Request = TypeVar("_Request")
_Response = TypeVar("_Response")


def _rpc(
    method: Callable[["JaxlibServicer", _Request, Deadline], _Response],
) -> Callable[["JaxlibServicer", _Request, ServicerContext], _Response]:
    """Gives the method its deadline, and turns its failures into gRPC's codes."""

    @functools.wraps(method)
    def handle(self: "JaxlibServicer", request: _Request, context: ServicerContext) -> _Response:
        try:
            asked = (float(v) for key, v in context.invocation_metadata() if key == TIMEOUT_KEY)
            seconds = min([self._limits.deadline_seconds, *asked])
            return method(self, request, Deadline(seconds, context))
        except (Refusal, ValueError) as error:
            code = error.code if isinstance(error, Refusal) else StatusCode.INVALID_ARGUMENT
            # gRPC replaces details of more than a few KiB with an error of its own.
            context.abort(code, printable(shortened(str(error), 600)))

    return handle


def _unimplemented(reason: str) -> Any:
    def refuse(self: object, request: object, context: ServicerContext) -> NoReturn:
        context.abort(StatusCode.UNIMPLEMENTED, reason)

    return refuse


class JaxlibServicer(XlaServiceServicer):
    CreateChannelHandle = _unimplemented("channels serve Send and Recv, which need several devices")
    WaitForExecution = _unimplemented("no method of the service starts an asynchronous execution")
    TransferToInfeed = _unimplemented("jaxlib's devices have no infeed")
    TransferFromOutfeed = _unimplemented("jaxlib's devices have no outfeed")
    LoadData = _unimplemented("it reads ColumnIO, which XLA itself never implemented")

    def __init__(self, workers: Workers, limits: Limits) -> None:
        self._store = Store(limits.stored_mib << 20)
        self._workers = workers
        self._limits = limits

    @_rpc
    def TransferToServer(
        self, request: xla.TransferToServerRequest, deadline: Deadline
    ) -> xla.TransferToServerResponse:
        _require_device(request.device_handle)
        datum = Datum(from_literal(request.literal), deepcopy(request.literal.shape))
        return xla.TransferToServerResponse(data=self._store_data([datum], deadline)[0])

    @_rpc
    def TransferToClient(
        self, request: xla.TransferToClientRequest, _: Deadline
    ) -> xla.TransferToClientResponse:
        value, shape = self._store.datum(request.data.handle)
        if request.HasField("shape_with_layout"):
            _shapes.validate(request.shape_with_layout)
            _shapes.require_match("shape_with_layout", request.shape_with_layout, shape)
            shape = request.shape_with_layout
        response = xla.TransferToClientResponse()
        self._require_sendable(shape)
        fill_literal(response.literal, value, shape)
        return response

    @_rpc
    def GetShape(self, request: xla.GetShapeRequest, _: Deadline) -> xla.GetShapeResponse:
        return xla.GetShapeResponse(shape=self._store.datum(request.data.handle).shape)

    @_rpc
    def Unregister(self, request: xla.UnregisterRequest, _: Deadline) -> xla.UnregisterResponse:
        self._store.remove_data(data.handle for data in request.data)
        return xla.UnregisterResponse()

    @_rpc
    def DeconstructTuple(
        self, request: xla.DeconstructTupleRequest, deadline: Deadline
    ) -> xla.DeconstructTupleResponse:
        elements = self._elements(request.tuple_handle, deadline)
        return xla.DeconstructTupleResponse(element_handles=elements)

    @_rpc
    def Unpack(self, request: xla.UnpackRequest, deadline: Deadline) -> xla.UnpackResponse:
        return xla.UnpackResponse(tied_data=self._elements(request.data, deadline))

    @_rpc
    def GetDeviceHandles(
        self, request: xla.GetDeviceHandlesRequest, _: Deadline
    ) -> xla.GetDeviceHandlesResponse:
        if request.device_count < 1:
            raise ValueError("device_count must be positive")
        if request.device_count > 1:
            raise Refusal(StatusCode.RESOURCE_EXHAUSTED, "this server has one device")
        return xla.GetDeviceHandlesResponse(device_handles=[DeviceHandle(handle=0, device_count=1)])

    @_rpc
    def ResetDevice(self, request: xla.ResetDeviceRequest, _: Deadline) -> xla.ResetDeviceResponse:
        _require_device(request.device_handle)
        self._store.clear_data()
        return xla.ResetDeviceResponse()

    @_rpc
    def Compile(self, request: xla.CompileRequest, deadline: Deadline) -> xla.CompileResponse:
        program = program_of(request.computation, request.execution_options)
        if request.input_shape_with_layout:
            program.require_arguments(request.input_shape_with_layout)
        self._workers.run(Job(program.module), deadline)
        return xla.CompileResponse(handle=ExecutionHandle(handle=self._store.add_program(program)))

    @_rpc
    def Execute(self, request: xla.ExecuteRequest, deadline: Deadline) -> xla.ExecuteResponse:
        result = self._run(self._store.program(request.handle.handle), request.arguments, deadline)
        return xla.ExecuteResponse(output=self._store_data([result], deadline)[0])

    @_rpc
    def ExecuteGraphParallel(
        self, request: xla.ExecuteGraphParallelRequest, deadline: Deadline
    ) -> xla.ExecuteParallelResponse:
        programs = []
        for graph in request.requests:
            for device in graph.execution_options.device_handles:
                _require_device(device)
            programs.append(
                (program_of(graph.computation, graph.execution_options), graph.arguments)
            )
        self._store.require_room(program.result for program, _ in programs)
        results = [self._run(program, arguments, deadline) for program, arguments in programs]
        outputs = self._store_data(results, deadline)
        return xla.ExecuteParallelResponse(
            responses=[xla.ExecuteResponse(output=o) for o in outputs]
        )

    @_rpc
    def ComputeConstantGraph(
        self, request: xla.ComputeConstantGraphRequest, deadline: Deadline
    ) -> xla.ComputeConstantResponse:
        program = program_of(request.computation, xla.ExecutionOptions())
        if request.HasField("output_layout"):
            program.result.layout.CopyFrom(request.output_layout)
            _shapes.validate(program.result)
        self._require_sendable(program.result)
        response = xla.ComputeConstantResponse()
        value, shape = self._run(program, [], deadline)
        fill_literal(response.literal, value, shape)
        return response

    @_rpc
    def GetComputationGraphStats(
        self, request: xla.ComputationGraphStatsRequest, deadline: Deadline
    ) -> xla.ComputationStatsResponse:
        program = program_of(request.computation, xla.ExecutionOptions())
        done = self._workers.run(Job(program.module), deadline)
        stats = ComputationStats(flop_count=done.flops, transcendental_count=done.transcendentals)
        return xla.ComputationStatsResponse(stats=stats)

    def _run(
        self, program: Program, handles: Iterable[GlobalDataHandle], deadline: Deadline
    ) -> Datum:
        arguments = [self._store.datum(handle.handle) for handle in handles]
        program.require_arguments([argument.shape for argument in arguments])
        self._store.require_room([program.result])
        arrays = [array for argument in arguments for array in flattened(argument.value)]
        done = self._workers.run(Job(program.module, arrays, self._store.limit), deadline)
        return Datum(nested(iter(done.results), program.result), program.result)

    def _elements(self, handle: GlobalDataHandle, deadline: Deadline) -> list[GlobalDataHandle]:
        value, shape = self._store.datum(handle.handle)
        if not isinstance(value, tuple):
            raise ValueError(f"the data is {_shapes.describe(shape)}, not a tuple")
        return self._store_data(
            [Datum(*part) for part in zip(value, shape.tuple_shapes, strict=True)], deadline
        )

    def _store_data(self, data: Sequence[Datum], deadline: Deadline) -> list[GlobalDataHandle]:
        deadline.require_client()  # Nobody would free a handle that is never received.
        return [GlobalDataHandle(handle=handle) for handle in self._store.add_data(data)]

    def _require_sendable(self, shape: ShapeProto) -> None:
        """gRPC would refuse it too, but only after it has been built."""
        if (size := _shapes.byte_size(shape)) > self._limits.message_mib << 20:
            details = f"{size} bytes do not fit in a message of {self._limits.message_mib} MiB"
            raise Refusal(StatusCode.RESOURCE_EXHAUSTED, details)


def _require_device(device: DeviceHandle) -> None:
    if device.handle:
        raise Refusal(StatusCode.NOT_FOUND, f"no device has the handle {device.handle}")
