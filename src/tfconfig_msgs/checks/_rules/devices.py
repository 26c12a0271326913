"""Device counts and filters."""

from tfconfig_msgs._runtime.paths import item
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.checks._device_names import filtered_type
from tfconfig_msgs.checks._rule import Hits, Subject, rule

_TYPES = {"CPU", "GPU", "TPU", "TPU_SYSTEM", "XLA_CPU", "XLA_GPU"}


@rule(
    "error",
    when='`device_count["CPU"]` is 0 or less.',
    effect="Creating the session fails.",
    fix="Use 1 or more; it counts devices, not cores.",
)
def no_cpu(s: Subject) -> Hits:
    if (count := s.config.device_count.get("CPU", 1)) <= 0:
        yield item("device_count", "CPU"), f"{count} leaves no CPU device"


@rule(
    "warning",
    when='A key of `device_count` is in the wrong case, such as `"gpu"`.',
    effect="TensorFlow ignores it, so those devices stay as they are.",
    fix="Use capitals.",
)
def device_type_case(s: Subject) -> Hits:
    for key in sorted(s.config.device_count):
        if key not in _TYPES and key.upper() in _TYPES:
            yield item("device_count", key), f"The type is called {quoted(key.upper())}"


@rule(
    "warning",
    when="A key of `device_count` is no built-in device type.",
    effect="TensorFlow ignores it, unless a plug-in adds the type.",
    fix="Use CPU or GPU.",
)
def device_type_unknown(s: Subject) -> Hits:
    for key in sorted(s.config.device_count):
        if key.upper() not in _TYPES:
            yield item("device_count", key), f"{quoted(key)} is no built-in device type"


@rule(
    "warning",
    when='`device_count["GPU"]` is negative, or more than `gpus`.',
    effect="TensorFlow uses all GPUs.",
    fix="Use 0 for none, or a number that the machine has.",
)
def gpu_count_ignored(s: Subject) -> Hits:
    count = s.config.device_count.get("GPU", 0)
    if count < 0:
        yield item("device_count", "GPU"), f"{count} is negative"
    elif s.gpus is not None and count > s.gpus:
        yield item("device_count", "GPU"), f"{count} is more than the machine's {s.gpus}"


@rule(
    "error",
    when="A device filter is no device name.",
    effect="Creating the session fails; a local session of 2.10 ignores it.",
    fix="Write it like /job:ps/task:0 or /device:GPU:0.",
    except_in=("2.10",),
)
def device_filter_invalid(s: Subject) -> Hits:
    for index, name in enumerate(s.config.device_filters):
        if filtered_type(name) is None:
            yield item("device_filters", index), f"{quoted(name)} is no device name"


@rule(
    "warning",
    when="A filter names one device by number, and no job.",
    effect="Locally only a filter's type counts, and no CPU is ever removed.",
    fix="Choose local devices with device_count and gpu_options.visible_device_list.",
)
def device_filter_index_ignored(s: Subject) -> Hits:
    for index, name in enumerate(s.config.device_filters):
        numbered = name.rpartition(":")[2].isdigit()
        if numbered and filtered_type(name) and "/job:" not in name and "/task:" not in name:
            yield item("device_filters", index), f"{quoted(name)} names a single device"
