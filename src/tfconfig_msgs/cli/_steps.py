"""tfmsgs steps, tfmsgs trace"""

from dataclasses import asdict
from typing import Annotated, Any, cast, get_args

import typer

from tfconfig_msgs._support.files import would_replace_contents
from tfconfig_msgs.cli._arguments import AsJson, InputFormat, Plot, Top
from tfconfig_msgs.cli._files import (
    STANDARD,
    created,
    label,
    opened,
    require_no_input,
    require_one_standard_input,
    require_plot,
)
from tfconfig_msgs.cli._output import print_json, print_table, progress, say, warn
from tfconfig_msgs.codec._internal import Format, format_of, read_all
from tfconfig_msgs.pb.step_stats_pb2 import StepStats
from tfconfig_msgs.steps import Summary
from tfconfig_msgs.steps._internal import (
    KINDS,
    Grouping,
    compare,
    decode_stats,
    entry_count,
    is_worth_keeping,
    plot_summary,
    read_steps,
    summarize_steps,
    write_steps,
)

_LOCAL = "/job:localhost/replica:0/task:0/"
Files = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="A RunMetadata or StepStats for each step.")
]


STEPS_HELP = """Show where the time of a traced step went.

\b
Examples:
  tfmsgs steps run_metadata.pb
  tfmsgs steps step*.pb --by scope --top 5 --plot steps.png
  tfmsgs steps new.pb --against old.pb
"""


def steps(
    files: Files,
    by: Annotated[str, typer.Option(metavar="op|node|scope", help="What a row adds up.")] = "op",
    top: Top = 15,
    against: Annotated[
        str | None, typer.Option(metavar="FILE", help="An earlier run to compare with.")
    ] = None,
    input_format: InputFormat = None,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    if by not in get_args(Grouping):
        raise ValueError(f"--by takes op, node or scope, not {by!r}")
    require_one_standard_input(*files, against)
    require_plot(plot, [*files, against])
    summary = _summarize(files, input_format, cast(Grouping, by))
    report = _report(summary, len(files), by, top)
    shifts = None
    if against:
        before = _summarize([against], input_format, cast(Grouping, by))
        shifts = compare(before, summary, len(files))
        report["warnings"] += [f"{label(against)}: {warning}" for warning in before.warnings]
        report["against"] = {"span_us": before.span_us, "changes": list(map(asdict, shifts[:top]))}
    if plot:
        plot_summary(plot, summary, top, shifts)
    warn(report["warnings"])
    if as_json:
        print_json(report)
    else:
        _print_report(report)


TRACE_HELP = """Write a trace for Perfetto or chrome://tracing. Several steps are laid end to end.

\b
Examples:
  tfmsgs trace run_metadata.pb -o trace.json
  tfmsgs trace step*.pb -o trace.json.gz
"""


def trace(
    files: Files,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The trace: .json or .json.gz.")
    ],
    input_format: InputFormat = None,
) -> None:
    require_one_standard_input(*files)
    require_no_input(output, files)
    if output != STANDARD and would_replace_contents(output) and is_worth_keeping(output):
        raise ValueError(
            f"{output} holds a message, and would be lost; is the output's name missing after -o?"
        )
    stats = _load(files, input_format)
    work = 3 * sum(map(entry_count, stats))  # Reading, slices, arrows.
    with progress("Writing the trace", work) as advance, created(output) as stream:
        warnings = write_steps(stream, read_steps(stats, advance), advance)
    warn(warnings)


def _load(files: list[str], format: str | None) -> list[StepStats]:
    loaded = []
    for file in files:
        with progress("Loading"), opened(file) as stream:
            decoded = decode_stats(read_all(stream), cast(Format, format), format_of(file))
        warn(f"{label(file)}: {note}" for note in decoded.notes)
        loaded.append(decoded.message)
    return loaded


def _summarize(files: list[str], format: str | None, by: Grouping) -> Summary:
    stats = _load(files, format)
    with progress("Reading the entries", sum(map(entry_count, stats))) as advance:
        return summarize_steps(read_steps(stats, advance), by)


def _report(summary: Summary, step_count: int, by: str, top: int) -> dict[str, Any]:
    totals = {kind: summary.total_us(kind) for kind in KINDS}
    return {
        "steps": step_count,
        "span_us": summary.span_us,
        "total_us": totals,
        "devices": [
            {"device": device, "busy_us": busy, "share": busy / (summary.span_us or 1)}
            for device, busy in summary.busy_us.items()
        ],
        "by": by,
        "rows": [
            {
                "name": row.op,
                "kind": row.kind,
                "device": row.device,
                "count": row.count,
                "total_us": row.total_us,
                "mean_us": row.total_us / row.count,
                "share": row.total_us / (totals[row.kind] or 1),
            }
            for row in summary.ops[:top]
        ],
        "peak_bytes": summary.peak_bytes,
        "warnings": list(summary.warnings),
    }


def _print_report(report: dict[str, Any]) -> None:
    count = report["steps"]
    totals = ", ".join(f"{kind} {us:,.3f} us" for kind, us in report["total_us"].items() if us)
    say(
        (f"Span {report['span_us']:,.3f} us", "bold"),
        f" in {count} steps" if count > 1 else "",
        f"; {totals}" if totals else "",
    )
    print_table(
        ["device", ">busy us", ">of span"],
        ([d["device"], f"{d['busy_us']:,.3f}", f"{d['share']:.1%}"] for d in report["devices"]),
    )
    print_table(
        [report["by"], "kind", "device", ">count", ">total us", ">mean us", ">of kind"],
        (
            [
                row["name"],
                row["kind"],
                row["device"].removeprefix(_LOCAL),
                f"{row['count']:,}",
                f"{row['total_us']:,.3f}",
                f"{row['mean_us']:,.3f}",
                f"{row['share']:.1%}",
            ]
            for row in report["rows"]
        ),
    )
    if peaks := report["peak_bytes"]:
        print_table(
            ["allocator", ">peak bytes"], ([name, f"{size:,}"] for name, size in peaks.items())
        )
    if against := report.get("against"):
        say()
        span = f"{against['span_us']:,.3f} us before, {report['span_us'] / count:,.3f} us now"
        say(("Span per step: ", "bold"), span)
        print_table(
            [report["by"], "kind", ">before us", ">now us", ">change us", ""],
            (
                [
                    c["name"],
                    c["kind"],
                    f"{c['before_us']:,.3f}",
                    f"{c['after_us']:,.3f}",
                    f"{c['change_us']:+,.3f}",
                    "slower" if c["change_us"] > 0 else "faster",
                ]
                for c in against["changes"]
            ),
        )
