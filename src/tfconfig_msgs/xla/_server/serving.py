"""Starts and stops the server."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import grpc

from tfconfig_msgs.xla._server.deadline import Deadline
from tfconfig_msgs.xla._server.limits import Limits
from tfconfig_msgs.xla._server.refusal import Refusal
from tfconfig_msgs.xla._server.servicer import JaxlibServicer
from tfconfig_msgs.xla._server.workers import MAX_JOBS, Workers
from tfconfig_msgs.xla.pb.xla_service_pb2_grpc import add_XlaServiceServicer_to_server

_HOST = "127.0.0.1"  # There is no authentication.
_START_SECONDS = 120
_SPARE_THREADS = 16  # For the calls that need no child, while every job holds a thread.


@contextmanager
def serving(port: int, limits: Limits) -> Iterator[str]:
    """Serves for as long as the block lasts, and gives the address. Port 0 is any free one."""
    options = [
        ("grpc.max_receive_message_length", limits.message_mib << 20),
        ("grpc.max_send_message_length", limits.message_mib << 20),
        ("grpc.so_reuseport", 0),  # A second server on the port would get half of the calls.
    ]
    server = grpc.server(ThreadPoolExecutor(MAX_JOBS + _SPARE_THREADS), options=options)
    with closing(Workers()) as workers:
        add_XlaServiceServicer_to_server(JaxlibServicer(workers, limits), server)
        try:
            port = server.add_insecure_port(f"{_HOST}:{port}")
        except RuntimeError:
            raise OSError(f"cannot listen on {_HOST}:{port}; is the port in use?") from None
        try:
            workers.start(Deadline(_START_SECONDS))
        except Refusal as refusal:
            raise OSError(str(refusal)) from None
        server.start()
        try:
            yield f"{_HOST}:{port}"
        finally:
            server.stop(grace=None).wait()
