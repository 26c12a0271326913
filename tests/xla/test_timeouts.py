"""Calls that time out must not leave data on the server."""

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import numpy as np
import pytest
from grpc import StatusCode

from support import hlo
from support.xla_session import failing
from tfconfig_msgs import xla
from tfconfig_msgs.xla._timeouts import TIMEOUT_KEY
from tfconfig_msgs.xla.pb import xla_pb2 as pb

MIB = np.zeros(2**20, np.uint8)


class HeldBack(xla.XlaServiceServicer):
    """Gives the handle 1 for an argument and 2 for a result. One method waits to be let go."""

    def __init__(self, slow_method):
        self.slow_method, self.go, self.calls, self.freed = slow_method, threading.Event(), [], []

    def begin(self, method):
        self.calls.append(method)
        if method == self.slow_method:
            self.go.wait(30)

    def TransferToServer(self, request, context):
        self.begin("TransferToServer")
        return pb.TransferToServerResponse(data={"handle": 1})

    def Compile(self, request, context):
        return pb.CompileResponse()

    def Execute(self, request, context):
        self.begin("Execute")
        return pb.ExecuteResponse(output={"handle": 2})

    def Unregister(self, request, context):
        self.freed += [data.handle for data in request.data]
        return pb.UnregisterResponse()


@contextmanager
def client_of(servicer):
    server = grpc.server(ThreadPoolExecutor(4))
    xla.add_XlaServiceServicer_to_server(servicer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with xla.Client(f"127.0.0.1:{port}") as client:
        yield client
    server.stop(None)


@pytest.mark.parametrize(
    ("method", "at_once", "in_the_end"), [("TransferToServer", [], [1]), ("Execute", [1], [1, 2])]
)
def test_a_handle_that_arrives_late_is_freed(method, at_once, in_the_end):
    servicer = HeldBack(method)
    with client_of(servicer) as client:
        for _ in range(2):  # The second sends nothing while the first answer is still out.
            with failing(StatusCode.DEADLINE_EXCEEDED):
                client.run(b"", 1, timeout=0.5)
        assert (servicer.freed, servicer.calls.count(method)) == (at_once, 1)
        servicer.go.set()
    assert servicer.freed == in_the_end


class Answering(HeldBack):
    """Gives 7, and notes how long the call to compile may take."""

    def __init__(self):
        super().__init__(None)

    def Compile(self, request, context):
        self.seconds = context.time_remaining()
        return pb.CompileResponse()

    def TransferToClient(self, request, context):
        return pb.TransferToClientResponse(literal=xla.to_literal(7))


@pytest.mark.parametrize("timeout", [None, math.inf, 1e10, 1e300, 2**1024], ids="{!s:.6}".format)
def test_an_endless_timeout_is_none(timeout):
    servicer = Answering()
    with client_of(servicer) as client:
        assert client.run(b"", 1, timeout=timeout) == 7
    assert servicer.seconds > 1e9


@pytest.mark.parametrize("timeout", [1000, np.float32(1000)])
def test_a_long_timeout_reaches_the_server(timeout):
    servicer = Answering()
    with client_of(servicer) as client:
        assert client.run(b"", 1, timeout=timeout) == 7
    assert 970 < servicer.seconds < 1020


@pytest.mark.parametrize("timeout", [-1, -math.inf])
def test_a_negative_timeout_is_up_at_once(timeout):
    with client_of(Answering()) as client, failing(StatusCode.DEADLINE_EXCEEDED):
        client.run(b"", 1, timeout=timeout)


def test_a_timeout_of_nan_is_refused_before_any_call():
    servicer = Answering()
    with client_of(servicer) as client, pytest.raises(ValueError, match="timeout is NaN"):
        client.run(b"", 1, timeout=math.nan)
    assert servicer.calls == []


def room_in_mib(s):
    handles = []
    with failing(StatusCode.RESOURCE_EXHAUSTED):
        while True:
            handles.append(s.send(MIB))
    s.stub.Unregister(pb.UnregisterRequest(data=handles))
    return len(handles)


def test_hundreds_of_timeouts_leave_the_store_as_it_was(s):
    s.stub.ResetDevice(pb.ResetDeviceRequest())
    module, kept = hlo.twice_x_plus_y(MIB), s.send(np.int32(7))
    s.client.run(module, MIB, MIB)
    room, codes = room_in_mib(s), []
    for attempt in range(500):
        try:
            s.client.run(module, MIB, MIB, timeout=attempt % 20 / 2000)
        except grpc.RpcError as error:
            codes.append(error.code())
    assert len(codes) >= 200
    assert set(codes) == {StatusCode.DEADLINE_EXCEEDED}
    assert not s.client.run(module, MIB, MIB).any()
    assert (room_in_mib(s), s.fetch(kept)) == (room, 7)


def test_the_server_stores_nothing_for_a_call_whose_deadline_has_passed(s):
    s.stub.ResetDevice(pb.ResetDeviceRequest())
    # Checking a tuple of so many arrays takes far longer than sending it.
    request = pb.TransferToServerRequest(literal=xla.to_literal((np.int8(0),) * 15_000))
    room = room_in_mib(s)
    with failing(StatusCode.DEADLINE_EXCEEDED):
        s.stub.TransferToServer(request, 0.05)
    time.sleep(2)
    assert room_in_mib(s) == room
    s.stub.TransferToServer(request)
    assert room_in_mib(s) < room - 10
    s.stub.ResetDevice(pb.ResetDeviceRequest())


def test_the_server_stops_computing_at_the_clients_timeout(s):
    request = pb.ExecuteRequest(handle=s.compile(hlo.loop_while_true()), arguments=[s.send(True)])
    with failing(StatusCode.DEADLINE_EXCEEDED, "allows 0.2 s"):
        s.stub.Execute(request, metadata=[(TIMEOUT_KEY, "0.2")])
