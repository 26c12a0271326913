"""All rules, a module for each topic. `check` and the page of rules are both made from these."""

from types import ModuleType
from typing import NamedTuple

from tfconfig_msgs.checks._rule import Rule
from tfconfig_msgs.checks._rules import (
    devices,
    gpus,
    graph,
    runs,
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
TOPICS = [
    Topic("Threads and pools", _rules_in(threads)),
    Topic("Device counts and filters", _rules_in(devices)),
    Topic("GPUs and their memory", _rules_in(gpus), _NOT_RUN),
    Topic("Virtual devices", _rules_in(virtual_devices), _NOT_RUN),
    Topic("Graph optimizers", _rules_in(graph)),
    Topic("The rest of the session", _rules_in(session)),
    Topic(
        "RunOptions, against their config",
        _rules_in(runs),
        "Paths are those inside the RunOptions.",
    ),
]
RULES = [rule for topic in TOPICS for rule in topic.rules]
