"""Log directories, and folders of step files."""

import gzip
import json
import os

import pytest

from support.profiles import (
    FIRST_RECORD,
    PROFILES,
    at,
    host,
    marker,
    plane,
    traced,
    xspace,
)
from support.traces import CPU, op, step
from tfconfig_msgs import DecodeError, FormatWarning, dumps, steps

CAPTURE = "plugins/profile/2026_01_02_03_04_05"


def profile(span, *planes, **fields):
    return xspace(host(marker(0, 0, span), at("a:A", 0, 1)), *planes, **fields)


def stats(span):
    return step({CPU: [op("a = A()", 10, span)]})


def message(span):
    return dumps(stats(span), "binary")


def event_file(span):
    return FIRST_RECORD + traced("t", stats(span))


@pytest.fixture
def spans(saved, tmp_path):
    """Of the steps of the test's folder, once these files are added to it."""

    def spans(files):
        for name, data in files.items():
            saved(data, name)
        return [one.span_us for one in steps.load(tmp_path)]

    return spans


@pytest.mark.parametrize("folder", ["tf2.12-keras", "tf2.22-keras", "tf2.22-keras/train/plugins"])
def test_the_log_directories_of_keras(folder):
    (file,) = (PROFILES / folder).rglob("*.xplane.pb")
    assert steps.load(PROFILES / folder) == steps.load(file)


def test_summaries_beside_a_profile_do_not_count(spans):
    files = {
        f"{CAPTURE}/vm.xplane.pb": profile(7),
        f"{CAPTURE}/vm.xplane.pb.gz": gzip.compress(profile(7)),
        f"{CAPTURE}/._vm.xplane.pb": b"\0\5\x16\7",
        f"{CAPTURE}/vm.trace.json.gz": (PROFILES / "jax0.10-steps.trace.json.gz").read_bytes(),
        f"{CAPTURE}/ALL_HOSTS.op_stats_v2.pb": b"\n\0",
        "events.out.tfevents.1.vm.profile-empty": FIRST_RECORD,
    }
    assert spans(files) == [7]


def test_the_newest_capture_by_the_time_in_its_name(spans):
    files = {
        "a/plugins/profile/2026_10_01_00_00_00/vm.xplane.pb.gz": gzip.compress(profile(3)),
        "b/plugins/profile/2026_09_30_23_59_59/vm.xplane.pb": profile(2),
        "b/plugins/profile/2025_12_31_00_00_00/vm.xplane.pb": profile(1),
    }
    with pytest.warns(FormatWarning, match="of 3 captures, the newest was read: .*2026_10_01"):
        assert spans(files) == [3]


@pytest.mark.parametrize("newest", ["after", "before"])
def test_captures_with_other_names_go_by_their_files_times(saved, spans, newest):
    for name in "after", "before":
        time = 2e9 if name == newest else 1e9
        os.utime(saved(profile(len(name)), f"{name}/vm.xplane.pb"), (time, time))
    with pytest.warns(FormatWarning, match=f"the newest was read: .*{newest}$"):
        assert spans({}) == [len(newest)]


def test_an_older_capture_never_stands_in_for_a_damaged_one(spans):
    files = {
        f"{CAPTURE}/vm.xplane.pb": profile(1),
        "plugins/profile/2027_01_01_00_00_00/vm.xplane.pb": profile(2)[:-3],
    }
    with pytest.raises(DecodeError, match=r"2027.*cut short.*of 2 captures"):
        spans(files)


@pytest.mark.parametrize(
    ("hostnames", "expected"),
    [(["w2", "w10"], ["w2", "w10"]), (["", ""], ["h2", "h10"]), (["vm", "vm"], ["h2", "h10"])],
)
def test_hosts_stay_apart(saved, tmp_path, hostnames, expected):
    for number, name in zip((2, 10), hostnames, strict=True):
        memory = at("MemoryAllocation", 0, 0, allocator_name="bfc", bytes_allocated=number)
        own = host(marker(0, 0, number), at("a:A", 0, 1), memory)
        saved(xspace(own, hostnames=[name] if name else []), f"{CAPTURE}/h{number}.xplane.pb")
    found = steps.load(tmp_path)
    summary, (first, second) = steps.summarize(*found), expected
    assert [one.name for one in found] == [f"{first} train 0", f"{second} train 0"]
    assert summary.busy_us == {f"{first} /host:CPU": 1, f"{second} /host:CPU": 1}
    assert summary.in_use_bytes == {f"{first} bfc": 2, f"{second} bfc": 10}


def test_two_profiles_of_one_host_add_up(saved):
    found = steps.load(*(saved(profile(5, hostnames=["vm"]), f"{n}.xplane.pb") for n in "ab"))
    assert [one.name for one in found] == ["train 0"] * 2
    assert steps.summarize(*found).busy_us == {"/host:CPU": 2}


def test_the_hosts_of_a_capture_share_a_clock(saved, tmp_path):
    for name, late in ("a", 250_000), ("b", 0):
        environment = plane("Task Environment", profile_start_time=17 * 10**17 + late)
        saved(profile(5, environment), f"{CAPTURE}/{name}.xplane.pb")
    steps.write_trace(tmp_path / "trace", *steps.load(tmp_path))
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    starts = {event["name"]: event["ts"] for event in events if "train" in event["name"]}
    assert starts == {"a train 0": 250, "b train 0": 0}


def test_a_damaged_host_is_told(spans):
    files = {f"{CAPTURE}/a.xplane.pb": profile(1)[:-3], f"{CAPTURE}/b.xplane.pb": profile(2)}
    with pytest.warns(FormatWarning, match=r"left out .*a\.xplane\.pb: this profile is cut short"):
        assert spans(files) == [2]


@pytest.mark.links
def test_links_are_followed_once_and_hidden_folders_are_not(saved, tmp_path):
    saved(profile(1), f"disk/{CAPTURE}/vm.xplane.pb")
    saved(profile(2), "logs/.trash/2030_01_01_00_00_00/vm.xplane.pb")
    for name, target in ("run", "disk"), ("latest", "disk"), ("loop", "logs"), ("broken", "gone"):
        (tmp_path / "logs" / name).symlink_to(tmp_path / target)
    assert [one.span_us for one in steps.load(tmp_path / "logs")] == [1]
    assert [one.span_us for one in steps.load(tmp_path / "logs/.trash")] == [2]


def test_step_files_in_natural_order(spans):
    names = "step1.pb", "step2.pb.gz", "step09", "step10.pb", "step100.pb", "warm.pb"
    files = {name: message(span) for span, name in enumerate(names, 1)}
    assert spans({**files, ".DS_Store": b"\0", "old/step3.pb": message(9)}) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("step1.pb.gz", gzip.compress(message(1))),
        ("step1.pbtxt", dumps(stats(1), "text").encode()),
        ("events.out.tfevents.1.vm", event_file(1)),
        ("step1.json", (PROFILES / "tf2.22-session-step20.timeline.json").read_bytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_step_in_a_second_form_counts_once(spans, name, data):
    with pytest.warns(FormatWarning, match=f"left out .*{name}: .*repeat"):
        assert spans({"step1.pb": message(1), name: data}) == [1]


def test_steps_that_only_look_alike_all_count(spans):
    files = {"a.pb": message(1), "b.pb": message(1), "step.1": message(2), "step.2": message(3)}
    assert spans(files) == [1, 1, 2, 3]


def test_other_files_are_told_and_counted(spans):
    with pytest.warns(FormatWarning) as told:
        assert spans({"step.pb": message(1), **{f"{n}.txt": b"some notes" for n in range(8)}}) == [
            1
        ]
    assert [f"{n}.txt" in str(told[n].message) for n in range(5)] == [True] * 5
    assert [str(one.message) for one in told[5:]] == ["left out 3 more files"]


def test_profiles_under_other_names(spans):
    assert spans({"host1.pb": profile(1), "host2.pb": profile(2)}) == [1, 2]


def test_the_event_files_of_the_newest_run_with_steps(spans):
    files = {
        "z/events.out.tfevents.900.vm": event_file(1),
        "a/events.out.tfevents.1000.vm": event_file(2),
        "a/events.out.tfevents.1100.vm": event_file(3),
        "eval/events.out.tfevents.1200.vm": FIRST_RECORD,
    }
    with pytest.warns(
        FormatWarning, match="of 3 runs, the newest with traced steps was read: .*a$"
    ):
        assert spans(files) == [2, 3]


def test_a_damaged_event_file_of_a_run_is_told(spans):
    files = {"a/1.tfevents": event_file(2), "a/2.tfevents": event_file(3)[:-1] + b"?"}
    with pytest.warns(FormatWarning, match=r"left out .*2\.tfevents.*damaged"):
        assert spans(files) == [2]


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("train/events.out.tfevents.1.vm", "tf2.22-graph-only.tfevents", "graphs, but no times"),
        (f"{CAPTURE}/local.trace", "tf2.12-local.trace", "former format"),
        ("profile_20", "tf2.22-tfprof.pb", "a tfprof profile"),
    ],
)
def test_a_folder_without_steps_says_what_it_holds(spans, name, source, expected):
    with pytest.raises(DecodeError, match=r"holds no profile.*profile_batch=\(10, 15\)\) to a fit"):
        spans({})
    with pytest.raises(DecodeError, match=f"holds no profile.*{expected}"):
        spans({name: (PROFILES / source).read_bytes()})


@pytest.mark.parametrize(
    ("folder", "started", "is_stale"),
    [("train", 2000, True), ("train", 500, False), ("validation", 2000, False)],
)
def test_a_capture_that_is_older_than_the_last_fit(tmp_path, recwarn, folder, started, is_stale):
    capture = tmp_path / CAPTURE / "vm.xplane.pb"
    events = tmp_path / folder / f"events.out.tfevents.{started}.vm.1.0.v2"
    for path, data, time in (capture, profile(5), 1000), (events, b"", 3000):
        path.parent.mkdir(parents=True)
        path.write_bytes(data)
        os.utime(path, (time, time))
    steps.load(tmp_path)
    assert ["older than the run" in str(one.message) for one in recwarn] == [True] * is_stale


@pytest.mark.parametrize("capture", [CAPTURE, "capture"])
@pytest.mark.links
def test_a_profile_that_is_a_link_to_nothing_is_named(saved, tmp_path, capture):
    (tmp_path / capture).mkdir(parents=True)
    (tmp_path / capture / "a.xplane.pb").symlink_to("gone")
    with pytest.raises(DecodeError, match=r"a\.xplane\.pb: it is a link to nothing"):
        steps.load(tmp_path)
    saved(profile(7), "older/b.xplane.pb")
    with pytest.warns(FormatWarning, match=r"left out .*a\.xplane\.pb: it is a link to nothing"):
        assert [one.span_us for one in steps.load(tmp_path)] == [7]
