"""tfmsgs trace"""

from typing import Annotated

import typer

from tfconfig_msgs._io import expanded, local, would_replace_contents, writing
from tfconfig_msgs.cli._arguments import InputFormat, TracePaths
from tfconfig_msgs.cli._files import require_no_input, require_one_standard_input
from tfconfig_msgs.cli._output import warn
from tfconfig_msgs.cli._steps import read_steps
from tfconfig_msgs.cli._terminal import progress
from tfconfig_msgs.steps._internal import is_worth_keeping, models_of, write_steps

HELP = """Write a trace for Perfetto or chrome://tracing.

\b
Examples:
  tfmsgs trace logs/ -o trace.json
  tfmsgs trace step*.pb -o trace.json.gz
"""


def trace(
    files: TracePaths,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The trace: .json or .json.gz.")
    ],
    input_format: InputFormat = None,
) -> None:
    files, output = expanded(files), local(output)
    require_one_standard_input(*files)
    require_no_input(output, files)
    if would_replace_contents(output) and is_worth_keeping(output):
        raise ValueError(
            f"{output} holds a message, and would be lost; is the output's name missing after -o?"
        )
    loaded = read_steps(files, input_format)
    with progress("Writing the trace", len(loaded)) as advance, writing(output) as stream:
        warnings = write_steps(stream, models_of(loaded), advance)
    warn(warnings)
