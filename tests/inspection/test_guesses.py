"""A type is guessed only where the content makes sense as it, and no guess hides an exact error."""

import gzip
import json

import pytest

from support import DATA, tfmsgs
from support.profiles import framed
from tfconfig_msgs._profiles import limits
from tfconfig_msgs._runtime.wire import delimited

FAULTS = DATA / "faults"


def test_a_graph_under_a_saved_models_name():
    done = tfmsgs("inspect", FAULTS / "graph_as_savedmodel")
    assert "by its name this is a SavedModel, but it is a GraphDef" in done.err
    assert done.out.splitlines()[0].endswith("saved_model.pb: tensorflow.GraphDef")
    assert tfmsgs("inspect", DATA / "messages/model").err == ""


def test_text_under_a_binary_name():
    done = tfmsgs("inspect", FAULTS / "text_in.pb")
    assert (done.returncode, "`--from text`" in done.err) == (2, True)
    done = tfmsgs("inspect", FAULTS / "text_in.pb", "--from", "text")
    assert (done.returncode, "tensorflow.GraphDef" in done.out) == (0, True)


def test_records_that_are_no_messages_are_shown_as_bytes(tmp_path):
    (tmp_path / "data").write_bytes(b"".join(map(framed, [b"a line", b"\xff\x1b"])))
    lines = tfmsgs("inspect", tmp_path / "data").out.splitlines()
    assert lines[0].endswith("data: records of bytes")
    assert lines[1:] == ["record 0", '  bytes: "a line"', "record 1", r'  bytes: "\377\033"', "2 records in all"]  # fmt: skip
    report = json.loads(tfmsgs("inspect", tmp_path / "data", "--json").out)
    assert (report["type"], report["records"], report["total"]) == (
        "bytes",
        ["YSBsaW5l", "/xs="],
        2,
    )
    assert "records of bytes" in tfmsgs("inspect", FAULTS / "raw_text.tfrecord").out


def test_the_limit_on_events_is_not_hidden(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EVENTS", 1000)
    # As a GraphDef this is one node, whose op is the plane's name.
    plane = delimited(2, b"/host:CPU") + delimited(3, b"\x22\x00" * 5000)
    (tmp_path / "a.xplane.pb").write_bytes(gzip.compress(delimited(1, plane)))
    for command in "steps", "memory":
        done = tfmsgs(command, tmp_path / "a.xplane.pb")
        assert ("more than 1,000 events" in done.err, "GraphDef" in done.err) == (True, False)


@pytest.mark.parametrize("command", ["convert", "check"])
def test_a_guess_stands_beside_the_place_of_an_error(command):
    done = tfmsgs(command, DATA / "messages/graph.pbtxt")
    assert "this is a GraphDef" in done.err
    assert "line 1, column 1: ConfigProto has no field `node`" in done.err
