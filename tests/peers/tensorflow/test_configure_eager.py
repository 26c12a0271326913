"""`configure_eager`, judged by the config that TensorFlow's context then holds, and by what runs."""

import gc
import os
import re
from pathlib import Path

import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.python.eager import context

from support import python
from support.schema import UNKNOWN
from tfconfig_msgs import ConfigProto, RewriterConfig, RunOptions, configure_eager, to_tensorflow

v1 = tf.compat.v1
GROWTH = "gpu_options.allow_growth"
VISIBLE = "gpu_options.visible_device_list"
VIRTUAL = "gpu_options.experimental.virtual_devices"
REWRITE = "graph_options.rewrite_options"
JIT = "graph_options.optimizer_options.global_jit_level"
GROW = "gpu_options { allow_growth: true }"


def count(**counts):
    return " ".join(f"device_count {{ key: '{k}' value: {n} }}" for k, n in counts.items())


def visible(entries):
    return f"gpu_options {{ visible_device_list: '{entries}' }}"


def virtual(*entries):
    listed = " ".join(f"virtual_devices {{ {entry} }}" for entry in entries)
    return f"gpu_options {{ experimental {{ {listed} }} }}"


def rewrite(text):
    return f"graph_options {{ rewrite_options {{ {text} }} }}"


def jit(level):
    return f"graph_options {{ optimizer_options {{ global_jit_level: {level} }} }}"


def parsed(text):
    return text_format.Merge(text, ConfigProto())


def held():
    return context.context().config


def restart(gpus=0):
    """A context as in a new process, on a machine with that many GPUs."""
    gc.freeze()  # Or each reset would walk all of TensorFlow's objects.
    context._reset_context()
    context._reset_jit_compiler_flags()  # They hold the MLIR bridge's switch.
    cpus = tf.config.list_physical_devices("CPU")
    mocks = [tf.config.PhysicalDevice(f"/physical_device:GPU:{n}", "GPU") for n in range(gpus)]
    fresh = context.context()
    fresh._physical_devices, fresh._visible_device_list = cpus + mocks, cpus + mocks
    fresh._memory_growth_map = dict.fromkeys(mocks)
    return mocks


@pytest.fixture(autouse=True)
def _own_context():
    restart()
    yield
    restart()
    gc.unfreeze()


def initialise():
    assert tf.constant(1) + 1 == 2


def state():
    """Also what the config hides, such as growth beside logical devices."""
    now = context.context()
    hidden = now._memory_growth_map, now._virtual_device_map, now._visible_device_list
    return held(), [part.copy() for part in hidden]


def refused(config):
    """The paths that the error names. Nothing may change, not even what could be set."""
    config = parsed(config) if isinstance(config, str) else config
    config.log_device_placement = True
    config.graph_options.rewrite_options.min_graph_nodes = 5
    config.intra_op_parallelism_threads = config.intra_op_parallelism_threads or 3
    before = state()
    with pytest.raises(ValueError, match="nothing was changed") as caught:
        configure_eager(config)
    assert state() == before
    return set(re.findall(r"^  (.*?): ", str(caught.value), re.M))


def assert_applied(text, expected=None):
    """The context's config gains just that, and the runtime stays uninitialised."""
    wanted = text_format.Merge(text if expected is None else expected, held())
    configure_eager(parsed(text))
    assert held() == wanted
    assert context.context()._context_handle is None


@pytest.mark.parametrize(
    "text",
    [
        "",
        "intra_op_parallelism_threads: 1 inter_op_parallelism_threads: 10000",
        "log_device_placement: true",
        count(CPU=1),
        count(CPU=3),
        count(GPU=0),
        jit("ON_1"),
        jit("OFF"),
        rewrite("min_graph_nodes: -1 remapping: OFF debug_stripper: ON"),
        "experimental { mlir_bridge_rollout: MLIR_BRIDGE_ROLLOUT_DISABLED }",
    ],
)
def test_a_setting_arrives_as_it_is(text):
    assert_applied(text)


@pytest.mark.parametrize(
    "text", ["enable_mlir_bridge: true", "mlir_bridge_rollout: MLIR_BRIDGE_ROLLOUT_ENABLED"]
)
def test_the_mlir_bridge_has_one_switch(text):
    both = "enable_mlir_bridge: true mlir_bridge_rollout: MLIR_BRIDGE_ROLLOUT_ENABLED"
    assert_applied(f"experimental {{ {text} }}", f"experimental {{ {both} }}")


def test_a_call_that_only_some_releases_have():
    text = "experimental { enable_mlir_graph_optimization: true }"
    if hasattr(tf.config.experimental, "enable_mlir_graph_optimization"):
        assert_applied(text)
    else:
        assert refused(text) == {"experimental.enable_mlir_graph_optimization"}


@pytest.mark.parametrize(
    "field",
    [f for f in RewriterConfig.DESCRIPTOR.fields if not f.message_type and f.type != f.TYPE_STRING],
    ids=lambda field: field.name,
)
def test_a_rewrite_option_is_taken_if_tensorflow_heeds_its_key(field):
    before = held()
    tf.config.optimizer.set_experimental_options(
        {field.name: True if field.type == field.TYPE_BOOL else 1}
    )
    heeded = held() != before
    is_toggle = field.enum_type is RewriterConfig.Toggle.DESCRIPTOR
    for value in ["ON", "OFF"] if is_toggle else ["1"]:
        restart()
        text = rewrite(f"{field.name}: {value}")
        if heeded:
            assert_applied(text)
        else:
            assert refused(text) == {f"{REWRITE}.{field.name}"}


@pytest.mark.parametrize(
    ("text", "path", "last_without", "first_with"),
    [
        (rewrite("auto_mixed_precision_mkl: ON"), f"{REWRITE}.auto_mixed_precision_mkl", "2.8.4", "2.9.3"),
        (rewrite("auto_mixed_precision_onednn_bfloat16: ON"), f"{REWRITE}.auto_mixed_precision_onednn_bfloat16", "2.9.3", "2.10.1"),
        (virtual("memory_limit_mb: 8 device_ordinal: 1"), f"{VIRTUAL}[0].device_ordinal", "2.9.3", "2.10.0-rc1"),
    ],
)  # fmt: skip
def test_what_an_older_release_lacks(text, path, last_without, first_with, monkeypatch):
    # The releases are those whose eager/context.py lacks and has the key.
    restart(gpus=1)
    monkeypatch.setattr(tf, "__version__", last_without)
    assert refused(text) == {path}
    monkeypatch.setattr(tf, "__version__", first_with)
    before = held()
    configure_eager(parsed(text))
    assert held() != before


def test_what_the_config_does_not_set_is_left_alone():
    gpus = restart(gpus=2)
    tf.config.threading.set_intra_op_parallelism_threads(3)
    tf.config.set_soft_device_placement(False)
    tf.debugging.set_log_device_placement(True)
    tf.config.optimizer.set_jit("autoclustering")
    tf.config.optimizer.set_experimental_options({"remapping": False, "min_graph_nodes": 7})
    tf.config.set_visible_devices(gpus[1], "GPU")
    tf.config.experimental.set_memory_growth(gpus[1], True)
    assert_applied(
        f"inter_op_parallelism_threads: 2 {rewrite('debug_stripper: ON')} {count(CPU=1)}"
    )


def test_soft_placement_stays_on_unless_a_call_turns_it_off():
    configure_eager(ConfigProto(allow_soft_placement=False))
    assert tf.config.get_soft_device_placement()


def test_soft_placement_is_set_although_its_getter_already_says_true():
    with tf.Graph().as_default():
        assert not tf.config.get_soft_device_placement()
    configure_eager(ConfigProto(allow_soft_placement=True))
    with tf.Graph().as_default():
        assert tf.config.get_soft_device_placement()


@pytest.mark.parametrize("gpus", [0, 2])
@pytest.mark.parametrize("cpus", [1, 2])
def test_tensorflows_own_config_is_taken_back(gpus, cpus):
    restart(gpus)
    configure_eager(ConfigProto(device_count={"CPU": cpus}))
    own = held()
    assert own.gpu_options.HasField("experimental")
    restart(gpus)
    configure_eager(own)
    assert held() == own


def test_another_message_is_refused():
    with pytest.raises(TypeError, match="expected ConfigProto, got RunOptions"):
        configure_eager(RunOptions())


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("operation_timeout_in_ms: 5", "operation_timeout_in_ms"),
        ("session_inter_op_thread_pool {}", "session_inter_op_thread_pool"),
        ("gpu_options { per_process_gpu_memory_fraction: 0.5 }", "gpu_options.per_process_gpu_memory_fraction"),
        ("pluggable_device_options { allow_growth: true }", "pluggable_device_options.allow_growth"),
        ("graph_options { optimizer_options { opt_level: L0 } }", "graph_options.optimizer_options.opt_level"),
        ("inter_op_parallelism_threads: -1", "inter_op_parallelism_threads"),
        ("inter_op_parallelism_threads: 10001", "inter_op_parallelism_threads"),
        ("intra_op_parallelism_threads: -1", "intra_op_parallelism_threads"),
        (jit("ON_2"), JIT),
        (jit(9), JIT),
        (rewrite("remapping: AGGRESSIVE"), f"{REWRITE}.remapping"),
        (rewrite("remapping: EXPERIMENTAL_MLIR"), f"{REWRITE}.remapping"),
        (rewrite("remapping: 9"), f"{REWRITE}.remapping"),
        (rewrite("optimizers: 'pruning'"), f"{REWRITE}.optimizers"),
        (count(CPU=0), 'device_count["CPU"]'),
        (count(gpu=0), 'device_count["gpu"]'),
        (visible("0"), VISIBLE),
        (virtual("memory_limit_mb: 8"), VIRTUAL),
        ("experimental { enable_mlir_bridge: true mlir_bridge_rollout: 2 }", "experimental.enable_mlir_bridge"),
    ],
)  # fmt: skip
def test_what_cannot_be_said_is_refused(text, path):
    assert refused(text) == {path}


def test_tensorflow_cannot_start_without_a_cpu():
    tf.config.set_visible_devices([], "CPU")
    with pytest.raises(tf.errors.NotFoundError):
        initialise()


def test_one_error_names_them_all():
    restart(gpus=2)
    config = parsed(f"{jit('ON_2')} {visible('1,0')} {GROW} {count(CPU=2)} placement_period: 1")
    config.gpu_options.MergeFromString(UNKNOWN)
    unknown = "gpu_options.<unknown field 4095>"
    assert refused(config) == {JIT, VISIBLE, GROWTH, "placement_period", unknown}


@pytest.mark.parametrize(
    ("gpus", "text", "expected"),
    [
        (0, GROW, ""),
        (0, f"{GROW} {count(GPU=1)}", ""),
        (0, f"{GROW} {count(CPU=2)}", count(CPU=2)),
        (3, GROW, GROW),
        (3, f"{GROW} {count(CPU=1)}", GROW),
        (3, count(GPU=0), f"{count(GPU=0)} {visible('')}"),
        (3, f"{count(GPU=0, CPU=2)} {GROW} {visible('7')}", f"{count(GPU=0, CPU=2)} {visible('')}"),
        (3, count(GPU=2), f"{count(GPU=2)} {visible('0,1')}"),
        (3, count(GPU=4), ""),
        (3, count(GPU=-1), ""),
        (3, f"{visible('0, 2')} {GROW}", f"{count(GPU=2)} {visible('0,2')} {GROW}"),
        (3, f"{visible('2,0')} {count(GPU=1)}", f"{count(GPU=1)} {visible('2')}"),
    ],
)
def test_gpus(gpus, text, expected):
    restart(gpus)
    assert_applied(text, expected)


@pytest.mark.parametrize("entries", ["2,0", "0,0", "3", "0,3", "-1", "0,", "GPU:0", "0 1"])
def test_a_list_of_gpus_that_cannot_be_said(entries):
    restart(gpus=3)
    assert refused(visible(entries)) == {VISIBLE}


def test_virtual_devices_go_to_the_visible_gpus():
    gpus = restart(gpus=3)
    first = "memory_limit_mb: [64, 32] priority: [0, -1] device_ordinal: [2, 0]"
    text = virtual(first, "memory_limit_mb: 16 priority: 1 device_ordinal: 1") + visible("0,2")
    assert_applied(text)
    assert tf.config.get_logical_device_configuration(gpus[1]) is None


@pytest.mark.parametrize("release", [None, "2.10.1"])
def test_an_entry_without_limits_is_the_whole_gpu(release, monkeypatch):
    restart(gpus=2)
    monkeypatch.setattr(tf, "__version__", release or tf.__version__)
    text = virtual("", "memory_limit_mb: [8, 8]")
    if tf.__version__.startswith("2.10."):  # It gives ordinals to the second GPU only.
        assert refused(text) == {f"{VIRTUAL}[0]"}
    else:
        assert_applied(text, f"{text} {count(GPU=3)}")


@pytest.mark.parametrize(
    ("text", "path"),
    [
        (virtual("memory_limit_mb: 8"), VIRTUAL),
        (virtual("memory_limit_mb: 8", "memory_limit_mb: 8") + count(GPU=1), VIRTUAL),
        (virtual("memory_limit_mb: [8, 8] priority: 0", "memory_limit_mb: 8 priority: 0"), f"{VIRTUAL}[0].priority"),
        (virtual("memory_limit_mb: 8 device_ordinal: 0", "memory_limit_mb: 8"), f"{VIRTUAL}[1].device_ordinal"),
        (virtual("memory_limit_mb: 8 device_ordinal: 0", ""), f"{VIRTUAL}[1]"),
        (virtual("memory_limit_mb: 8", "memory_limit_mb: 8") + GROW, GROWTH),
        (count(CPU=2) + GROW, GROWTH),
    ],
)  # fmt: skip
def test_logical_devices_that_cannot_be_said(text, path):
    restart(gpus=2)
    assert refused(text) == {path}


def test_tensorflow_drops_growth_beside_logical_cpus():
    (gpu,) = restart(gpus=1)
    tf.config.experimental.set_memory_growth(gpu, True)
    assert held().gpu_options.allow_growth
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()])
    assert not held().gpu_options.allow_growth


@pytest.mark.parametrize(
    ("earlier", "text", "path"),
    [
        (count(CPU=2), GROW, GROWTH),
        (GROW, count(CPU=2), 'device_count["CPU"]'),
        (GROW, virtual("memory_limit_mb: 8", "memory_limit_mb: 8"), VIRTUAL),
        (visible("0") + GROW, visible("0,1"), VISIBLE),
        (visible("1"), count(GPU=2), 'device_count["GPU"]'),
        (visible("0") + virtual("memory_limit_mb: 8"), virtual(""), f"{VIRTUAL}[0]"),
    ],
)
def test_a_clash_with_an_earlier_call(earlier, text, path):
    restart(gpus=2)
    configure_eager(parsed(earlier))
    assert refused(text) == {path}


@pytest.mark.parametrize(
    ("earlier", "text", "expected"),
    [
        (visible("0") + GROW, visible("0,1") + GROW, visible("0,1") + count(GPU=2)),
        (visible("1"), count(GPU=1), ""),
        (count(CPU=3, GPU=0), count(CPU=1), count(CPU=1)),
    ],
)
def test_no_clash_with_an_earlier_call(earlier, text, expected):
    restart(gpus=2)
    configure_eager(parsed(earlier))
    assert_applied(text, expected)


def test_growth_on_only_some_gpus_is_mended():
    gpus = restart(gpus=2)
    tf.config.experimental.set_memory_growth(gpus[0], True)
    with pytest.raises(ValueError, match="cannot differ"):
        tf.config.threading.get_intra_op_parallelism_threads()
    configure_eager(parsed(f"{GROW} intra_op_parallelism_threads: 2"))
    assert held().gpu_options.allow_growth
    assert tf.config.threading.get_intra_op_parallelism_threads() == 2


def test_a_hidden_cpu_is_shown_again():
    tf.config.set_visible_devices([], "CPU")
    assert_applied(count(CPU=1))


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("inter_op_parallelism_threads: 2", "inter_op_parallelism_threads"),
        ("log_device_placement: true", "log_device_placement"),
        (count(CPU=2), 'device_count["CPU"]'),
        (count(GPU=0), 'device_count["GPU"]'),
        (visible("1"), VISIBLE),
        (f"intra_op_parallelism_threads: 2 {GROW}", f"intra_op_parallelism_threads, {GROWTH}"),
        (virtual("memory_limit_mb: 8", "memory_limit_mb: 8"), VIRTUAL),
    ],
)
def test_too_late(text, paths):
    restart(gpus=2)
    initialise()
    before = state()
    with pytest.raises(RuntimeError, match=re.escape(f"too late to set {paths}, so nothing")):
        configure_eager(parsed(f"{rewrite('remapping: OFF')} {jit('OFF')} {text}"))
    assert state() == before


@pytest.mark.parametrize(
    ("gpus", "text"),
    [
        (0, f"intra_op_parallelism_threads: 2 inter_op_parallelism_threads: 2 {count(CPU=2, GPU=0)}"),
        (2, f"{count(CPU=1, GPU=1)} {GROW} {jit('OFF')} log_device_placement: true"),
        (2, f"{visible('1')} {virtual('memory_limit_mb: [0.1, 8]')}"),
    ],
)  # fmt: skip
def test_the_same_config_again_is_never_too_late(gpus, text):
    restart(gpus)
    configure_eager(parsed(text))
    first = state()
    configure_eager(parsed(text))
    initialise()
    configure_eager(parsed(text))
    assert state() == first


def test_what_is_already_so_is_not_too_late():
    gpus = restart(gpus=2)
    tf.config.set_visible_devices([gpus[1], gpus[0], *tf.config.list_physical_devices("CPU")])
    initialise()
    before = state()
    configure_eager(parsed(f"{count(CPU=1)} {visible('0,1')} intra_op_parallelism_threads: 0"))
    assert state() == before


def test_ops_run_on_the_logical_cpus():
    configure_eager(ConfigProto(device_count={"CPU": 3}))
    with tf.device("CPU:2"):
        assert tf.square(3.0).device.endswith("CPU:2")


def places_softly():
    try:
        with tf.device("CPU:5"):
            return tf.square(3.0).device.endswith("CPU:0")
    except (tf.errors.InvalidArgumentError, RuntimeError):
        return False


def test_soft_placement_takes_effect_late():
    tf.config.set_soft_device_placement(False)
    assert not places_softly()
    configure_eager(ConfigProto(allow_soft_placement=True))
    assert places_softly()


def test_tensorflows_late_log_setter_switches_soft_placement():
    tf.config.set_soft_device_placement(False)
    assert not places_softly()
    tf.debugging.set_log_device_placement(True)
    assert places_softly()


def test_asking_for_the_log_again_leaves_soft_placement_off():
    tf.config.set_soft_device_placement(False)
    for _ in range(2):
        configure_eager(ConfigProto(log_device_placement=True))
        assert not places_softly()


def test_a_pass_goes_on_and_off_for_a_function_that_has_run():
    @tf.function(autograph=False)
    def checked(x):
        return tf.debugging.check_numerics(x / x, "a NaN") + 1

    zero = tf.constant(0.0)
    with pytest.raises(tf.errors.InvalidArgumentError, match="a NaN"):
        checked(zero)
    configure_eager(parsed(rewrite("debug_stripper: ON min_graph_nodes: -1")))
    assert tf.math.is_nan(checked(zero))
    configure_eager(parsed(rewrite("debug_stripper: OFF")))
    with pytest.raises(tf.errors.InvalidArgumentError, match="a NaN"):
        checked(zero)


def test_only_a_session_without_a_config_takes_the_settings():
    configure_eager(ConfigProto(device_count={"CPU": 3}))
    for config, cpus in (None, 3), (to_tensorflow(ConfigProto()), 1):
        with v1.Session(graph=tf.Graph(), config=config) as session:
            assert len(session.list_devices()) == cpus


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="counts threads in /proc")
@pytest.mark.parametrize(("sessions", "new_threads"), [(0, 300), (1, 100)])
def test_a_new_process_logs_and_gets_its_pools_unless_a_session_came_first(sessions, new_threads):
    # A process has one intra-op pool, and reads its log level once.
    source = """
import os, sys, tensorflow as tf
from tfconfig_msgs import ConfigProto, configure_eager
os.dup2(1, 2)
if int(sys.argv[1]):
    tf.compat.v1.Session(config=tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1)).close()
before = len(os.listdir("/proc/self/task"))
configure_eager(ConfigProto(intra_op_parallelism_threads=200, inter_op_parallelism_threads=100))
configure_eager(ConfigProto(log_device_placement=True))
tf.square(tf.ones([512, 512]))
print(len(os.listdir("/proc/self/task")) - before)"""
    output = python(source, sessions, env=os.environ | {"TF_CPP_MIN_LOG_LEVEL": "0"})
    assert "Executing op Square" in output
    assert int(output.split()[-1]) == pytest.approx(new_threads, abs=10)
