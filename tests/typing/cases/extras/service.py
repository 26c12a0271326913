"""Checked with the [xla] extra, never run. Exactly the lines marked `rejected` must be errors."""

import grpc
import numpy as np
from typing_extensions import assert_type

from tfconfig_msgs import xla
from tfconfig_msgs.xla.pb import xla_pb2


class OnlyShapes(xla.XlaServiceServicer):
    def GetShape(
        self, request: xla_pb2.GetShapeRequest, context: grpc.ServicerContext
    ) -> xla_pb2.GetShapeResponse:
        return xla_pb2.GetShapeResponse()


def register(server: grpc.Server) -> None:
    xla.add_XlaServiceServicer_to_server(OnlyShapes(), server)


def call(channel: grpc.Channel) -> None:
    stub = xla.XlaServiceStub(channel)
    assert_type(stub.Compile(xla.pb.xla_pb2.CompileRequest()), xla_pb2.CompileResponse)
    stub.Compile(xla_pb2.ExecuteRequest())  # rejected
    stub.Compiel(xla_pb2.CompileRequest())  # rejected


async def call_later(channel: grpc.aio.Channel) -> None:
    stub = xla.XlaServiceStub(channel)
    assert_type(await stub.Compile(xla_pb2.CompileRequest()), xla_pb2.CompileResponse)


assert_type(xla.to_literal((np.zeros(2), (1.0,))), xla.pb.xla_data_pb2.LiteralProto)
assert_type(xla.FULL_METHOD_NAMES["Compile"], str)
xla.from_literal(np.zeros(2))  # rejected
