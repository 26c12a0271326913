"""tfmsgs scalars"""

from fnmatch import fnmatchcase
from typing import Annotated, Any

import typer

from tfconfig_msgs._io import label
from tfconfig_msgs._support.wording import counted, did_you_mean, json_number, quoted
from tfconfig_msgs.cli._arguments import AsJson, Plot
from tfconfig_msgs.cli._files import require_plot
from tfconfig_msgs.cli._output import print_csv, print_json, warn
from tfconfig_msgs.cli._tables import Column, Page, names, say_wrapped
from tfconfig_msgs.cli._terminal import progress
from tfconfig_msgs.events._internal import curves_of, plot_curves, runs_of, scalars_of, total_size

HELP = """Show the scalars of a TensorBoard log folder.

\b
Examples:
  tfmsgs scalars logs/
  tfmsgs scalars logs/ --run a --run b --tag '*loss*' --plot loss.png
  tfmsgs scalars logs/ --csv > scalars.csv
"""


def scalars(
    path: Annotated[str, typer.Argument(metavar="PATH", help="A log folder, a file or a pattern.")],
    patterns: Annotated[
        list[str] | None,
        typer.Option("--tag", metavar="PATTERN", help="Only these tags. Can be repeated."),
    ] = None,
    run_patterns: Annotated[
        list[str] | None,
        typer.Option("--run", metavar="PATTERN", help="Only these runs. Can be repeated."),
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every value as CSV.")] = False,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    if as_csv and as_json:
        raise ValueError("give either --csv or --json")
    runs, notes, seen = runs_of(path), list[str](), set()
    require_plot(plot, (label(file) for files in runs.values() for file in files))
    for pattern in run_patterns or ():
        if not any(_matches(run, [pattern]) for run in runs):
            raise ValueError(
                f"{label(path)} has no run {quoted(pattern)}{did_you_mean(pattern, runs)}"
            )
    runs = {run: files for run, files in runs.items() if _matches(run, run_patterns)}

    def is_wanted(tag: str) -> bool:
        seen.add(tag)
        return _matches(tag, patterns)

    with progress("Reading the events", total_size(runs)) as advance:
        table = scalars_of(runs, is_wanted, notes, advance)
    warn(notes)
    if not table["tag"]:
        like = f" like {quoted(patterns[0])}{did_you_mean(patterns[0], seen)}" if patterns else ""
        raise ValueError(f"{label(path)} holds no scalars{like}")
    curves = curves_of(table)
    if plot:
        plot_curves(plot, curves)
    rows = [curve.row() for curve in curves]
    if as_csv:
        columns: dict[str, Any] = dict(table)
        values = zip(*columns.values(), strict=True)
        print_csv((dict(zip(columns, row, strict=True)) for row in values), list(columns))
    elif as_json:
        print_json(
            {"scalars": [{key: json_number(one) for key, one in row.items()} for row in rows]}
        )
    else:
        _print_table(rows)


def _matches(name: str, patterns: list[str] | None) -> bool:
    return not patterns or any(name == one or fnmatchcase(name, one) for one in patterns)


def _print_table(rows: list[dict[str, Any]]) -> None:
    def column(heading: str, key: str, format: str) -> Column:
        return Column(heading, ["" if row[key] is None else f"{row[key]:{format}}" for row in rows])

    figures = [
        column("count", "count", ","),
        column("last step", "last_step", ","),
        column("last", "last_value", ".4g"),
        column("least", "least", ".4g"),
        column("greatest", "greatest", ".4g"),
    ]
    runs, tags = (names(key, [row[key] for row in rows]) for key in ("run", "tag"))
    page = Page()
    page.table([*figures, runs, tags])
    if page.is_shortened:  # A line for each run leaves the rows more room for their tags.
        starts = [n for n, run in enumerate(runs.cells) if not n or run != runs.cells[n - 1]]
        page = Page()
        page.table([*figures, tags], {n: f"Run {runs.cells[n]}" for n in starts})
    count, superseded = (sum(row[key] for row in rows) for key in ("count", "superseded"))
    why = " by a later one at the same or a lower step, and only counted here" * bool(superseded)
    say_wrapped(f"{counted(count, 'value')}, {superseded:,} superseded{why}")
    page.print()
