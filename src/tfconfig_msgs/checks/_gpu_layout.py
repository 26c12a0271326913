"""Which devices `GPU:n` a config makes, and which session of a process made each first."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tfconfig_msgs.checks._device_names import visible_id
from tfconfig_msgs.checks._rule import Subject
from tfconfig_msgs.pb.config_pb2 import ConfigProto

_MOST_DEVICES = 1024  # A config can ask for billions.


class Device(NamedTuple):
    physical: int
    entry: int  # The index of its GPU in `virtual_devices`.
    part: int  # Its index in that entry's lists.


class Reuse(NamedTuple):
    """`GPU:number` of this session, and of the earlier one that made it."""

    number: int
    device: Device
    first_index: int
    first_device: Device


def gpus_are_off(config: ConfigProto) -> bool:
    return config.device_count.get("GPU", 1) == 0


def visible_entries(config: ConfigProto) -> list[str]:
    """Empty where TensorFlow makes no GPU device, and so does not parse the list for that."""
    text = config.gpu_options.visible_device_list
    return text.split(",") if text and not gpus_are_off(config) else []


def visible_ids(config: ConfigProto) -> list[int]:
    return [number for number in map(visible_id, visible_entries(config)) if number is not None]


def reused_devices(s: Subject) -> list[Reuse]:
    if not s.earlier:
        return []
    gpus = _gpu_count(s)
    first: dict[int, tuple[int, Device]] = {}
    for index, config in enumerate(s.earlier):
        for number, device in enumerate(_devices(config, gpus)):
            first.setdefault(number, (index, device))
    devices = enumerate(_devices(s.config, gpus))
    return [Reuse(number, device, *first[number]) for number, device in devices if number in first]


def reuses_every_device(s: Subject) -> bool:
    return 0 < len(reused_devices(s)) == len(_devices(s.config, _gpu_count(s)))


def _gpu_count(s: Subject) -> int:
    """The machine's, or else the least with which every config works."""
    if s.gpus is not None:
        return s.gpus
    needed = [1]
    for config in *s.earlier, s.config:
        needed += [number + 1 for number in visible_ids(config)]
        needed.append(len(config.gpu_options.experimental.virtual_devices))
    return max(needed)


def _devices(config: ConfigProto, gpus: int) -> list[Device]:
    """In the order of their numbers."""
    if visible_entries(config):
        physical = [number for number in visible_ids(config) if 0 <= number < gpus]
    else:
        physical = list(range(min(gpus, _MOST_DEVICES)))
    if (allowed := config.device_count.get("GPU", -1)) >= 0:
        physical = physical[:allowed]
    parts = islice(_parts(config, physical), _MOST_DEVICES)
    return [device for _, device in sorted(parts, key=lambda part: part[0])]


def _parts(config: ConfigProto, physical: list[int]) -> Iterator[tuple[int, Device]]:
    """Each device, with the ordinal that sorts it."""
    options = config.gpu_options.experimental
    entries = dict(enumerate(options.virtual_devices))
    for index, gpu in enumerate(physical):
        entry = entries.get(index, options.VirtualDevices())
        ordinals = dict(enumerate(entry.device_ordinal))
        count = len(entry.memory_limit_mb) or max(1, options.num_virtual_devices_per_gpu)
        yield from ((ordinals.get(part, 0), Device(gpu, index, part)) for part in range(count))
