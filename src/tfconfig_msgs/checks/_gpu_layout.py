"""Which devices `GPU:n` a config makes, and which session of a process made each first."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tfconfig_msgs.checks._device_names import visible_id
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


class GpuHistory:
    """The devices that the earlier sessions of a process have made."""

    def __init__(self, gpus: int | None) -> None:
        self._gpus = gpus
        self._configs: list[ConfigProto] = []
        self._needed = 1
        # `_first` is each `GPU:n` of the first `_read` configs, on `_read_for` GPUs.
        self._first: list[tuple[int, Device]] = []
        self._read = 0
        self._read_for = 0

    def add(self, config: ConfigProto) -> None:
        self._configs.append(config)
        self._needed = self._gpu_count(config)

    def reused_devices(self, config: ConfigProto) -> list[Reuse]:
        if not self._configs:
            return []
        gpus = self._gpu_count(config)
        devices = _devices(config, gpus)
        pairs = zip(devices, self._first_devices(len(devices), gpus), strict=False)
        return [Reuse(number, device, *first) for number, (device, first) in enumerate(pairs)]

    def reuses_every_device(self, config: ConfigProto) -> bool:
        reused = self.reused_devices(config)
        return 0 < len(reused) == len(_devices(config, self._gpu_count(config)))

    def _gpu_count(self, config: ConfigProto) -> int:
        """The machine's, or else the least with which this config and the earlier ones work."""
        if self._gpus is not None:
            return self._gpus
        entries = len(config.gpu_options.experimental.virtual_devices)
        return max(self._needed, entries, *(number + 1 for number in visible_ids(config)))

    def _first_devices(self, count: int, gpus: int) -> list[tuple[int, Device]]:
        """Who made each `GPU:n` first, and as what. It reads on only until it knows `count`."""
        if gpus != self._read_for:  # On more GPUs, the earlier sessions have made more devices.
            self._first, self._read, self._read_for = [], 0, gpus
        while len(self._first) < count and self._read < len(self._configs):
            devices = _devices(self._configs[self._read], gpus)
            self._first += [(self._read, device) for device in devices[len(self._first) :]]
            self._read += 1
        return self._first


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
