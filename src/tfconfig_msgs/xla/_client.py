"""Runs a computation on an XlaService: transfers, compiles, executes and fetches."""

from contextlib import suppress

import grpc

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs.xla._literals import Value, ValueLike, from_literal, to_literal
from tfconfig_msgs.xla.pb import xla_pb2 as xla
from tfconfig_msgs.xla.pb.hlo_pb2 import HloModuleProto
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

    def run(
        self,
        computation: HloModuleProto | bytes,
        *arguments: ValueLike,
        timeout: float | None = None,
    ) -> Value:
        """Sends the arguments, compiles, executes, fetches the result, and frees all that data.

        `computation` may be serialized. `timeout` is in seconds, for each of the calls.
        """
        if not isinstance(computation, HloModuleProto):
            computation = parsed(HloModuleProto, bytes(memoryview(computation)))
        compilation = xla.CompileRequest(computation=computation)
        handles = []
        try:
            for argument in arguments:
                transfer = xla.TransferToServerRequest(literal=to_literal(argument))
                compilation.input_shape_with_layout.append(transfer.literal.shape)
                handles.append(self._stub.TransferToServer(transfer, timeout).data)
            executable = self._stub.Compile(compilation, timeout).handle
            execution = xla.ExecuteRequest(handle=executable, arguments=handles)
            handles.append(self._stub.Execute(execution, timeout).output)
            fetch = xla.TransferToClientRequest(data=handles[-1])
            return from_literal(self._stub.TransferToClient(fetch, timeout).literal)
        finally:
            if handles:
                with suppress(grpc.RpcError):  # It must not hide the result, or the first error.
                    self._stub.Unregister(xla.UnregisterRequest(data=handles), _CLEAN_UP_SECONDS)

    def close(self) -> None:
        """Closes the channel, unless it was passed in."""
        if self._owns_channel:
            self._channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
