"""What `tfmsgs inspect` prints of record files and log folders."""

import json
import textwrap
from collections.abc import Iterable
from dataclasses import asdict

from tfconfig_msgs._inspection import Part, RecordFile, lines_of, select
from tfconfig_msgs._io import label
from tfconfig_msgs._support.units import byte_size
from tfconfig_msgs._support.wording import counted, printable
from tfconfig_msgs.cli._output import print_json, terminal_width, warn
from tfconfig_msgs.cli._tables import Column, Page, names
from tfconfig_msgs.cli._terminal import progress
from tfconfig_msgs.events import TagSize
from tfconfig_msgs.events._internal import Sizes, runs_of, sizes_of, total_size
from tfconfig_msgs.features._internal import Survey

MOST_LINES = 60
CUT_NOTE = "`...` marks a cut: give a PATH to see more, or --all."
_FEWEST_LINES = 10  # For each record.
_MOST_ROWS = 25


def print_records(
    file: str,
    records: RecordFile,
    path: str | None,
    limit: int | None,
    show_all: bool,
    as_json: bool,
) -> None:
    def note(text: str) -> None:
        warn([f"{label(file)}: {text}"])

    if records.kind == "bytes" and path:
        raise ValueError(f"{label(file)}: its records are of no usual type; give --type")
    if records.kind == "bytes":
        note("its records are of no usual type, so are shown as bytes; --type names one")
    path = select(records.message_type(), path).path if path and records.kind else ""
    parts = records.parts(path, limit, note)
    if as_json:
        _print_as_json(file, records, path, parts)
    else:
        _print_as_text(file, records, parts, limit, show_all)
    if getattr(records.error, "is_cut", False) and records.kind == "tensorflow.Event":
        note(f"{records.error}, as while a job still writes it")
    elif records.error:
        raise records.error


def print_log_folder(path: str, show_all: bool, as_json: bool) -> None:
    runs, notes = runs_of(path), list[str]()
    with progress("Reading the events", total_size(runs)) as advance:
        rows = sizes_of(runs, notes, advance)
    warn(notes)
    if as_json:
        print_json(
            {"file": path, "type": "log folder", "path": "", "sizes": list(map(asdict, rows))}
        )
        return
    page = Page()
    files = counted(sum(map(len, runs.values())), "event file")
    page.text(f"{path}: {counted(len(runs), 'run')} in {files}, {byte_size(total_size(runs))}")
    _add_sizes(page, rows, None if show_all else MOST_LINES - 6, with_runs=True)
    page.print()


def print_part(part: Part, most_lines: int | None, indent: str) -> bool:
    """Gives whether something was cut."""
    is_cut = False
    for line in lines_of(part, terminal_width() - len(indent), most_lines):
        is_cut |= most_lines is not None and "..." in line
        print(indent + line)
    return is_cut


def _print_as_text(
    file: str, records: RecordFile, parts: Iterable[Part], limit: int | None, show_all: bool
) -> None:
    what = f"records of {records.kind}" if records.kind else "empty, so of no type"
    print(printable(f"{label(file)}: {what}"))
    room, shown, is_cut = None, 0, False
    if limit is not None:  # All records can be gigabytes, so then their table comes last.
        with progress("Reading the records"):
            parts = list(parts)
        used = _print_survey(records, None if show_all else _MOST_ROWS)
        room = None if show_all else max((MOST_LINES - used - 3) // (limit or 1) - 1, _FEWEST_LINES)
    for shown, part in enumerate(parts, 1):
        print(f"record {shown - 1}")
        is_cut |= print_part(part, room, "  ")
    if limit is None:
        _print_survey(records, None)
    if is_cut:
        print(CUT_NOTE)
    extent = "up to the fault" if records.error else "in all"
    more = "; --limit N shows more" if shown < records.total else ""
    print(f"{counted(records.total, 'record')} {extent}{more}")


def _print_survey(records: RecordFile, most_rows: int | None) -> int:
    """Gives the number of its lines."""
    page, survey = Page(), records.survey
    if isinstance(survey, Sizes):
        _add_sizes(page, survey.rows(), most_rows, with_runs=False)
    elif survey and survey.features:
        rows = survey.rows()
        which = "all" if survey.records == records.total else "the first"
        page.text(f"The features of {which} {counted(survey.records, 'record')}:")
        lengths = (dict.fromkeys([row["shortest"], row["longest"]]) for row in rows[:most_rows])
        page.table(
            [
                names("kind", [row["kind"] or "none" for row in rows[:most_rows]]),
                Column("length", [" to ".join(f"{n:,}" for n in ends) for ends in lengths]),
                Column("records", [f"{row['records']:,}" for row in rows[:most_rows]]),
                names("feature", [row["name"] for row in rows[:most_rows]]),
            ]
        )
        _add_rest(page, len(rows), most_rows)
    if page.lines:
        page.text()
    page.print()
    return len(page.lines)


def _add_sizes(page: Page, rows: list[TagSize], most_rows: int | None, with_runs: bool) -> None:
    shown = rows[:most_rows]
    if shown:
        page.table(
            [
                Column("size", [byte_size(row.bytes) for row in shown]),
                Column("count", [f"{row.count:,}" for row in shown]),
                names("kind", [row.kind for row in shown]),
                *[names("run", [row.run for row in shown])] * with_runs,
                names("tag", [row.tag or "" for row in shown]),
            ]
        )
    _add_rest(page, len(rows), most_rows)


def _add_rest(page: Page, count: int, most_rows: int | None) -> None:
    if most_rows is not None and count > most_rows:
        page.text(f"... {count - most_rows:,} more; --all lists them")


def _print_as_json(file: str, records: RecordFile, path: str, parts: Iterable[Part]) -> None:
    """A record at a time, as --all can be gigabytes."""
    head = json.dumps({"file": file, "type": records.kind, "path": path}, indent=2)
    print(head.removesuffix("\n}") + ',\n  "records": [', end="")
    for index, part in enumerate(parts):
        text = textwrap.indent(json.dumps(part.as_json(), indent=2), "    ")
        print("," if index else "", text, sep="\n", end="")
    tail: dict[str, object] = {"total": records.total}
    if isinstance(records.survey, Survey):
        tail |= {"features": records.survey.rows(), "surveyed": records.survey.records}
    elif records.survey:
        tail["sizes"] = list(map(asdict, records.survey.rows()))
    print("\n  ]," + json.dumps(tail, indent=2).removeprefix("{"))
