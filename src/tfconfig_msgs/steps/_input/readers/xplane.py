"""Reads an XSpace: the `.xplane.pb` that the profiler of TensorFlow 2 or JAX writes for a host."""

from operator import itemgetter

from tfconfig_msgs._profiles import CALLS, DAMAGED, Space, space_of
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import MALFORMED
from tfconfig_msgs.steps._input.profile import Profile
from tfconfig_msgs.steps._input.source import Source
from tfconfig_msgs.steps._input.xplane.activity import add_host
from tfconfig_msgs.steps._input.xplane.devices import DEVICE_STATS, read_gpu, read_tpu
from tfconfig_msgs.steps._input.xplane.host import HOST_STATS, Host
from tfconfig_msgs.steps._input.xplane.names import Programs
from tfconfig_msgs.steps._model import START, TIME

_NO_WORK = (
    "this profile holds no op and no step; run the model between the profiler's start and stop, "
    "and with Keras choose a profile_batch that is reached"
)
_OTHER_STATS = {"Hlo Proto", "program_id", "profile_start_time"}


def read(source: Source) -> Profile | None:
    space = space_of(source.data, HOST_STATS | DEVICE_STATS | _OTHER_STATS)
    if space is None:
        return None
    profile = Profile(space.host or source.name.partition(".xplane")[0])
    try:
        _read_planes(space, profile)
    except MALFORMED:
        raise DecodeError(DAMAGED) from None
    source.notes += space.notes()
    if not profile.tracks and not profile.markers:
        raise DecodeError("; ".join([_NO_WORK, *source.notes]))
    return profile


def _read_planes(space: Space, profile: Profile) -> None:
    programs, hosts = Programs(), []
    for plane in space.planes:
        if plane.name == "/host:metadata":
            programs.add(plane)
        elif plane.name == "Task Environment":
            epoch = plane.stats.by_name(plane.message.stats).get("profile_start_time")
            profile.epoch = epoch if isinstance(epoch, int) else 0
        elif plane.name.startswith("/host:"):
            hosts.append(plane)
        elif plane.name.startswith("/device:GPU:"):
            profile.tracks += read_gpu(plane, profile.launched_at)
        elif plane.name.startswith("/device:TPU:"):
            profile.tracks += read_tpu(plane)
        elif any(line.events for line in plane.lines()):
            space.problems.add(f"{quoted(plane.name)} is no CPU, GPU or TPU, and is left out")

    read = [Host(plane, programs, profile) for plane in hosts]
    # Only the best rank counts: if one plane numbers its steps, another plane's calls are no steps.
    best = min((host.markers.rank() for host in read), default=0)
    if best == CALLS:
        profile.traits.add("calls")
    for plane, host in zip(hosts, read, strict=True):
        profile.waits.device = profile.launches.device = plane.name
        add_host(host, host.markers.steps() if host.markers.rank() == best else {}, profile)
        # The releases that state no epoch write no event for XLA's compilation either.
        if host.calls_xla and not profile.epoch:
            profile.traits.add("hides compilation")
    for track in profile.waits, profile.launches:
        track.events.sort(key=itemgetter(START))
    for samples in profile.levels.values():
        samples.sort(key=itemgetter(TIME))
    profile.markers.sort()
