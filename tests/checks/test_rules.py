import json

import pytest

from support import DATA
from tfconfig_msgs import ConfigProto, RunOptions, check, loads
from tfconfig_msgs.checks._rules import RULES


def verdicts(*names):
    rows = [row for name in names for row in json.loads((DATA / "configs" / name).read_text())]
    return pytest.mark.parametrize("case", rows, ids=[row["name"] for row in rows])


def findings_of(case):
    return check(loads(case["text"], ConfigProto), loads(case.get("run_options", ""), RunOptions))


@verdicts("config-verdicts.json", "run-options-verdicts.json")
def test_errors_are_what_tensorflow_2_22_failed_on(case):
    # The verdicts are those of a CPU build, which never reads gpu_options.
    errors = [
        f
        for f in findings_of(case)
        if f.severity == "error" and not f.path.startswith("gpu_options")
    ]
    assert bool(errors) == (case["verdict"] != "ok")


@verdicts("config-verdicts-tf2.12.json", "run-options-verdicts-tf2.12.json")
def test_what_tensorflow_2_12_failed_on_has_a_finding(case):
    assert case["verdict"] == "ok" or findings_of(case)


def gpu(text):
    return f"gpu_options {{ {text} }}"


def gpux(text):
    return gpu(f"experimental {{ {text} }}")


def virtual(*entries):
    return " ".join(f"virtual_devices {{ {entry} }}" for entry in entries)


def rewrite(text):
    return f"graph_options {{ rewrite_options {{ {text} }} }}"


def count(key, value):
    return f' device_count {{ key: "{key}" value: {value} }}'


def pool(text=""):
    return f" session_inter_op_thread_pool {{ {text} }}"


def optimizer(text):
    return f"graph_options {{ optimizer_options {{ {text} }} }}"


# An error is what TensorFlow 2.22 fails or aborts on. All else is a warning.
SEVERITIES = {
    "intra-op-negative": "error",
    "pool-size-negative": "warning",
    "pool-name-clash": "warning",
    "per-session-threads-deprecated": "warning",
    "per-session-threads-ignored": "warning",
    "caller-thread-ignored": "warning",
    "no-cpu": "error",
    "device-type-case": "warning",
    "device-type-unknown": "warning",
    "gpu-count-ignored": "warning",
    "device-filter-invalid": "error",
    "device-filter-index-ignored": "warning",
    "gpu-options-unused": "warning",
    "visible-device-invalid": "error",
    "visible-device-repeated": "error",
    "visible-device-minus-one": "warning",
    "visible-device-missing": "error",
    "memory-fraction-invalid": "warning",
    "memory-fraction-replaced": "warning",
    "allocator-type-unknown": "error",
    "copy-streams-out-of-range": "warning",
    "timestamped-allocator-ignored": "warning",
    "gpu-memory-size-negative": "warning",
    "virtual-devices-with-fraction": "error",
    "virtual-devices-count": "error",
    "virtual-device-ordinals": "error",
    "virtual-device-priorities": "error",
    "virtual-device-memory": "warning",
    "virtual-devices-per-gpu-ignored": "warning",
    "auto-parallel-replicas": "error",
    "optimizer-unknown": "warning",
    "toggle-replaced-by-optimizers": "warning",
    "meta-optimizer-disabled": "warning",
    "toggle-leaves-pass-off": "warning",
    "subgraph-elimination-off": "warning",
    "cpu-jit-ignored": "warning",
    "optimizer-flags-ignored": "warning",
    "executor-unknown": "error",
    "session-version-negative": "error",
    "tfrt-unavailable": "error",
    "tfrt-option-ignored": "warning",
    "static-graph": "warning",
    "isolation-ignored": "warning",
    "no-op-field": "warning",
    "deprecated-field": "warning",
    "unknown-field": "warning",
    "unknown-enum-number": "warning",
    "run-pool-missing": "error",
    "run-pool-ignored": "warning",
    "partition-graphs-disabled": "error",
    "run-handler-pool-ignored": "warning",
    "timeout-negative": "warning",
}

GPUX, REWRITE = "gpu_options.experimental", "graph_options.rewrite_options"
# The config; the one rule that it breaks and where; then RunOptions or a number of GPUs.
BROKEN = [
    ("intra_op_parallelism_threads: -1", "intra-op-negative", "intra_op_parallelism_threads"),
    (pool() + pool("num_threads: -1"), "pool-size-negative", "session_inter_op_thread_pool[1].num_threads"),
    (pool('global_name: "p"') + pool('global_name: "p" num_threads: 1'), "pool-name-clash", "session_inter_op_thread_pool[1].global_name"),
    (pool('global_name: "p" num_threads: 2') + pool('global_name: "p" num_threads: 1'), "pool-name-clash", "session_inter_op_thread_pool[1].global_name"),
    ("use_per_session_threads: true", "per-session-threads-deprecated", "use_per_session_threads"),
    ("use_per_session_threads: true" + pool(), "per-session-threads-ignored", "use_per_session_threads"),
    ("inter_op_parallelism_threads: -1" + pool(), "caller-thread-ignored", "inter_op_parallelism_threads"),
    (count("CPU", 0), "no-cpu", 'device_count["CPU"]'),
    (count("CPU", -1), "no-cpu", 'device_count["CPU"]'),
    (count("gpu", 0), "device-type-case", 'device_count["gpu"]'),
    (count("BANANA", 1), "device-type-unknown", 'device_count["BANANA"]'),
    (count("GPU", -1), "gpu-count-ignored", 'device_count["GPU"]'),
    (count("GPU", 3), "gpu-count-ignored", 'device_count["GPU"]', 2),
    (count("GPU", 1), "gpu-count-ignored", 'device_count["GPU"]', 0),
    ('device_filters: ["/", "/job:ps/"]', "device-filter-invalid", "device_filters[1]"),
    ('device_filters: "job:ps"', "device-filter-invalid", "device_filters[0]"),
    ('device_filters: "/job:1ps"', "device-filter-invalid", "device_filters[0]"),
    ('device_filters: "/task:x"', "device-filter-invalid", "device_filters[0]"),
    ('device_filters: "/Gpu:0"', "device-filter-invalid", "device_filters[0]"),
    (f'device_filters: "/task:{2**64}"', "device-filter-invalid", "device_filters[0]"),
    (f'device_filters: "/device:GPU:{2**64}"', "device-filter-invalid", "device_filters[0]"),
    (f'device_filters: "CPU:{2**64}"', "device-filter-invalid", "device_filters[0]"),
    ('device_filters: "/gpu:1"', "device-filter-index-ignored", "device_filters[0]"),
    ('device_filters: "/device:GPU:1"', "device-filter-index-ignored", "device_filters[0]"),
    ('device_filters: "CPU:0"', "device-filter-index-ignored", "device_filters[0]"),
    (gpu('visible_device_list: "a"') + count("GPU", 0), "gpu-options-unused", "gpu_options"),
    (gpu("allow_growth: true"), "gpu-options-unused", "gpu_options", 0),
    (gpu('visible_device_list: "0,"'), "visible-device-invalid", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: "-2"'), "visible-device-invalid", "gpu_options.visible_device_list"),
    (gpu(f'visible_device_list: "{2**31}"'), "visible-device-invalid", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: "0,1,0"'), "visible-device-repeated", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: " 1,GPU:1"'), "visible-device-repeated", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: "-1"'), "visible-device-minus-one", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: "0,2"'), "visible-device-missing", "gpu_options.visible_device_list", 2),
    (gpu('visible_device_list: "3"'), "visible-device-missing", "gpu_options.visible_device_list", 1),
    (gpu("per_process_gpu_memory_fraction: -0.5"), "memory-fraction-invalid", "gpu_options.per_process_gpu_memory_fraction"),
    (gpu("per_process_gpu_memory_fraction: inf"), "memory-fraction-invalid", "gpu_options.per_process_gpu_memory_fraction"),
    (gpu("per_process_gpu_memory_fraction: nan"), "memory-fraction-invalid", "gpu_options.per_process_gpu_memory_fraction"),
    (gpu("per_process_gpu_memory_fraction: 1 experimental { gpu_system_memory_size_in_mb: 1 }"), "memory-fraction-replaced", "gpu_options.per_process_gpu_memory_fraction"),
    (gpu("per_process_gpu_memory_fraction: 0.5 experimental { gpu_system_memory_size_in_mb: 9 }"), "memory-fraction-replaced", "gpu_options.per_process_gpu_memory_fraction"),
    (gpu('allocator_type: "bfc"'), "allocator-type-unknown", "gpu_options.allocator_type"),
    (gpux("num_dev_to_dev_copy_streams: 5"), "copy-streams-out-of-range", f"{GPUX}.num_dev_to_dev_copy_streams"),
    (gpux("num_dev_to_dev_copy_streams: -1"), "copy-streams-out-of-range", f"{GPUX}.num_dev_to_dev_copy_streams"),
    (gpux("timestamped_allocator: true"), "timestamped-allocator-ignored", f"{GPUX}.timestamped_allocator"),
    (gpux("gpu_host_mem_limit_in_mb: -1"), "gpu-memory-size-negative", f"{GPUX}.gpu_host_mem_limit_in_mb"),
    (gpux("gpu_system_memory_size_in_mb: -1"), "gpu-memory-size-negative", f"{GPUX}.gpu_system_memory_size_in_mb"),
    (gpu(f"per_process_gpu_memory_fraction: 0.5 experimental {{ {virtual('')} }}"), "virtual-devices-with-fraction", f"{GPUX}.virtual_devices"),
    (gpux(virtual("")) + count("GPU", 0), "virtual-devices-count", f"{GPUX}.virtual_devices"),
    (gpu(f'visible_device_list: "0,1" experimental {{ {virtual("")} }}'), "virtual-devices-count", f"{GPUX}.virtual_devices"),
    (gpux(virtual("")), "virtual-devices-count", f"{GPUX}.virtual_devices", 2),
    (gpux(virtual("", "")), "virtual-devices-count", f"{GPUX}.virtual_devices", 1),
    (gpux(virtual("", "")) + count("GPU", 1), "virtual-devices-count", f"{GPUX}.virtual_devices"),
    (gpu(f'visible_device_list: "0" experimental {{ {virtual("", "")} }}'), "virtual-devices-count", f"{GPUX}.virtual_devices"),
    (gpux(virtual("memory_limit_mb: 9 device_ordinal: [0, 1]")), "virtual-device-ordinals", f"{GPUX}.virtual_devices[0].device_ordinal"),
    (gpux(virtual("", "memory_limit_mb: 9 device_ordinal: 0")), "virtual-device-ordinals", f"{GPUX}.virtual_devices[1].device_ordinal"),
    (gpux(virtual("memory_limit_mb: 9 device_ordinal: 0", "")), "virtual-device-ordinals", f"{GPUX}.virtual_devices[1].device_ordinal"),
    (gpux(virtual("memory_limit_mb: [9, 9] priority: 0")), "virtual-device-priorities", f"{GPUX}.virtual_devices[0].priority"),
    (gpux(virtual("", "memory_limit_mb: 9 priority: 0")), "virtual-device-priorities", f"{GPUX}.virtual_devices[1].priority"),
    (gpux(virtual("memory_limit_mb: 9 priority: 0", "memory_limit_mb: 9")), "virtual-device-priorities", f"{GPUX}.virtual_devices[1].priority"),
    (gpux(virtual("memory_limit_mb: 0.5")), "virtual-device-memory", f"{GPUX}.virtual_devices[0].memory_limit_mb[0]"),
    (gpux(virtual("memory_limit_mb: [9, inf]")), "virtual-device-memory", f"{GPUX}.virtual_devices[0].memory_limit_mb[1]"),
    (gpux(virtual("memory_limit_mb: 9") + "num_virtual_devices_per_gpu: 2"), "virtual-devices-per-gpu-ignored", f"{GPUX}.num_virtual_devices_per_gpu"),
    (rewrite("auto_parallel { enable: true }"), "auto-parallel-replicas", f"{REWRITE}.auto_parallel.num_replicas"),
    (rewrite("auto_parallel { enable: true num_replicas: 1 }"), "auto-parallel-replicas", f"{REWRITE}.auto_parallel.num_replicas"),
    (rewrite('optimizers: "autoparallel"'), "auto-parallel-replicas", f"{REWRITE}.auto_parallel.num_replicas"),
    (rewrite('custom_optimizers { name: "autoparallel" }'), "auto-parallel-replicas", f"{REWRITE}.auto_parallel.num_replicas"),
    (rewrite('custom_optimizers { name: "Pruning" }'), "optimizer-unknown", f"{REWRITE}.custom_optimizers[0].name"),
    (rewrite('optimizers: "constant_folding"'), "optimizer-unknown", f"{REWRITE}.optimizers[0]"),
    (rewrite('optimizers: "pruning" remapping: ON'), "toggle-replaced-by-optimizers", f"{REWRITE}.remapping"),
    (rewrite('optimizers: "pruning" constant_folding: OFF'), "toggle-replaced-by-optimizers", f"{REWRITE}.constant_folding"),
    (rewrite('optimizers: "pruning" auto_parallel { enable: true }'), "toggle-replaced-by-optimizers", f"{REWRITE}.auto_parallel.enable"),
    (rewrite("disable_meta_optimizer: true remapping: ON"), "meta-optimizer-disabled", f"{REWRITE}.remapping"),
    (rewrite("disable_meta_optimizer: true auto_parallel { enable: true }"), "meta-optimizer-disabled", f"{REWRITE}.auto_parallel"),
    (rewrite("debug_stripper: AGGRESSIVE"), "toggle-leaves-pass-off", f"{REWRITE}.debug_stripper"),
    (rewrite("pin_to_host_optimization: AGGRESSIVE"), "toggle-leaves-pass-off", f"{REWRITE}.pin_to_host_optimization"),
    (rewrite("scoped_allocator_optimization: AGGRESSIVE"), "toggle-leaves-pass-off", f"{REWRITE}.scoped_allocator_optimization"),
    (rewrite("shape_optimization: EXPERIMENTAL_BOTH"), "toggle-leaves-pass-off", f"{REWRITE}.shape_optimization"),
    (rewrite("constant_folding: EXPERIMENTAL_MLIR"), "toggle-leaves-pass-off", f"{REWRITE}.constant_folding"),
    (rewrite("common_subgraph_elimination: ON arithmetic_optimization: OFF"), "subgraph-elimination-off", f"{REWRITE}.common_subgraph_elimination"),
    (rewrite("common_subgraph_elimination: AGGRESSIVE arithmetic_optimization: OFF"), "subgraph-elimination-off", f"{REWRITE}.common_subgraph_elimination"),
    (optimizer("cpu_global_jit: true global_jit_level: OFF"), "cpu-jit-ignored", "graph_options.optimizer_options.cpu_global_jit"),
    ("graph_options { optimizer_options { cpu_global_jit: true } }", "cpu-jit-ignored", "graph_options.optimizer_options.cpu_global_jit"),
    ("graph_options { optimizer_options { do_constant_folding: false } }", "optimizer-flags-ignored", "graph_options.optimizer_options"),
    ('experimental { executor_type: "default" }', "executor-unknown", "experimental.executor_type"),
    ("experimental { session_metadata { version: -1 } }", "session-version-negative", "experimental.session_metadata.version"),
    ("experimental { use_tfrt: true }", "tfrt-unavailable", "experimental.use_tfrt"),
    ("experimental { tfrt_use_ifrt: true }", "tfrt-option-ignored", "experimental.tfrt_use_ifrt"),
    ("experimental { enable_multi_host: true }", "tfrt-option-ignored", "experimental.enable_multi_host"),
    ("experimental { optimize_for_static_graph: true }", "static-graph", "experimental.optimize_for_static_graph"),
    ("isolate_session_state: true cluster_def { }", "isolation-ignored", "isolate_session_state"),
    ("graph_options { enable_recv_scheduling: true }", "no-op-field", "graph_options.enable_recv_scheduling"),
    (gpu("polling_inactive_delay_msecs: 1"), "no-op-field", "gpu_options.polling_inactive_delay_msecs"),
    (rewrite("auto_mixed_precision_mkl: ON"), "deprecated-field", f"{REWRITE}.auto_mixed_precision_mkl"),
    ("experimental { share_cluster_devices_in_session: true }", "deprecated-field", "experimental.share_cluster_devices_in_session"),
    (b"\x32\x03\xf8\x07\x05", "unknown-field", "gpu_options.<unknown field 127>"),
    (rewrite("remapping: 77"), "unknown-enum-number", f"{REWRITE}.remapping"),
    ("", "unknown-enum-number", "trace_level", "trace_level: 9"),
    (pool(), "run-pool-missing", "inter_op_thread_pool", "inter_op_thread_pool: 1"),
    (pool() * 2, "run-pool-missing", "inter_op_thread_pool", "inter_op_thread_pool: 2"),
    ("", "run-pool-missing", "inter_op_thread_pool", "inter_op_thread_pool: 1"),
    ("", "run-pool-missing", "inter_op_thread_pool", "inter_op_thread_pool: -2"),
    ("inter_op_parallelism_threads: -1", "run-pool-ignored", "inter_op_thread_pool", "inter_op_thread_pool: 5"),
    ("inter_op_parallelism_threads: -1", "run-pool-ignored", "inter_op_thread_pool", "inter_op_thread_pool: 1"),
    ("experimental { disable_output_partition_graphs: true }", "partition-graphs-disabled", "output_partition_graphs", "output_partition_graphs: true"),
    (pool() * 2, "run-handler-pool-ignored", "experimental.use_run_handler_pool", "inter_op_thread_pool: 1 experimental { use_run_handler_pool: true }"),
    ("", "timeout-negative", "timeout_in_ms", "timeout_in_ms: -1"),
    ("operation_timeout_in_ms: -1", "timeout-negative", "operation_timeout_in_ms"),
]  # fmt: skip

BUILT_IN_PASSES = """pruning function constfold shape remap layout memory common_subgraph_elimination
arithmetic loop dependency debug_stripper scoped_allocator pin_to_host autoparallel auto_mixed_precision
auto_mixed_precision_cpu auto_mixed_precision_mkl auto_mixed_precision_onednn_bfloat16"""
RUN_HANDLER = " experimental { use_run_handler_pool: true }"
# A rule; a config that just fails one of its conditions; then RunOptions or a number of GPUs.
NEAR_MISSES = [
    ("intra-op-negative", "intra_op_parallelism_threads: 0 inter_op_parallelism_threads: -1"),
    ("intra-op-negative", "intra_op_parallelism_threads: 1"),
    ("pool-size-negative", pool("num_threads: 0") + pool("num_threads: 1")),
    ("pool-name-clash", pool('global_name: "p" num_threads: 300') * 2),
    ("pool-name-clash", pool('global_name: "p" num_threads: 1') + pool('global_name: "q" num_threads: 2')),
    ("pool-name-clash", pool("num_threads: 1") + pool("num_threads: 2")),
    ("per-session-threads-deprecated", "use_per_session_threads: false"),
    ("per-session-threads-deprecated", "use_per_session_threads: true" + pool()),
    ("per-session-threads-ignored", "use_per_session_threads: true"),
    ("per-session-threads-ignored", pool()),
    ("caller-thread-ignored", "inter_op_parallelism_threads: -1"),
    ("caller-thread-ignored", "inter_op_parallelism_threads: 0" + pool()),
    ("caller-thread-ignored", "inter_op_parallelism_threads: 1 use_per_session_threads: true"),
    ("no-cpu", count("CPU", 1)),
    ("no-cpu", count("GPU", 0) + count("cpu", 0)),
    ("device-type-case", count("GPU", 0)),
    ("device-type-case", count("banana", 0)),
    ("device-type-unknown", count("gpu", 0)),
    ("device-type-unknown", "".join(count(name, 1) for name in ("CPU", "GPU", "TPU", "TPU_SYSTEM", "XLA_CPU", "XLA_GPU"))),
    ("gpu-count-ignored", count("GPU", 0), 0),
    ("gpu-count-ignored", count("CPU", 1), 0),
    ("gpu-count-ignored", count("GPU", 1), 2),
    ("gpu-count-ignored", count("GPU", 2), 2),
    ("gpu-count-ignored", count("GPU", 99)),
    ("device-filter-invalid", 'device_filters: ["", "/", "CPU:0", "/CPU:0", "/cpu:*", "/device:GPU", "/device:*:*"]'),
    ("device-filter-invalid", 'device_filters: ["/task:0/job:p_1/replica:*/task:1", "/job:*"]'),
    ("device-filter-invalid", f'device_filters: ["/task:{2**64 - 1}", "/task:{1:030}"]'),
    ("device-filter-index-ignored", 'device_filters: ["/gpu:*", "/device:GPU", "/replica:0"]'),
    ("device-filter-index-ignored", 'device_filters: ["/job:ps/gpu:1", "/task:0/gpu:1"]'),
    ("gpu-options-unused", gpu("allow_growth: true") + count("GPU", 1), 1),
    ("gpu-options-unused", gpu("allow_growth: true") + count("GPU", -1)),
    ("gpu-options-unused", gpu("") + count("GPU", 0), 0),
    ("gpu-options-unused", gpux(virtual("")) + count("GPU", 0)),
    ("visible-device-invalid", gpu('visible_device_list: " 0 , 1"')),
    ("visible-device-invalid", gpu('visible_device_list: "-1"')),
    ("visible-device-invalid", gpu(f'visible_device_list: "{2**31 - 1}"')),
    ("visible-device-repeated", gpu('visible_device_list: "1,0"')),
    ("visible-device-repeated", gpu('visible_device_list: "-1,-1"')),
    ("visible-device-minus-one", gpu('visible_device_list: "-2,0,1"')),
    ("visible-device-missing", gpu('visible_device_list: "0,1"'), 2),
    ("visible-device-missing", gpu('visible_device_list: "99"')),
    ("visible-device-missing", gpu('visible_device_list: "0"'), 0),
    ("visible-device-missing", gpu('visible_device_list: "2"') + count("GPU", 0), 2),
    ("memory-fraction-invalid", gpu("per_process_gpu_memory_fraction: 0")),
    ("memory-fraction-invalid", gpu("per_process_gpu_memory_fraction: 1.5")),
    ("memory-fraction-replaced", gpu("per_process_gpu_memory_fraction: 0.5")),
    ("memory-fraction-replaced", gpu("per_process_gpu_memory_fraction: 0.5 experimental { gpu_system_memory_size_in_mb: -1 }")),
    ("memory-fraction-replaced", gpux("gpu_system_memory_size_in_mb: 1")),
    ("allocator-type-unknown", gpu('allocator_type: "BFC"')),
    ("allocator-type-unknown", gpu('allocator_type: ""')),
    ("allocator-type-unknown", gpu('allocator_type: "bfc"') + count("GPU", 0)),
    ("copy-streams-out-of-range", gpux("num_dev_to_dev_copy_streams: 0")),
    ("copy-streams-out-of-range", gpux("num_dev_to_dev_copy_streams: 4")),
    ("timestamped-allocator-ignored", gpux("timestamped_allocator: true kernel_tracker_max_interval: 1")),
    ("timestamped-allocator-ignored", gpux("timestamped_allocator: true kernel_tracker_max_bytes: 1")),
    ("timestamped-allocator-ignored", gpux("timestamped_allocator: true kernel_tracker_max_pending: 1")),
    ("timestamped-allocator-ignored", gpux("timestamped_allocator: false")),
    ("gpu-memory-size-negative", gpux("gpu_host_mem_limit_in_mb: 0 gpu_system_memory_size_in_mb: 1")),
    ("gpu-memory-size-negative", gpux("gpu_host_mem_limit_in_mb: 1 gpu_system_memory_size_in_mb: 0")),
    ("virtual-devices-with-fraction", gpu("per_process_gpu_memory_fraction: 0.5")),
    ("virtual-devices-with-fraction", gpux(virtual(""))),
    ("virtual-devices-with-fraction", gpu(f"per_process_gpu_memory_fraction: -0.5 experimental {{ {virtual('')} }}")),
    ("virtual-devices-count", gpux(virtual("")) + count("GPU", 1), 1),
    ("virtual-devices-count", gpux(virtual("")) + count("GPU", 2)),
    ("virtual-devices-count", gpux(virtual("")) + count("GPU", -1)),
    ("virtual-devices-count", gpux(virtual("", "")), 2),
    ("virtual-devices-count", gpux(virtual("", "")), 0),
    ("virtual-devices-count", gpu(f'visible_device_list: "0,1" experimental {{ {virtual("", "")} }}'), 3),
    ("virtual-devices-count", gpu('visible_device_list: "0,1"'), 2),
    ("virtual-device-ordinals", gpux(virtual("memory_limit_mb: [9, 9] device_ordinal: [0, 0]", "memory_limit_mb: 9 device_ordinal: 1"))),
    ("virtual-device-ordinals", gpux(virtual("memory_limit_mb: 9", ""))),
    ("virtual-device-priorities", gpux(virtual("memory_limit_mb: [9, 9] priority: [0, -1]", ""))),
    ("virtual-device-priorities", gpux(virtual("memory_limit_mb: 9", "memory_limit_mb: 9"))),
    ("virtual-device-memory", gpux(virtual("memory_limit_mb: [1, 1e9]", ""))),
    ("virtual-devices-per-gpu-ignored", gpux(virtual("memory_limit_mb: 9") + "num_virtual_devices_per_gpu: 1")),
    ("virtual-devices-per-gpu-ignored", gpux(virtual("memory_limit_mb: 9"))),
    ("virtual-devices-per-gpu-ignored", gpux(virtual("") + "num_virtual_devices_per_gpu: 2")),
    ("auto-parallel-replicas", rewrite("auto_parallel { enable: true num_replicas: 2 }")),
    ("auto-parallel-replicas", rewrite('optimizers: "autoparallel" auto_parallel { num_replicas: 3 }')),
    ("auto-parallel-replicas", rewrite("auto_parallel { num_replicas: 1 }")),
    ("auto-parallel-replicas", rewrite('optimizers: ["arithmetic", "pruning"] auto_parallel { enable: true }')),
    ("auto-parallel-replicas", rewrite("disable_meta_optimizer: true auto_parallel { enable: true }")),
    ("optimizer-unknown", rewrite(f"optimizers: {BUILT_IN_PASSES.split()}")),
    ("optimizer-unknown", rewrite('custom_optimizers { name: "pruning" }')),
    ("optimizer-unknown", rewrite('disable_meta_optimizer: true optimizers: "Pruning"')),
    ("toggle-replaced-by-optimizers", rewrite("remapping: ON constant_folding: OFF")),
    ("toggle-replaced-by-optimizers", rewrite('optimizers: "pruning" min_graph_nodes: 1 use_plugin_optimizers: OFF')),
    ("toggle-replaced-by-optimizers", rewrite('optimizers: "autoparallel" auto_parallel { enable: true num_replicas: 2 }')),
    ("meta-optimizer-disabled", rewrite("disable_meta_optimizer: true")),
    ("meta-optimizer-disabled", rewrite("remapping: ON")),
    ("toggle-leaves-pass-off", rewrite("debug_stripper: ON pin_to_host_optimization: OFF")),
    ("toggle-leaves-pass-off", rewrite("constant_folding: AGGRESSIVE")),
    ("toggle-leaves-pass-off", rewrite("remapping: EXPERIMENTAL_BOTH")),
    ("toggle-leaves-pass-off", rewrite('optimizers: "debug_stripper" debug_stripper: AGGRESSIVE')),
    ("subgraph-elimination-off", rewrite("common_subgraph_elimination: ON")),
    ("subgraph-elimination-off", rewrite("common_subgraph_elimination: ON arithmetic_optimization: AGGRESSIVE")),
    ("subgraph-elimination-off", rewrite("common_subgraph_elimination: OFF arithmetic_optimization: OFF")),
    ("subgraph-elimination-off", rewrite("arithmetic_optimization: OFF")),
    ("cpu-jit-ignored", optimizer("cpu_global_jit: true global_jit_level: ON_1")),
    ("cpu-jit-ignored", optimizer("cpu_global_jit: true global_jit_level: ON_2")),
    ("cpu-jit-ignored", optimizer("global_jit_level: OFF")),
    ("optimizer-flags-ignored", "graph_options { optimizer_options { opt_level: L0 } rewrite_options { constant_folding: OFF } }"),
    ("optimizer-flags-ignored", "graph_options { }"),
    ("executor-unknown", 'experimental { executor_type: "" }'),
    ("executor-unknown", 'experimental { executor_type: "DEFAULT" }'),
    ("executor-unknown", 'experimental { executor_type: "SINGLE_THREADED_EXECUTOR" }'),
    ("session-version-negative", "experimental { session_metadata { version: 0 } }"),
    ("session-version-negative", "experimental { session_metadata { version: 1 } }"),
    ("tfrt-unavailable", "experimental { enable_multi_host: true tfrt_use_ifrt: true }"),
    ("tfrt-option-ignored", "experimental { enable_multi_host: true tfrt_use_ifrt: true use_tfrt: true }"),
    ("tfrt-option-ignored", "experimental { }"),
    ("static-graph", "experimental { optimize_for_static_graph: false }"),
    ("isolation-ignored", "isolate_session_state: true"),
    ("isolation-ignored", "cluster_def { }"),
    ("no-op-field", gpu("polling_active_delay_usecs: 1") + "graph_options { enable_recv_scheduling: false }"),
    ("deprecated-field", rewrite("auto_mixed_precision_onednn_bfloat16: ON") + "share_cluster_devices_in_session: true"),
    ("unknown-field", b"\x32\x02\x20\x01"),  # gpu_options { allow_growth: true }
    ("unknown-enum-number", rewrite("remapping: 5") + "placement_period: 77", "trace_level: 3"),
    ("run-pool-missing", "", "inter_op_thread_pool: -1"),
    ("run-pool-missing", "", "inter_op_thread_pool: 0"),
    ("run-pool-missing", pool() * 2, "inter_op_thread_pool: 1"),
    ("run-pool-missing", "inter_op_parallelism_threads: -1", "inter_op_thread_pool: 5"),
    ("run-pool-ignored", "inter_op_parallelism_threads: -1", "inter_op_thread_pool: -1"),
    ("run-pool-ignored", "inter_op_parallelism_threads: -1", "inter_op_thread_pool: 0"),
    ("run-pool-ignored", "inter_op_parallelism_threads: 0", "inter_op_thread_pool: 1"),
    ("run-pool-ignored", "inter_op_parallelism_threads: 1", "inter_op_thread_pool: 1"),
    ("run-pool-ignored", "inter_op_parallelism_threads: -1" + pool() * 2, "inter_op_thread_pool: 1"),
    ("run-pool-ignored", "inter_op_parallelism_threads: -1 use_per_session_threads: true", "inter_op_thread_pool: 1"),
    ("partition-graphs-disabled", "experimental { disable_output_partition_graphs: true }"),
    ("partition-graphs-disabled", "", "output_partition_graphs: true"),
    ("run-handler-pool-ignored", pool() * 2, "inter_op_thread_pool: 0" + RUN_HANDLER),
    ("run-handler-pool-ignored", pool() * 2, "inter_op_thread_pool: 1"),
    ("run-handler-pool-ignored", "use_per_session_threads: true"),
    ("timeout-negative", "operation_timeout_in_ms: 0", "timeout_in_ms: 1"),
    ("timeout-negative", "operation_timeout_in_ms: 1", "timeout_in_ms: 0"),
]  # fmt: skip


def checked(text, extra=None):
    config = ConfigProto.FromString(text) if isinstance(text, bytes) else loads(text, ConfigProto)
    options = loads(extra, RunOptions) if isinstance(extra, str) else None
    return check(config, options, gpus=extra if isinstance(extra, int) else None)


@pytest.mark.parametrize("case", BROKEN, ids=[case[1] for case in BROKEN])
def test_each_mistake_gets_its_one_finding(case):
    text, rule, path, *extra = case
    found = [(finding.rule, finding.severity, finding.path) for finding in checked(text, *extra)]
    assert found == [(rule, SEVERITIES[rule], path)]


@pytest.mark.parametrize("case", NEAR_MISSES, ids=[case[0] for case in NEAR_MISSES])
def test_a_near_miss_does_not_break_its_rule(case):
    rule, *subject = case
    assert rule not in [finding.rule for finding in checked(*subject)]


def test_every_rule_has_a_severity_a_mistake_and_a_near_miss():
    names = {rule.name for rule in RULES}
    assert set(SEVERITIES) == names
    assert {case[1] for case in BROKEN} == names
    assert {case[0] for case in NEAR_MISSES} == names


@pytest.mark.parametrize(
    ("rule", "run_options"),
    [("caller-thread-ignored", ""), ("run-handler-pool-ignored", RUN_HANDLER)],
)
def test_per_session_threads_count_as_a_pool(rule, run_options):
    findings = checked(
        "inter_op_parallelism_threads: -1 use_per_session_threads: true", run_options
    )
    assert rule in [finding.rule for finding in findings]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "inter_op_parallelism_threads: -1" + count("CPU", 4) + count("GPU", 0),
        gpu(
            'per_process_gpu_memory_fraction: 2 allow_growth: true allocator_type: "BFC" visible_device_list: " 1 , 0"'
        ),
        gpux(virtual("memory_limit_mb: [9, 9] priority: [0, -1]", "")),
        gpux(virtual(*["memory_limit_mb: 9 device_ordinal: 0"] * 2)),
        rewrite(
            "auto_parallel { enable: true num_replicas: 2 } remapping: EXPERIMENTAL_MLIR min_graph_nodes: -1"
        ),
        'device_filters: ["/job:ps", "/job:worker/task:0/gpu:0", "/device:GPU:*"]',
    ],
)
def test_sound_configs_have_no_findings(text):
    assert check(loads(text, ConfigProto), gpus=2) == []


def test_errors_come_first_and_messages_give_effect_and_fix():
    error, warning = check(
        loads(rewrite('optimizers: ["constant_folding", "autoparallel"]'), ConfigProto)
    )
    assert (error.severity, warning.severity) == ("error", "warning")
    assert "aborts" in error.message and "Use 2 or more" in error.message
    assert "did you mean `constfold`?" in warning.message


def test_misuse():
    with pytest.raises(TypeError, match="expected ConfigProto, got RunOptions"):
        check(RunOptions())
    with pytest.raises(ValueError, match="gpus"):
        check(ConfigProto(), gpus=-1)
