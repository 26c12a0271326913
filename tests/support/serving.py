"""A model server that needs no TensorFlow, on our own servicer. It replays what TensorFlow wrote."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc

from support.messages import MESSAGES
from tfconfig_msgs import load, pb, tensors

bindings = pb.serving_prediction_service_pb2_grpc


class Servicer(bindings.PredictionServiceServicer):
    def Predict(self, request, context):
        scores = tensors.from_numpy(tensors.to_numpy(request.inputs["x"])[:, :2])
        return pb.serving_predict_pb2.PredictResponse(outputs={"scores": scores})

    def GetModelMetadata(self, request, context):
        reply = pb.serving_get_model_metadata_pb2.GetModelMetadataResponse
        return load(MESSAGES / "metadata-response.pb", reply)


class Models(pb.serving_model_service_pb2_grpc.ModelServiceServicer):
    names = ()

    def HandleReloadConfigRequest(self, request, context):
        self.names = [one.name for one in request.config.model_config_list.config]
        return pb.serving_model_management_pb2.ReloadConfigResponse()

    def GetModelStatus(self, request, context):
        versions = [{"version": 1, "state": "AVAILABLE"}] * (request.model_spec.name in self.names)
        return pb.serving_get_model_status_pb2.GetModelStatusResponse(model_version_status=versions)


@contextmanager
def mock_server():
    """Gives its address."""
    server = grpc.server(ThreadPoolExecutor(1), options=[("grpc.max_receive_message_length", -1)])
    bindings.add_PredictionServiceServicer_to_server(Servicer(), server)
    pb.serving_model_service_pb2_grpc.add_ModelServiceServicer_to_server(Models(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None)
