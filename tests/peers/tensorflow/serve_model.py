"""Serves one SavedModel on loopback with Serving's own servicers, and prints the address."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_management_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

model = tf.saved_model.load(sys.argv[1])
(meta_graph,) = SavedModel.FromString(Path(sys.argv[1], "saved_model.pb").read_bytes()).meta_graphs


class Predictions(prediction_service_pb2_grpc.PredictionServiceServicer):
    def Predict(self, request, context):
        signature = model.signatures[request.model_spec.signature_name or "serving_default"]
        # TensorFlow's C++ reads them, as in the model server.
        inputs = {
            key: tf.io.parse_tensor(tensor.SerializeToString(), tensor.dtype)
            for key, tensor in request.inputs.items()
        }
        reply = predict_pb2.PredictResponse(model_spec=request.model_spec)
        for key, tensor in signature(**inputs).items():
            reply.outputs[key].ParseFromString(tf.io.serialize_tensor(tensor).numpy())
        return reply

    def GetModelMetadata(self, request, context):
        reply = get_model_metadata_pb2.GetModelMetadataResponse()
        signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=meta_graph.signature_def)
        for name in request.metadata_field:
            reply.metadata[name].Pack(signatures)
        return reply


class Models(model_service_pb2_grpc.ModelServiceServicer):
    names = ("",)

    def GetModelStatus(self, request, context):
        status = {"version": request.model_spec.version.value or 1, "state": "AVAILABLE"}
        found = [status] if request.model_spec.name in self.names else []
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=found)

    def HandleReloadConfigRequest(self, request, context):
        self.names = ["", *(one.name for one in request.config.model_config_list.config)]
        return model_management_pb2.ReloadConfigResponse()


server = grpc.server(ThreadPoolExecutor(1), options=[("grpc.max_receive_message_length", -1)])
prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Predictions(), server)
model_service_pb2_grpc.add_ModelServiceServicer_to_server(Models(), server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
print(f"127.0.0.1:{port}", flush=True)
sys.stdin.read()  # Until the test closes it.
