"""tfmsgs check"""

from dataclasses import asdict
from typing import Annotated

import typer

from tfconfig_msgs import checks
from tfconfig_msgs.cli._arguments import AsJson, InputFormat
from tfconfig_msgs.cli._files import (
    label,
    read_message,
    require_one_standard_input,
)
from tfconfig_msgs.cli._output import SEVERITY_STYLES, fail, print_json, say
from tfconfig_msgs.cli._process import BAD_INPUT, FOUND
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.pb.config_pb2 import ConfigProto, RunOptions

HELP = """Find the settings that TensorFlow would reject, abort on or ignore.

\b
Examples:
  tfmsgs check config.pbtxt
  tfmsgs check config.pb --gpus 2 --run-options run.pbtxt --json
"""


def check(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Configs, in any format.")],
    run_options: Annotated[
        str | None, typer.Option(metavar="FILE", help="RunOptions to check against each config.")
    ] = None,
    gpus: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Add the rules for a machine with N GPUs."),
    ] = None,
    input_format: InputFormat = None,
    as_json: AsJson = False,
) -> None:
    require_one_standard_input(*files, run_options)
    options = read_message(run_options, RunOptions, None) if run_options else None
    status, rows = 0, []
    for file in files:
        try:
            findings = checks.check(
                read_message(file, ConfigProto, input_format), options, gpus=gpus
            )
        except (DecodeError, OSError) as error:  # The other files are still checked.
            fail(error)
            status = BAD_INPUT
            continue
        if findings and status != BAD_INPUT:
            status = FOUND
        rows += [{"file": file, **asdict(finding)} for finding in findings]
        if not as_json:
            for finding in findings:
                print_finding(finding, f"{label(file)}: ")
            if not findings:
                say(f"{label(file)}: no findings")
    if as_json:
        print_json({"findings": rows})
    raise typer.Exit(status)


def print_finding(finding: checks.Finding, prefix: str = "", stderr: bool = False) -> None:
    severity = f"{finding.severity}: ", SEVERITY_STYLES[finding.severity]
    rule = f" [{finding.rule}]", "dim"
    say(prefix, severity, (finding.path, "bold"), f": {finding.message}", rule, stderr=stderr)
