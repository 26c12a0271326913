"""Finds the settings that TensorFlow would reject, abort on or ignore."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.protocols import AnyConfigProto, AnyRunOptions
from tfconfig_msgs.checks._history import History
from tfconfig_msgs.checks._releases import NEWEST, as_seen_by, release_named
from tfconfig_msgs.checks._rule import Rule, Subject
from tfconfig_msgs.checks._rules import rules_without
from tfconfig_msgs.pb.config_pb2 import ConfigProto, RunOptions

__all__ = ["Finding", "check", "check_together"]


@dataclass(frozen=True)
class Finding:
    """One mistake. `message` says what is wrong, what TensorFlow would do, and the fix.

    An error is what TensorFlow rejects or aborts on, on a machine that uses the setting. A warning
    is what it ignores, what is deprecated, or what only some releases or graphs fail on.
    `config_index` is the position of its config among those of `check_together`, from 0.
    """

    severity: Literal["error", "warning"]
    rule: str
    path: str
    message: str
    config_index: int = 0


def check(
    config: AnyConfigProto,
    run_options: AnyRunOptions | None = None,
    *,
    gpus: int | None = None,
    tensorflow: str | None = None,
    ignore: Iterable[str] = (),
) -> list[Finding]:
    """The findings for a config and the options of one of its runs, errors first.

    `gpus`, the number of GPUs in the machine, adds the rules that depend on it. `tensorflow` is
    the release that will read the config, such as "2.4" or "2.4.1"; by default the newest.
    `ignore` names the rules to leave out.
    """
    return check_together(
        config, run_options=run_options, gpus=gpus, tensorflow=tensorflow, ignore=ignore
    )


def check_together(
    *configs: AnyConfigProto,
    run_options: AnyRunOptions | None = None,
    gpus: int | None = None,
    tensorflow: str | None = None,
    ignore: Iterable[str] = (),
) -> list[Finding]:
    """The findings for the configs of sessions that one process makes, in that order.

    Each config gets those of `check`, whose options these are, and those for its settings that an
    earlier session has already fixed or that clash with one. They come config by config.
    """
    if gpus is not None and gpus < 0:
        raise ValueError(f"gpus must be 0 or more, not {gpus}")
    release = NEWEST if tensorflow is None else release_named(tensorflow)
    rules = rules_without(ignore)
    options = RunOptions() if run_options is None else adopted(run_options, RunOptions)
    options, run_lacks = as_seen_by(release, options)
    findings: list[Finding] = []
    earlier = History(gpus)
    for config in configs:
        seen, lacks = as_seen_by(release, adopted(config, ConfigProto))
        subject = Subject(seen, options, gpus, release, lacks + run_lacks, earlier)
        findings += _findings(rules, subject)
        earlier.add(seen)
    return findings


def _findings(rules: list[Rule], subject: Subject) -> list[Finding]:
    findings = [
        Finding(
            rule.severity_in(subject.release),
            rule.name,
            path,
            f"{_sentence(problem)} {rule.effect} {rule.fix}",
            len(subject.earlier.configs),
        )
        for rule in rules
        for path, problem in rule.find(subject)
    ]
    return sorted(findings, key=lambda finding: finding.severity != "error")


def _sentence(text: str) -> str:
    return text if text.endswith("?") else f"{text}."
