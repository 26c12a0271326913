"""Checked with the [serving] extra, never run. Exactly the lines marked `rejected` must be errors."""

from typing import Any

import grpc
import numpy as np
from numpy.typing import NDArray
from typing_extensions import assert_type

from tfconfig_msgs import features, pb, tensors
from tfconfig_msgs.pb.serving_get_model_status_pb2 import GetModelStatusRequest
from tfconfig_msgs.pb.serving_model_service_pb2_grpc import ModelServiceStub
from tfconfig_msgs.pb.serving_predict_pb2 import PredictRequest, PredictResponse
from tfconfig_msgs.pb.serving_prediction_service_pb2_grpc import (
    PredictionServiceAsyncStub,
    PredictionServiceStub,
)


def call(channel: grpc.Channel) -> None:
    stub = pb.serving_prediction_service_pb2_grpc.PredictionServiceStub(channel)
    request = PredictRequest(inputs={"x": tensors.from_numpy(np.zeros((2, 3), np.float32))})
    reply = stub.Predict(request, timeout=10)
    assert_type(reply, PredictResponse)
    assert_type(tensors.to_numpy(reply.outputs["y"]), NDArray[Any])
    ModelServiceStub(channel).GetModelStatus(GetModelStatusRequest())
    stub.Predict(GetModelStatusRequest())  # rejected
    tensors.to_numpy(reply)  # rejected


tensors.from_numpy(np.float32(1))
features.to_example({"a": np.zeros(2), "b": np.int64(1), "c": [np.float32(1), 2.0]})
tensors.from_numpy([1.0])  # rejected


async def call_later(stub: PredictionServiceAsyncStub) -> None:
    assert_type(await stub.Predict(PredictRequest()), PredictResponse)


async def connect(channel: grpc.aio.Channel, blocking: grpc.Channel) -> None:
    await call_later(PredictionServiceAsyncStub(channel))
    await call_later(PredictionServiceStub(channel))
    await call_later(PredictionServiceStub(blocking))  # rejected
