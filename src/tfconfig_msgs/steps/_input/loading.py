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
        path_notes: list[str] = []
        with naming(label(path)):
            if is_folder(path):
                found = read_folder(Path(label(path)), format, path_notes)
            else:
                found = [read_file(path, format)]
        notes += path_notes
        notes += [f"{file.path or 'the file'}: {note}" for file in found for note in file.notes]
        files += found
    return [
        with_origin(step_of(model), file.id, position)
        for file, models in _steps_of(files)
        for position, model in enumerate(models)
    ]


def models_of(given: Iterable[AnyStep]) -> Iterator[StepModel]:
    """The steps' models. All are checked at once, but read one at a time, to hold fewer events."""
    checked: list[StepModel | StepStats] = []
    for step in given:
        if isinstance(step, Step):
            checked.append(step._model)
        elif isinstance(step, list | tuple):
            raise TypeError("expected steps, not a list of them; write `*steps`")
        else:
            message: Any = adopted(step, StepStats, RunMetadata)
            checked.append(message.step_stats if isinstance(message, RunMetadata) else message)
    if not any(isinstance(step, StepModel) or entry_count(step) for step in checked):
        raise ValueError(NO_ENTRIES)
    return (
        step if isinstance(step, StepModel) else read_step_stats(step, f"step {number}")
        for number, step in enumerate(checked, 1)
    )


def _steps_of(files: list[TraceFile]) -> Iterator[tuple[TraceFile, list[StepModel]]]:
    """Each file with its steps. Hosts stay apart, but the profiles of one folder share a clock."""
    hosts_by_folder: dict[Path, dict[str, int]] = {}  # Each host's epoch.
    for file in files:
        if profile := file.profile:
            hosts_by_folder.setdefault(Path(file.path).parent, {})[profile.host] = profile.epoch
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
            profile.levels = {f"{profile.host} {key}": held for key, held in profile.levels.items()}
        steps = split(profile, clock)
        add_input_waits(steps, profile)
        add_timing(steps, profile, capture_id(folder) if len(epochs) > 1 else clock.capture)
        for step in steps if has_several_hosts else ():
            step.host, step.name = profile.host, f"{profile.host} {step.name}"
        yield file, steps
