"""What the tools share of a profile: a log folder's capture, an XSpace's events, and its steps."""

from tfconfig_msgs._profiles.allocators import ALLOCATION, DEALLOCATION, allocator_name
from tfconfig_msgs._profiles.captures import (
    BROKEN_LINK,
    MOST_NAMED,
    distinct_hosts,
    in_order,
    is_profile,
    read_capture,
)
from tfconfig_msgs._profiles.columns import Events, Group, grouped
from tfconfig_msgs._profiles.limits import require_few_events
from tfconfig_msgs._profiles.markers import (
    CALLS,
    MARKER_STATS,
    Marker,
    Markers,
    outermost,
    without_validation,
)
from tfconfig_msgs._profiles.space import (
    DAMAGED,
    IN_RIEGELI,
    RIEGELI,
    Line,
    Plane,
    Space,
    space_of,
    starts_as_space,
)

__all__ = [
    "ALLOCATION",
    "BROKEN_LINK",
    "CALLS",
    "DAMAGED",
    "DEALLOCATION",
    "IN_RIEGELI",
    "MARKER_STATS",
    "MOST_NAMED",
    "RIEGELI",
    "Events",
    "Group",
    "Line",
    "Marker",
    "Markers",
    "Plane",
    "Space",
    "allocator_name",
    "distinct_hosts",
    "grouped",
    "in_order",
    "is_profile",
    "outermost",
    "read_capture",
    "require_few_events",
    "space_of",
    "starts_as_space",
    "without_validation",
]
