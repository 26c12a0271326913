"""tfmsgs inspect"""

import os
from pathlib import Path
from typing import Annotated, cast

import typer
from google.protobuf.message import Message

from tfconfig_msgs._inspection import (
    RecordFile,
    batches_of,
    contents_of,
    located,
    model_lines,
    overview,
    select,
    summary_as_json,
)
from tfconfig_msgs._io import label, naming, opened
from tfconfig_msgs._support.wording import fitted, printable
from tfconfig_msgs.cli._arguments import AsJson, InputFormat
from tfconfig_msgs.cli._inspect_records import (
    CUT_NOTE,
    MOST_LINES,
    print_log_folder,
    print_part,
    print_records,
)
from tfconfig_msgs.cli._output import print_json, terminal_width, warn
from tfconfig_msgs.codec._internal import Format, message_class
from tfconfig_msgs.models._internal import ModelMessage
from tfconfig_msgs.pb.checkpoint_state_pb2 import CheckpointState

HELP = """Show a model, a checkpoint, a graph, a record file or any other message.

\b
Examples:
  tfmsgs inspect model/
  tfmsgs inspect frozen_graph.pb 'node[3].attr[value]'
  tfmsgs inspect 'train-*' --limit 10 --json
  tfmsgs inspect logs/
  tfmsgs inspect reply.pb --type PredictResponse --all
"""
_FIRST_RECORDS = 3


def inspect(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A file, a folder, a prefix or a pattern.")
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
    if path and os.path.isfile(path) and not path.isidentifier():  # noqa: PTH113, as any text is safe.
        raise ValueError(f"{path} is a second file; for several shards, put a pattern in quotes")
    message_type = message_class(type_name) if type_name else None
    if limit is None and not show_all:
        limit = _FIRST_RECORDS
    notes: list[str] = []
    what, files = located(file, notes)
    warn(notes)
    if what in ("checkpoint", "log folder") and (path or message_type):
        raise ValueError(f"{file} is a {what}, which takes no PATH and no --type; name one file")
    if what == "log folder":
        return print_log_folder(file, show_all, as_json)
    if what == "shards":
        records = RecordFile(batches_of(files), Path(files[0]).name, message_type)
        return print_records(file, records, path, limit, show_all, as_json)
    (file,) = files
    if what == "checkpoint":
        return _print_model(file, None, show_all, as_json)
    with naming(label(file)), opened(file) as contents:
        found = contents_of(contents, Path(file).name, message_type, cast(Format, input_format))
        if isinstance(found, RecordFile):
            return print_records(file, found, path, limit, show_all, as_json)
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
    if print_part(part, None if show_all else MOST_LINES, ""):
        print(CUT_NOTE)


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
        lines = model_lines(found.summary, graph, width, None if show_all else MOST_LINES - 3)
        print(fitted(printable(f"{label(file)}: {kind}"), width), *lines, sep="\n")
        if not show_all and any("..." in line for line in lines):
            print("`...` marks a cut: --all lists everything.")
    if found.error:
        raise found.error
