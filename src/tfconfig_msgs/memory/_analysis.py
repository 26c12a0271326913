"""Chooses the reader by what a path or a file holds."""

from contextlib import AbstractContextManager

from tfconfig_msgs._support.progress import Advance, ignore_progress
from tfconfig_msgs.memory._lines import Source
from tfconfig_msgs.memory._log.reader import analyzed_log
from tfconfig_msgs.memory._model.analysis import Analysis


def analyzed(
    source: Source, advance: Advance = ignore_progress
) -> AbstractContextManager[Analysis]:
    return analyzed_log(source, advance)
