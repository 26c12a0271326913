import json
import shutil
from pathlib import Path

import pytest

from support import DATA, HOSTILE, not_on_windows, tfmsgs
from support.messages import MESSAGES, TRUTH
from tfconfig_msgs import dump, features, records
from tfconfig_msgs.pb.graph_pb2 import GraphDef


@pytest.fixture(autouse=True)
def columns(monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)


def test_a_models_first_view_has_its_signatures():
    shutil.copytree(MESSAGES / "model", "served/10")
    Path("served/9").mkdir()
    Path("served/9/saved_model.pb").touch()
    lines = tfmsgs("inspect", "served").out.splitlines()
    assert lines[:6] == [
        f"{Path('served/10/saved_model.pb')}: tensorflow.SavedModel",
        "Signature serving_default (tags: serve)",
        "  input  x: DT_FLOAT [-1, 3]",
        "  output label: DT_STRING [-1]",
        "  output scores: DT_FLOAT [-1, 2]",
        "",
    ]
    assert (len(lines) <= 64, max(map(len, lines)) <= 80) == (True, True)
    assert "holds no saved_model.pb" in tfmsgs("inspect", "served/10/assets.extra").err


def test_json_is_the_whole_message():
    report = json.loads(tfmsgs("inspect", MESSAGES / "models.config", "--json").out)
    assert report["type"] == "tensorflow.serving.ModelServerConfig"
    assert report["message"] == TRUTH["files"]["models.config"]["message"]


def test_records_are_limited_and_counted():
    data = (MESSAGES / "examples.tfrecord.gz").read_bytes()
    path = "features.feature[id].int64_list.value"
    lines = tfmsgs("inspect", "-", path, input=data).out.splitlines()
    assert lines[0] == "standard input: records of tensorflow.Example"
    assert lines[-3:] == [
        "record 2",
        '  features.feature["id"].int64_list.value: [2]',
        "50 records in all; --limit N shows more",
    ]
    for flags, count in (["--limit", 0], 0), (["--all"], 50):
        report = json.loads(tfmsgs("inspect", "-", path, "--json", *flags, input=data).out)
        assert (report["records"], report["total"]) == ([[str(n)] for n in range(count)], 50)


def test_damage_comes_after_the_whole_records():
    done = tfmsgs("inspect", MESSAGES / "cut-in-data.tfrecord")
    assert (done.returncode, done.out.splitlines()[-1]) == (2, "2 records up to the fault")
    assert "cut-in-data.tfrecord: record 2, at byte" in done.err
    growing = (MESSAGES / "events.out.tfevents.1700000000.tf1").read_bytes()[:-1]
    done = tfmsgs("inspect", "-", input=growing)
    assert (done.returncode, "while a job still writes it" in done.err) == (0, True)


def test_a_type_that_cannot_be_told_is_asked_for():
    done = tfmsgs("inspect", MESSAGES / "metadata-response.pb")
    assert (done.returncode, done.out, "give --type" in done.err) == (2, "", True)
    done = tfmsgs(
        "inspect", MESSAGES / "metadata-response.pb", "--type", "GetModelMetadataResponse"
    )
    assert 'name: "serving_default_x:0"' in done.out


@not_on_windows("control characters in names of files")
def test_users_text_stays_text():
    records.write("\x1b[31m", [features.to_example({HOSTILE: HOSTILE})])
    dump(GraphDef(node=[{"name": HOSTILE}]), "graph.pb")
    for arguments in ["\x1b[31m", "--all", "--type=Example"], ["graph.pb", "--type=GraphDef"]:
        shown = tfmsgs("inspect", *arguments).out
        assert ("[red]" in shown, set(shown) & {"\x1b", "\x9b"}) == (True, set())


@pytest.mark.parametrize(
    ("arguments", "what"),
    [
        (["convert", "model/saved_model.pb"], "a SavedModel"),
        (["check", "graph.pbtxt"], "a GraphDef"),
        (["diff", "examples.tfrecord.zz", "graph.pbtxt"], "a record file of Example"),
        (["steps", DATA / "steps/tf2.22-mlp.pb", "frozen_graph.pb"], "a GraphDef"),
        (["trace", "sequences.tfrecord", "-o", "-"], "a record file of SequenceExample"),
        (["memory", "training/model.ckpt-100.meta"], "a MetaGraphDef"),
    ],
)
def test_every_command_says_what_a_file_is_instead(arguments, what):
    done = tfmsgs(*arguments, cwd=MESSAGES)
    assert (done.returncode, done.out) == (2, "")
    assert f": this is {what}; `tfmsgs inspect` shows it" in done.err


def test_a_newer_config_is_still_a_config():
    # gpu_options with a field 10, which a RunOptions has there in its debug_options.
    done = tfmsgs("convert", "-", "--to", "hex", input=bytes.fromhex("32025001"))
    assert (done.returncode, done.out) == (0, "32025001\n")
    assert "perhaps this is a RunOptions" in done.err
