"""What a rule is, and what it looks at."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tfconfig_msgs.checks._history import History
from tfconfig_msgs.checks._releases import Lack, Release, release_named
from tfconfig_msgs.pb.config_pb2 import ConfigProto, RunOptions

Severity = Literal["error", "warning"]
Hits = Iterator[tuple[str, str]]  # A field's path, and what is wrong with it.


@dataclass(frozen=True)
class Subject:
    """The messages are as the release sees them: without what `lacks` lists."""

    config: ConfigProto
    run_options: RunOptions
    gpus: int | None
    release: Release
    lacks: Sequence[Lack]
    earlier: History  # The sessions that the process has made before.


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    when: str
    effect: str
    fix: str
    find: Callable[[Subject], Hits]
    # The releases on which a run has shown the other severity. It holds between them too.
    except_in: tuple[Release, ...]

    @property
    def other_severity(self) -> Severity:
        return "warning" if self.severity == "error" else "error"

    def severity_in(self, release: Release) -> Severity:
        if self.except_in and min(self.except_in) <= release <= max(self.except_in):
            return self.other_severity
        return self.severity


def rule(
    severity: Severity, *, when: str, effect: str, fix: str, except_in: tuple[str, ...] = ()
) -> Callable[[Callable[[Subject], Hits]], Rule]:
    """Declares a rule. The function's name, with hyphens, is the rule's stable name."""
    releases = tuple(map(release_named, except_in))
    return lambda find: Rule(
        find.__name__.replace("_", "-"), severity, when, effect, fix, find, releases
    )
