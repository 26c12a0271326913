"""Timeline's JSON, also as editors and scripts save it again."""

import json

import pytest

from support.profiles import PROFILES
from tfconfig_msgs import DecodeError, steps

REAL = PROFILES / "tf2.22-session-step20.timeline.json"
TEXT = REAL.read_text()
EVENTS = json.loads(TEXT)["traceEvents"]
RESAVED = {
    "a BOM": "\ufeff" + TEXT,
    "CRLF": "\r\n" + TEXT.replace("\n", "\r\n"),
    "compact": json.dumps({"traceEvents": EVENTS}, separators=(",", ":")),
    "sorted keys": json.dumps({"traceEvents": EVENTS}, sort_keys=True),
    "names last": json.dumps({"traceEvents": sorted(EVENTS, key=lambda e: e["ph"] == "M")}),
    "a unit first": json.dumps({"displayTimeUnit": "ns", "traceEvents": EVENTS}),
    "another key first": json.dumps({"otherData": {"run": 1}, "traceEvents": EVENTS}),
    "the bare list": json.dumps(EVENTS),
    "floats": json.dumps({"traceEvents": json.loads(json.dumps(EVENTS), parse_int=float)}),
}


def process(pid, name):
    return {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}


def entry(pid, node, op, **fields):
    times = {"ts": 10, "dur": 2, **fields}
    return {"ph": "X", "cat": "Op", "pid": pid, **times, "args": {"name": node, "op": op}}


def timeline(*events):
    processes = process(0, "Allocators"), process(1, "/cpu:0 Compute")
    return json.dumps({"traceEvents": [*processes, *events]}).encode()


@pytest.mark.parametrize("form", RESAVED)
def test_saved_again(loaded, form):
    (found,), (expected,) = loaded(RESAVED[form].encode(), "t.json"), steps.load(REAL)
    assert found.events() == expected.events()


def test_inputs_become_arrows(tmp_path):
    def arrows(path):
        steps.write_trace(tmp_path / "trace", *steps.load(path))
        events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
        return sorted(event["name"] for event in events if event["ph"] == "s")

    assert arrows(REAL) == arrows(PROFILES / "tf2.22-session-step20.pb") != []


def test_a_kernel_without_an_op_has_that_of_its_node(loaded):
    kernels = entry(3, "conv_1", "unknown"), entry(3, "other", "unknown", ts=20)
    data = timeline(process(3, "/gpu:0/stream:7 Compute"), *kernels, entry(1, "conv_1", "Conv2D"))
    found = [(e.node, e.op) for e in loaded(data)[0].events() if e.kind == "kernel"]
    assert found == [("conv_1", "Conv2D"), ("other", "other")]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (json.dumps({"traceEvents": [process(0, "Allocators")]}).encode(), "FULL_TRACE"),
        (timeline(), "FULL_TRACE"),
        (b'{"traceEvents": [{"ph": "X", "cat": "cpu_op"}]}', "Chrome trace, but not .* Perfetto"),
        (b'{"schemaVersion": 1, "traceEvents": []}', "Chrome trace, but not .* Perfetto"),
        (b'{"run": ' + timeline() + b"}", "not as its list"),
        (b'{"traceEvents": 3}', "Chrome trace, but not"),
        (b'{"traceEvents": [3, {"name": "process_name"}]}', "Chrome trace, but not"),
        (timeline()[:-2] + b"," + b"[" * 100_000, "not valid JSON"),
        (TEXT.encode()[:5000], r"line \d+, column \d+: not valid JSON"),
        (TEXT.encode().replace(b"hidden", b"caf\xe9"), "not UTF-8"),
        (timeline(entry(1, "a", "A"), entry(9, "b", "B")), "event 4 is no op as Timeline"),
        (timeline(entry(1, "a", "A", ts="10")), "event 3 is no op"),
        (timeline(entry(1, "a", "A", ts=2**64)), "event 3 is no op"),
        (timeline(entry(1, "a", "A", dur=float("nan"))), "event 3 is no op"),
        (timeline(entry(1, "a", "A", dur=float("inf"))), "event 3 is no op"),
        (timeline(entry(1, None, "A")), "event 3 is no op"),
        (timeline(entry(1, "a", ["A"])), "event 3 is no op"),
        (timeline(entry(1, "\ud800", "A")), "event 3 is no op"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(loaded, data, expected):
    with pytest.raises(DecodeError, match=expected):
        loaded(data)
