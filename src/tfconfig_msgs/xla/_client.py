"""Runs a computation on an XlaService: transfers, compiles, executes and fetches."""

from contextlib import suppress

import grpc

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs.xla._literals import Value, ValueLike, from_literal, to_literal
from tfconfig_msgs.xla._timeouts import LateCalls, seconds_of
from tfconfig_msgs.xla.pb import xla_pb2 as xla
from tfconfig_msgs.xla.pb.hlo_pb2 import HloModuleProto
from tfconfig_msgs.xla.pb.xla_data_pb2 import GlobalDataHandle
from tfconfig_msgs.xla.pb.xla_service_pb2_grpc import XlaServiceStub

_CHANNEL_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
_CLEAN_UP_SECONDS = 10


@public("tfconfig_msgs.xla")
class Client:
    """Runs computations on the server at an address such as `127.0.0.1:50051`, or on a channel.

    As a context manager it closes the channel, if it opened it. Failures are `grpc.RpcError`s.
    """

    def __init__(self, target: str | grpc.Channel) -> None:
        self._owns_channel = isinstance(target, str)
        self._channel = (
            grpc.insecure_channel(target, _CHANNEL_OPTIONS) if isinstance(target, str) else target
        )
        self._stub = XlaServiceStub(self._channel)
        self._late_calls = LateCalls()

    def run(
        self,
        computation: HloModuleProto | bytes,
        *arguments: ValueLike,
        timeout: float | None = None,
    ) -> Value:
        """Sends the arguments, compiles, executes, fetches the result, and frees all that data.

        `computation` may be serialized. `timeout` is in seconds, for each of the calls;
        None and `math.inf` are no limit.
        """
        timeout = seconds_of(timeout)
        if not isinstance(computation, HloModuleProto):
            computation = parsed(HloModuleProto, bytes(memoryview(computation)))
        compilation = xla.CompileRequest(computation=computation)
        self._late_calls.wait(timeout)
        handles = []
        try:
            for argument in arguments:
                transfer = xla.TransferToServerRequest(literal=to_literal(argument))
                compilation.input_shape_with_layout.append(transfer.literal.shape)
                handles.append(self._transfer(transfer, timeout))
            executable = self._stub.Compile(compilation, timeout).handle
            execution = xla.ExecuteRequest(handle=executable, arguments=handles)
            handles.append(self._execute(execution, timeout))
            fetch = xla.TransferToClientRequest(data=handles[-1])
            return from_literal(self._stub.TransferToClient(fetch, timeout).literal)
        finally:
            if handles:
                self._free(*handles)

    def close(self) -> None:
        """Waits for the answers of calls that timed out, and closes a channel that it opened."""
        self._late_calls.wait()
        if self._owns_channel:
            self._channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _transfer(
        self, request: xla.TransferToServerRequest, timeout: float | None
    ) -> GlobalDataHandle:
        method = self._stub.TransferToServer
        return self._late_calls.call(method, request, timeout, lambda r: self._free(r.data)).data

    def _execute(self, request: xla.ExecuteRequest, timeout: float | None) -> GlobalDataHandle:
        method = self._stub.Execute
        return self._late_calls.call(
            method, request, timeout, lambda r: self._free(r.output)
        ).output

    def _free(self, *handles: GlobalDataHandle) -> None:
        with suppress(grpc.RpcError):  # It must not hide the result, or the first error.
            self._stub.Unregister(xla.UnregisterRequest(data=handles), _CLEAN_UP_SECONDS)
