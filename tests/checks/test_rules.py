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


GPUX, REWRITE = "gpu_options.experimental", "graph_options.rewrite_options"
# The config; the one rule that it breaks and where; then RunOptions or a number of GPUs.
BROKEN = [
    ("intra_op_parallelism_threads: -1", "intra-op-negative", "intra_op_parallelism_threads"),
    (pool() + pool("num_threads: -1"), "pool-size-negative", "session_inter_op_thread_pool[1].num_threads"),
    (pool('global_name: "p"') + pool('global_name: "p" num_threads: 1'), "pool-name-clash", "session_inter_op_thread_pool[1].global_name"),
    ("use_per_session_threads: true", "per-session-threads-deprecated", "use_per_session_threads"),
    ("use_per_session_threads: true" + pool(), "per-session-threads-ignored", "use_per_session_threads"),
    ("inter_op_parallelism_threads: -1" + pool(), "caller-thread-ignored", "inter_op_parallelism_threads"),
    (count("CPU", 0), "no-cpu", 'device_count["CPU"]'),
    (count("gpu", 0), "device-type-case", 'device_count["gpu"]'),
    (count("BANANA", 1), "device-type-unknown", 'device_count["BANANA"]'),
    (count("GPU", -1), "gpu-count-ignored", 'device_count["GPU"]'),
    (count("GPU", 3), "gpu-count-ignored", 'device_count["GPU"]', 2),
    ('device_filters: ["/", "/job:ps/"]', "device-filter-invalid", "device_filters[1]"),
    ('device_filters: "/gpu:1"', "device-filter-index-ignored", "device_filters[0]"),
    (gpu('visible_device_list: "a"') + count("GPU", 0), "gpu-options-unused", "gpu_options"),
    (gpu("allow_growth: true"), "gpu-options-unused", "gpu_options", 0),
    (gpu('visible_device_list: "0,"'), "visible-device-invalid", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: "-2"'), "visible-device-invalid", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: " 1,GPU:1"'), "visible-device-repeated", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: "-1"'), "visible-device-minus-one", "gpu_options.visible_device_list"),
    (gpu('visible_device_list: "0,2"'), "visible-device-missing", "gpu_options.visible_device_list", 2),
    (gpu("per_process_gpu_memory_fraction: -0.5"), "memory-fraction-invalid", "gpu_options.per_process_gpu_memory_fraction"),
    (gpu("per_process_gpu_memory_fraction: 0.5 experimental { gpu_system_memory_size_in_mb: 9 }"), "memory-fraction-replaced", "gpu_options.per_process_gpu_memory_fraction"),
    (gpu('allocator_type: "bfc"'), "allocator-type-unknown", "gpu_options.allocator_type"),
    (gpux("num_dev_to_dev_copy_streams: 5"), "copy-streams-out-of-range", f"{GPUX}.num_dev_to_dev_copy_streams"),
    (gpux("timestamped_allocator: true"), "timestamped-allocator-ignored", f"{GPUX}.timestamped_allocator"),
    (gpux("gpu_host_mem_limit_in_mb: -1"), "gpu-memory-size-negative", f"{GPUX}.gpu_host_mem_limit_in_mb"),
    (gpu(f"per_process_gpu_memory_fraction: 0.5 experimental {{ {virtual('')} }}"), "virtual-devices-with-fraction", f"{GPUX}.virtual_devices"),
    (gpux(virtual("")) + count("GPU", 0), "virtual-devices-count", f"{GPUX}.virtual_devices"),
    (gpu(f'visible_device_list: "0,1" experimental {{ {virtual("")} }}'), "virtual-devices-count", f"{GPUX}.virtual_devices"),
    (gpux(virtual("")), "virtual-devices-count", f"{GPUX}.virtual_devices", 2),
    (gpux(virtual("memory_limit_mb: 9 device_ordinal: 0", "")), "virtual-device-ordinals", f"{GPUX}.virtual_devices[1].device_ordinal"),
    (gpux(virtual("memory_limit_mb: [9, 9] priority: 0")), "virtual-device-priorities", f"{GPUX}.virtual_devices[0].priority"),
    (gpux(virtual("", "memory_limit_mb: 9 priority: 0")), "virtual-device-priorities", f"{GPUX}.virtual_devices[1].priority"),
    (gpux(virtual("memory_limit_mb: 0.5")), "virtual-device-memory", f"{GPUX}.virtual_devices[0].memory_limit_mb[0]"),
    (gpux(virtual("memory_limit_mb: 9") + "num_virtual_devices_per_gpu: 2"), "virtual-devices-per-gpu-ignored", f"{GPUX}.num_virtual_devices_per_gpu"),
    (rewrite("auto_parallel { enable: true }"), "auto-parallel-replicas", f"{REWRITE}.auto_parallel.num_replicas"),
    (rewrite('optimizers: "constant_folding"'), "optimizer-unknown", f"{REWRITE}.optimizers[0]"),
    (rewrite('optimizers: "pruning" remapping: ON'), "toggle-replaced-by-optimizers", f"{REWRITE}.remapping"),
    (rewrite("disable_meta_optimizer: true remapping: ON"), "meta-optimizer-disabled", f"{REWRITE}.remapping"),
    (rewrite("debug_stripper: AGGRESSIVE"), "toggle-leaves-pass-off", f"{REWRITE}.debug_stripper"),
    (rewrite("constant_folding: EXPERIMENTAL_MLIR"), "toggle-leaves-pass-off", f"{REWRITE}.constant_folding"),
    (rewrite("common_subgraph_elimination: ON arithmetic_optimization: OFF"), "subgraph-elimination-off", f"{REWRITE}.common_subgraph_elimination"),
    ("graph_options { optimizer_options { cpu_global_jit: true } }", "cpu-jit-ignored", "graph_options.optimizer_options.cpu_global_jit"),
    ("graph_options { optimizer_options { do_constant_folding: false } }", "optimizer-flags-ignored", "graph_options.optimizer_options"),
    ('experimental { executor_type: "default" }', "executor-unknown", "experimental.executor_type"),
    ("experimental { session_metadata { version: -1 } }", "session-version-negative", "experimental.session_metadata.version"),
    ("experimental { use_tfrt: true }", "tfrt-unavailable", "experimental.use_tfrt"),
    ("experimental { tfrt_use_ifrt: true }", "tfrt-option-ignored", "experimental.tfrt_use_ifrt"),
    ("experimental { optimize_for_static_graph: true }", "static-graph", "experimental.optimize_for_static_graph"),
    ("isolate_session_state: true cluster_def { }", "isolation-ignored", "isolate_session_state"),
    ("graph_options { enable_recv_scheduling: true }", "no-op-field", "graph_options.enable_recv_scheduling"),
    (rewrite("auto_mixed_precision_mkl: ON"), "deprecated-field", f"{REWRITE}.auto_mixed_precision_mkl"),
    (b"\x32\x03\xf8\x07\x05", "unknown-field", "gpu_options.<unknown field 127>"),
    (rewrite("remapping: 77"), "unknown-enum-number", f"{REWRITE}.remapping"),
    ("", "unknown-enum-number", "trace_level", "trace_level: 9"),
    (pool(), "run-pool-missing", "inter_op_thread_pool", "inter_op_thread_pool: 1"),
    ("inter_op_parallelism_threads: -1", "run-pool-ignored", "inter_op_thread_pool", "inter_op_thread_pool: 5"),
    ("experimental { disable_output_partition_graphs: true }", "partition-graphs-disabled", "output_partition_graphs", "output_partition_graphs: true"),
    (pool() * 2, "run-handler-pool-ignored", "experimental.use_run_handler_pool", "inter_op_thread_pool: 1 experimental { use_run_handler_pool: true }"),
    ("", "timeout-negative", "timeout_in_ms", "timeout_in_ms: -1"),
]  # fmt: skip


@pytest.mark.parametrize("case", BROKEN, ids=[case[1] for case in BROKEN])
def test_each_mistake_gets_its_one_finding(case):
    text, rule, path, extra = (*case, None)[:4]
    config = ConfigProto.FromString(text) if isinstance(text, bytes) else loads(text, ConfigProto)
    options = loads(extra, RunOptions) if isinstance(extra, str) else None
    findings = check(config, options, gpus=extra if isinstance(extra, int) else None)
    assert [(finding.rule, finding.path) for finding in findings] == [(rule, path)]


def test_every_rule_has_a_case():
    assert {case[1] for case in BROKEN} == {rule.name for rule in RULES}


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
