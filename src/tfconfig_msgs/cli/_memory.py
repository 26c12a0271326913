"""tfmsgs memory"""

from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from typing import Annotated, Any

import typer

from tfconfig_msgs._io import UnknownContent, label, one_file
from tfconfig_msgs._support.wording import did_you_mean, quoted
from tfconfig_msgs.cli._arguments import AsJson, Plot, Top
from tfconfig_msgs.cli._files import naming_other_types, require_plot
from tfconfig_msgs.cli._memory_text import print_report
from tfconfig_msgs.cli._output import print_json, warn
from tfconfig_msgs.cli._terminal import progress
from tfconfig_msgs.memory import Allocator, Failure, Profile
from tfconfig_msgs.memory._internal import analyzed, plot_profile

_TOTALS = [
    "untracked_allocations",
    "untracked_bytes",
    "unmatched_frees",
    "bad_lines",
    "is_lower_bound",
    "warnings",
    "caveats",
    "calls",
    "steps",
    "blind_spots",
]

_HARMLESS = (
    'A message that says "this is not a failure" is harmless, and the warning that an allocation '
    '"exceeds 10% of free system memory" alone is no failure'
)

HELP = """Find the peak of memory, who holds it, what grows, and why it ran out.

\b
Examples:
  tfmsgs memory logs/ --plot memory.png
  tfmsgs memory pasted-oom-error.txt
  TF_CPP_VMODULE=log_memory=2 python train.py 2> train.log
  tfmsgs memory train.log
"""


def memory(
    log: Annotated[
        str,
        typer.Argument(
            metavar="LOG", help="A profile, its log folder, or TensorFlow's standard error."
        ),
    ],
    top: Top = 10,
    allocator: Annotated[
        str | None, typer.Option(metavar="NAME", help="Show only this one.")
    ] = None,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    log = one_file(log)
    require_plot(plot, [log])
    with analyzed(log, partial(progress, "Reading the log")) as analysis:
        profile, failures = analysis.profile, analysis.failures
        if analysis.emptiness and analysis.is_capture:
            raise ValueError(f"{label(log)}: {analysis.emptiness}")
        if analysis.emptiness and not failures:
            with naming_other_types([log]):
                raise UnknownContent(
                    f"{label(log)}: there is no out-of-memory text, and {analysis.emptiness}. "
                    f"{_HARMLESS}"
                )
        if allocator is not None:
            profile, failures = _only(allocator, profile, failures)
        warn(note for note in profile.warnings if as_json or note not in profile.caveats)
        try:  # After minutes of reading, neither output is lost to a failure of the other.
            if as_json:
                print_json(_report(profile, failures, top))
            else:
                print_report(None if analysis.emptiness else profile, failures, top)
        finally:
            if plot:
                plot_profile(plot, profile, analysis)


def _only(name: str, profile: Profile, failures: list[Failure]) -> tuple[Profile, list[Failure]]:
    names = sorted({*profile.allocators, *filter(None, (one.allocator for one in failures))})
    if name not in names:
        advice = did_you_mean(name, names) or f"; it has {', '.join(names) or 'none'}"
        raise ValueError(f"the log has no allocator {quoted(name)}{advice}")
    allocators = {key: value for key, value in profile.allocators.items() if key == name}
    wanted = [failure for failure in failures if failure.allocator in (name, None)]
    return replace(profile, allocators=allocators), wanted


def _report(profile: Profile, failures: list[Failure], top: int) -> dict[str, Any]:
    return {
        "allocators": {name: _allocator(one, top) for name, one in profile.allocators.items()},
        **{name: getattr(profile, name) for name in _TOTALS},
        "failures": [_failure(failure, top) for failure in failures],
    }


def _allocator(allocator: Allocator, top: int) -> dict[str, Any]:
    return {
        "peak_bytes": allocator.peak_bytes,
        "peak_line": allocator.peak_line,
        "peak_step": allocator.peak_step,
        "peak_call": allocator.peak_call,
        "peak_function": allocator.peak_function,
        "limit_bytes": allocator.limit_bytes,
        "start_bytes": allocator.start_bytes,
        "lifetime_peak_bytes": allocator.lifetime_peak_bytes,
        "older_at_peak_bytes": allocator.older_at_peak_bytes,
        "at_peak": list(map(asdict, allocator.at_peak[:top])),
        "peak_by_kernel": dict(islice(allocator.peak_by_kernel.items(), top)),
        "growth": list(map(asdict, allocator.growth)),
        "rises": dict(islice(allocator.rises.items(), top)),
        "unfreed_bytes": allocator.unfreed_bytes,
        "live_bytes": allocator.live_bytes,
        "at_end": list(map(asdict, allocator.at_end[:top])),
        "after_step": [{"step": s, "live_bytes": n} for s, n in allocator.after_step.items()],
        "after_call": [{"call": c, "live_bytes": n} for c, n in allocator.after_call.items()],
    }


def _failure(failure: Failure, top: int) -> dict[str, Any]:
    chunks = islice(failure.chunks.items(), top)
    return asdict(failure) | {
        "chunks": [{"bytes": size, "count": count} for size, count in chunks],
        "by_kernel": dict(islice(failure.by_kernel.items(), top)),
    }
