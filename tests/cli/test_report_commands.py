import gzip
import json
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import DATA, HOSTILE, in_new_process, on_terminal, python, tfmsgs
from support.logs import LOGS, allocate, free, log
from support.traces import CPU, TRUTH, gpu_step, op, real, step
from tfconfig_msgs import ConfigProto, RunMetadata, dump, dumps

MLP = DATA / "steps/tf2.22-mlp.pb"
BFC_LOG = LOGS / "tf2.22-session-bfc.log.gz"


@pytest.mark.parametrize("format", ["binary", "text", "json", "base64"])
@pytest.mark.parametrize("whole", [True, False], ids=["RunMetadata", "StepStats"])
def test_steps_tells_the_type(format, whole):
    metadata = real(MLP.name)
    done = tfmsgs(
        "steps", "-", "--json", input=dumps(metadata if whole else metadata.step_stats, format)
    )
    assert done.err == ""
    assert json.loads(done.out)["span_us"] == TRUTH[MLP.name]["span_nanos"] / 1000


def test_steps_groups_and_compares():
    dump(
        step({CPU: [op("a/x = Add()", 10, 6), op("a/y = Mul()", 20, 3), op("z = Add()", 30, 1)]}),
        "new.pb",
    )
    dump(step({CPU: [op("a/x = Add()", 10, 2), op("gone = Sub()", 20, 9)]}), "old.pb")

    def rows(*flags):
        report = json.loads(tfmsgs("steps", "new.pb", "--json", *flags).out)
        return [
            (r["name"], r["count"], r["total_us"], r["mean_us"], r["share"]) for r in report["rows"]
        ]

    assert rows() == [("Add", 2, 7, 3.5, 0.7), ("Mul", 1, 3, 3, 0.3)]
    assert rows("--by", "node", "--top", 1) == [("a/x", 1, 6, 6, 0.6)]
    assert rows("--by", "scope") == [("a", 2, 9, 4.5, 0.9), ("(no scope)", 1, 1, 1, 0.1)]
    against = json.loads(tfmsgs("steps", "new.pb", "new.pb", "--against", "old.pb", "--json").out)[
        "against"
    ]
    assert [(c["name"], c["change_us"]) for c in against["changes"]] == [
        ("Sub", -9),
        ("Add", 5),
        ("Mul", 3),
    ]
    assert (
        "-9.00 us  9.00 us"
        in tfmsgs("steps", "new.pb", "--against", "old.pb", "--plot", "p.png").out
    )
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["steps", "empty.pb"], "empty.pb: there are no trace entries; turn tracing on"),
        (["steps", "config.pb"], "this is no trace"),
        (["steps", MLP, "--by", "device"], "op, node, scope or layer"),
        (["steps", MLP, "--plot", "plot.txt"], ".png"),
        (["trace", "empty.pb", "-o", "trace.json"], "FULL_TRACE"),
        (["trace", MLP, "-o", "config.pb"], "would be lost"),
        (["trace", "config.pb", "-o", "config.pb"], "also an input"),
        (["memory", "config.pb"], "TF_CPP_VMODULE=log_memory=2"),
        (["memory", BFC_LOG, "--allocator", "cpu"], "it has bfc_cpu_allocator_for_gpu"),
    ],
)
def test_bad_input(arguments, message):
    dump(RunMetadata(), "empty.pb")
    dump(ConfigProto(placement_period=1), "config.pb")
    done = tfmsgs(*arguments)
    assert done.returncode == 2
    assert message in done.err
    assert Path("config.pb").read_bytes() == b"\x18\x01"


def test_trace():
    assert tfmsgs("trace", MLP, MLP, "-o", "trace.json.gz").returncode == 0
    events = json.loads(gzip.decompress(Path("trace.json.gz").read_bytes()))["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == 2 * 37
    assert json.loads(tfmsgs("trace", MLP, MLP, "-o", "-").out)["traceEvents"] == events


@pytest.mark.parametrize("command", ["steps", "memory"])
def test_users_text_stays_text(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    escaped = "".join(f"\\{byte:03o}" for byte in HOSTILE.encode())
    data = (
        gpu_step().SerializeToString()
        if command == "steps"
        else log(allocate(1, 1, escaped, escaped)).read()
    )
    done = tfmsgs(command, "-", "--plot", "plot.svg", input=data)
    assert done.returncode == 0
    assert r"$x^{$ [red] \x1b[31m" in done.out
    assert not set(done.out) & {"\x1b", "\x9b"}
    assert ElementTree.parse("plot.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    "arguments", [["memory", BFC_LOG], ["steps", MLP], ["trace", MLP, "-o", "t.json"]]
)
def test_progress_shows_only_on_a_terminal(arguments):
    status, shown = on_terminal(*arguments)
    assert status == 0
    assert "ing the " in shown
    assert tfmsgs(*arguments).err == ""


def test_a_long_log_is_drawn_with_few_points():
    lines = [line for n in range(1, 10_000) for line in (allocate(n, n, step=n), free(n))]
    assert tfmsgs("memory", "-", "--plot", "plot.svg", input=log(*lines).read()).returncode == 0
    assert 100 < Path("plot.svg").read_text().count("\nL ") < 7000


def test_a_closed_pipe_does_not_cost_the_plot():
    reader, writer = os.pipe()
    os.close(reader)
    done = in_new_process("memory", BFC_LOG, "--plot", "plot.png", stdout=writer)
    os.close(writer)
    assert (done.returncode, Path("plot.png").exists()) == (141, True)


def test_a_plot_names_its_extra():
    source = """
import sys; sys.modules["matplotlib"] = None; sys.stderr = open(1, "w", closefd=False); sys.stdout = open("out", "w")
from tfconfig_msgs.cli import main
try: main()
except SystemExit: pass"""
    assert (
        python(source, "steps", MLP, "--plot", "p.png")
        == "error: matplotlib is missing: install tfconfig_msgs with its [plot] extra\n"
    )
