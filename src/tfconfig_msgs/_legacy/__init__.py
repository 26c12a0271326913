"""Modules that the pickles of earlier releases name.

This folder is on the package's `__path__`, so `_legacy/_show.py` is `tfconfig_msgs._show`.
"""
