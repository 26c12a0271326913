"""tfmsgs steps, tfmsgs trace"""

from dataclasses import asdict
from typing import Annotated, cast, get_args

import typer

from tfconfig_msgs._support.files import would_replace_contents
from tfconfig_msgs.cli._arguments import AsJson, InputFormat, Plot, TopOrAll, row_limit
from tfconfig_msgs.cli._files import (
    STANDARD,
    created,
    label,
    require_no_input,
    require_one_standard_input,
    require_plot,
)
from tfconfig_msgs.cli._output import print_json, progress, warn
from tfconfig_msgs.cli._steps_text import print_report
from tfconfig_msgs.codec._internal import Format
from tfconfig_msgs.steps import Step
from tfconfig_msgs.steps._internal import (
    Grouping,
    compare,
    is_worth_keeping,
    load_steps,
    models_of,
    plot_summary,
    report_of,
    summarize_steps,
    write_steps,
)

Files = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...",
        help="A log directory, a profile, an event file, or a RunMetadata for each step.",
    ),
]


STEPS_HELP = """Show where the time of profiled or traced steps went.

\b
Examples:
  tfmsgs steps logs/
  tfmsgs steps run_metadata.pb
  tfmsgs steps step*.pb --by scope --top 5 --plot steps.png
  tfmsgs steps new.pb --against old.pb
"""


def steps(
    files: Files,
    by: Annotated[str, typer.Option(metavar="op|node|scope", help="What a row adds up.")] = "op",
    top: TopOrAll = "15",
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
    limit, grouping = row_limit(top), cast(Grouping, by)
    models = list(models_of(_load(files, input_format)))
    summary = summarize_steps(models, grouping)
    report = report_of(models, summary, grouping)
    rows = report["rows"]
    report |= {"rows": rows[:limit], "rows_left_out": len(rows) - len(rows[:limit])}
    shifts = None
    if against:
        before = summarize_steps(models_of(_load([against], input_format)), grouping)
        shifts = compare(before, summary, len(models))
        report["warnings"] += [f"{label(against)}: {warning}" for warning in before.warnings]
        changes = list(map(asdict, shifts[:limit]))
        report["against"] = {"span_us": before.span_us, "changes": changes}
    if plot:
        plot_summary(plot, summary, limit or len(rows), shifts)
    warn(report["warnings"])
    if as_json:
        print_json(report)
    else:
        print_report(report, limit)


TRACE_HELP = """Write a trace for Perfetto or chrome://tracing.

\b
Examples:
  tfmsgs trace logs/ -o trace.json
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
    loaded = _load(files, input_format)
    with progress("Writing the trace", len(loaded)) as advance, created(output) as stream:
        warnings = write_steps(stream, models_of(loaded), advance)
    warn(warnings)


def _load(files: list[str], format: str | None) -> list[Step]:
    notes: list[str] = []
    with progress("Reading the steps"):
        loaded = load_steps(files, cast(Format, format), notes)
    warn(notes)
    return loaded
