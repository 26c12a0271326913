"""Catches what a shell makes of `--against old/*.pb`: one old file, and the rest as new ones."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from typer.core import TyperCommand

from tfconfig_msgs.cli._output import warn


class CommandWithAgainst(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with_value = {
            name
            for parameter in self.params
            if not getattr(parameter, "is_flag", True)
            for name in parameter.opts
        }
        _require_one_side(args, with_value)
        return super().parse_args(ctx, args)


def _require_one_side(arguments: list[str], options_with_value: set[str]) -> None:
    files: list[str] = []
    baselines = []  # Each with the number of files before it.
    remaining = iter(arguments)
    for argument in remaining:
        option, equals, value = argument.partition("=")
        if argument == "--":
            files += remaining
        elif option in options_with_value:
            value = value if equals else next(remaining, "")
            if option == "--against":
                baselines.append((value, len(files)))
        elif not argument.startswith("--"):
            files.append(argument)
    for baseline, position in baselines:
        later = files[position:]
        siblings = [file for file in later if _starred(file) == _starred(baseline)]
        if later and position:
            problem = "there are files on both sides of --against"
        elif siblings and later[0] == siblings[0] and len(siblings) < len(later):
            problem = f"{siblings[0]} would count as part of the new run"
        else:
            if len(siblings) < len(later):
                warn(_suspected_expansion(baseline, later))
            continue
        pattern = shlex.quote(_starred(baseline) if siblings else "old/*.pb")
        raise ValueError(
            f"{problem}. --against takes one file, folder or pattern: write --against {pattern} "
            "with the quotes, or repeat --against for each file"
        )


def _suspected_expansion(baseline: str, later: list[str]) -> Iterator[str]:
    """For `old/a/ old/b/ new`, where a new run is more like the old one than like the last."""

    def likeness(one: str, other: str) -> int:
        return len(_common_start([one, other]))

    suspects = list(takewhile(lambda f: likeness(f, baseline) > likeness(f, later[-1]), later))
    if not suspects or suspects[0] == baseline:
        return
    names = [baseline, *suspects]
    prefix = _common_start(names)
    # What follows the part that differs, such as `/train` or a last slash.
    ending = _common_start([name[len(prefix) :][::-1] for name in names])[::-1]
    ending = ending[ending.find("/") :] if "/" in ending else ""
    folder = prefix[: prefix.rfind("/") + 1]
    pattern = f"{prefix if later[-1].startswith(folder) else folder}*{ending}"
    yield (
        f"{suspects[0]} counts as part of the new run. If it is an old one, write "
        f"--against {shlex.quote(pattern)} with the quotes"
    )


def _common_start(names: list[str]) -> str:
    return os.path.commonprefix(names)  # noqa: RUF071, as letters are meant, not folders.


def _starred(path: str) -> str:
    """`run1/step7.pb` is like `run1/step8.pb`, and unlike `run2/step7.pb`."""
    return re.sub(r"[0-9]+(?=[^/\\]*$)", "*", path)
