"""Finds the settings that TensorFlow would reject, abort on or ignore."""

from dataclasses import dataclass
from typing import Literal

from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.protocols import AnyConfigProto, AnyRunOptions
from tfconfig_msgs.checks._rule import Subject
from tfconfig_msgs.checks._rules import RULES
from tfconfig_msgs.pb.config_pb2 import ConfigProto, RunOptions

__all__ = ["Finding", "check"]


@dataclass(frozen=True)
class Finding:
    """One mistake. `message` says what is wrong, what TensorFlow would do, and the fix.

    An error is what TensorFlow rejects or aborts on, on a machine that uses the setting. A warning
    is what it ignores, what is deprecated, or what only an older release fails on.
    """

    severity: Literal["error", "warning"]
    rule: str
    path: str
    message: str


def check(
    config: AnyConfigProto, run_options: AnyRunOptions | None = None, *, gpus: int | None = None
) -> list[Finding]:
    """The findings for a config and the options of one of its runs, errors first.

    `gpus`, the number of GPUs in the machine, adds the rules that depend on it.
    """
    options = RunOptions() if run_options is None else adopted(run_options, RunOptions)
    subject = Subject(adopted(config, ConfigProto), options, gpus)
    if gpus is not None and gpus < 0:
        raise ValueError(f"gpus must be 0 or more, not {gpus}")
    findings = [
        Finding(rule.severity, rule.name, path, f"{_sentence(problem)} {rule.effect} {rule.fix}")
        for rule in RULES
        for path, problem in rule.find(subject)
    ]
    return sorted(findings, key=lambda finding: finding.severity != "error")


def _sentence(text: str) -> str:
    return text if text.endswith("?") else f"{text}."
