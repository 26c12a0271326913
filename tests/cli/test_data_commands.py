"""`scalars`, and `inspect` of data sets and log folders."""

import csv
import io
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import HOSTILE, on_terminal, tfmsgs
from support.checkpoints import CHECKPOINTS
from support.events import LOGS, write_events
from support.messages import MESSAGES
from tfconfig_msgs import features, records
from tfconfig_msgs._inspection import record_files


@pytest.fixture(autouse=True)
def columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def words(done):
    assert max(map(len, done.out.splitlines())) <= 80
    return [line.split() for line in done.out.splitlines()]


@pytest.fixture
def restarted():
    points = (9, 0), (float("nan"), 1), (100, 2), (-100, 3), (2, 2)
    write_events(
        "logs/a/tfevents",
        *(({"tag": "loss", "simple_value": value}, step) for value, step in points),
    )
    write_events(
        "logs/_b/tfevents",
        ({"tag": "loss", "simple_value": float("nan")}, 7),
        ({"tag": "val[0]", "simple_value": 1}, 7),
    )


def test_a_row_for_each_run_and_tag(restarted):
    done = tfmsgs("scalars", "logs")
    assert done.out.startswith("7 values, 2 superseded by a later one")
    assert words(done)[-3:] == [
        ["1", "7", "nan", "_b", "loss"],
        ["1", "7", "1", "1", "1", "_b", "val[0]"],
        ["5", "2", "2", "2", "9", "a", "loss"],
    ]
    assert json.loads(tfmsgs("scalars", "logs", "--json", "--tag", "l*").out)["scalars"] == [
        {"run": "_b", "tag": "loss", "count": 1, "superseded": 0, "last_step": 7, "last_value": "NaN", "least": None, "greatest": None},
        {"run": "a", "tag": "loss", "count": 5, "superseded": 2, "last_step": 2, "last_value": 2, "least": 2, "greatest": 9},
    ]  # fmt: skip
    assert tfmsgs("scalars", "logs", "--tag", "val[0]").out.startswith("1 value, 0 superseded\n")


def test_long_names_get_a_line_for_each_run():
    lines = words(tfmsgs("scalars", LOGS))
    assert lines[lines.index(["Run", "torch/pair/b"]) + 1] == ["4", "3", "-3", "-3", "0", "pair"]


def test_csv_has_every_value(restarted):
    rows = list(csv.DictReader(io.StringIO(tfmsgs("scalars", "logs", "--csv").out)))
    assert (len(rows), rows[5]) == (
        7,
        {
            "run": "a",
            "tag": "loss",
            "step": "3",
            "wall_time": "1.0",
            "value": "-100.0",
            "superseded": "True",
        },
    )


def texts_in(svg):
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    return [one.text.strip() for one in ElementTree.parse(svg, parser).iter(ElementTree.Comment)]


def test_the_plot_has_each_tag_and_run_and_no_superseded_value(restarted):
    assert tfmsgs("scalars", "logs", "--plot", "a.svg").returncode == 0
    texts = texts_in("a.svg")
    assert ({"loss", "val[0]", "a", "_b", "9"} <= set(texts), "100" in texts) == (True, False)


def test_tags_stay_text():
    write_events("tfevents", *(({"tag": tag, "simple_value": 1}, 0) for tag in ("=1+1", HOSTILE)))
    for flags in [], ["--csv"], ["--plot", "a.svg"]:
        done = tfmsgs("scalars", ".", *flags)
        assert (done.returncode, set(done.out) & {"\x1b", "\x9b"}) == (0, set())
    assert any("$x^{$" in text for text in texts_in("a.svg"))
    assert "\n.,'=1+1,0," in tfmsgs("scalars", ".", "--csv").out


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["logs", "--tag", "los"], "no scalars like `los`; did you mean `loss`?"),
        (["logs", "--csv", "--json"], "either"),
        (["logs", "--plot", "a.txt"], ".png"),
        (["many", "--plot", "a.png"], "choose tags with --tag"),
        (["absent"], "No such file"),
        ([MESSAGES / "graph.pbtxt"], "no TFRecord file"),
    ],
)
def test_bad_input(restarted, arguments, problem):
    write_events("many/tfevents", *(({"tag": str(n), "simple_value": 1}, 0) for n in range(37)))
    done = tfmsgs("scalars", *arguments)
    assert (done.returncode, done.out, problem in done.err) == (2, "", True)


def test_progress_shows_only_on_a_terminal():
    assert "Reading the events" in on_terminal("scalars", LOGS)[1]
    assert tfmsgs("scalars", LOGS).err == ""


@pytest.fixture
def shards():
    records.write("a-0-of-3", [])
    records.write(
        "a-1-of-3",
        map(features.to_example, [{"n": 1, "v": [0.5] * 3}, {"n": 2, "v": 0.5, "w": None}]),
    )
    records.write("a-2-of-3", map(features.to_example, [{"n": "x"}, {"n": 4}]))


def test_examples_lead_with_their_features(shards, monkeypatch):
    lines = words(tfmsgs("inspect", "a-*"))
    assert lines[1] == ["The", "features", "of", "all", "4", "records:"]
    assert lines[4:8] == [
        ["int", "1", "3", "n"],
        ["bytes", "1", "1", "n"],
        ["float", "1", "to", "3", "2", "v"],
        ["none", "0", "1", "w"],
    ]
    assert (lines[9], lines[-1][:4]) == (["record", "0"], ["4", "records", "in", "all;"])
    assert "The features of all 4" in tfmsgs("inspect", "a-*", "--all").out
    monkeypatch.setattr(record_files, "_SURVEYED", 2)
    assert "The features of the first 2 records:" in tfmsgs("inspect", "a-*", "--limit", "1").out
    report = json.loads(tfmsgs("inspect", "a-*", "--json").out)
    assert (report["total"], report["surveyed"], len(report["records"])) == (4, 2, 3)
    assert report["features"][1] == {
        "name": "v",
        "kind": "float",
        "first": 0,
        "shortest": 1,
        "longest": 3,
        "records": 2,
    }


def test_many_features_fit_a_screen():
    records.write("wide", [features.to_example({f"x{n}": n for n in range(200)})] * 5)
    lines = words(tfmsgs("inspect", "wide"))
    assert (len(lines) <= 70, ["...", "175", "more;", "--all", "lists", "them"] in lines) == (
        True,
        True,
    )


def test_a_shard_that_is_cut_or_missing_is_named(shards):
    Path("a-2-of-3").write_bytes(Path("a-2-of-3").read_bytes()[:-1])
    done = tfmsgs("inspect", "a-*")
    assert (done.returncode, "3 records up to the fault" in done.out) == (2, True)
    assert done.err.startswith("error: a-2-of-3: record 1, at byte")
    Path("a-2-of-3").unlink()
    assert "shards are missing: a-2-of-3" in tfmsgs("inspect", "a-*").err


def test_events_lead_with_what_fills_them():
    write_events(
        "logs/a/1.tfevents.host",
        ({"tag": "loss", "simple_value": 1}, 0),
        ({"tag": "photo", "image": {"encoded_image_string": bytes(2035)}}, 0),
    )
    lines = words(tfmsgs("inspect", "logs/a/1.tfevents.host"))
    assert (lines[3], lines[4][-1], lines[6]) == (
        ["2", "KiB", "1", "images", "photo"],
        "loss",
        ["record", "0"],
    )
    assert words(tfmsgs("inspect", "logs"))[3] == ["2", "KiB", "1", "images", "a", "photo"]
    for path in "logs", "logs/a/1.tfevents.host":
        assert json.loads(tfmsgs("inspect", path, "--json").out)["sizes"][0]["bytes"] == 2048
    assert "2 runs in 2 event files" in tfmsgs("inspect", "keras/*/events*", cwd=LOGS).out
    assert "takes no PATH" in tfmsgs("inspect", "logs", "step").err


def test_a_folder_with_a_checkpoint_and_events_says_so():
    shutil.copytree(CHECKPOINTS / "training", "run")
    assert tfmsgs("inspect", "run").err == ""
    shutil.copytree(LOGS / "keras", "run/logs")
    done = tfmsgs("inspect", "run")
    assert ("9 variables" in done.out, "also holds event files" in done.err) == (True, True)
    assert "2 runs" in tfmsgs("inspect", done.err.split("'")[1]).out


def test_runs_are_chosen():
    done = tfmsgs("scalars", LOGS, "--run", "keras/*", "--run", "torch", "--json")
    runs = {row["run"] for row in json.loads(done.out)["scalars"]}
    assert runs == {"keras/train", "keras/validation", "torch"}
    assert "did you mean `torch`" in tfmsgs("scalars", LOGS, "--run", "torh").err


@pytest.mark.parametrize(("value", "is_marked"), [(float("nan"), True), (1.0, False)])
def test_a_plot_marks_what_is_not_finite(value, is_marked):
    pytest.importorskip("matplotlib")
    write_events(Path("run/events.out.tfevents.1"), ({"tag": "loss", "simple_value": value}, 0))
    tfmsgs("scalars", "run", "--plot", "loss.svg")
    assert ("not finite" in Path("loss.svg").read_text()) == is_marked


def test_shards_that_the_shell_has_expanded():
    first, second = sorted(MESSAGES.glob("shard.tfrecord-*"))
    assert "put a pattern in quotes" in tfmsgs("inspect", first, second).err
