"""Named by pickles of 0.1.0."""

from tfconfig_msgs._lenses.optic import Chain, _first_steps, _Write

__all__ = ["Chain", "_Write", "_first_steps"]
