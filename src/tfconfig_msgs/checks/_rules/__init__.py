"""All rules, a module for each topic. `check` and the page of rules are both made from these."""

from collections.abc import Iterable
from types import ModuleType
from typing import NamedTuple

from tfconfig_msgs._support.wording import did_you_mean, quoted
from tfconfig_msgs.checks._rule import Rule
from tfconfig_msgs.checks._rules import (
    devices,
    gpus,
    graph,
    process,
    runs,
    schema,
    session,
    threads,
    virtual_devices,
)


class Topic(NamedTuple):
    title: str
    rules: list[Rule]
    remark: str = ""


def _rules_in(module: ModuleType) -> list[Rule]:
    return [value for value in vars(module).values() if isinstance(value, Rule)]


_NOT_RUN = "Read from TensorFlow's source, and not run."
_GPUS_NOT_RUN = "Read from TensorFlow's source. Only the parsing of `visible_device_list` was run."
TOPICS = [
    Topic("Threads and pools", _rules_in(threads)),
    Topic("Device counts and filters", _rules_in(devices)),
    Topic("GPUs and their memory", _rules_in(gpus), _GPUS_NOT_RUN),
    Topic("Virtual devices", _rules_in(virtual_devices), _NOT_RUN),
    Topic("Graph optimizers", _rules_in(graph)),
    Topic("The rest of the session", _rules_in(session)),
    Topic(
        "RunOptions, against their config",
        _rules_in(runs),
        "Paths are those inside the RunOptions.",
    ),
    Topic("Fields and values that the release lacks", _rules_in(schema)),
    Topic(
        "Several configs in one process",
        _rules_in(process),
        "Only `check_together` and `--one-process` apply these. Those on GPUs and on spinning were "
        "read from TensorFlow's source, and not run.",
    ),
]
RULES = [rule for topic in TOPICS for rule in topic.rules]


def rules_without(ignored: Iterable[str]) -> list[Rule]:
    if isinstance(ignored, str):
        raise TypeError(f"ignore takes a list of names: write [{ignored!r}]")
    rules = {rule.name: rule for rule in RULES}
    names = list(ignored)
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"ignore takes the names of rules, not {type(name).__name__}")
        if name not in rules:
            raise ValueError(f"there is no rule {quoted(name)}{did_you_mean(name, rules)}")
    return [rule for name, rule in rules.items() if name not in names]
