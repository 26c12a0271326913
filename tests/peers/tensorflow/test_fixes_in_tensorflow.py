"""A finding's effect shows in real TensorFlow, and following its fix ends both."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import tensorflow as tf

from support import PINNED_TENSORFLOW
from support.configs import count, gpu, optimizer, pool, rewrite, watch
from tfconfig_msgs import ConfigProto, RunOptions, check_together, dumps, loads

IS_PINNED = tf.__version__ == PINNED_TENSORFLOW
SHOW_OPS = "output_partition_graphs: true"


@pytest.fixture(scope="module")
def process():
    """Makes sessions in one fresh process. Gives what the last did, and the rules that it broke."""
    command = [sys.executable, Path(__file__).with_name("run_sessions.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as p:

        def run(*texts, options=SHOW_OPS, graph="plain", close=False, **environment):
            configs = [loads(text, ConfigProto, "text") for text in texts]
            run_options = loads(options, RunOptions, "text")
            case = {
                "configs": [dumps(config, "binary").hex() for config in configs],
                "options": dumps(run_options, "binary").hex(),
                "graph": graph,
                "close": close,
                "environment": environment,
            }
            print(json.dumps(case), file=p.stdin, flush=True)
            seen = json.loads(p.stdout.readline())
            assert seen and len(seen) == len(configs), seen
            findings = check_together(*configs, run_options=run_options, tensorflow=tf.__version__)
            rules = {f.rule: f.severity for f in findings if f.config_index == len(configs) - 1}
            return SimpleNamespace(**seen[-1], rules=rules)

        yield run


def level_0(text):
    """Leaves all optimizing to Grappler."""
    return f"graph_options {{ optimizer_options {{ opt_level: L0 }} rewrite_options {{ {text} }} }}"


def visible(text):
    return gpu(f'visible_device_list: "{text}"')


@pytest.mark.parametrize(
    ("rule", "broken", "fixed"),
    [
        ("intra-op-negative", "intra_op_parallelism_threads: -1", "intra_op_parallelism_threads: 0"),
        ("no-cpu", count("CPU", 0), count("CPU", 1)),
        ("auto-parallel-replicas", rewrite("auto_parallel { enable: true }"), rewrite("auto_parallel { enable: true num_replicas: 2 }")),
        ("executor-unknown", 'experimental { executor_type: "default" }', 'experimental { executor_type: "DEFAULT" }'),
        ("session-version-negative", "experimental { session_metadata { version: -1 } }", "experimental { session_metadata { version: 0 } }"),
        ("tfrt-unavailable", "experimental { use_tfrt: true }", "experimental { }"),
    ],
)  # fmt: skip
def test_an_error_fails_and_its_fix_runs(process, rule, broken, fixed):
    before, after = process(broken), process(fixed)
    assert (before.ran, before.rules) == (False, {rule: "error"})
    assert (after.ran, after.rules) == (True, {})


def test_a_bad_device_filter_is_an_error_where_it_fails(process):
    seen = process('device_filters: "job:ps"')
    assert seen.rules == {"device-filter-invalid": "warning" if seen.ran else "error"}
    assert process('device_filters: ["/job:ps/task:0", "/device:GPU:0"]').ran


def test_negative_sizes_abort_where_the_rules_say(process):
    assert process("intra_op_parallelism_threads: -1").aborted != IS_PINNED
    seen = process(pool("num_threads: -1"))
    assert seen.rules == {"pool-size-negative": "warning" if seen.ran else "error"}
    assert seen.ran if IS_PINNED else seen.aborted
    assert process(pool("num_threads: 0")).ran


def test_errors_of_run_options_fail_and_their_fixes_run(process, tmp_path):
    def watching(op, more=""):
        return watch(f'debug_ops: "{op}" debug_urls: "{tmp_path.as_uri()}" {more}')

    for rule, config, options in [
        ("run-pool-missing", "", "inter_op_thread_pool: 1"),
        (None, "", "inter_op_thread_pool: -1"),
        (None, pool() * 2, "inter_op_thread_pool: 1"),
        ("partition-graphs-disabled", "experimental { disable_output_partition_graphs: true }", SHOW_OPS),
        (None, "experimental { disable_output_partition_graphs: true }", ""),
        ("debug-op-unknown", "", watching("DebugIdentiy")),
        ("debug-op-unknown", "", watching("DebugIdentity(")),
        (None if IS_PINNED else "debug-op-unknown", "", watching("DebugIdentityV3")),
        (None, "", watching("DebugIdentity")),
        (None, "", watching("DebugNanCount")),
        (None, "", watching("DebugNumericSummary(mute_if_healthy=true)")),
        (None, "", watching("DebugIdentiy", "tolerate_debug_op_creation_failures: true")),
        (None, "", watch('debug_ops: "DebugIdentiy"')),
    ]:  # fmt: skip
        seen = process(config, options=options)
        assert (seen.ran, seen.rules) == (not rule, {rule: "error"} if rule else {}), options


def test_a_static_graph_cannot_grow_in_older_releases(process):
    config = "experimental { optimize_for_static_graph: true }"
    assert process(config, graph="growing").ran == IS_PINNED
    finished = process(config)
    assert (finished.ran, finished.rules) == (True, {"static-graph": "warning"})
    assert process("", graph="growing").ran


@pytest.mark.parametrize(
    ("rule", "broken"),
    [
        ("visible-device-prefixed", visible("GPU:0")),
        ("visible-device-minus-one", visible("-1")),
        ("visible-device-breaks-xla", visible("GPU:0") + count("GPU", 0)),
        ("visible-device-breaks-xla", visible("0,") + count("GPU", 0)),
        ("visible-device-breaks-xla", visible("-1") + count("GPU", 0)),
    ],
)
def test_xla_reads_the_list_of_gpus_on_a_cpu(process, rule, broken):
    seen = process(broken, graph="compiled")
    assert (seen.ran, seen.aborted, rule in seen.rules) == (False, "-1" in broken, True)
    assert process(broken).ran


@pytest.mark.parametrize("fixed", [visible(" 0 "), count("GPU", 0)])
def test_xla_takes_a_bare_number_or_no_list(process, fixed):
    seen = process(fixed, graph="compiled")
    assert (seen.ran, seen.rules) == (True, {})


CSE = "common_subgraph_elimination"
NO_ARITHMETIC = f"{CSE}: ON arithmetic_optimization: OFF"


# The rule; an op of the graph; a config that breaks the rule, and how many of the op are left to
# run; the same for the config that follows the fix.
@pytest.mark.parametrize(
    ("rule", "op", "broken", "before", "fixed", "after"),
    [
        ("optimizer-flags-ignored", "Sqrt", optimizer("do_constant_folding: false"), 0, level_0("constant_folding: OFF"), 1),
        ("optimizer-flags-ignored", "Sin", optimizer("do_common_subexpression_elimination: false"), 1, level_0("arithmetic_optimization: OFF"), 2),
        ("constant-folding-still-on", "Sqrt", rewrite("constant_folding: OFF"), 0, level_0("constant_folding: OFF"), 1),
        ("optimizer-unknown", "Sqrt", level_0('optimizers: "constant_folding"'), 1, level_0('optimizers: "constfold"'), 0),
        ("toggle-replaced-by-optimizers", "Sqrt", level_0('optimizers: "pruning" constant_folding: ON'), 1, level_0('optimizers: ["pruning", "constfold"]'), 0),
        ("toggle-replaced-by-optimizers", "Sqrt", level_0('custom_optimizers { name: "constfold" } constant_folding: OFF'), 0, level_0("constant_folding: OFF"), 1),
        ("option-ignored-beside-optimizers", "StopGradient", level_0('optimizers: "pruning" disable_model_pruning: true'), 0, level_0("disable_model_pruning: true"), 1),
        ("option-ignored-beside-optimizers", "Sqrt", level_0('optimizers: "pruning" constant_folding: AGGRESSIVE'), 1, level_0("constant_folding: AGGRESSIVE"), 0),
        ("meta-optimizer-disabled", "CheckNumerics", rewrite("disable_meta_optimizer: true debug_stripper: ON"), 1, rewrite("debug_stripper: ON"), 0),
        ("toggle-leaves-pass-off", "CheckNumerics", rewrite("debug_stripper: AGGRESSIVE"), 1, rewrite("debug_stripper: ON"), 0),
        ("toggle-leaves-pass-off", "Sqrt", level_0("constant_folding: EXPERIMENTAL_MLIR"), 1, level_0("constant_folding: ON"), 0),
        ("subgraph-elimination-off", "Sin", level_0(NO_ARITHMETIC), 2, level_0(f"{CSE}: ON"), 1),
    ],
)  # fmt: skip
def test_the_fix_of_an_optimizer_rule_changes_the_graph(
    process, rule, op, broken, before, fixed, after
):
    seen = process(broken)
    assert (seen.ops.count(op), seen.rules) == (before, {rule: "warning"})
    seen = process(fixed)
    assert (seen.ops.count(op), seen.rules) == (after, {})


@pytest.mark.parametrize(
    ("rule", "config", "op", "left"),
    [
        ("toggle-leaves-pass-off", 'custom_optimizers { name: "debug_stripper" } debug_stripper: AGGRESSIVE', "CheckNumerics", 0),
        ("toggle-leaves-pass-off", 'custom_optimizers { name: "constfold" } constant_folding: EXPERIMENTAL_MLIR', "Sqrt", 0),
        ("subgraph-elimination-off", f'custom_optimizers {{ name: "{CSE}" }} {NO_ARITHMETIC}', "Sin", 1),
        ("subgraph-elimination-off", f'optimizers: "{CSE}" {NO_ARITHMETIC}', "Sin", 1),
    ],
)  # fmt: skip
def test_a_pass_that_a_list_names_runs(process, rule, config, op, left):
    seen = process(level_0(config))
    assert (seen.ops.count(op), rule in seen.rules) == (left, False)


def test_a_listed_pass_can_be_aggressive(process):
    def reshapes(text):
        seen = process(level_0(text), graph="reshaped")
        return seen.ops.count("Reshape"), list(seen.rules)

    aggressive = "arithmetic_optimization: AGGRESSIVE"
    assert reshapes('optimizers: "arithmetic"') == (1, [])
    assert reshapes(f'optimizers: "arithmetic" {aggressive}') == (0, [])
    assert reshapes(f'optimizers: "loop" {aggressive}') == (1, ["option-ignored-beside-optimizers"])


def test_only_a_trace_level_gives_a_timeline(process):
    seen = process("graph_options { timeline_step: 1 }")
    assert (seen.traced, seen.rules) == (False, {"timeline-step-ignored": "warning"})
    seen = process("", options="trace_level: FULL_TRACE")
    assert (seen.traced, seen.rules) == (True, {})


def test_a_device_type_needs_capitals(process):
    before, after = process(count("cpu", 3)), process(count("CPU", 3))
    assert (before.cpus, before.rules) == (1, {"device-type-case": "warning"})
    assert (after.cpus, after.rules) == (3, {})


def test_only_device_count_chooses_cpus(process):
    before = process('device_filters: "/cpu:0"' + count("CPU", 2))
    assert (before.cpus, before.rules) == (2, {"device-filter-index-ignored": "warning"})
    assert process(count("CPU", 1)).cpus == 1


def intra(threads):
    return f" intra_op_parallelism_threads: {threads}"


def inter(threads):
    return f" inter_op_parallelism_threads: {threads}"


def named(name, threads):
    return pool(f'global_name: "{name}" num_threads: {threads}')


OWN_THREADS = " use_per_session_threads: true"


# The configs of one process; the rule that the last breaks; how many threads its session adds.
@pytest.mark.parametrize(
    ("configs", "rule", "threads"),
    [
        ([intra(2), intra(7)], "intra-op-fixed", 0),
        (["", intra(7)], "intra-op-fixed", 0),
        ([intra(2) + pool(), intra(7) + named("p", 3)], "intra-op-fixed", 3),
        ([inter(2), inter(7)], "inter-op-fixed", 0),
        ([inter(-1), inter(7)], "inter-op-fixed", 0),
        ([pool(), inter(2), inter(7)], "inter-op-fixed", 0),
        ([inter(2), pool("num_threads: 7")], None, 7),
        ([inter(2), inter(7) + pool()], None, 7),
        ([inter(2) + pool(), inter(7)], None, 7),
        ([inter(2) + OWN_THREADS, inter(7)], None, 7),
        ([named("p", 2), named("p", 7)], "pool-size-fixed", 0),
        ([named("p", 2), named("q", 7)], None, 7),
        (["", named("p", 2) + named("p", 7)], "pool-name-clash", 2),
        (["", named("p", 2) + named("q", 7)], None, 9),
        (["", inter(7) + OWN_THREADS], "per-session-threads-deprecated", 7),
        (["", inter(7) + OWN_THREADS + pool("num_threads: 3")], "per-session-threads-ignored", 3),
        (["", inter(-1) + pool("num_threads: 3")], "caller-thread-ignored", 3),
    ],
)
def test_the_threads_that_a_later_session_gets(process, configs, rule, threads):
    seen = process(*configs)
    assert (seen.new_threads, seen.rules) == (threads, {rule: "warning"} if rule else {})


def test_the_fixes_for_a_fixed_intra_op_pool(process):
    assert process(intra(7)).new_threads - process(intra(2)).new_threads == 5
    assert process(intra(7), intra(7)).rules == {}
    assert process(intra(2), intra(7), TF_OVERRIDE_GLOBAL_THREADPOOL="1").new_threads == 7


def test_session_metadata_must_differ_among_open_sessions(process):
    def metadata(text):
        return f"experimental {{ session_metadata {{ {text} }} }}"

    first = metadata('name: "m" version: 1')
    for configs in [first, "", first], [metadata("")] * 2:
        seen = process(*configs)
        assert (seen.ran, seen.rules) == (False, {"session-metadata-repeated": "error"})
    for other in 'name: "m" version: 2', 'name: "n" version: 1':
        seen = process(first, metadata(other))
        assert (seen.ran, seen.rules) == (True, {})
    assert process(first, first, close=True).ran


def test_what_a_session_obeys_for_itself_is_no_finding(process):
    seen = process(count("CPU", 2), count("CPU", 3) + level_0("constant_folding: OFF"))
    assert (seen.cpus, "Sqrt" in seen.ops, seen.rules) == (3, True, {})


def test_the_jit_level_alone_compiles_nothing_on_a_cpu(process):
    alone, both = (
        optimizer(f"global_jit_level: ON_1 cpu_global_jit: {flag}") + count("GPU", 0)
        for flag in ("false", "true")
    )
    before, after = process(alone, graph="long"), process(both, graph="long")
    assert ("_XlaRun" in before.ops, before.rules) == (False, {"jit-ignored-on-cpu": "warning"})
    assert ("_XlaRun" in after.ops, after.rules) == (True, {})
    assert "_XlaRun" in process(alone, graph="long", TF_XLA_FLAGS="--tf_xla_cpu_global_jit").ops
