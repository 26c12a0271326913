"""Chooses the reader by what a path or a file holds."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

from tfconfig_msgs._io import is_folder, label, naming, opened
from tfconfig_msgs._profiles import RIEGELI, starts_as_space
from tfconfig_msgs._support.progress import Advance, ignore_progress
from tfconfig_msgs.memory._lines import Source
from tfconfig_msgs.memory._log.reader import analyzed_log
from tfconfig_msgs.memory._model.analysis import Analysis
from tfconfig_msgs.memory._xplane.reader import analyzed_folder, analyzed_profile

Progress = Callable[[int], AbstractContextManager[Advance]]  # Takes the total, or 0 if unknown.


@contextmanager
def analyzed(
    source: Source, progress: Progress = lambda _: nullcontext(ignore_progress)
) -> Iterator[Analysis]:
    with ExitStack() as stack:
        with naming(label(source)):
            analysis = _analysis(source, progress, stack)
        yield analysis


def _analysis(source: Source, progress: Progress, stack: ExitStack) -> Analysis:
    if is_folder(source):
        return analyzed_folder(Path(label(source)))
    with opened(source) as contents, progress(contents.size or 0) as advance:
        head = contents.peek(64)
        if starts_as_space(head) or head.startswith(RIEGELI):
            return analyzed_profile(contents)
        return stack.enter_context(analyzed_log(contents, advance))
