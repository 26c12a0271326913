"""The choice of a file's type."""

import gzip
import io
import re

import pytest

from support import DATA
from support.messages import MESSAGES, TRUTH
from support.profiles import framed
from tfconfig_msgs import ConfigProto, DecodeError, FormatWarning, RunOptions, dumps, load
from tfconfig_msgs._inspection import contents_of
from tfconfig_msgs._io import opened
from tfconfig_msgs.codec._internal import OneMessage

FAULTS = DATA / "faults"
NEEDS_ITS_NAME = {"model/fingerprint.pb"}
NEEDS_A_TYPE = {"predict-response.pb", "predict-response-content.pb", "metadata-response.pb"}
TYPES = {name: one["type"] for name, one in (TRUTH["files"] | TRUTH["records"]).items()}


def inside(data, name="file"):
    with opened(io.BytesIO(data)) as contents:
        return contents_of(contents, name, None)


def type_of(data, name="file"):
    found = inside(data, name)
    kind = type(found.message) if isinstance(found, OneMessage) else found.message_type
    return kind and kind.__name__


@pytest.mark.parametrize(
    "path", [name for name in TYPES if TYPES[name] and name not in NEEDS_A_TYPE]
)
def test_tensorflows_files_with_their_names_and_without(path):
    data, expected = (MESSAGES / path).read_bytes(), None if "empty" in path else TYPES[path]
    assert type_of(data, path.rpartition("/")[2]) == expected
    if path not in NEEDS_ITS_NAME:
        assert type_of(data) == expected
    if path not in NEEDS_ITS_NAME and not path.endswith((".gz", ".zz")):
        assert type_of(gzip.compress(data), "file.tfrecord") == expected


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ((DATA / "steps/tf2.22-mlp.pb").read_bytes(), "RunMetadata"),
        ((DATA / "profiles/tf2.12-jit.xplane.pb").read_bytes(), "XSpace"),
        (dumps(ConfigProto(device_count={"GPU": 1}, allow_soft_placement=True), "binary"), "ConfigProto"),
        (b"\xef\xbb\xbf# Ours.\r\ntimeout_in_ms: 5\r\n", "RunOptions"),
        (b'{"node": [{"name": "a"}]}', "GraphDef"),
        (b'node { name: "a" }\n' * 4000, "GraphDef"),
        (b"\x78\x01", "ConfigProto"),  # isolate_session_state, which starts as zlib does.
        (framed(b"any text"), "bytes"),
        ((FAULTS / "example.pb").read_bytes(), "Example"),
        ((FAULTS / "frozen.pb").read_bytes(), "GraphDef"),
        ((FAULTS / "ranking_lists.tfrecord").read_bytes(), "ExampleListWithContext"),
        (framed(b"") * 99 + (MESSAGES / "sequences.tfrecord").read_bytes(), "SequenceExample"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_other_candidates(data, expected):
    assert type_of(data) == expected


def test_a_graphs_nodes_have_ops():
    assert type_of(b"\n\x06\n\x01a\x12\x01A") == "GraphDef"
    assert type_of(b"\n\x03\n\x01a") != "GraphDef"


def test_later_candidates_that_fit_are_named():
    data = dumps(RunOptions(timeout_in_ms=5), "binary")
    assert inside(data).also_fits == ["RunOptions"]


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        *[((MESSAGES / name).read_bytes(), name, "give --type") for name in sorted(NEEDS_A_TYPE)],
        (b"Dear reader,\n", "letter", "cannot tell the type"),
        (b"\x08\x1d", "file", "cannot tell the type"),  # A SavedModel has graphs.
        (b"temp_memory_size: 1", "a.pbtxt", "give --type, such as MemoryStats"),
        *[
            (b"", name, "the file is empty")
            for name in ("saved_model.pb", "graph.pbtxt", "checkpoint", "frozen.pb")
        ],
        *[
            ((FAULTS / name).read_bytes(), name, "of a type that this package lacks")
            for name in ("label_map.pbtxt", "batching.config")
        ],
        (b"node {\n nmae: 'a' }", "a.pbtxt", "as GraphDef, line 2, column 2"),
        ((MESSAGES / "model/variables/variables.index").read_bytes(), "variables.index", "weights"),
        (gzip.compress(b"node { }")[:12], "a.gz", "gzip data is cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_fits_nothing(data, name, message):
    with pytest.raises(DecodeError, match=message):
        type_of(data, name)


def test_load_says_what_a_file_is_instead():
    with pytest.warns(FormatWarning, match=re.escape("(it reads cleanly as SavedModel)")):
        load(MESSAGES / "model/saved_model.pb", RunOptions)
    with pytest.raises(DecodeError, match=re.escape("(it reads cleanly as GraphDef)")):
        load(MESSAGES / "graph.pbtxt", ConfigProto)
