"""Short forms of the calls to a running server."""

from contextlib import contextmanager

import grpc
import pytest

from support import run
from tfconfig_msgs import xla
from tfconfig_msgs.xla.pb import xla_pb2 as pb


class Session:
    def __init__(self, process):
        self.process = process
        self.channel = grpc.insecure_channel(
            process.address, [("grpc.max_receive_message_length", -1)]
        )
        self.stub = xla.XlaServiceStub(self.channel)
        self.client = xla.Client(self.channel)

    def send(self, value):
        return self.stub.TransferToServer(
            pb.TransferToServerRequest(literal=xla.to_literal(value))
        ).data

    def fetch(self, handle):
        return xla.from_literal(
            self.stub.TransferToClient(pb.TransferToClientRequest(data=handle)).literal
        )

    def compile(self, module, **fields):
        return self.stub.Compile(pb.CompileRequest(computation=module, **fields)).handle

    def execute(self, executable, *handles, timeout=None):
        return self.stub.Execute(
            pb.ExecuteRequest(handle=executable, arguments=handles), timeout
        ).output

    def children(self):
        rows = (line.split() for line in run("ps", "-A", "-o", "pid=,ppid=").splitlines())
        return [int(pid) for pid, parent in rows if int(parent) == self.process.pid]


@contextmanager
def failing(code, details=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code(), details in caught.value.details()) == (code, True), (
        caught.value.details()
    )
