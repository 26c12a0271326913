"""tfmsgs check"""

from enum import Enum
from functools import partial
from typing import Annotated

import typer

from tfconfig_msgs import checks
from tfconfig_msgs._io import expanded, label
from tfconfig_msgs.cli._arguments import AsJson, InputFormat
from tfconfig_msgs.cli._files import (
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
  tfmsgs check config.pbtxt --tensorflow 2.4 --fail-on error
  tfmsgs check config.pbtxt --ignore optimizer-unknown
  tfmsgs check --one-process first.pbtxt second.pbtxt
  tfmsgs check --layers base.pbtxt prod.json
"""
_JSON_KEYS = "severity", "rule", "path", "message"


class Severity(str, Enum):
    warning = "warning"
    error = "error"


def check(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Configs, in any format.")],
    run_options: Annotated[
        str | None, typer.Option(metavar="FILE", help="RunOptions to check against each config.")
    ] = None,
    gpus: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Add the rules for a machine with N GPUs."),
    ] = None,
    tensorflow: Annotated[
        str | None,
        typer.Option(
            metavar="RELEASE",
            help="The release that will read them, such as 2.4. Default: the newest.",
        ),
    ] = None,
    one_process: Annotated[
        bool,
        typer.Option(
            "--one-process",
            help="One process uses them, in this order: also find what an earlier one has fixed.",
        ),
    ] = False,
    layers: Annotated[
        bool, typer.Option("--layers", help="Lay each over those before it, and check the result.")
    ] = False,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="RULE", help="Leave out a rule. Repeatable.")
    ] = None,
    fail_on: Annotated[
        Severity, typer.Option(help="The least severity that makes the exit status 1.")
    ] = Severity.warning,
    input_format: InputFormat = None,
    as_json: AsJson = False,
) -> None:
    if layers and one_process:
        raise ValueError("--layers makes one config of the files, so it excludes --one-process")
    files = expanded(files)
    require_one_standard_input(*files, run_options)
    options = read_message(run_options, RunOptions, None) if run_options else None
    check_together = partial(
        checks.check_together,
        run_options=options,
        gpus=gpus,
        tensorflow=tensorflow,
        ignore=ignore or (),
    )
    check_together()  # A wrong release or rule is refused before any config is read.
    status, rows = 0, []
    # For each config, the files that make it.
    stacks = [files] if layers else [[file] for file in files]
    for process in [stacks] if one_process else [[stack] for stack in stacks]:
        try:
            configs = [_merged(stack, input_format) for stack in process]
        except (DecodeError, OSError) as error:  # The other processes are still checked.
            fail(error)
            status = BAD_INPUT
            continue
        findings = check_together(*configs)
        if status != BAD_INPUT and any(_fails(finding, fail_on) for finding in findings):
            status = FOUND
        for index, stack in enumerate(process):
            file = " + ".join(stack)
            own = [finding for finding in findings if finding.config_index == index]
            rows += [{"file": file, **{key: getattr(f, key) for key in _JSON_KEYS}} for f in own]
            if not as_json:
                _print_findings(own, f"{' + '.join(map(label, stack))}: ")
    if as_json:
        print_json({"findings": rows})
    raise typer.Exit(status)


def _merged(files: list[str], format: str | None) -> ConfigProto:
    config = read_message(files[0], ConfigProto, format)
    for file in files[1:]:
        config = read_message(file, ConfigProto, format, onto=config)
    return config


def _fails(finding: checks.Finding, fail_on: Severity) -> bool:
    return fail_on is Severity.warning or finding.severity == "error"


def _print_findings(findings: list[checks.Finding], prefix: str) -> None:
    for finding in findings:
        print_finding(finding, prefix)
    if not findings:
        say(f"{prefix}no findings")


def print_finding(finding: checks.Finding, prefix: str = "", stderr: bool = False) -> None:
    severity = f"{finding.severity}: ", SEVERITY_STYLES[finding.severity]
    rule = f" [{finding.rule}]", "dim"
    say(prefix, severity, (finding.path, "bold"), f": {finding.message}", rule, stderr=stderr)
