"""Virtual devices."""

import math
from collections.abc import Iterator

from tfconfig_msgs.checks._gpu_layout import visible_entries, visible_ids
from tfconfig_msgs.checks._rule import Hits, Subject, rule
from tfconfig_msgs.checks._rules.gpus import EXPERIMENTAL, FAILS
from tfconfig_msgs.pb.config_pb2 import GPUOptions

_PATH = f"{EXPERIMENTAL}.virtual_devices"


def _entries(s: Subject) -> list[tuple[str, GPUOptions.Experimental.VirtualDevices]]:
    entries = s.config.gpu_options.experimental.virtual_devices
    return [(f"{_PATH}[{index}]", entry) for index, entry in enumerate(entries)]


@rule(
    "error",
    when="Virtual devices are set beside a memory fraction.",
    effect=FAILS,
    fix="Remove the fraction; memory_limit_mb sets the sizes.",
)
def virtual_devices_with_fraction(s: Subject) -> Hits:
    if _entries(s) and s.config.gpu_options.per_process_gpu_memory_fraction > 0:
        yield _PATH, "per_process_gpu_memory_fraction is set too"


@rule(
    "error",
    when='The entries do not match `device_count["GPU"]`, `visible_device_list` or `gpus`.',
    effect=FAILS,
    fix="Give one entry for each GPU in use; one entry can list several sizes.",
)
def virtual_devices_count(s: Subject) -> Hits:
    count = len(_entries(s))
    allowed = s.config.device_count.get("GPU", -1)
    listed = len([number for number in visible_ids(s.config) if number != -1])
    if not count:
        return
    if 0 <= allowed < count:
        yield _PATH, f'Its length is {count}, but device_count["GPU"] is {allowed}'
    elif visible_entries(s.config):
        if listed != count:
            yield _PATH, f"Its length is {count}, but that of visible_device_list is {listed}"
    elif s.gpus and s.gpus != count:
        yield _PATH, f"Its length is {count}, but the machine's GPU count is {s.gpus}"


@rule(
    "error",
    when="`device_ordinal` is missing from some entries, or has the wrong length.",
    effect=FAILS,
    fix="Give one ordinal for each memory_limit_mb in every entry, or none at all.",
)
def virtual_device_ordinals(s: Subject) -> Hits:
    yield from _length_mismatches(s, "device_ordinal")


@rule(
    "error",
    when="`priority` is missing from some entries, or has the wrong length.",
    effect=FAILS,
    fix="Give one priority for each memory_limit_mb in every entry, or none at all.",
)
def virtual_device_priorities(s: Subject) -> Hits:
    yield from _length_mismatches(s, "priority")


def _length_mismatches(s: Subject, name: str) -> Iterator[tuple[str, str]]:
    entries = _entries(s)
    first_has_it = bool(entries and getattr(entries[0][1], name))
    for path, entry in entries:
        length, limits = len(getattr(entry, name)), len(entry.memory_limit_mb)
        if length and not first_has_it:
            yield f"{path}.{name}", "It is set here, but not in the first entry"
        elif first_has_it and length != limits:
            yield (
                f"{path}.{name}",
                f"Its length is {length}, but that of memory_limit_mb is {limits}",
            )
        elif first_has_it and not length and name == "device_ordinal":
            yield f"{path}.{name}", "It is set in the first entry, but not here"


@rule(
    "warning",
    when="A `memory_limit_mb` is below 1, or not finite.",
    effect="TensorFlow cuts it to whole MiB and does not check it.",
    fix="Give MiB, not a share.",
)
def virtual_device_memory(s: Subject) -> Hits:
    for path, entry in _entries(s):
        for index, limit in enumerate(entry.memory_limit_mb):
            if not 1 <= limit < math.inf:
                yield f"{path}.memory_limit_mb[{index}]", f"{limit:g} MiB is no usable size"


@rule(
    "warning",
    when="`num_virtual_devices_per_gpu` is set beside `memory_limit_mb`.",
    effect="TensorFlow ignores it for that GPU.",
    fix="Use only one of the two.",
)
def virtual_devices_per_gpu_ignored(s: Subject) -> Hits:
    sized = any(entry.memory_limit_mb for _, entry in _entries(s))
    if sized and s.config.gpu_options.experimental.num_virtual_devices_per_gpu > 1:
        yield f"{EXPERIMENTAL}.num_virtual_devices_per_gpu", "A GPU has memory_limit_mb too"
