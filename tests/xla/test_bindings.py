import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import grpc
import pytest
from google.protobuf.message import DecodeError

from support import DATA, python
from tfconfig_msgs import xla
from tfconfig_msgs.xla.pb import xla_pb2

METHODS = [line.split("\t") for line in (DATA / "xla-methods.tsv").read_text().splitlines()[1:]]


def call_all(servicer):
    """The response, or the code, of each method, through a real channel."""
    server = grpc.server(ThreadPoolExecutor(1))
    xla.add_XlaServiceServicer_to_server(servicer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        stub = xla.XlaServiceStub(channel)
        calls = [
            getattr(stub, name).future(getattr(xla_pb2, request)()) for name, request, _ in METHODS
        ]
        outcomes = [call.code() if call.exception() else call.result() for call in calls]
    server.stop(None)
    return outcomes


def test_full_method_names():
    assert len(METHODS) == 18
    assert {name: f"/xla.XlaService/{name}" for name, _, _ in METHODS} == xla.FULL_METHOD_NAMES


def test_each_method_carries_its_own_types():
    def answer(response, request, context):
        seen.append(request)
        return response()

    servicer, seen = xla.XlaServiceServicer(), []
    for name, _, response in METHODS:
        setattr(servicer, name, partial(answer, getattr(xla_pb2, response)))
    assert [type(response).__name__ for response in call_all(servicer)] == [
        row[2] for row in METHODS
    ]
    assert sorted(type(request).__name__ for request in seen) == sorted(row[1] for row in METHODS)


def test_the_base_servicer_answers_unimplemented():
    assert call_all(xla.XlaServiceServicer()) == [grpc.StatusCode.UNIMPLEMENTED] * 18


def test_asyncio():
    class Devices(xla.XlaServiceServicer):
        async def GetDeviceHandles(self, request, context):
            return xla_pb2.GetDeviceHandlesResponse(device_handles=[{}] * request.device_count)

    async def exchange():
        server = grpc.aio.server()
        xla.add_XlaServiceServicer_to_server(Devices(), server)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
            stub = xla.XlaServiceStub(channel)
            response = await stub.GetDeviceHandles(xla_pb2.GetDeviceHandlesRequest(device_count=2))
            code = await stub.Compile(xla_pb2.CompileRequest()).code()
        await server.stop(None)
        return len(response.device_handles), code

    assert asyncio.run(exchange()) == (2, grpc.StatusCode.UNIMPLEMENTED)


def test_messages_need_no_extra_and_the_rest_names_it():
    source = """
import sys; sys.modules["grpc"] = sys.modules["numpy"] = None
from tfconfig_msgs import xla
print(xla.pb.xla_pb2.CompileRequest.DESCRIPTOR.full_name)
try: xla.Client
except ImportError as error: print(error)"""
    assert python(source).splitlines() == [
        "xla.CompileRequest",
        "grpc is missing: install tfconfig_msgs with its [xla] extra",
    ]


@pytest.mark.parametrize(
    ("ending", "code"), [(b"", grpc.StatusCode.OK), (b"\0", grpc.StatusCode.INTERNAL)]
)
def test_a_stray_tag_fails_a_request_and_a_response(ending, code):
    data = bytes([1 << 3 | 2, 0]) + ending  # Field 1 is an empty message, in both.

    class Lenient(xla.XlaServiceServicer):
        def Unregister(self, request, context):
            return xla_pb2.UnregisterResponse()

    raw = {"GetShape": grpc.unary_unary_rpc_method_handler(lambda *_: data)}
    ours, other = grpc.server(ThreadPoolExecutor(1)), grpc.server(ThreadPoolExecutor(1))
    xla.add_XlaServiceServicer_to_server(Lenient(), ours)
    other.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("xla.XlaService", raw)])
    addresses = [f"127.0.0.1:{s.add_insecure_port('127.0.0.1:0')}" for s in (ours, other)]
    ours.start()
    other.start()
    with grpc.insecure_channel(addresses[0]) as to_ours, grpc.insecure_channel(addresses[1]) as to:
        request = to_ours.unary_unary(xla.FULL_METHOD_NAMES["Unregister"]).future(data)
        response = xla.XlaServiceStub(to).GetShape.future(xla_pb2.GetShapeRequest())
        codes = request.code(), response.code()
    ours.stop(None)
    other.stop(None)
    assert codes == (code, code)


def test_the_client_refuses_a_module_with_a_stray_tag():
    class Recorder(xla.XlaServiceServicer):
        def Compile(self, request, context):
            names.append(request.computation.name)
            return super().Compile(request, context)

    names, module = [], bytes([1 << 3 | 2, 1]) + b"m"
    server = grpc.server(ThreadPoolExecutor(1))
    xla.add_XlaServiceServicer_to_server(Recorder(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with xla.Client(f"127.0.0.1:{port}") as client:
        with pytest.raises(DecodeError):
            client.run(module + b"\0")
        with pytest.raises(grpc.RpcError):
            client.run(module)
    server.stop(None)
    assert names == ["m"]
