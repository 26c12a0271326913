"""tfmsgs memory"""

import math
import os
from dataclasses import asdict, replace
from itertools import islice
from typing import Annotated, Any

import typer

from tfconfig_msgs._support.wording import did_you_mean, quoted
from tfconfig_msgs.cli._arguments import AsJson, Plot, Top
from tfconfig_msgs.cli._files import (
    opened,
    require_plot,
)
from tfconfig_msgs.cli._output import print_json, print_table, progress, say, warn
from tfconfig_msgs.memory import Allocator, Buffer, Profile
from tfconfig_msgs.memory._internal import Profiler, plot_profile

_COUNTS = ["untracked_allocations", "untracked_bytes", "unmatched_frees", "bad_lines"]

HELP = """Find the peak of a memory log, and the tensors that made it.

\b
Examples:
  TF_CPP_VMODULE=log_memory=2 python train.py 2> train.log
  tfmsgs memory train.log
  tfmsgs memory train.log.gz --allocator GPU_0_bfc --top 20 --plot memory.png
"""


def memory(
    log: Annotated[
        str, typer.Argument(metavar="LOG", help="TensorFlow's standard error, or its .gz.")
    ],
    top: Top = 10,
    allocator: Annotated[
        str | None, typer.Option(metavar="NAME", help="Show only this one.")
    ] = None,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    require_plot(plot, [log])
    with opened(log) as stream:
        size = 0 if log.endswith(".gz") else os.fstat(stream.fileno()).st_size
        with progress("Reading the log", size) as advance:
            profile = Profiler().profile(stream, advance)
    if allocator is not None:
        if allocator not in profile.allocators:
            names = profile.allocators
            advice = did_you_mean(allocator, names) or f"; it has {', '.join(names) or 'none'}"
            raise ValueError(f"the log has no allocator {quoted(allocator)}{advice}")
        profile = replace(profile, allocators={allocator: profile.allocators[allocator]})
    warn(profile.warnings)
    try:  # After minutes of reading, neither output is lost to a failure of the other.
        if as_json:
            print_json(_report(profile, top))
        else:
            _print_profile(profile, top)
    finally:
        if plot:
            plot_profile(plot, profile)


def _report(profile: Profile, top: int) -> dict[str, Any]:
    allocators = {
        name: {
            "peak_bytes": one.peak_bytes,
            "peak_line": one.peak_line,
            "peak_step": one.peak_step,
            "at_peak": list(map(asdict, one.at_peak[:top])),
            "peak_by_kernel": dict(islice(one.peak_by_kernel.items(), top)),
            "live_bytes": one.live_bytes,
            "at_end": list(map(asdict, one.at_end[:top])),
            "after_step": [{"step": s, "live_bytes": n} for s, n in one.after_step.items()],
        }
        for name, one in profile.allocators.items()
    }
    totals = {name: getattr(profile, name) for name in [*_COUNTS, "is_lower_bound", "warnings"]}
    return {"allocators": allocators, **totals}


def _print_profile(profile: Profile, top: int) -> None:
    for name, allocator in profile.allocators.items():
        step = "" if allocator.peak_step is None else f", in step {allocator.peak_step}"
        say(
            (f"{name}: peak {allocator.peak_bytes:,} bytes", "bold"),
            " (a lower bound)" if profile.is_lower_bound else "",
            f" at line {allocator.peak_line:,}{step}",
        )
        if profile.is_lower_bound:
            say(_left_out(profile))
        _print_allocator(allocator, top)
    if not profile.allocators:
        say("No allocation has an id, so there is no peak. ", _left_out(profile))


def _left_out(profile: Profile) -> str:
    allocations, size, frees, bad = (getattr(profile, name) for name in _COUNTS)
    return (
        f"Left out, in the whole log: {allocations:,} allocations without an id ({size:,} bytes), "
        f"{frees:,} frees without an allocation, {bad:,} bad lines."
    )


def _print_allocator(allocator: Allocator, top: int) -> None:
    _print_buffers(f"at the peak, of {len(allocator.at_peak):,}", allocator.at_peak[:top])
    kernels = islice(allocator.peak_by_kernel.items(), top)
    print_table(
        [">bytes", ">of peak", "kernel, in total"],
        (
            [f"{size:,}", f"{size / (allocator.peak_bytes or 1):.1%}", name]
            for name, size in kernels
        ),
    )
    if steps := list(allocator.after_step.items()):
        stride = math.ceil(len(steps) / top)
        shown = steps[(len(steps) - 1) % stride :: stride]  # Evenly spaced, with the last.
        print_table(
            [">live bytes", "after step"], ([f"{size:,}", str(step)] for step, size in shown)
        )
    say()
    say(f"Live at the end: {allocator.live_bytes:,} bytes in {len(allocator.at_end):,} buffers")
    if allocator.at_end:
        _print_buffers("at the end", allocator.at_end[:top])
    say()


def _print_buffers(when: str, buffers: list[Buffer]) -> None:
    print_table(
        [">bytes", "dtype", "shape", f"kernel of each buffer {when}"],
        (
            [
                f"{b.bytes:,}",
                b.dtype or "",
                "raw" if b.shape is None else str(list(b.shape)),
                b.kernel,
            ]
            for b in buffers
        ),
    )
