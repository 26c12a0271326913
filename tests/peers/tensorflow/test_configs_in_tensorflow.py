import ctypes
import json
import random
import sys
from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format

from support import program, run
from tfconfig_msgs import ConfigProto, RunOptions, check, dumps, show

FILTER_PARTS = "/job:ps /job:Ps_1 /job:1 /job:* /replica:0 /task:* /task:x /task: /device:CPU /device:GPU:1 /device:*:* /device:cpu: /cpu:0 /GPU:* /tpu:0 /gpu / CPU:0 GPU:* /task:18446744073709551615 /task:18446744073709551616"


def random_case(rng):
    def number(*likely):
        return rng.choice([*likely, *likely, -1, -2, 0, 1, 2, 3])

    def flag(chance=0.5):
        return str(rng.random() < chance).lower()

    def rewrite(text):
        return f"graph_options {{ rewrite_options {{ {text} }} }}"

    passes = ["pruning", "constfold", "autoparallel", "banana"]
    pieces = [
        f"intra_op_parallelism_threads: {number(1, 2)}",
        f"inter_op_parallelism_threads: {number(-1)}",
        f"use_per_session_threads: {flag()}",
        *(f'session_inter_op_thread_pool {{ num_threads: {number(1)} global_name: "{rng.choice(["", "p"])}" }}' for _ in range(2)),
        f'device_count {{ key: "{rng.choice(["CPU", "cpu", "GPU", "X"])}" value: {number(1)} }}',
        f'device_filters: "{"".join(rng.choices(FILTER_PARTS.split(), k=rng.choice([1, 1, 2])))}"',
        f"operation_timeout_in_ms: {rng.choice([-1, 60_000])}",
        rewrite(f"auto_parallel {{ enable: {flag(0.7)} num_replicas: {number(2)} }}"),
        rewrite(f'optimizers: "{rng.choice(passes)}"'),
        rewrite(f'custom_optimizers {{ name: "{rng.choice(passes)}" }}'),
        rewrite(f"disable_meta_optimizer: {flag()} remapping: {rng.randrange(8)}"),
        f'experimental {{ executor_type: "{rng.choice(["DEFAULT", "SINGLE_THREADED_EXECUTOR", "default"])}" }}',
        f"experimental {{ session_metadata {{ version: {number(1)} }} use_tfrt: {flag(0.1)} }}",
        f"experimental {{ disable_output_partition_graphs: {flag()} optimize_for_static_graph: {flag()} }}",
    ]  # fmt: skip
    options = [
        f"inter_op_thread_pool: {number(0, 1)}",
        f"output_partition_graphs: {flag()}",
        f"trace_level: {rng.choice([1, 9])}",
        f"experimental {{ use_run_handler_pool: {flag()} }}",
    ]
    config = text_format.Merge(" ".join(rng.sample(pieces, rng.randint(1, 5))), ConfigProto())
    return config, text_format.Merge(" ".join(rng.sample(options, rng.randint(0, 2))), RunOptions())


def test_check_agrees_with_tensorflow():
    rng = random.Random(20)
    cases = [random_case(rng) for _ in range(300)]
    cases += [(ConfigProto(device_filters=[part]), RunOptions()) for part in FILTER_PARTS.split()]
    pairs = json.dumps([[dumps(message, "hex") for message in case] for case in cases])
    ran = json.loads(run(sys.executable, Path(__file__).with_name("run_configs.py"), input=pairs))
    assert 60 < sum(ran) < len(cases) - 60

    disagreements = []
    for case, succeeded in zip(cases, ran, strict=True):
        severities = {finding.severity for finding in check(*case, tensorflow=tf.__version__)}
        # Without a release, what only an older one fails on is a warning.
        if succeeded == ("error" in severities) or not (succeeded or check(*case)):
            disagreements.append(f"ran: {succeeded}, {show(case[0])} {show(case[1])}")
    assert not disagreements, "\n".join(disagreements)


C_PROGRAM = """
#include <dlfcn.h>
#include <stddef.h>
%s
typedef void *make(void);
typedef void set_config(void *, const void *, size_t, void *);
typedef int get_code(void *);

int status_of(void *library, int drop) {
  void *options = ((make *)dlsym(library, "TF_NewSessionOptions"))();
  void *status = ((make *)dlsym(library, "TF_NewStatus"))();
  ((set_config *)dlsym(library, "TF_SetConfig"))(options, config, config_len - drop, status);
  return ((get_code *)dlsym(library, "TF_GetCode"))(status);
}
"""


def test_the_c_literal_goes_through_tf_setconfig(tmp_path):
    # TensorFlow 2.10 has the C API in its Python extension.
    names = "libtensorflow_cc.so.2", "python/_pywrap_tensorflow_internal.so"
    paths = (Path(tf.__file__).parent / name for name in names)
    library = ctypes.CDLL(str(next(path for path in paths if path.exists())))

    def status(config, name, drop=0):
        (tmp_path / "c.c").write_text(C_PROGRAM % dumps(config, "c"))
        run(program("gcc"), "-shared", "-fPIC", "c.c", "-o", name, cwd=tmp_path)
        return ctypes.CDLL(str(tmp_path / name)).status_of(ctypes.c_void_p(library._handle), drop)

    config = ConfigProto(gpu_options={"allow_growth": True}, device_count={"GPU": 0})
    assert status(ConfigProto(), "empty.so") == status(config, "whole.so") == 0
    assert status(config, "cut.so", drop=1) == 3  # INVALID_ARGUMENT
