"""Prints the report of `tfmsgs memory`."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from tfconfig_msgs._support.units import byte_size
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.cli._output import say
from tfconfig_msgs.cli._tables import Column, names, print_columns, say_wrapped
from tfconfig_msgs.memory import Allocator, Buffer, Failure, Growth, Profile
from tfconfig_msgs.memory._internal import FEWEST_CALLS, allocator_label, caveat_sentence

_UNNAMED = "(no name)"
_CANNOT_TELL = "Cannot tell whether memory grows"
_MOST_RISES = 3
_FIGURES = {
    "limit_bytes": "limit",
    "in_use_bytes": "in use",
    "largest_free_bytes": "largest free chunk",
}


class _Words(NamedTuple):
    source: str
    call: str
    kernel: str
    format: str


_OF_A_LOG = _Words("log", "call", "kernel", "log")
_OF_A_PROFILE = _Words("capture", "step", "op", "profile")


def print_report(profile: Profile | None, failures: list[Failure], top: int) -> None:
    shortened = []
    for index, failure in enumerate(failures[:top]):
        if index:
            say()
        shortened.append(_print_failure(failure, top))
    if len(failures) > top:
        say()
        say_wrapped(f"And {counted(len(failures) - top, 'more failure')}; --top shows more.")
    if profile:
        if failures:
            say()
        is_log = all(one.start_bytes is None for one in profile.allocators.values())
        words = _OF_A_LOG if is_log else _OF_A_PROFILE
        _print_peaks(profile)
        _print_growth(profile, words)
        say_wrapped(
            f"Python's own memory, such as lists and NumPy arrays, is not in a {words.format}."
        )
        for name, allocator in profile.allocators.items():
            if len(profile.allocators) > 1:
                say()
                say((f"{allocator_label(name)}:", "bold"))
            shortened.append(_print_allocator(allocator, profile.calls, top, words))
    if any(shortened):
        say()
        say_wrapped("Some names are shortened; --json has them whole.")


def _print_failure(failure: Failure, top: int) -> bool:
    def size(field: str) -> str:
        return ("about " if field in failure.rounded else "") + byte_size(getattr(failure, field))

    request = "memory" if failure.requested_bytes is None else size("requested_bytes")
    shape = "" if failure.shape is None else f" for {_shape(failure.shape)}"
    source = f" from {failure.allocator}" if failure.allocator else ""
    if failure.cause == "not memory":
        say_wrapped(f"Resource exhausted at line {failure.line:,}: {failure.op or 'an op'} failed")
    else:
        who = failure.op or "the program"
        say_wrapped(
            f"Out of memory at line {failure.line:,}: {who} failed to get {request}{shape}{source}"
        )
    if failure.program_bytes is not None:
        say_wrapped(f"One call of the program needs {size('program_bytes')} at once.")
    known = [field for field in _FIGURES if getattr(failure, field) is not None]
    if known:
        say_wrapped("Pool: " + ", ".join(f"{_FIGURES[field]} {size(field)}" for field in known))
    say_wrapped(f"Cause: {failure.cause or 'not shown'}. {failure.explanation}")
    if failure.missing:
        say_wrapped(
            f"Missing: {', '.join(failure.missing)}. The whole text is on standard error "
            "if TF_CPP_MIN_LOG_LEVEL is 0."
        )
    for advice in failure.advice:
        say_wrapped(f"- {advice}")
    if any("--set" in advice for advice in failure.advice):
        say_wrapped("--set is a flag of tfmsgs convert, which edits a config.")

    if chunks := list(islice(failure.chunks.items(), top)):
        print_columns(
            [
                _sizes("in use", (size * count for size, count in chunks)),
                Column("chunks", [f"{count:,}" for _, count in chunks]),
                _sizes("each", (size for size, _ in chunks)),
            ]
        )
        _say_left_out(len(failure.chunks) - top, "more size")
    held = sum(failure.by_kernel.values())
    in_use = max(held, failure.in_use_bytes or 0)
    heading = f"kernel, of {byte_size(in_use)} in use at that moment"
    shortened = _print_shares(heading, failure.by_kernel, in_use, top)
    if held and in_use - held > in_use / 100:
        say_wrapped(f"... and {byte_size(in_use - held)} that the records do not show")
    reported = sum(failure.by_node.values()) + failure.other_nodes_bytes
    heading = f"node, of {byte_size(reported)} that this run holds"
    shortened |= _print_shares(heading, failure.by_node, reported, top)
    if failure.other_nodes_bytes:
        say_wrapped(f"... and {byte_size(failure.other_nodes_bytes)} in nodes that are not named")
    return shortened


def _print_peaks(profile: Profile) -> None:
    for name, allocator in profile.allocators.items():
        if allocator.start_bytes is not None:
            say_wrapped(f"{allocator_label(name)}: {_peak_of_capture(allocator)}")
            continue
        least = "at least " if profile.is_lower_bound else ""
        say_wrapped(
            f"{name}: peak of {least}{byte_size(allocator.peak_bytes)}{_when(allocator)}, "
            f"at line {allocator.peak_line:,}"
        )
    if not profile.allocators:
        say_wrapped("No allocation has an id, so there is no peak.")
    for caveat in profile.caveats:
        say_wrapped(caveat_sentence(caveat))
    if left_out := _left_out(profile):
        say_wrapped(f"Left out: {'; '.join(left_out)}.")


def _peak_of_capture(allocator: Allocator) -> str:
    peak, limit = allocator.peak_bytes, allocator.limit_bytes
    text = f"peak of {byte_size(peak)}"
    if allocator.peak_call:
        text += f" in step {allocator.peak_call:,}"
    if limit:
        text += f", {peak / limit:.1%} of {byte_size(limit)}"
    if older := allocator.older_at_peak_bytes:
        text += f". {byte_size(older)} of it is older than the capture, such as weights"
    if (lifetime := allocator.lifetime_peak_bytes or 0) > peak:
        text += f". Before the capture it reached {byte_size(lifetime)}"
    return f"{text}."


def _print_growth(profile: Profile, words: _Words) -> None:
    for name, allocator in profile.allocators.items():
        what = allocator_label(name) if len(profile.allocators) > 1 else "Memory"
        for growth in allocator.growth:
            say_wrapped(f"{what} {_growth(growth, words)}")
        for kernel, size in islice(allocator.rises.items(), _MOST_RISES):
            say_wrapped(
                f"{what} rose by {byte_size(size)}: {kernel or _UNNAMED}. Cannot tell whether that "
                f"goes on; more {words.call}s would show."
            )
    if not profile.allocators or any(a.growth or a.rises for a in profile.allocators.values()):
        return
    source, calls = f"the {words.source} shows", profile.calls
    if calls < FEWEST_CALLS:
        needed = "calls of one function" if words is _OF_A_LOG else "steps"
        say_wrapped(f"{_CANNOT_TELL}. It takes {FEWEST_CALLS} {needed}; {source} {calls}.")
    elif profile.blind_spots:
        say_wrapped(f"{_CANNOT_TELL}: {'; '.join(profile.blind_spots)}.")
    else:
        say_wrapped(f"Nothing that {source} grows over its {calls:,} {words.call}s.")


def _when(allocator: Allocator) -> str:
    call, step = allocator.peak_call, allocator.peak_step
    if allocator.peak_function is None or step is None:
        return ""
    session_step = f" (step {step})" if 0 < step < 2**32 else ""  # Other ids are random.
    if allocator.peak_function == "main":
        return f" in call {call}{session_step}"
    function = "tf.data" if allocator.peak_function == "tf.data" else "another function"
    return f" in {function}{session_step}" + (f", after the start of call {call}" if call else "")


def _left_out(profile: Profile) -> list[str]:
    unfreed = sum(allocator.unfreed_bytes for allocator in profile.allocators.values())
    parts = []
    if frees := profile.unmatched_frees:
        parts.append(f"{counted(frees, 'buffer')} of unknown size, which may be large")
    if profile.untracked_bytes:
        allocations, size = profile.untracked_allocations, byte_size(profile.untracked_bytes)
        parts.append(f"{counted(allocations, 'allocation')} without an id, {size} in all")
    if unfreed:
        parts.append(f"{byte_size(unfreed)} that are never freed, after their last use")
    if profile.bad_lines:
        parts.append(counted(profile.bad_lines, "bad line"))
    return parts


def _growth(growth: Growth, words: _Words) -> str:
    if growth.bytes_per_call is None:
        buffers = f"{growth.buffers_per_call:.3g} buffer" + "s" * (growth.buffers_per_call != 1)
        return f"grows by {buffers} of unknown size a call: eager results that no function reads"
    shape = "" if growth.shape is None else f" {_shape(growth.shape)}"
    kernel = growth.kernel or _UNNAMED
    return f"grows by {byte_size(growth.bytes_per_call)} a {words.call}: {kernel}{shape}"


def _print_allocator(allocator: Allocator, calls: int, top: int, words: _Words) -> bool:
    heading = f"{words.kernel}, at the peak"
    shortened = [
        _print_shares(heading, allocator.peak_by_kernel, allocator.peak_bytes, top),
        _print_buffers(f"{words.kernel} of each buffer at the peak", allocator.at_peak, top),
    ]
    if rows := list(allocator.after_call.items()):
        stride = math.ceil(len(rows) / top)
        shown = rows[(len(rows) - 1) % stride :: stride]  # Evenly spaced, with the last.
        print_columns(
            [
                _sizes("live", (size for _, size in shown)),
                names("after", [f"{words.call} {call:,}" for call, _ in shown]),
            ]
        )
        notes = [f"{len(shown):,} of {calls:,} {words.call}s are shown."] * (len(shown) < calls)
        if words is _OF_A_LOG:
            notes.append("The last call's figure includes its temporaries.")
        if notes:
            say_wrapped(" ".join(notes))
    if allocator.at_end:
        say()
        say_wrapped(f"Live at the end of the {words.source}: {byte_size(allocator.live_bytes)}")
        heading = f"{words.kernel} of each buffer at the end"
        shortened.append(_print_buffers(heading, allocator.at_end, top))
    return any(shortened)


def _print_shares(heading: str, sizes: dict[str, int], total: int, top: int) -> bool:
    shown = dict(islice(sizes.items(), top))
    if not shown:
        return False
    shares = Column("share", [f"{size / (total or 1):.1%}" for size in shown.values()])
    owners = names(heading, [name or _UNNAMED for name in shown])
    shortened = print_columns([_sizes("size", shown.values()), shares, owners])
    _say_left_out(len(sizes) - top, "more row")
    return shortened


def _print_buffers(heading: str, buffers: list[Buffer], top: int) -> bool:
    shown = buffers[:top]
    if not shown:
        return False
    shortened = print_columns(
        [
            _sizes("size", (buffer.bytes for buffer in shown)),
            names(
                "dtype", [(buffer.dtype or "raw").removeprefix("DT_").lower() for buffer in shown]
            ),
            names("shape", ["" if one.shape is None else _shape(one.shape) for one in shown]),
            names(heading, [buffer.kernel or _UNNAMED for buffer in shown]),
        ]
    )
    _say_left_out(len(buffers) - top, "more buffer")
    return shortened


def _say_left_out(count: int, noun: str) -> None:
    if count > 0:
        say_wrapped(f"... and {counted(count, noun)}")


def _sizes(heading: str, sizes: Iterable[int]) -> Column:
    return Column(heading, list(map(byte_size, sizes)))


def _shape(shape: Sequence[int | None]) -> str:
    return f"[{', '.join(map(str, shape))}]"
