import json
import re

import pytest

from support import DATA, ROOT
from support.configs import count, gpu, gpux, optimizer, pool, rewrite, virtual, watch
from tfconfig_msgs import ConfigProto, RunOptions, check, check_together, loads
from tfconfig_msgs.checks._rules import RULES


def verdicts(*names):
    rows = [row for name in names for row in json.loads((DATA / "configs" / name).read_text())]
    return pytest.mark.parametrize("case", rows, ids=[row["name"] for row in rows])


def findings_of(case, release=None):
    options = loads(case.get("run_options", ""), RunOptions)
    return check(loads(case["text"], ConfigProto), options, tensorflow=release)


def cpu_errors(findings):
    """The verdicts are those of a CPU build, which never reads gpu_options."""
    return [f for f in findings if f.severity == "error" and not f.path.startswith("gpu_options")]


@verdicts("config-verdicts.json", "run-options-verdicts.json")
def test_errors_are_what_tensorflow_2_22_failed_on(case):
    assert bool(cpu_errors(findings_of(case))) == (case["verdict"] != "ok")


@verdicts("config-verdicts-tf2.12.json", "run-options-verdicts-tf2.12.json")
def test_what_tensorflow_2_12_failed_on_has_a_finding(case):
    assert case["verdict"] == "ok" or findings_of(case)
    assert bool(cpu_errors(findings_of(case, "2.12"))) == (case["verdict"] != "ok")


def visible(text):
    return gpu(f'visible_device_list: "{text}"')


def debug(op, more='debug_urls: "file:///dump"'):
    return watch(f'debug_ops: ["DebugIdentity", "{op}"] {more}')


def metadata(text):
    return f"experimental {{ session_metadata {{ {text} }} }}"


def limits(*entries):
    return gpux(virtual(*(f"memory_limit_mb: {entry}" for entry in entries)))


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
    "jit-ignored-on-cpu": "warning",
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
    "visible-device-prefixed": "warning",
    "visible-device-breaks-xla": "warning",
    "option-ignored-beside-optimizers": "warning",
    "constant-folding-still-on": "warning",
    "timeline-step-ignored": "warning",
    "debug-op-unknown": "error",
    "field-not-in-release": "warning",
    "enum-value-not-in-release": "warning",
    "intra-op-fixed": "warning",
    "inter-op-fixed": "warning",
    "pool-size-fixed": "warning",
    "thread-spinning-fixed": "warning",
    "session-metadata-repeated": "error",
    "gpu-remapped": "error",
    "gpu-setting-fixed": "warning",
}
# Where tests/peers/tensorflow shows a release to do otherwise.
SEVERITIES_IN = {
    "2.10": {"pool-size-negative": "error", "visible-device-prefixed": "error", "visible-device-minus-one": "error", "device-filter-invalid": "warning"},
    "2.11": {"pool-size-negative": "error", "visible-device-prefixed": "error", "visible-device-minus-one": "error"},
    "2.12": {"pool-size-negative": "error", "visible-device-prefixed": "error", "visible-device-minus-one": "error"},
}  # fmt: skip

GPUX, REWRITE = "gpu_options.experimental", "graph_options.rewrite_options"
VISIBLE, VIRTUAL = "gpu_options.visible_device_list", f"{GPUX}.virtual_devices"
INTRA, INTER = "intra_op_parallelism_threads", "inter_op_parallelism_threads"
CSE = "common_subgraph_elimination"
NO_SPINNING = "experimental { disable_thread_spinning: true }"
GROWTH = gpu("allow_growth: true")
# The config, or those of one process; the one rule that the last breaks, and where; then
# RunOptions, a number of GPUs, or other arguments.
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
    (visible("0") + count("GPU", 0), "gpu-options-unused", "gpu_options"),
    (gpux("use_unified_memory: true") + count("GPU", 0), "gpu-options-unused", "gpu_options"),
    (gpux(virtual("")), "gpu-options-unused", "gpu_options", 0),
    (gpu("allow_growth: true"), "gpu-options-unused", "gpu_options", 0),
    (gpu('visible_device_list: "0,"'), "visible-device-invalid", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: "-2"'), "visible-device-invalid", "gpu_options.visible_device_list"),
    (gpu(f'visible_device_list: "{2**31}"'), "visible-device-invalid", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: "0,1,0"'), "visible-device-repeated", "gpu_options.visible_device_list"),
    (visible(" 1,GPU:1"), "visible-device-repeated", VISIBLE, {"ignore": ["visible-device-prefixed"]}),
    (visible("gpu:0,gpu:0"), "visible-device-repeated", VISIBLE, {"ignore": ["visible-device-prefixed"]}),
    (visible("0:1,0:1"), "visible-device-repeated", VISIBLE, {"ignore": ["visible-device-prefixed"]}),
    (visible("gpu:7"), "visible-device-missing", VISIBLE, {"gpus": 2, "ignore": ["visible-device-prefixed"]}),
    (visible("0,gpu:1"), "visible-device-prefixed", VISIBLE),
    (gpu(f'visible_device_list: "gpu:0" experimental {{ {virtual("")} }}'), "visible-device-prefixed", VISIBLE),
    *((visible(text) + count("GPU", 0), "visible-device-breaks-xla", VISIBLE, {"ignore": ["gpu-options-unused"]}) for text in ("a", "0,", "GPU:0", "-1")),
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
    (optimizer("global_jit_level: ON_1"), "jit-ignored-on-cpu", "graph_options.optimizer_options.global_jit_level", 0),
    (optimizer("global_jit_level: ON_2") + count("GPU", 0), "jit-ignored-on-cpu", "graph_options.optimizer_options.global_jit_level"),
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
    (rewrite('custom_optimizers { name: "constfold" } constant_folding: OFF'), "toggle-replaced-by-optimizers", f"{REWRITE}.constant_folding"),
    (rewrite('custom_optimizers { name: "loop" } debug_stripper: AGGRESSIVE'), "toggle-leaves-pass-off", f"{REWRITE}.debug_stripper"),
    (rewrite('optimizers: "auto_mixed_precision_cpus"'), "optimizer-unknown", f"{REWRITE}.optimizers[0]"),
    (rewrite('optimizers: "pruning" disable_model_pruning: true'), "option-ignored-beside-optimizers", f"{REWRITE}.disable_model_pruning"),
    (rewrite('optimizers: "memory" memory_optimization: HEURISTICS'), "option-ignored-beside-optimizers", f"{REWRITE}.memory_optimization"),
    (rewrite('optimizers: "constfold" constant_folding: AGGRESSIVE'), "option-ignored-beside-optimizers", f"{REWRITE}.constant_folding"),
    (rewrite('optimizers: "loop" arithmetic_optimization: AGGRESSIVE'), "option-ignored-beside-optimizers", f"{REWRITE}.arithmetic_optimization"),
    (rewrite('optimizers: "remap" remapping: EXPERIMENTAL_MLIR'), "option-ignored-beside-optimizers", f"{REWRITE}.remapping"),
    (rewrite("constant_folding: OFF"), "constant-folding-still-on", f"{REWRITE}.constant_folding"),
    ("graph_options { timeline_step: 1 }", "timeline-step-ignored", "graph_options.timeline_step"),
    ("graph_options { timeline_step: -1 }", "timeline-step-ignored", "graph_options.timeline_step"),
    *(("", "debug-op-unknown", "debug_options.debug_tensor_watch_opts[0].debug_ops[1]", debug(op)) for op in ("DebugNaNCount", "Nope(a=1)", "DebugIdentity(", "")),
    ("experimental { use_tfrt: true }", "field-not-in-release", "experimental.use_tfrt", {"tensorflow": "2.4"}),
    (rewrite("remapping: EXPERIMENTAL_MLIR"), "enum-value-not-in-release", f"{REWRITE}.remapping", {"tensorflow": "2.8"}),
    ([f"{INTRA}: 2", f"{INTRA}: 1"], "intra-op-fixed", INTRA),
    (["", f"{INTRA}: 4", f"{INTRA}: 4" + pool()], "intra-op-fixed", INTRA),
    ([f"{INTER}: 2", f"{INTER}: 1"], "inter-op-fixed", INTER),
    ([f"{INTER}: -1", f"{INTER}: 4"], "inter-op-fixed", INTER),
    ([f"{INTER}: 4" + pool(), "", f"{INTER}: 4", f"{INTER}: 4"], "inter-op-fixed", INTER),
    ([pool('global_name: "p" num_threads: 2'), pool() + pool('global_name: "p"')], "pool-size-fixed", "session_inter_op_thread_pool[1].num_threads"),
    (["", NO_SPINNING, NO_SPINNING], "thread-spinning-fixed", "experimental.disable_thread_spinning"),
    ([metadata('name: "m" version: 1'), "", metadata('name: "m" version: 1')], "session-metadata-repeated", "experimental.session_metadata"),
    ([metadata("")] * 2, "session-metadata-repeated", "experimental.session_metadata"),
    ([visible("0"), visible("1")], "gpu-remapped", VISIBLE),
    (["", visible("1,0")], "gpu-remapped", VISIBLE),
    ([visible("1"), GROWTH], "gpu-remapped", VISIBLE),
    ([visible("0"), visible("0,1"), visible("0,2")], "gpu-remapped", VISIBLE),
    ([visible("0,1"), limits("[9, 9]", "9")], "gpu-remapped", VIRTUAL),
    ([gpux("num_virtual_devices_per_gpu: 2"), ""], "gpu-remapped", VISIBLE, 2),
    (["", limits("9 device_ordinal: 1", "9 device_ordinal: 0")], "gpu-remapped", VIRTUAL),
    (["", GROWTH], "gpu-setting-fixed", "gpu_options.allow_growth"),
    ([count("GPU", 0), "", GROWTH, GROWTH], "gpu-setting-fixed", "gpu_options.allow_growth", 2),
    ([gpu("per_process_gpu_memory_fraction: 0.3"), gpu("per_process_gpu_memory_fraction: 0.5")], "gpu-setting-fixed", "gpu_options.per_process_gpu_memory_fraction"),
    ([gpux("gpu_system_memory_size_in_mb: 300"), gpux("gpu_system_memory_size_in_mb: 500")], "gpu-setting-fixed", f"{GPUX}.gpu_system_memory_size_in_mb"),
    (["", gpu('allocator_type: "bfc"')], "gpu-setting-fixed", "gpu_options.allocator_type"),
    ([count("GPU", 0), gpu('allocator_type: "bfc"')], "allocator-type-unknown", "gpu_options.allocator_type"),
    (["", gpu("polling_active_delay_usecs: 5")], "gpu-setting-fixed", "gpu_options.polling_active_delay_usecs"),
    *((["", gpux(f"{name}: {value}")], "gpu-setting-fixed", f"{GPUX}.{name}") for name, value in [
        ("use_unified_memory", "true"), ("use_cuda_malloc_async", "true"), ("internal_fragmentation_fraction", 0.5),
        ("disallow_retry_on_allocation_failure", "true"), ("gpu_host_mem_limit_in_mb", 9), ("gpu_host_mem_disallow_growth", "true"),
        ("num_dev_to_dev_copy_streams", 2),
    ]),
    ([limits("[9, 9]"), limits("[9, 8, 7]")], "gpu-setting-fixed", f"{VIRTUAL}[0].memory_limit_mb[1]"),
    (["", limits("9")], "gpu-setting-fixed", f"{VIRTUAL}[0].memory_limit_mb[0]"),
    ([limits("9"), limits("9 priority: -1")], "gpu-setting-fixed", f"{VIRTUAL}[0].priority[0]"),
]  # fmt: skip

BUILT_IN_PASSES = """pruning function constfold shape remap layout memory common_subgraph_elimination
arithmetic loop dependency debug_stripper scoped_allocator pin_to_host autoparallel auto_mixed_precision
auto_mixed_precision_cpu auto_mixed_precision_mkl auto_mixed_precision_onednn_bfloat16"""
RUN_HANDLER = " experimental { use_run_handler_pool: true }"
# A rule; a config, or those of one process, that just fails one of its conditions; then as above.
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
    ("jit-ignored-on-cpu", optimizer("global_jit_level: ON_1")),
    ("jit-ignored-on-cpu", optimizer("global_jit_level: ON_1"), 1),
    ("jit-ignored-on-cpu", optimizer("global_jit_level: OFF"), 0),
    ("jit-ignored-on-cpu", optimizer("global_jit_level: ON_1 cpu_global_jit: true"), 0),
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
    ("gpu-options-unused", gpux("stream_merge_options { }") + count("GPU", 0), 0),
    ("visible-device-prefixed", visible("0,1")),
    ("visible-device-prefixed", visible("GPU:")),
    ("visible-device-prefixed", visible("GPU:0") + count("GPU", 0)),
    ("visible-device-breaks-xla", visible(" 0 ,0") + count("GPU", 0)),
    ("visible-device-breaks-xla", count("GPU", 0)),
    ("visible-device-breaks-xla", visible("a,GPU:0,-1")),
    ("toggle-replaced-by-optimizers", rewrite('custom_optimizers { name: "constfold" } constant_folding: ON remapping: OFF')),
    ("toggle-leaves-pass-off", rewrite('custom_optimizers { name: "debug_stripper" } debug_stripper: AGGRESSIVE')),
    ("toggle-leaves-pass-off", rewrite('custom_optimizers { name: "constfold" } constant_folding: EXPERIMENTAL_MLIR')),
    ("subgraph-elimination-off", rewrite(f'optimizers: "{CSE}" {CSE}: ON arithmetic_optimization: OFF')),
    ("subgraph-elimination-off", rewrite(f'custom_optimizers {{ name: "{CSE}" }} {CSE}: ON arithmetic_optimization: OFF')),
    ("option-ignored-beside-optimizers", rewrite("disable_model_pruning: true memory_optimization: HEURISTICS constant_folding: AGGRESSIVE")),
    ("option-ignored-beside-optimizers", rewrite('optimizers: "arithmetic" arithmetic_optimization: AGGRESSIVE remapping: ON')),
    ("option-ignored-beside-optimizers", rewrite('custom_optimizers { name: "loop" } disable_model_pruning: true')),
    ("constant-folding-still-on", "graph_options { optimizer_options { opt_level: L0 } rewrite_options { constant_folding: OFF } }"),
    ("constant-folding-still-on", "graph_options { optimizer_options { do_constant_folding: true } rewrite_options { constant_folding: OFF } }"),
    ("constant-folding-still-on", rewrite("constant_folding: ON remapping: OFF")),
    ("constant-folding-still-on", rewrite("constant_folding: OFF disable_meta_optimizer: true")),
    ("timeline-step-ignored", "graph_options { timeline_step: 0 build_cost_model: 1 }"),
    ("debug-op-unknown", "", debug("DebugNumericSummary(mute_if_healthy=true)")),
    ("debug-op-unknown", "", debug("DebugNanCount")),
    ("debug-op-unknown", "", debug("Nope", "")),
    ("debug-op-unknown", "", debug("Nope", 'debug_urls: "file:///dump" tolerate_debug_op_creation_failures: true')),
    ("field-not-in-release", "experimental { use_tfrt: true }", {"tensorflow": "2.5"}),
    ("field-not-in-release", "experimental { use_tfrt: false }", {"tensorflow": "2.4"}),
    ("enum-value-not-in-release", rewrite("remapping: EXPERIMENTAL_MLIR"), {"tensorflow": "2.9"}),
    ("enum-value-not-in-release", rewrite("remapping: AGGRESSIVE layout_optimizer: 77"), {"tensorflow": "1.15"}),
    ("intra-op-fixed", [f"{INTRA}: 2", f"{INTRA}: 4", f"{INTRA}: 2"]),
    ("intra-op-fixed", [f"{INTRA}: 2", ""]),
    ("inter-op-fixed", [f"{INTER}: 2", f"{INTER}: 4", f"{INTER}: 2"]),
    ("inter-op-fixed", [f"{INTER}: 2", ""]),
    ("inter-op-fixed", [f"{INTER}: 2", f"{INTER}: -1"]),
    ("inter-op-fixed", [f"{INTER}: 2", f"{INTER}: 4" + pool()]),
    ("inter-op-fixed", [f"{INTER}: 2 use_per_session_threads: true", f"{INTER}: 4"]),
    ("pool-size-fixed", [pool('global_name: "p" num_threads: 2')] * 2),
    ("pool-size-fixed", [pool('global_name: "p" num_threads: 2'), pool('global_name: "q" num_threads: 4')]),
    ("pool-size-fixed", [pool("num_threads: 2"), pool("num_threads: 4")]),
    ("thread-spinning-fixed", [NO_SPINNING, "", NO_SPINNING]),
    ("thread-spinning-fixed", [NO_SPINNING, ""]),
    ("session-metadata-repeated", [metadata('name: "m" version: 1'), metadata('name: "m" version: 2')]),
    ("session-metadata-repeated", [metadata('name: "m"'), metadata('name: "n"')]),
    ("session-metadata-repeated", ["", metadata(""), ""]),
    ("gpu-remapped", [visible("0"), visible("0,1")]),
    ("gpu-remapped", [visible("1,0"), visible("1")]),
    ("gpu-remapped", ["", visible("0,1")]),
    ("gpu-remapped", [visible("0") + count("GPU", 0), visible("1")]),
    ("gpu-remapped", [visible("0,1") + count("GPU", 1), visible("0,2")]),
    ("gpu-remapped", [visible("0"), visible("1")], 0),
    ("gpu-remapped", [gpux("num_virtual_devices_per_gpu: 2"), ""]),
    ("gpu-remapped", [gpux(f"num_virtual_devices_per_gpu: {2**31 - 1}"), visible(f"0,{2**31 - 1}") + count("GPU", 1)]),
    ("gpu-setting-fixed", [GROWTH, GROWTH]),
    ("gpu-setting-fixed", [GROWTH, ""]),
    ("gpu-setting-fixed", [gpux("gpu_system_memory_size_in_mb: 300")] * 2),
    ("gpu-setting-fixed", [count("GPU", 0), GROWTH]),
    ("gpu-setting-fixed", ["", GROWTH + count("GPU", 0)]),
    ("gpu-setting-fixed", ["", GROWTH], 0),
    ("gpu-setting-fixed", ["", gpu('allocator_type: "BFC" experimental { num_dev_to_dev_copy_streams: 1 }')]),
    ("gpu-setting-fixed", [limits("9"), limits("[9, 8]")]),
]  # fmt: skip


def checked(texts, extra=None, **overrides):
    """The findings for the last config."""
    configs = [
        ConfigProto.FromString(text) if isinstance(text, bytes) else loads(text, ConfigProto)
        for text in (texts if isinstance(texts, list) else [texts])
    ]
    if isinstance(extra, str):
        extra = {"run_options": loads(extra, RunOptions)}
    arguments = ({"gpus": extra} if isinstance(extra, int) else extra or {}) | overrides
    if len(configs) == 1:
        return check(*configs, **arguments)
    return [f for f in check_together(*configs, **arguments) if f.config_index == len(configs) - 1]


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


def test_advice_spells_environment_variables_as_their_readers_do():
    text = " ".join(f"{rule.when} {rule.effect} {rule.fix}" for rule in RULES)
    variables = set(re.findall(r"\b(?:CUDA|TF)[A-Z]*_[A-Z_]+", text))
    assert variables == {"CUDA_VISIBLE_DEVICES", "TF_OVERRIDE_GLOBAL_THREADPOOL", "TF_XLA_FLAGS"}


def test_a_timestamped_allocator_works_alone():
    assert checked(gpux("timestamped_allocator: true")) == []


def member_names():
    """The names of the fields and enum values of each release, from the table in protos/."""
    sections = re.split(
        r'^\["([\d.]+)"\]$', (ROOT / "protos/releases.toml").read_text(), flags=re.M
    )
    names, found = set(), {}
    for release, text in zip(sections[1::2], sections[2::2], strict=True):
        found[release] = names = names | set(re.findall(r'\.(\w+)" = \d', text))
    return found


MEMBER_NAMES = member_names()


@pytest.mark.parametrize("release", MEMBER_NAMES)
def test_in_each_release_severities_hold_and_advice_names_only_what_it_has(release):
    lacking = set().union(*MEMBER_NAMES.values()) - MEMBER_NAMES[release] - {"name"}
    severities = SEVERITIES | SEVERITIES_IN.get(release, {})
    findings = [
        finding
        for text, _, _, *extra in BROKEN
        for finding in checked(text, *extra, tensorflow=release)
        if not finding.rule.endswith("-not-in-release")
    ]
    assert len({finding.rule for finding in findings}) > 50
    for finding in findings:
        assert finding.severity == severities[finding.rule]
        advice = re.sub(r"^`[^`]*`", "", finding.message)  # That quotes the config.
        assert not lacking & set(re.findall(r"\w+", f"{finding.path} {advice}")), finding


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
