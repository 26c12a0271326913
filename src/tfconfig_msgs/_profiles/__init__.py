"""What the tools share of a profile: a log folder's capture, an XSpace's events, and its steps."""

from tfconfig_msgs._profiles.columns import Events, Group, grouped
from tfconfig_msgs._profiles.limits import require_few_events
from tfconfig_msgs._profiles.markers import MARKER_STATS, Marker, Markers, outermost
from tfconfig_msgs._profiles.space import DAMAGED, Line, Plane, Space, space_of

__all__ = [
    "DAMAGED",
    "MARKER_STATS",
    "Events",
    "Group",
    "Line",
    "Marker",
    "Markers",
    "Plane",
    "Space",
    "grouped",
    "outermost",
    "require_few_events",
    "space_of",
]
