"""The child process, the only one that imports jax. It answers the jobs on its socket."""

import os
import signal
import sys
import threading
from functools import lru_cache
from multiprocessing.connection import Connection
from typing import Any

import jax
import jax.extend.backend
import jax.extend.mlir
import numpy as np

from tfconfig_msgs.xla._server.jobs import Done, Failed, Job


@lru_cache(maxsize=64)
def _compiled(module: bytes) -> Any:
    client: Any = jax.extend.backend.get_backend("cpu")
    options = jax.extend.backend.get_compile_options(1, 1)
    code = jax.extend.mlir.hlo_to_stablehlo(module)
    return client.compile_and_load(code, client.devices()[:1], options)


def _run_job(job: Job) -> Done | Failed:
    executable = _compiled(job.module)
    if job.arguments is None:
        costs = executable.cost_analysis()
        return Done([], costs.get("flops", 0), costs.get("transcendentals", 0))
    if (scratch := executable.get_compiled_memory_stats().temp_size_in_bytes) > job.max_scratch:
        details = (
            f"the computation needs {scratch} bytes of scratch; the limit is {job.max_scratch}"
        )
        return Failed(details, out_of_memory=True)
    results = executable.execute([jax.device_put(array) for array in job.arguments])
    return Done([np.asarray(result) for result in results])


def _exit_with_server() -> None:
    # Standard input ends when the server does, even if it was killed while a loop runs here.
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for jaxlib.
    threading.Thread(target=_exit_with_server, daemon=True).start()
    # jaxlib loads LAPACK when it lowers a function that needs it, and modules come here lowered.
    jax.jit(jax.numpy.linalg.cholesky).lower(np.eye(1))
    connection: Connection[Any, Any] = Connection(int(sys.argv[1]))
    answer: Done | Failed = Done([])  # The first answer only says that this process is ready.
    while True:
        try:
            connection.send(answer)
            job = connection.recv()
        except (EOFError, OSError):
            return
        try:
            answer = _run_job(job)
        except Exception as error:  # jaxlib raises many kinds, all of them about the module.
            exhausted = isinstance(error, MemoryError) or "RESOURCE_EXHAUSTED" in str(error)
            answer = Failed(f"jaxlib refused the computation: {error}", exhausted)


if __name__ == "__main__":
    main()
