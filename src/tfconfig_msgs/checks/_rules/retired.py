"""Rules that proved wrong. Programs may still name them, so they stay, and find nothing."""

from tfconfig_msgs.checks._rule import Hits, Subject, rule


@rule(
    "warning",
    when="Never.",
    effect="`timestamped_allocator` takes effect without a kernel tracker limit too.",
    fix="None is needed.",
)
def timestamped_allocator_ignored(_: Subject) -> Hits:
    yield from ()
