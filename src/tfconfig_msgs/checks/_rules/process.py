"""Settings that an earlier session of the process has fixed, or that clash with one."""

from collections.abc import Iterator
from operator import attrgetter

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.checks._gpu_layout import Device, Reuse
from tfconfig_msgs.checks._history import has_own_pools, metadata_key
from tfconfig_msgs.checks._rule import Hits, Subject, rule
from tfconfig_msgs.checks._rules.gpus import EXPERIMENTAL, FAILS, VISIBLE
from tfconfig_msgs.checks._rules.threads import POOLS
from tfconfig_msgs.pb.config_pb2 import ConfigProto

_VIRTUAL = f"{EXPERIMENTAL}.virtual_devices"
# What goes into a GPU's allocator, its streams and its event manager, and the host's allocator.
_ONCE_PER_GPU = [
    "gpu_options.per_process_gpu_memory_fraction",
    "gpu_options.allow_growth",
    "gpu_options.allocator_type",
    "gpu_options.polling_active_delay_usecs",
    f"{EXPERIMENTAL}.gpu_system_memory_size_in_mb",
    f"{EXPERIMENTAL}.use_unified_memory",
    f"{EXPERIMENTAL}.use_cuda_malloc_async",
    f"{EXPERIMENTAL}.internal_fragmentation_fraction",
    f"{EXPERIMENTAL}.disallow_retry_on_allocation_failure",
    f"{EXPERIMENTAL}.gpu_host_mem_limit_in_mb",
    f"{EXPERIMENTAL}.gpu_host_mem_disallow_growth",
    f"{EXPERIMENTAL}.num_dev_to_dev_copy_streams",
]
# These mean what leaving the field out means.
_DEFAULTS = {"gpu_options.allocator_type": "BFC", f"{EXPERIMENTAL}.num_dev_to_dev_copy_streams": 1}


def _the_config(index: int) -> str:
    number = index + 1
    suffix = "th" if number // 10 % 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"The {number}{suffix} config"


def _sized(index: int, threads: int) -> str:
    size = threads if threads > 0 else "the default number of"
    return f"{_the_config(index)} has made the pool, with {size} thread{'s' * (threads != 1)}"


@rule(
    "warning",
    when="`intra_op_parallelism_threads` is set, and the first config's differs.",
    effect="TensorFlow ignores this value: a process has one such pool.",
    fix="Set it in the first config, or run with TF_OVERRIDE_GLOBAL_THREADPOOL=1.",
)
def intra_op_fixed(s: Subject) -> Hits:
    threads = s.config.intra_op_parallelism_threads
    earlier = s.earlier.configs
    if earlier and 0 < threads != (first := earlier[0].intra_op_parallelism_threads):
        yield "intra_op_parallelism_threads", _sized(0, first)


@rule(
    "warning",
    when="`inter_op_parallelism_threads` is positive, and differs from that of the first config "
    "without pools of its own.",
    effect="TensorFlow ignores this value: sessions without pools of their own share one.",
    fix=f"Give this config a {POOLS}.",
)
def inter_op_fixed(s: Subject) -> Hits:
    threads = s.config.inter_op_parallelism_threads
    index = s.earlier.shared_pool_index
    if index is not None and threads > 0 and not has_own_pools(s.config):
        first = s.earlier.configs[index].inter_op_parallelism_threads
        if threads != first:
            yield "inter_op_parallelism_threads", _sized(index, first)


@rule(
    "warning",
    when="A pool has the `global_name` of one in an earlier config, and another size.",
    effect="Python ignores this size; C++'s Session::Create fails.",
    fix="Give both one size, or different names.",
)
def pool_size_fixed(s: Subject) -> Hits:
    for position, pool in enumerate(s.config.session_inter_op_thread_pool):
        index, threads = s.earlier.named_pools.get(pool.global_name, (0, pool.num_threads))
        if pool.global_name and threads != pool.num_threads:
            yield f"{POOLS}[{position}].num_threads", _sized(index, threads)


@rule(
    "warning",
    when="`disable_thread_spinning` is set, but not in the first config.",
    effect="The threads of the shared pools go on spinning.",
    fix="Set it in the first config.",
)
def thread_spinning_fixed(s: Subject) -> Hits:
    path = "experimental.disable_thread_spinning"
    earlier = s.earlier.configs
    if earlier and attrgetter(path)(s.config) and not attrgetter(path)(earlier[0]):
        yield path, f"{_the_config(0)} does not set it"


@rule(
    "error",
    when="`session_metadata` has the name and version of an earlier config's.",
    effect="Creating the session fails while the earlier one is open.",
    fix="Use another name or version, or close that session first.",
)
def session_metadata_repeated(s: Subject) -> Hits:
    key = metadata_key(s.config)
    if key and key in s.earlier.metadata_indexes:
        problem = f"{_the_config(s.earlier.metadata_indexes[key])} has the same name and version"
        yield "experimental.session_metadata", problem


def _remapped(s: Subject) -> list[Reuse]:
    reused = s.earlier.gpus.reused_devices(s.config)
    return [r for r in reused if r.device.physical != r.first_device.physical]


@rule(
    "error",
    when="`visible_device_list` or virtual devices make some `GPU:n` another physical GPU than an "
    "earlier config did.",
    effect=FAILS,
    fix="Give every config the same list and virtual devices, and choose a GPU with tf.device.",
)
def gpu_remapped(s: Subject) -> Hits:
    options = s.config.gpu_options
    is_split = options.experimental.virtual_devices and not options.visible_device_list
    for number, device, index, first in _remapped(s)[:1]:
        yield (
            _VIRTUAL if is_split else VISIBLE,
            f"{_the_config(index)} has made GPU:{number} physical GPU {first.physical}, "
            f"and this one makes it {device.physical}",
        )


@rule(
    "warning",
    when="A setting of a GPU's memory or streams, such as `allow_growth`, the fraction or "
    "`memory_limit_mb`, differs from that of the config that first used the GPU.",
    effect="TensorFlow ignores this value: a process sets each GPU up once.",
    fix="Set it in that config, or use another process.",
)
def gpu_setting_fixed(s: Subject) -> Hits:
    problems: dict[str, str] = {}
    for reuse in [] if _remapped(s) else s.earlier.gpus.reused_devices(s.config):
        first_config = s.earlier.configs[reuse.first_index]
        for path, value, first in _settings(s.config, first_config, reuse):
            if value and value != (first or _DEFAULTS.get(path)):
                how = f"with {_shown(first)}" if first else "without it"
                problem = f"{_the_config(reuse.first_index)} has set up GPU:{reuse.number} {how}"
                problems.setdefault(path, problem)
    yield from problems.items()


def _settings(
    config: ConfigProto, first: ConfigProto, reuse: Reuse
) -> Iterator[tuple[str, object, object]]:
    """The path of each setting of one device, and its values in the two configs."""
    for path in _ONCE_PER_GPU:
        yield path, attrgetter(path)(config), attrgetter(path)(first)
    for name in "memory_limit_mb", "priority":
        path = f"{_VIRTUAL}[{reuse.device.entry}].{name}[{reuse.device.part}]"
        yield path, _listed(config, reuse.device, name), _listed(first, reuse.first_device, name)


def _listed(config: ConfigProto, device: Device, name: str) -> object:
    entries = config.gpu_options.experimental.virtual_devices
    values = getattr(entries[device.entry], name) if device.entry < len(entries) else []
    return values[device.part] if device.part < len(values) else None


def _shown(value: object) -> str:
    return quoted(value) if isinstance(value, str) else f"{value:g}"
