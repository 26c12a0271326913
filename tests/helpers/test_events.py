"""A log folder's scalars, and what fills it."""

import json
import pickle
import shutil
import struct
import tracemalloc
import zlib
from collections import Counter
from pathlib import Path

import pytest

from support import DATA, python
from support.events import LOGS, shown, write_events
from support.messages import MESSAGES
from tfconfig_msgs import DecodeError, FormatWarning, events, records
from tfconfig_msgs.events import TagSize
from tfconfig_msgs.events._internal import runs_of, sizes_of, total_size
from tfconfig_msgs.pb.event_pb2 import Event

SCALARS = {"plugin_data": {"plugin_name": "scalars"}}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_those_not_superseded_are_what_tensorboard_shows():
    table = events.scalars(LOGS)
    assert shown(table) == json.loads((DATA / "events/truth.json").read_text(encoding="utf-8"))
    assert list(table) == ["run", "tag", "step", "wall_time", "value", "superseded"]
    hidden = Counter(
        run for run, flag in zip(table["run"], table["superseded"], strict=True) if flag
    )
    # Steps 3 to 5 of each run that went back, and all but the last value without a step.
    assert hidden == {"purged": 3, "resumed": 3, "no steps": 2}
    assert min(table["wall_time"]) > 1.7e9


def test_a_tag_in_both_forms_loses_no_value():
    table = events.scalars(MESSAGES / "events.out.tfevents.*", tags={"loss"})
    assert (table["tag"], set(table["run"])) == (["loss"] * 15, {"."})


@pytest.mark.parametrize(
    ("steps", "superseded"),
    [
        ([1, 2, 3], "..."),
        ([1, 1], "x."),
        ([1, 2, 3, 2], ".xx."),
        ([5, 1, 4, 2], "x.x."),
        ([-1, 0], ".."),
    ],
)
def test_superseded(steps, superseded):
    write_events(
        "a/tfevents",
        *(({"tag": "a", "simple_value": 1}, step) for step in steps),
        ({"tag": "other", "simple_value": 1}, -9),
    )
    write_events("b/tfevents", ({"tag": "a", "simple_value": 1}, -9))
    assert "".join(".x"[flag] for flag in events.scalars(".")["superseded"]) == superseded + ".."


@pytest.mark.parametrize(
    ("path", "runs"),
    [
        ("torch", [".", "pair/a", "pair/b"]),
        ("torch/*.host", ["."]),
        ("torch/events.out.tfevents.1700000002.host", ["."]),
        ("keras/t*", ["train"]),
        ("k*/*/events*", ["keras/train", "keras/validation"]),
        ("**/pair/**/*tfevents*", ["torch/pair/a", "torch/pair/b"]),
    ],
)
def test_runs_are_named_below_the_log_folder(path, runs):
    assert list(dict.fromkeys(events.scalars(LOGS / path)["run"])) == runs


def test_which_files_are_read():
    for name in "logs/.hidden/a.tfevents", "logs/renamed":
        write_events(name, ({"tag": "a", "simple_value": 1}, 0))
    assert events.scalars("logs")["run"] == [".hidden"]
    assert events.scalars("logs/r*")["run"] == ["."]
    with Path("logs/renamed").open("rb") as stream:
        assert events.scalars(stream)["value"] == [1]
    shutil.rmtree("logs/.hidden")
    with pytest.raises(FileNotFoundError, match="`tfevents` in its name"):
        events.scalars("logs")
    with pytest.raises(TypeError, match=r"write \['a'\]"):
        events.scalars("logs", tags="a")
    assert events.scalars("logs/renamed", tags=[])["tag"] == []


@pytest.mark.parametrize(
    ("tensor", "values"),
    [
        ({"dtype": "DT_FLOAT", "float_val": [0.5]}, [0.5]),
        ({"dtype": "DT_FLOAT"}, [0]),
        ({"dtype": "DT_DOUBLE", "tensor_content": struct.pack("<d", 0.1)}, [0.1]),
        (
            {"dtype": "DT_DOUBLE", "double_val": [0.1], "tensor_shape": {"dim": [{"size": 1}]}},
            [0.1],
        ),
        ({"dtype": "DT_INT64", "int64_val": [3]}, [3]),
        ({"dtype": "DT_FLOAT", "float_val": [1], "tensor_shape": {"dim": [{"size": 2}]}}, []),
        ({"dtype": "DT_STRING", "string_val": [b"1"]}, []),
        ({"dtype": "DT_COMPLEX64", "scomplex_val": [1, 0]}, []),
        ({"dtype": "DT_FLOAT", "tensor_shape": {"dim": [{"size": 0}]}, "float_val": [1]}, []),
    ],
)
def test_only_a_tags_first_value_names_its_plugin(tensor, values):
    one = {"dtype": "DT_FLOAT", "float_val": [1]}
    write_events("1.tfevents", ({"tag": "a", "tensor": one, "metadata": SCALARS}, 0))
    write_events(
        "2.tfevents",
        ({"tag": "a", "tensor": tensor}, 1),
        ({"tag": "bare", "tensor": one}, 1),
        ({"tag": "a", "image": {}}, 2),
    )
    assert events.scalars(".")["value"] == [1, *values]
    assert events.scalars("2.tfevents")["value"] == []


def test_a_cut_ends_only_its_file_and_damage_is_named():
    for number in 1, 2:
        write_events(
            f"{number}.tfevents",
            *(({"tag": "a", "simple_value": 1}, 10 * number + n) for n in range(2)),
        )
    data = Path("1.tfevents").read_bytes()
    Path("1.tfevents").write_bytes(data[:-1])
    assert events.scalars(".")["step"] == [10, 20, 21]
    Path("1.tfevents").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    for read in events.scalars, events.sizes:
        with pytest.raises(DecodeError, match=r"^1\.tfevents: record 1, at byte \d+, is damaged"):
            read(".")


def test_a_data_set_is_warned_of():
    with pytest.warns(FormatWarning, match="examples.tfrecord: record 0 has unknown") as caught:
        assert events.scalars(MESSAGES / "examples.tfrecord")["tag"] == []
    assert [warning.filename for warning in caught] == [__file__]


def test_memory_does_not_follow_the_images():
    image = {"tag": "image", "image": {"encoded_image_string": bytes(100_000)}}
    write_events("tfevents", *[(image, 0), ({"tag": "a", "simple_value": 1}, 0)] * 200)
    events.scalars(LOGS)
    tracemalloc.start()
    try:
        assert len(events.scalars(".")["value"]) == 200
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()


def test_scalars_need_no_numpy():
    source = f"import sys; sys.modules['numpy'] = None; import tfconfig_msgs as t; print(len(t.events.scalars({str(LOGS)!r})['tag']))"
    assert python(source) == "66\n"


def test_sizes():
    image = {"tag": "i", "image": {"encoded_image_string": bytes(100)}}
    write_events(
        "run/1.tfevents",
        (image, 0),
        (image, 1),
        ({"tag": "s", "tensor": {}, "metadata": SCALARS}, 0),
    )
    write_events("run/2.tfevents", ({"tag": "s", "tensor": {}}, 1), ({"tag": "t", "tensor": {}}, 1))
    records.write(
        "tfevents",
        [
            Event(graph_def=bytes(150)),
            Event(tagged_run_metadata={"tag": "r", "run_metadata": bytes(20)}),
        ],
    )
    # Each field has two bytes before its contents.
    assert events.sizes(".") == pickle.loads(pickle.dumps(events.sizes("."))) == [
        TagSize("run", "i", "images", 2, 2 * (3 + 2 + 2 + 100)),
        TagSize(".", None, "graph", 1, 150),
        TagSize(".", "r", "run_metadata", 1, 3 + 2 + 20),
        TagSize("run", "s", "scalars", 2, 2 * (3 + 2) + 2 + 2 + 2 + len("scalars")),
        TagSize("run", "t", "tensor", 1, 3 + 2),
    ]  # fmt: skip
    kinds = {(row.run, row.tag): row.kind for row in events.sizes(LOGS)}
    assert [kinds["torch", tag] for tag in ("weights", "train/loss", "note/text_summary")] == [
        "histograms",
        "scalars",
        "text",
    ]


@pytest.mark.parametrize(
    ("module", "make"), [("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "table")]
)
def test_data_frames_take_the_table_as_it_is(module, make):
    assert getattr(pytest.importorskip(module), make)(events.scalars(LOGS)).shape == (66, 6)


def test_what_is_no_scalar_hides_no_later_value_of_its_event(tmp_path):
    plugin = {"plugin_data": {"plugin_name": "scalars"}}
    values = [
        {"tag": "unwanted", "simple_value": 1},
        {"tag": "a", "histo": {}},
        {"tag": "a", "tensor": {"dtype": "DT_FLOAT", "float_val": [1]}},
        {"tag": "a", "metadata": plugin, "tensor": {"dtype": "DT_FLOAT", "tensor_shape": {"dim": [{"size": 2}]}, "tensor_content": bytes(8)}},
        {"tag": "a", "simple_value": 7},
    ]  # fmt: skip
    records.write(tmp_path / "tfevents", [Event(summary={"value": values})])
    assert events.scalars(tmp_path, tags=["a"])["value"] == [7]


def test_a_float_as_a_typed_value_needs_no_numpy(monkeypatch):
    tensor = {"dtype": "DT_FLOAT", "float_val": [2], "tensor_shape": {"dim": [{"size": 1}]}}
    write_events("tfevents", ({"tag": "a", "metadata": SCALARS, "tensor": tensor}, 0))
    monkeypatch.delattr("tfconfig_msgs.events._scalars.tensors")
    assert events.scalars(".")["value"] == [2]


@pytest.mark.parametrize(
    "more", [{"float_val": [1, 2]}, {"float_val": [1], "tensor_content": b"ab"}]
)
def test_a_scalar_that_tensorflow_would_refuse_is_an_error(more):
    write_events("tfevents", ({"tag": "a", "metadata": SCALARS, "tensor": {"dtype": "DT_FLOAT", **more}}, 0))  # fmt: skip
    with pytest.raises(DecodeError, match=r"tfevents: .*tensor"):
        events.scalars(".")


def test_a_compressed_file_that_is_cut_before_its_first_record():
    Path("tfevents").write_bytes(zlib.compress(b"")[:2])
    assert events.scalars(".")["value"] == []


def test_progress_is_in_bytes_up_to_the_last_record():
    records.write("tfevents", [Event(graph_def=bytes(10**6))] * 3)
    size, amounts = Path("tfevents").stat().st_size, []
    sizes_of(runs_of("."), [], amounts.append)
    assert (amounts, total_size(runs_of("."))) == ([0, size // 3, size // 3], size)
