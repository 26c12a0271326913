"""Plans the `tf.config` calls that say what a ConfigProto says. Planning only reads TensorFlow."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import Any

from google.protobuf.message import Message

from tfconfig_msgs._runtime.paths import child, item, unknown_fields_in
from tfconfig_msgs._runtime.reflect import enum_name, is_repeated

_Call = Callable[[], object]
_Device = Any

_CPU_COUNT, _GPU_COUNT = item("device_count", "CPU"), item("device_count", "GPU")
_VISIBLE = "gpu_options.visible_device_list"
_GROWTH = "gpu_options.allow_growth"
_VIRTUAL = "gpu_options.experimental.virtual_devices"
_BRIDGE, _ROLLOUT = "experimental.enable_mlir_bridge", "experimental.mlir_bridge_rollout"
_REWRITE = "graph_options.rewrite_options"
_DEVICE_PATHS = {_CPU_COUNT, _GPU_COUNT, _VISIBLE, _GROWTH, _VIRTUAL}

_THREAD_SETTERS = {
    "intra_op_parallelism_threads": "config.threading.set_intra_op_parallelism_threads",
    "inter_op_parallelism_threads": "config.threading.set_inter_op_parallelism_threads",
}
# Recent setters refuse other counts. Older ones take -1, but eager mode then ignores it.
_MAX_THREADS = 10_000

# For each value that can be said, a function under `tf` and its arguments.
_SWITCHES: dict[str, dict[object, tuple[Any, ...]]] = {
    "allow_soft_placement": {True: ("config.set_soft_device_placement", True)},
    "graph_options.optimizer_options.global_jit_level": {
        "ON_1": ("config.optimizer.set_jit", "autoclustering"),
        "OFF": ("config.optimizer.set_jit", False),
    },
    _BRIDGE: {True: ("config.experimental.enable_mlir_bridge",)},
    _ROLLOUT: {
        "MLIR_BRIDGE_ROLLOUT_ENABLED": ("config.experimental.enable_mlir_bridge",),
        "MLIR_BRIDGE_ROLLOUT_DISABLED": ("config.experimental.disable_mlir_bridge",),
    },
    "experimental.enable_mlir_graph_optimization": {
        True: ("config.experimental.enable_mlir_graph_optimization",)
    },
}

# `set_experimental_options` takes a toggle by its truth, so the enum's OFF would turn a pass on.
_TOGGLES = {"ON": True, "OFF": False}
# It ignores any other key without a word.
_TOGGLE_KEYS = [
    "arithmetic_optimization",
    "auto_mixed_precision",
    "auto_mixed_precision_mkl",
    "auto_mixed_precision_onednn_bfloat16",
    "constant_folding",
    "debug_stripper",
    "dependency_optimization",
    "function_optimization",
    "implementation_selector",
    "layout_optimizer",
    "loop_optimization",
    "pin_to_host_optimization",
    "remapping",
    "scoped_allocator_optimization",
    "shape_optimization",
    "use_plugin_optimizers",
]
_PLAIN_KEYS = ["disable_meta_optimizer", "disable_model_pruning", "min_graph_nodes"]
_FIRST_RELEASE = {
    "auto_mixed_precision_mkl": (2, 9),
    "auto_mixed_precision_onednn_bfloat16": (2, 10),
    "device_ordinal": (2, 10),
}

# The lists of a VirtualDevices, and what a LogicalDeviceConfiguration calls their elements.
_LOGICAL_ARGUMENTS = {
    "memory_limit_mb": "memory_limit",
    "priority": "experimental_priority",
    "device_ordinal": "experimental_device_ordinal",
}


@dataclass
class Plan:
    """Once the runtime is initialised, each `early` call changes nothing or raises RuntimeError."""

    early: list[tuple[str, _Call]] = field(default_factory=list)
    any_time: list[_Call] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)


def planned(config: Any, tf: Any) -> Plan:
    plan = Plan()
    settings = dict(_settings(config))
    for path, value in settings.items():
        parent, _, key = path.rpartition(".")
        if path in _THREAD_SETTERS:
            _plan_threads(plan, tf, path, value)
        elif path == "log_device_placement":
            plan.early.append((path, partial(_log_placement, tf)))
        elif path in _SWITCHES:
            _plan_switch(plan, tf, path, value)
        elif parent == _REWRITE and key in _TOGGLE_KEYS + _PLAIN_KEYS and _knows(tf, key):
            _plan_rewrite(plan, tf, key, value)
        elif path not in _DEVICE_PATHS:
            plan.refused[path] = _no_call(tf)
    if _BRIDGE in settings and settings.get(_ROLLOUT) == "MLIR_BRIDGE_ROLLOUT_DISABLED":
        plan.refused[_BRIDGE] = f"one switch sets both this and {_ROLLOUT}, which disables it"
    if _DEVICE_PATHS & settings.keys():
        _plan_devices(plan, tf, config)
    plan.refused |= dict.fromkeys(unknown_fields_in(config), "its meaning is not known")
    return plan


def _settings(message: Message, path: str = "") -> Iterator[tuple[str, Any]]:
    """What is set, by path, with enums by name. An empty message sets nothing."""
    for descriptor, value in message.ListFields():
        here = child(path, descriptor.name)
        if here == "device_count":
            yield from ((item(here, key), value[key]) for key in sorted(value))
        elif is_repeated(descriptor):
            yield here, value
        elif descriptor.message_type is not None:
            yield from _settings(value, here)
        elif descriptor.enum_type is not None:
            yield here, enum_name(descriptor, value) or value
        else:
            yield here, value


def _plan_threads(plan: Plan, tf: Any, path: str, count: int) -> None:
    if 0 < count <= _MAX_THREADS:
        plan.early.append((path, partial(attrgetter(_THREAD_SETTERS[path])(tf), count)))
    else:
        plan.refused[path] = f"eager mode takes 0 to {_MAX_THREADS} threads, not {count}"


def _log_placement(tf: Any) -> None:
    """On an initialised runtime the setter logs nothing, and turns on soft placement instead."""
    visible = tf.config.get_visible_devices()
    try:  # A change that only an initialised runtime refuses, and that can be taken back.
        tf.config.set_visible_devices(visible + tf.config.list_physical_devices())
    except RuntimeError:
        if not tf.debugging.get_log_device_placement():
            raise
    else:
        tf.config.set_visible_devices(visible)
        tf.debugging.set_log_device_placement(True)


def _plan_switch(plan: Plan, tf: Any, path: str, value: object) -> None:
    calls = _SWITCHES[path]
    if value not in calls:
        plan.refused[path] = f"tf.config can say {' or '.join(map(str, calls))}, not {value}"
        return
    name, *arguments = calls[value]
    try:
        plan.any_time.append(partial(attrgetter(name)(tf), *arguments))
    except AttributeError:
        plan.refused[path] = _no_call(tf)


def _plan_rewrite(plan: Plan, tf: Any, key: str, value: Any) -> None:
    if key in _TOGGLE_KEYS and value not in _TOGGLES:
        plan.refused[child(_REWRITE, key)] = f"tf.config can say ON or OFF, not {value}"
    else:
        options = {key: _TOGGLES.get(value, value)}
        plan.any_time.append(partial(tf.config.optimizer.set_experimental_options, options))


def _plan_devices(plan: Plan, tf: Any, config: Any) -> None:
    # Asking for the type "GPU" makes recent releases log a warning on Windows.
    physical = tf.config.list_physical_devices()
    cpus, gpus = (_of_type(physical, name) for name in ("CPU", "GPU"))
    splits = []  # The paths that ask for logical devices.
    if "CPU" in config.device_count and _plan_cpus(plan, tf, config.device_count["CPU"], cpus[0]):
        splits.append(_CPU_COUNT)
    used = _plan_visible_gpus(plan, tf, config, gpus)
    entries = config.gpu_options.experimental.virtual_devices
    if entries:
        _plan_virtual_gpus(plan, tf, entries, used)
    if any(entry.memory_limit_mb for entry in entries):
        splits.append(_VIRTUAL)
    was_split = any(map(tf.config.get_logical_device_configuration, physical))
    in_use = gpus if used is None else used
    _plan_growth(plan, tf, config, in_use, splits, was_split)


def _plan_cpus(plan: Plan, tf: Any, count: int, cpu: _Device) -> bool:
    """True if it takes logical devices."""
    if count < 1:
        plan.refused[_CPU_COUNT] = "the runtime cannot start without a CPU device"
        return False
    _show_only(plan, tf, _CPU_COUNT, "CPU", [cpu])
    # One CPU is the default, and configuring it would cost the GPUs their memory growth.
    if count == 1 and tf.config.get_logical_device_configuration(cpu) is None:
        return False
    logical = [tf.config.LogicalDeviceConfiguration()] * count
    call = partial(tf.config.set_logical_device_configuration, cpu, logical)
    plan.early.append((_CPU_COUNT, call))
    return True


def _plan_visible_gpus(
    plan: Plan, tf: Any, config: Any, gpus: list[_Device]
) -> list[_Device] | None:
    """The GPUs that will be visible, or None if the config's choice is refused."""
    visible = [gpu for gpu in gpus if gpu in tf.config.get_visible_devices()]
    listed, count = config.gpu_options.visible_device_list, config.device_count.get("GPU")
    if count is None and not listed:
        return visible
    # As in a session, the count is an upper limit, and a negative one is none.
    limit = None if count is None or count < 0 else count
    if listed and count != 0:
        if problem := _list_problem(listed, limit, len(gpus)):
            plan.refused[_VISIBLE] = problem
            return None
        path, used = _VISIBLE, [gpus[int(entry)] for entry in listed.split(",")][:limit]
    else:
        path, used = _GPU_COUNT, visible[:limit]
        if len(used) < len(gpus[:limit]):
            plan.refused[path] = f"an earlier call hid GPUs; name those to use in {_VISIBLE}"
            return None
    _show_only(plan, tf, path, "GPU", used)
    return used


def _list_problem(listed: str, limit: int | None, gpu_count: int) -> str | None:
    entries = listed.split(",")
    if not all(re.fullmatch(r"\s*[0-9]{1,9}\s*", entry, re.ASCII) for entry in entries):
        return "it is not GPU numbers with commas between them"
    numbers = list(map(int, entries))
    if max(numbers) >= gpu_count:
        return f"there is no GPU {max(numbers)} among the machine's {gpu_count}"
    if len(set(numbers)) < len(numbers):
        return "it names a GPU twice"
    if numbers[:limit] != sorted(numbers[:limit]):
        return "tf.config cannot reorder GPUs; list them in ascending order"
    return None


def _show_only(plan: Plan, tf: Any, path: str, device_type: str, devices: list[_Device]) -> None:
    # The setter compares lists in order, so it can take a repeat for a change.
    if set(_of_type(tf.config.get_visible_devices(), device_type)) != set(devices):
        plan.early.append((path, partial(tf.config.set_visible_devices, devices, device_type)))


def _plan_virtual_gpus(plan: Plan, tf: Any, entries: Any, used: list[_Device] | None) -> None:
    if used is not None and len(entries) != len(used):
        plan.refused[_VIRTUAL] = f"its length is {len(entries)}, for {len(used)} visible GPUs"
    # The setter takes lists that do not match, and the runtime then fails to start.
    names = [name for name in _LOGICAL_ARGUMENTS if any(getattr(e, name) for e in entries)]
    # 2.10 gives each logical device an ordinal, asked for or not.
    has_ordinals = "device_ordinal" in names or (bool(names) and _release(tf) == (2, 10))
    problems = {}
    for index, entry in enumerate(entries):
        path = item(_VIRTUAL, index)
        if has_ordinals and not entry.memory_limit_mb:
            problems[path] = "it needs a memory_limit_mb, as the devices have ordinals"
        for name in names:
            if not _knows(tf, name):
                problems[child(path, name)] = _no_call(tf)
            elif len(getattr(entry, name)) != len(entry.memory_limit_mb):
                problems[child(path, name)] = "give one for each memory_limit_mb, or none anywhere"
    plan.refused |= problems
    if problems or used is None:
        return
    for index, (gpu, entry) in enumerate(zip(used, entries, strict=False)):
        keywords = [_LOGICAL_ARGUMENTS[name] for name in names]
        logical = [
            tf.config.LogicalDeviceConfiguration(**dict(zip(keywords, values, strict=True)))
            for values in zip(*(getattr(entry, name) for name in names), strict=True)
        ]
        # An entry without limits is the whole GPU, whereas an empty list would be no device.
        if logical:
            call = partial(tf.config.set_logical_device_configuration, gpu, logical)
            plan.early.append((_VIRTUAL, call))
        elif tf.config.get_logical_device_configuration(gpu):
            plan.refused[item(_VIRTUAL, index)] = "an earlier call split this GPU for good"


def _plan_growth(
    plan: Plan, tf: Any, config: Any, gpus: list[_Device], splits: list[str], was_split: bool
) -> None:
    """Any logical device, even a CPU, makes TensorFlow drop memory growth without a word."""
    growth = set(map(tf.config.experimental.get_memory_growth, gpus))
    if config.gpu_options.allow_growth:
        if gpus and (splits or was_split):
            source = " and ".join(splits) or "an earlier call"
            plan.refused[_GROWTH] = f"eager mode drops it beside the logical devices of {source}"
        else:
            setter = tf.config.experimental.set_memory_growth
            plan.early += [(_GROWTH, partial(setter, gpu, True)) for gpu in gpus]
    elif was_split:
        return
    elif splits and True in growth:
        for path in splits:
            plan.refused[path] = "logical devices would drop the memory growth of an earlier call"
    elif not splits and len(growth) > 1 and config.gpu_options.visible_device_list:
        plan.refused[_VISIBLE] = "an earlier call set memory growth on only some of these GPUs"


def _of_type(devices: list[_Device], device_type: str) -> list[_Device]:
    return [device for device in devices if device.device_type == device_type]


def _release(tf: Any) -> tuple[int, ...]:
    return tuple(map(int, tf.__version__.split(".")[:2]))


def _knows(tf: Any, name: str) -> bool:
    return _release(tf) >= _FIRST_RELEASE.get(name, ())


def _no_call(tf: Any) -> str:
    return f"tf.config has no call for it in TensorFlow {tf.__version__}"
