"""GPUs and their memory."""

import math
from collections import Counter

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.checks._device_names import VisibleDevice, visible_device
from tfconfig_msgs.checks._rule import Hits, Subject, rule

FAILS = "With a GPU, creating the session fails."
EXPERIMENTAL = "gpu_options.experimental"
_VISIBLE = "gpu_options.visible_device_list"
_FRACTION = "gpu_options.per_process_gpu_memory_fraction"


def gpus_are_off(s: Subject) -> bool:
    return s.config.device_count.get("GPU", 1) == 0


def visible_entries(s: Subject) -> list[tuple[str, VisibleDevice | None]]:
    """Empty where TensorFlow would not even parse the list."""
    text = s.config.gpu_options.visible_device_list
    entries = text.split(",") if text and not gpus_are_off(s) else []
    return [(entry, visible_device(entry)) for entry in entries]


def visible_ids(s: Subject) -> list[int]:
    return [device.id for _, device in visible_entries(s) if device and device.type == "GPU"]


@rule(
    "warning",
    when='`gpu_options` is set, but `device_count["GPU"]` or `gpus` is 0.',
    effect="TensorFlow ignores the GPU settings.",
    fix="Remove them, or allow a GPU.",
)
def gpu_options_unused(s: Subject) -> Hits:
    options = s.config.gpu_options
    if gpus_are_off(s) and options.ByteSize() and not options.experimental.virtual_devices:
        yield "gpu_options", 'device_count["GPU"] is 0'
    elif s.gpus == 0 and options.ByteSize():
        yield "gpu_options", "The machine has no GPU"


@rule(
    "error",
    when="An entry of `visible_device_list` is not a number, or is below -1.",
    effect=FAILS,
    fix='List numbers with commas between them, as in "0,1".',
)
def visible_device_invalid(s: Subject) -> Hits:
    for entry, device in visible_entries(s):
        if device is None or device.id < -1:
            yield _VISIBLE, f"{quoted(entry)} is no GPU number"


@rule(
    "error",
    when="`visible_device_list` names a GPU twice.",
    effect=FAILS,
    fix="List each GPU once.",
)
def visible_device_repeated(s: Subject) -> Hits:
    for number, count in Counter(visible_ids(s)).items():
        if count > 1 and number >= 0:
            yield _VISIBLE, f"GPU {number} is listed {count} times"


@rule(
    "warning",
    when="`visible_device_list` holds -1.",
    effect="Recent releases skip it; older ones fail.",
    fix='For no GPU, set device_count["GPU"] to 0.',
)
def visible_device_minus_one(s: Subject) -> Hits:
    if -1 in visible_ids(s):
        yield _VISIBLE, "-1 is no GPU"


@rule(
    "error",
    when="`visible_device_list` names a GPU beyond `gpus`.",
    effect="Creating the session fails.",
    fix="GPUs count from 0, after CUDA_VISIBLE_DEVICES.",
)
def visible_device_missing(s: Subject) -> Hits:
    for number in visible_ids(s):
        if s.gpus and number >= s.gpus:
            yield _VISIBLE, f"There is no GPU {number} among {s.gpus}"


@rule(
    "warning",
    when="`per_process_gpu_memory_fraction` is negative or not finite. Above 1 is legal.",
    effect="TensorFlow does not check it, and computes a meaningless limit.",
    fix="Use 0 for the default, up to 1 for a share, or more for unified memory.",
)
def memory_fraction_invalid(s: Subject) -> Hits:
    fraction = s.config.gpu_options.per_process_gpu_memory_fraction
    if not 0 <= fraction < math.inf:
        yield _FRACTION, f"{fraction} is no share of memory"


@rule(
    "warning",
    when="A memory fraction is set beside `gpu_system_memory_size_in_mb`.",
    effect="TensorFlow ignores the fraction.",
    fix="Set only one of the two.",
)
def memory_fraction_replaced(s: Subject) -> Hits:
    options = s.config.gpu_options
    if (
        options.per_process_gpu_memory_fraction
        and options.experimental.gpu_system_memory_size_in_mb > 0
    ):
        yield _FRACTION, "experimental.gpu_system_memory_size_in_mb is set too"


@rule(
    "error",
    when='`allocator_type` is neither empty nor `"BFC"`.',
    effect=FAILS,
    fix='Use "BFC", in capitals, or leave it empty.',
)
def allocator_type_unknown(s: Subject) -> Hits:
    name = s.config.gpu_options.allocator_type
    if name not in ("", "BFC") and not gpus_are_off(s):
        yield "gpu_options.allocator_type", f"{quoted(name)} is no allocator"


@rule(
    "warning",
    when="`num_dev_to_dev_copy_streams` is outside 0 to 4.",
    effect="TensorFlow logs an error and uses 1.",
    fix="Use 1 to 4.",
)
def copy_streams_out_of_range(s: Subject) -> Hits:
    if not 0 <= (count := s.config.gpu_options.experimental.num_dev_to_dev_copy_streams) <= 4:
        yield f"{EXPERIMENTAL}.num_dev_to_dev_copy_streams", f"{count} is out of range"


@rule(
    "warning",
    when="`timestamped_allocator` is set without a kernel tracker limit.",
    effect="It has no effect.",
    fix="Set one of those limits, or remove it.",
)
def timestamped_allocator_ignored(s: Subject) -> Hits:
    gpu = s.config.gpu_options.experimental
    limits = (
        gpu.kernel_tracker_max_interval,
        gpu.kernel_tracker_max_bytes,
        gpu.kernel_tracker_max_pending,
    )
    if gpu.timestamped_allocator and not any(limits):
        yield f"{EXPERIMENTAL}.timestamped_allocator", "No kernel_tracker_max_* field is set"


@rule(
    "warning",
    when="`gpu_host_mem_limit_in_mb` or `gpu_system_memory_size_in_mb` is negative.",
    effect="TensorFlow ignores it and uses the default.",
    fix="Use a positive size, or 0.",
)
def gpu_memory_size_negative(s: Subject) -> Hits:
    for name in "gpu_host_mem_limit_in_mb", "gpu_system_memory_size_in_mb":
        if (size := getattr(s.config.gpu_options.experimental, name)) < 0:
            yield f"{EXPERIMENTAL}.{name}", f"{size:g} is negative"
