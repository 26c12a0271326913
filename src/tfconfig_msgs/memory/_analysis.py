"""Chooses the reader by what a path or a file holds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tfconfig_msgs._profiles import RIEGELI, starts_as_space
from tfconfig_msgs._support.files import DAMAGED_GZIP, peeked
from tfconfig_msgs._support.progress import Advance, ignore_progress
from tfconfig_msgs.memory._lines import Source, opened
from tfconfig_msgs.memory._log.reader import analyzed_log
from tfconfig_msgs.memory._model.analysis import Analysis
from tfconfig_msgs.memory._xplane.reader import analyzed_folder, analyzed_profile


@contextmanager
def analyzed(source: Source, advance: Advance = ignore_progress) -> Iterator[Analysis]:
    # An empty name would be the current folder.
    if isinstance(source, str | os.PathLike) and source != "" and Path(source).is_dir():
        yield analyzed_folder(Path(source))
        return
    with opened(source) as contents:
        if _is_profile(contents):
            yield analyzed_profile(contents)
        else:
            with analyzed_log(contents, advance) as analysis:
                yield analysis


def _is_profile(contents: IO[bytes]) -> bool:
    try:
        head = peeked(contents, 64)
    except DAMAGED_GZIP:  # The log's reader meets it again, and says so.
        return False
    return bool(starts_as_space(head)) or head.startswith(RIEGELI)
