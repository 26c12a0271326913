"""tfmsgs steps"""

import re
from dataclasses import asdict, replace
from typing import Annotated, cast, get_args

import typer

from tfconfig_msgs._io import expanded
from tfconfig_msgs._support.collector import collector_paused
from tfconfig_msgs.cli._arguments import AsJson, InputFormat, Plot, TopOrAll, TracePaths, row_limit
from tfconfig_msgs.cli._files import naming_other_types, require_one_standard_input, require_plot
from tfconfig_msgs.cli._output import print_csv, print_json, say, warn
from tfconfig_msgs.cli._process import BAD_INPUT, FOUND
from tfconfig_msgs.cli._steps_text import DEFAULT_TOP, print_report
from tfconfig_msgs.cli._terminal import progress
from tfconfig_msgs.codec._internal import Format
from tfconfig_msgs.steps import Comparison, Step
from tfconfig_msgs.steps._internal import (
    Grouping,
    Report,
    comparison_report,
    critical_path_report,
    each_once,
    judged,
    load_steps,
    models_of,
    note_common_files,
    plot_comparison,
    plot_summary,
    report_as_json,
    report_of,
    row_as_json,
)

HELP = """Show where the time of profiled or traced steps went.

\b
Examples:
  tfmsgs steps logs/
  tfmsgs steps logs/ --by layer --plot steps.png
  tfmsgs steps run_metadata.pb --critical-path
  tfmsgs steps new/ --against old/ --fail-above 5
"""
_ROW_KEYS = [
    "name",
    "kind",
    "device",
    "count",
    "self_us",
    "share",
    "total_us",
    "mean_us",
    "median_us",
    "max_us",
]
_CHANGE_KEYS = ["name", "kind", "before_us", "after_us", "change_us", "verdict"]
_PATH_KEYS = ["node", "op", "device", "start_us", "wait_us", "duration_us", "guess"]


@collector_paused()
def steps(
    files: TracePaths,
    by: Annotated[
        str, typer.Option(metavar="op|node|scope|layer", help="What a row adds up.")
    ] = "op",
    depth: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The levels of a scope. Default: 1.")
    ] = None,
    top: TopOrAll = None,
    critical_path: Annotated[
        bool, typer.Option("--critical-path", help="Show the nodes that decided the step's end.")
    ] = False,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH",
            help="An earlier run: a file, a folder or a quoted pattern. Can be repeated.",
        ),
    ] = None,
    fail_above: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="Exit with 1 if clearly slower than --against by more, and 2 if it cannot tell.",
        ),
    ] = None,
    input_format: InputFormat = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print all rows as CSV.")] = False,
    plot: Plot = None,
) -> None:
    if by not in get_args(Grouping):
        raise ValueError(f"--by takes op, node, scope or layer, not {by!r}")
    if depth and by != "scope":
        raise ValueError("--depth needs --by scope")
    if fail_above is not None and not against:
        raise ValueError("--fail-above needs --against")
    if as_csv and (as_json or (against and critical_path)):
        raise ValueError(
            "--csv prints one table: give it without --json, and with at most one of "
            "--against and --critical-path"
        )
    grouping, limit = cast(Grouping, by), row_limit(top or str(DEFAULT_TOP))
    allowed = None if fail_above is None else _fraction(fail_above)
    files, against = expanded(files), expanded(against or [])
    require_one_standard_input(*files, *against)
    require_plot(plot, [*files, *against])

    notes: list[str] = []
    new = each_once(read_steps(files, input_format), notes)
    models = list(models_of(new))
    report = report_of(models, grouping, depth or 1)
    if critical_path:
        report = replace(report, critical_path=critical_path_report(models))
    if against:
        old = each_once(read_steps(against, input_format), notes)
        note_common_files(old, new, notes)
        compared = comparison_report(list(models_of(old)), models, grouping, depth or 1, notes)
        report = replace(report, against=compared)
    report = replace(report, warnings=report.warnings + notes)
    if plot and report.against:
        plot_comparison(plot, report.against, limit)
    elif plot:
        plot_summary(plot, report, limit)
    warn(report.warnings)
    if as_csv:
        _print_csv(report)
    elif as_json:
        print_json(report_as_json(report, limit))
    else:
        print_report(report, limit, is_default=top is None)
    if allowed is not None and report.against:
        _exit_by_gate(report.against.comparison, allowed)


def read_steps(files: list[str], format: str | None) -> list[Step]:
    notes: list[str] = []
    traces = "RunMetadata", "StepStats", "XSpace", "Event"
    with naming_other_types(files, *traces), progress("Reading the steps"):
        loaded = load_steps(files, cast(Format, format), notes)
    warn(notes)
    return loaded


def _fraction(percent: str) -> float:
    if not re.fullmatch(r"([0-9]+\.?[0-9]*|\.[0-9]+)%?", percent):
        raise ValueError(f"--fail-above takes a percentage such as 5 or 2.5, not {percent!r}")
    return float(percent.removesuffix("%")) / 100


def _print_csv(report: Report) -> None:
    if report.against:
        print_csv(map(vars, report.against.changes), _CHANGE_KEYS)
    elif report.critical_path:
        warn(report.critical_path.notes)
        print_csv(map(asdict, report.critical_path.nodes), _PATH_KEYS)
    else:
        is_node = report.by == "node"
        rows = (row_as_json(report, row, is_node) for row in report.rows)
        print_csv(rows, _ROW_KEYS + ["op", "outputs"] * is_node)


def _exit_by_gate(comparison: Comparison, allowed: float) -> None:
    outcome, reason = judged(comparison, allowed)
    if outcome != "pass":
        word = "failed" if outcome == "fail" else outcome
        say(f"{word}: {reason}", stderr=True)
        raise typer.Exit(FOUND if outcome == "fail" else BAD_INPUT)
