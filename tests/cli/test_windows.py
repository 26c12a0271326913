"""What differs on Windows. Each test holds on Linux too."""

import csv
import multiprocessing
import operator
import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from support import DATA, IS_WINDOWS, in_new_process, tfmsgs
from support.events import write_events
from tfconfig_msgs import ConfigProto, dump, load, records


@pytest.mark.parametrize("text", ["~", "%PATH%", "$PATH", "*"])
def test_an_argument_stays_the_text_that_was_typed(text):
    Path("device_filters=a").touch()
    assert (
        in_new_process("convert", "--set", f"device_filters={text}", "-o", "~.pb").returncode == 0
    )
    assert load("~.pb", ConfigProto).device_filters == [text]


def test_a_quoted_pattern_of_against_is_one_side():
    for side in "before", "after":
        shutil.copytree(DATA / "runs" / side, side)
    done = in_new_process("steps", "after/*", "--against", "before/*")
    assert done.out.count("(30 steps)") == 2


def test_redirected_output_under_cp1252_loses_nothing():
    write_events(Path("run/events.out.tfevents.1"), ({"tag": "é損失", "simple_value": 1}, 0))
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    table, rows, document = (
        in_new_process("scalars", "run", *flags, env=environment).stdout
        for flags in ([], ["--csv"], ["--json"])
    )
    assert "é\\u640d\\u5931" in table.decode("cp1252")
    assert next(csv.DictReader(rows.decode().splitlines()))["tag"] == "é損失"
    assert b"\\u00e9\\u640d\\u5931" in document
    flags = "--set", "device_filters=é損失", "--to", "text"
    Path("out.pbtxt").write_bytes(in_new_process("convert", *flags, env=environment).stdout)
    assert load("out.pbtxt", ConfigProto).device_filters == ["é損失"]


def test_replacing_a_file_that_is_open_costs_no_file():
    dump(ConfigProto(placement_period=1), "config.pb")
    with Path("config.pb").open("rb"):
        done = tfmsgs("convert", "--set", "placement_period=2", "-o", "config.pb")
    assert ("a file that is open" in done.err, done.returncode) == (IS_WINDOWS, 2 * IS_WINDOWS)
    assert load("config.pb", ConfigProto).placement_period == (1 if IS_WINDOWS else 2)
    assert [path.name for path in Path().iterdir()] == ["config.pb"]


def test_records_are_rewritten_in_place():
    records.write("data", [b"a", b"b"])
    records.write("data", map(bytes.upper, records.read("data", bytes)))
    assert list(records.read("data", bytes)) == [b"A", b"B"]


def test_indexed_records_in_spawned_workers():
    records.write("data", [bytes([n]) for n in range(9)])
    data = records.indexed("data", bytes)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(operator.getitem, [data] * 2, [8, 3])) == [b"\x08", b"\x03"]
