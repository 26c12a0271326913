"""An open file, as each reader gets it."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tfconfig_msgs._io import Contents
from tfconfig_msgs.codec._internal import Format
from tfconfig_msgs.steps._origins import FileId


@dataclass
class Source:
    """A reader streams `contents`, or takes `data`."""

    contents: Contents
    format: Format | None  # The format of a RunMetadata or a StepStats, if the user named one.
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return Path(self.contents.name).name or "step"

    @cached_property
    def data(self) -> bytes:
        return self.contents.message_bytes()

    def file_id(self) -> FileId:
        if status := self.contents.status:
            return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
        return -1, -1, id(self), time.time_ns()  # A stream never repeats, so its id is unique.
