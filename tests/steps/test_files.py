"""A file is known by its content, and one that we do not read is named."""

import gzip
import json
import re

import pytest

from support import DATA, tfmsgs
from support.profiles import PROFILES, SHARED_PROFILES, at, host, xspace
from support.traces import CPU, op, real, step
from support.wire import delimited
from tfconfig_msgs import ConfigProto, DecodeError, FormatWarning, RunMetadata, dumps, steps
from tfconfig_msgs.codec._formats import FORMATS
from tfconfig_msgs.steps._internal import is_worth_keeping, load_steps

PROFILE = PROFILES / "tf2.22-function.xplane.pb"
TRACES = [
    PROFILE,
    PROFILES / "jax0.10-steps.xplane.pb",
    PROFILES / "tf2.22-session.tfevents",
    PROFILES / "tf2.22-session-step20.timeline.json",
    PROFILES / "tf2.22-session-step20.pb",
    DATA / "steps/tf2.22-converted-gpu.pb",
]
each_trace = pytest.mark.parametrize("path", TRACES, ids=lambda path: path.name)
SMALL = step({CPU: [op("a = A()", 10, 3)]})
NEW_FIELD = b"\xf8\x07\x05"


def events(found):
    return [one.events() for one in found]


def encoded(message, format):
    data = dumps(message, format)
    return data.encode() if isinstance(data, str) else data


@each_trace
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_any_name_and_standard_input(loaded, piped, path, pack):
    data, expected = pack(path.read_bytes()), events(steps.load(path))
    for name in "x", "x.gz", "x.PB", "x.json", "x.pbtxt", "x.xplane.pb", "x.tfevents", "é 1.c":
        assert events(loaded(data, name)) == expected, name
    assert events(piped(data)) == expected


def test_the_command_reads_a_pipe():
    done = tfmsgs("steps", "-", "--json", input=gzip.compress(TRACES[2].read_bytes()))
    assert (done.returncode, done.err) == (0, "")
    assert [one["name"] for one in json.loads(done.out)["each_step"]] == [
        "step0",
        "step10",
        "step20",
    ]


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "serving"])
@pytest.mark.parametrize("whole", [True, False], ids=["RunMetadata", "StepStats"])
def test_a_message_in_each_format(saved, format, whole):
    metadata = real("tf2.22-two-cpus.pb")
    data = encoded(metadata if whole else metadata.step_stats, format)
    expected = steps.summarize(metadata)
    for name in "run 1 (2).meta", "step.pb":
        assert steps.summarize(*steps.load(saved(data, name))) == expected, name
    assert steps.summarize(*load_steps([saved(data, "step.py")], format, [])) == expected


def test_a_format_that_is_named_is_the_only_one_tried(saved):
    with pytest.raises(DecodeError, match="no trace"):
        load_steps([saved(encoded(SMALL, "text"))], "json", [])


def test_an_error_is_that_of_the_format_in_the_name(loaded):
    with pytest.raises(DecodeError, match=r"no trace; as a RunMetadata, line 1.*JSON"):
        loaded(b"{,", "step.json")


@pytest.mark.parametrize("whole", [True, False], ids=["RunMetadata", "StepStats"])
@pytest.mark.parametrize(
    ("node", "start"), [("a", 0), ("a", 10), ("IDLE", 10**15), ("tensorflow.profiler.x", 10**15)]
)
def test_a_message_from_a_newer_tensorflow(loaded, whole, node, start):
    stats = step({"/cpu:0": [op(f"{node} = A()", start, 3)]})
    stats.dev_stats[0].node_stats[0].MergeFromString(NEW_FIELD)
    with pytest.warns(FormatWarning, match="unknown fields"):
        (one,) = loaded((RunMetadata(step_stats=stats) if whole else stats).SerializeToString())
    assert [(event.node, event.duration_us) for event in one.events()] == [(node, 3)]


def test_a_profile_from_a_newer_tensorflow(loaded):
    assert events(loaded(PROFILE.read_bytes() + NEW_FIELD)) == events(steps.load(PROFILE))


SUMMARY = r"the profiler's summaries; give the \.xplane\.pb"
UNREAD = {
    "tf2.12-tfprof.pb": "tfprof profile.*save the RunMetadata",
    "tf2.22-tfprof.pb": "tfprof profile.*save the RunMetadata",
    "tf2.12-local.trace": r"local\.trace.*tf\.profiler\.experimental",
    "tf2.12-graph-only.tfevents": "graphs, but no times.*log directory",
    "tf2.22-graph-only.tfevents": "graphs, but no times.*log directory",
    "jax0.10-steps.trace.json.gz": r"the profiler's JSON.*give the \.xplane\.pb",
    "public/gpu-keras-windows.trace.json.gz": r"the profiler's JSON.*give the \.xplane\.pb",
    "public/gpu-keras-windows.input_pipeline.pb": SUMMARY,
    "public/gpu-keras-windows.kernel_stats.pb": SUMMARY,
    "public/gpu-keras-windows.tensorflow_stats.pb": SUMMARY,
}


@pytest.mark.parametrize("name", UNREAD)
def test_a_file_that_we_do_not_read_is_named(saved, name):
    path = (SHARED_PROFILES if name.startswith("public/") else PROFILES) / name
    if name.startswith("public/") and not path.exists():
        pytest.skip("the public profiles are not here")
    for given in path, saved(path.read_bytes()), saved(path.read_bytes(), "vm.xplane.pb"):
        with pytest.raises(DecodeError, match=f"^{re.escape(str(given))}: .*{UNREAD[name]}"):
            steps.load(given)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", "no trace entries; turn tracing on"),
        (dumps(RunMetadata(partition_graphs=[{}]), "binary"), "graphs, but no times.*FULL_TRACE"),
        (dumps(RunMetadata(function_graphs=[{}]), "binary"), "graphs, but no times.*Profile"),
        (dumps(RunMetadata(cost_graph={}), "binary"), "no trace entries"),
        (b'{"memoryProfilePerAllocator":{}}', "the profiler's JSON"),
        (delimited(1, delimited(1, b"sgemm") + b"\x38\x05\x68\x02"), SUMMARY),
        (delimited(1, delimited(1, b"sgemm") + b"\x38\x05"), "no trace;"),
        (dumps(ConfigProto(device_count={"GPU": 1}), "binary"), "no trace;"),
        (b'{"name": "traceEvents"}', "no trace;"),
        (b"\x1f\x8b\x08\0", "gzip data is cut short"),
        (gzip.compress(PROFILE.read_bytes())[:-30], "gzip data is cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files(loaded, data, expected):
    with pytest.raises(DecodeError, match=expected):
        loaded(data)


@pytest.mark.parametrize("path", TRACES[:2], ids=lambda path: path.name)
def test_a_profile_that_is_cut_or_was_copied_as_text(loaded, path):
    data = path.read_bytes()
    for damaged in data[:40], data[: len(data) // 2], data[:-1], data.replace(b"\n", b"\r\n"):
        with pytest.raises(DecodeError, match="profile is cut short or damaged"):
            loaded(damaged)


def test_a_sound_profile_without_a_host_is_not_damaged(loaded):
    with pytest.raises(DecodeError, match="no op and no step"):
        loaded(xspace({"name": "Task Environment"}))


@pytest.mark.parametrize("name", ["trace.json", "trace.json.gz"])
def test_our_own_trace_is_named_and_may_be_replaced(tmp_path, name):
    steps.write_trace(tmp_path / name, step({"Allocators": [op("Op = Op()", 1, 1)]}))
    with pytest.raises(DecodeError, match="a trace that tfmsgs wrote; open it in Perfetto"):
        steps.load(tmp_path / name)
    assert not is_worth_keeping(tmp_path / name)


@each_trace
def test_an_input_is_worth_keeping_under_any_name(saved, path):
    for data in path.read_bytes(), gzip.compress(path.read_bytes()):
        assert is_worth_keeping(saved(data, "trace.json"))


def test_a_timeline_that_was_saved_again_is_worth_keeping(saved):
    assert is_worth_keeping(
        saved(json.dumps(json.loads(TRACES[3].read_text())["traceEvents"]).encode())
    )
    assert not is_worth_keeping(saved(b'{"traceEvents": []}'))


def test_paths_keep_their_order_and_errors_name_them(saved, tmp_path, monkeypatch):
    message, profile = saved(encoded(SMALL, "binary"), "z"), saved(xspace(host(at("a:A", 1, 2))))
    assert [one.span_us for one in steps.load(message, str(profile), message)] == [3, 2, 3]
    with pytest.raises(FileNotFoundError, match="absent"):
        steps.load(message, tmp_path / "absent")
    # An unset variable of the shell does not stand for the current folder.
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OSError):
        steps.load("")
