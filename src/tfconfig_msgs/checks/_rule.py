"""What a rule is, and what it looks at."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from tfconfig_msgs.pb.config_pb2 import ConfigProto, RunOptions

Severity = Literal["error", "warning"]
Hits = Iterator[tuple[str, str]]  # A field's path, and what is wrong with it.


@dataclass(frozen=True)
class Subject:
    config: ConfigProto
    run_options: RunOptions
    gpus: int | None


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    when: str
    effect: str
    fix: str
    find: Callable[[Subject], Hits]


def rule(
    severity: Severity, *, when: str, effect: str, fix: str
) -> Callable[[Callable[[Subject], Hits]], Rule]:
    """Declares a rule. The function's name, with hyphens, is the rule's stable name."""
    return lambda find: Rule(find.__name__.replace("_", "-"), severity, when, effect, fix, find)
