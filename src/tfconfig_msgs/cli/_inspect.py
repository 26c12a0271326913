"""tfmsgs inspect"""

import json
import textwrap
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from google.protobuf.message import Message

from tfconfig_msgs._inspection import (
    Part,
    RecordFile,
    contents_of,
    lines_of,
    model_lines,
    overview,
    raw,
    select,
    summary_as_json,
)
from tfconfig_msgs._io import label, naming, one_file, opened
from tfconfig_msgs._support.wording import counted, fitted, printable
from tfconfig_msgs.checkpoints._internal import (
    names_checkpoint,
)
from tfconfig_msgs.cli._arguments import AsJson, InputFormat
from tfconfig_msgs.cli._output import print_json, terminal_width, warn
from tfconfig_msgs.codec._internal import Format, message_class
from tfconfig_msgs.models._internal import ModelMessage, model_file
from tfconfig_msgs.pb.checkpoint_state_pb2 import CheckpointState
from tfconfig_msgs.records._internal import Batch, RecordError, messages

HELP = """Show a model, a checkpoint, a graph, a record file or any other message.

\b
Examples:
  tfmsgs inspect model/
  tfmsgs inspect frozen_graph.pb 'node[3].attr[value]'
  tfmsgs inspect train.tfrecord.gz --limit 10 --json
  tfmsgs inspect reply.pb --type PredictResponse --all
"""
_MOST_LINES = 60
_FEWEST_LINES = 20  # For each record.
_FIRST_RECORDS = 3
_CUT_NOTE = "`...` marks a cut: give a PATH to see more, or --all."


def inspect(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A file, a model's folder or a prefix.")
    ],
    path: Annotated[
        str | None, typer.Argument(metavar="[PATH]", help="Only this field, spelt as for --set.")
    ] = None,
    type_name: Annotated[
        str | None,
        typer.Option("--type", metavar="NAME", help="Default: by a well-known name, or by trying."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help=f"How many records. Default: {_FIRST_RECORDS}."),
    ] = None,
    show_all: Annotated[
        bool, typer.Option("--all", help="Cut nothing, and show all records.")
    ] = False,
    input_format: InputFormat = None,
    as_json: AsJson = False,
) -> None:
    message_type = message_class(type_name) if type_name else None
    notes: list[str] = []
    file = model_file(one_file(file), notes)
    warn(notes)
    if not message_type and names_checkpoint(file):
        if path:
            raise ValueError(f"{file} is a checkpoint, which has no fields; leave out the PATH")
        _print_model(file, None, show_all, as_json)
        return
    if limit is None and not show_all:
        limit = _FIRST_RECORDS
    with naming(label(file)), opened(file) as contents:
        found = contents_of(contents, Path(file).name, message_type, cast(Format, input_format))
        if isinstance(found, RecordFile):
            records = _Records(file, found, path, limit)
            if as_json:
                _print_records_as_json(file, records)
            else:
                _print_records(file, records, show_all)
            return
    warn(f"{label(file)}: {note}" for note in found.notes)
    if found.also_fits:
        warn([f"{label(file)} also fits {' and '.join(found.also_fits)}; --type chooses"])
    if not path and isinstance(found.message, ModelMessage | CheckpointState):
        _print_model(file, found.message, show_all, as_json)
    else:
        _print_message(file, found.message, path, show_all, as_json)


def _print_message(
    file: str, message: Message, path: str | None, show_all: bool, as_json: bool
) -> None:
    part, kind = select(message, path), message.DESCRIPTOR.full_name
    if as_json:
        print_json({"file": file, "type": kind, "path": part.path, "message": part.as_json()})
        return
    print(printable(f"{label(file)}: {kind}"))
    if _print_part(part, None if show_all else _MOST_LINES, ""):
        print(_CUT_NOTE)


def _print_model(
    file: str, message: ModelMessage | CheckpointState | None, show_all: bool, as_json: bool
) -> None:
    found = overview(file, message)
    warn(found.notes)
    kind = message.DESCRIPTOR.full_name if message else "checkpoint"
    if message and found.summary is None:
        _print_message(file, message, None, show_all, as_json)
    elif found.summary and as_json:
        whole = message and select(message, None).as_json()
        summary = summary_as_json(found.summary)
        print_json({"file": file, "type": kind, "path": "", "message": whole, "summary": summary})
    elif found.summary:
        graph, width = None if isinstance(message, CheckpointState) else message, terminal_width()
        lines = model_lines(found.summary, graph, width, None if show_all else _MOST_LINES - 3)
        print(fitted(printable(f"{label(file)}: {kind}"), width), *lines, sep="\n")
        if not show_all and any("..." in line for line in lines):
            print("`...` marks a cut: --all lists everything.")
    if found.error:
        raise found.error


class _Records:
    """The records that are shown. The rest are verified and counted."""

    def __init__(self, file: str, found: RecordFile, path: str | None, limit: int | None) -> None:
        self._file, self._found, self._path, self.limit = file, found, path, limit
        kind: Any = found.message_type
        self._type = None if kind is bytes else kind
        self.kind = self._type.DESCRIPTOR.full_name if self._type else kind and "bytes"
        self.path = select(self._type(), path).path if self._type else ""
        if self.kind == "bytes":
            if path:
                raise ValueError(f"{label(file)}: its records are of no usual type; give --type")
            self._warn("its records are of no usual type, so are shown as bytes; --type names one")
        self.total = 0
        self._error: RecordError | None = None

    def shown(self) -> Iterator[Part]:
        records = self._counted()
        first = islice(records, self.limit)
        try:
            if self._type:
                parsed = messages(first, self._type, self._warn)
                yield from (select(message, self._path) for (message,) in parsed)
            else:
                yield from (raw(record.payloads[0]) for record in first)
            for _ in records:
                pass
        except RecordError as error:
            self._error = error

    @property
    def extent(self) -> str:
        return "up to the fault" if self._error else "in all"

    def finish(self) -> None:
        if self._error and self._error.is_cut and self.kind == "tensorflow.Event":
            self._warn(f"{self._error}, as while a job still writes it")
        elif self._error:
            raise self._error

    def _counted(self) -> Iterator[Batch]:
        for record in self._found.records:
            self.total += 1
            yield record

    def _warn(self, note: str) -> None:
        warn([f"{label(self._file)}: {note}"])


def _print_records(file: str, records: _Records, show_all: bool) -> None:
    what = f"records of {records.kind}" if records.kind else "empty, so of no type"
    print(printable(f"{label(file)}: {what}"))
    room = None if show_all else max(_MOST_LINES // (records.limit or 1), _FEWEST_LINES)
    shown, is_cut = 0, False
    for shown, part in enumerate(records.shown(), 1):
        print(f"record {shown - 1}")
        is_cut |= _print_part(part, room, "  ")
    if is_cut:
        print(_CUT_NOTE)
    more = "; --limit N shows more" if shown < records.total else ""
    print(f"{counted(records.total, 'record')} {records.extent}{more}")
    records.finish()


def _print_records_as_json(file: str, records: _Records) -> None:
    """A record at a time, as --all can be gigabytes."""
    head = json.dumps({"file": file, "type": records.kind, "path": records.path}, indent=2)
    print(head.removesuffix("\n}") + ',\n  "records": [', end="")
    for index, part in enumerate(records.shown()):
        text = textwrap.indent(json.dumps(part.as_json(), indent=2), "    ")
        print("," if index else "", text, sep="\n", end="")
    print(f'\n  ],\n  "total": {records.total}\n}}')
    records.finish()


def _print_part(part: Part, most_lines: int | None, indent: str) -> bool:
    """Gives whether something was cut."""
    is_cut = False
    for line in lines_of(part, terminal_width() - len(indent), most_lines):
        is_cut |= most_lines is not None and "..." in line
        print(indent + line)
    return is_cut
