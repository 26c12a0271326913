"""From paths, or from messages, to steps."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tfconfig_msgs._io import File, is_folder, label, naming
from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.protocols import AnyRunMetadata, AnyStepStats
from tfconfig_msgs._support.collector import collector_paused
from tfconfig_msgs.codec._internal import Format
from tfconfig_msgs.pb.config_pb2 import RunMetadata
from tfconfig_msgs.pb.step_stats_pb2 import StepStats
from tfconfig_msgs.steps._input.files import TraceFile, read_file
from tfconfig_msgs.steps._input.folders import read_folder
from tfconfig_msgs.steps._input.profile import split
from tfconfig_msgs.steps._input.readers.step_stats import NO_ENTRIES, entry_count, read_step_stats
from tfconfig_msgs.steps._input.timing import add_timing
from tfconfig_msgs.steps._input.waits import add_input_waits
from tfconfig_msgs.steps._model import Clock, StepModel, capture_id
from tfconfig_msgs.steps._origins import with_origin
from tfconfig_msgs.steps._step import Step, step_of

AnyStep = Step | AnyStepStats | AnyRunMetadata


@collector_paused()
def load_steps(paths: Iterable[File], format: Format | None, notes: list[str]) -> list[Step]:
    files: list[TraceFile] = []
    for path in paths:
        own_notes: list[str] = []
        with naming(label(path)):
            if is_folder(path):
                found = read_folder(Path(label(path)), format, own_notes)
            else:
                found = [read_file(path, format)]
        notes += own_notes
        notes += [f"{file.path or 'the file'}: {note}" for file in found for note in file.notes]
        files += found
    return [
        with_origin(step_of(model), file.id, position)
        for file, models in _steps_of(files)
        for position, model in enumerate(models)
    ]


def models_of(given: Iterable[AnyStep]) -> Iterator[StepModel]:
    """Checks them all at once, but reads one at a time, so that only its events are held."""
    checked: list[StepModel | StepStats] = []
    for one in given:
        if isinstance(one, Step):
            checked.append(one._model)
        elif isinstance(one, list | tuple):
            raise TypeError("expected steps, not a list of them; write `*steps`")
        else:
            message: Any = adopted(one, StepStats, RunMetadata)
            checked.append(message.step_stats if isinstance(message, RunMetadata) else message)
    if not any(isinstance(one, StepModel) or entry_count(one) for one in checked):
        raise ValueError(NO_ENTRIES)
    return (
        one if isinstance(one, StepModel) else read_step_stats(one, f"step {number}")
        for number, one in enumerate(checked, 1)
    )


def _steps_of(files: list[TraceFile]) -> Iterator[tuple[TraceFile, list[StepModel]]]:
    """The profiles of several hosts stay apart. Those in one folder share their clock."""
    hosts_by_folder: dict[Path, dict[str, int]] = {}  # With the epoch of each.
    for file in files:
        if file.profile:
            hosts_by_folder.setdefault(Path(file.path).parent, {})[file.profile.host] = (
                file.profile.epoch
            )
    has_several_hosts = len({host for hosts in hosts_by_folder.values() for host in hosts}) > 1
    for file in files:
        profile = file.profile
        if profile is None:
            yield file, file.steps
            continue
        clock = Clock(capture_id(str(Path(file.path).absolute())))
        epochs = hosts_by_folder[Path(file.path).parent].values()
        folder = str(Path(file.path).parent.absolute())
        if len(epochs) > 1 and all(epochs):
            clock = Clock(capture_id(folder), profile.epoch - min(epochs))
        if has_several_hosts:
            for track in *profile.tracks, *profile.annotations, profile.waits, profile.launches:
                track.device = f"{profile.host} {track.device}"
            profile.levels = {f"{profile.host} {name}": own for name, own in profile.levels.items()}
        steps = split(profile, clock)
        add_input_waits(steps, profile)
        add_timing(steps, profile, capture_id(folder) if len(epochs) > 1 else clock.capture)
        for step in steps if has_several_hosts else ():
            step.host, step.name = profile.host, f"{profile.host} {step.name}"
        yield file, steps
