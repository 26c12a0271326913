"""GPUs and their memory."""

import math
from collections import Counter

from tfconfig_msgs._runtime.paths import walk
from tfconfig_msgs._runtime.reflect import is_repeated
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.checks._device_names import visible_id
from tfconfig_msgs.checks._gpu_layout import gpus_are_off, visible_entries, visible_ids
from tfconfig_msgs.checks._rule import Hits, Subject, rule
from tfconfig_msgs.pb.config_pb2 import GPUOptions

FAILS = "With a GPU, creating the session fails."
EXPERIMENTAL = "gpu_options.experimental"
VISIBLE = "gpu_options.visible_device_list"
_FRACTION = "gpu_options.per_process_gpu_memory_fraction"


def _has_settings(options: GPUOptions) -> bool:
    """An empty message, as in TensorFlow's own default config, sets nothing."""
    fields = (field for _, message in walk(options) for field, _ in message.ListFields())
    return any(field.message_type is None or is_repeated(field) for field in fields)


@rule(
    "warning",
    when='`gpu_options` has a setting, but `device_count["GPU"]` or `gpus` is 0.',
    effect="TensorFlow ignores the GPU settings; only XLA still reads visible_device_list.",
    fix="Remove them, or allow a GPU.",
)
def gpu_options_unused(s: Subject) -> Hits:
    options = s.config.gpu_options
    if (
        gpus_are_off(s.config)
        and _has_settings(options)
        and not options.experimental.virtual_devices
    ):
        yield "gpu_options", 'device_count["GPU"] is 0'
    elif s.gpus == 0 and _has_settings(options):
        yield "gpu_options", "The machine has no GPU"


@rule(
    "error",
    when="An entry of `visible_device_list` is not a number, or is below -1.",
    effect=FAILS,
    fix='List numbers with commas between them, as in "0,1".',
)
def visible_device_invalid(s: Subject) -> Hits:
    for entry in visible_entries(s.config):
        if (number := visible_id(entry)) is None or number < -1:
            yield VISIBLE, f"{quoted(entry)} is no GPU number"


@rule(
    "warning",
    when="An entry of `visible_device_list` has a prefix, such as `GPU:0`.",
    effect="TensorFlow 2.22 ignores the prefix, but a jit_compile function fails, even on a CPU. "
    "With a GPU, 2.10 and 2.12 cannot create the session.",
    fix='List bare numbers, as in "0,1".',
    except_in=("2.10", "2.12"),
)
def visible_device_prefixed(s: Subject) -> Hits:
    for entry in visible_entries(s.config):
        if ":" in entry and visible_id(entry) is not None:
            yield VISIBLE, f"{quoted(entry)} has a prefix"


@rule(
    "warning",
    when='`device_count["GPU"]` is 0, and an entry of `visible_device_list` is no bare GPU number.',
    effect="XLA still reads the list, so a jit_compile function fails or aborts, even on a CPU.",
    fix="Remove the list.",
)
def visible_device_breaks_xla(s: Subject) -> Hits:
    text = s.config.gpu_options.visible_device_list
    for entry in text.split(",") if text and gpus_are_off(s.config) else []:
        if ":" in entry or (number := visible_id(entry)) is None or number < 0:
            yield VISIBLE, f"{quoted(entry)} is no bare GPU number"


@rule(
    "error",
    when="`visible_device_list` names a GPU twice.",
    effect=FAILS,
    fix="List each GPU once.",
)
def visible_device_repeated(s: Subject) -> Hits:
    for number, count in Counter(visible_ids(s.config)).items():
        if count > 1 and number >= 0:
            yield VISIBLE, f"GPU {number} is listed {count} times"


@rule(
    "warning",
    when="`visible_device_list` holds -1.",
    effect="TensorFlow 2.22 skips it, but a jit_compile function aborts on a CPU. With a GPU, 2.10 "
    "and 2.12 cannot create the session.",
    fix='Remove it. For no GPU, set device_count["GPU"] to 0.',
    except_in=("2.10", "2.12"),
)
def visible_device_minus_one(s: Subject) -> Hits:
    if -1 in visible_ids(s.config):
        yield VISIBLE, "-1 is no GPU"


@rule(
    "error",
    when="`visible_device_list` names a GPU beyond `gpus`.",
    effect="Creating the session fails.",
    fix="GPUs count from 0, after CUDA_VISIBLE_DEVICES.",
)
def visible_device_missing(s: Subject) -> Hits:
    for number in visible_ids(s.config):
        if s.gpus and number >= s.gpus:
            yield VISIBLE, f"There is no GPU {number} among {s.gpus}"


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
    effect="The fraction does not size the memory; above 1, it still turns unified memory on.",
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
    if name in ("", "BFC") or gpus_are_off(s.config):
        return
    if not s.earlier.gpus.reuses_every_device(s.config):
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
    when="`gpu_host_mem_limit_in_mb` or `gpu_system_memory_size_in_mb` is negative.",
    effect="TensorFlow ignores it and uses the default.",
    fix="Use a positive size, or 0.",
)
def gpu_memory_size_negative(s: Subject) -> Hits:
    for name in "gpu_host_mem_limit_in_mb", "gpu_system_memory_size_in_mb":
        if (size := getattr(s.config.gpu_options.experimental, name)) < 0:
            yield f"{EXPERIMENTAL}.{name}", f"{size:g} is negative"
