"""The table of forms, its list in the docs, and the pastes of tests/data."""

import json
import re
import warnings

import pytest

from support import DATA, ROOT, tfmsgs
from tfconfig_msgs import ConfigProto, DecodeError, FormatWarning, load, loads
from tfconfig_msgs.codec._formats import FORMATS
from tfconfig_msgs.codec._internal import holds_message
from tfconfig_msgs.codec._source.forms import FORMS
from tfconfig_msgs.codec._source.printed import EXAMPLES
from tfconfig_msgs.codec._source.reader import _fits
from tfconfig_msgs.codec._source.tokens import statements

PASTES = DATA / "pastes"
ROWS = [(language, pattern) for language, forms in FORMS.items() for pattern in forms]
TABLE = (ROOT / "docs/formats.md").read_text().split("| From | Forms |")[1].split("\n\n")[0]
ALL_EXAMPLES = re.findall("`(.*?)`", TABLE)
SPELLINGS = [json.loads(line) for line in (PASTES / "spellings.jsonl").read_text().splitlines()]
FOUR = {"intra_op_parallelism_threads": 4}
GROWTH = {"gpu_options": {"allow_growth": True}}
READ = {
    "double_braces.cc": FOUR,
    "array_brace.cc": FOUR,
    "string_len.cc": FOUR,
    "ffmpeg_option.txt": FOUR,
    "graph_attr.txt": FOUR,
    "mlir_attr.txt": {**FOUR, "experimental": {}},
    "estimator.log": {**FOUR, **GROWTH},
    "python_dict.txt": {"device_count": {"CPU": 2}, **GROWTH},
    "own_output.go": {"experimental": {"session_metadata": {"name": "bytes(["}}},
}
PROGRAM = "this is a program; use --set, or check from Python"


def copied(name, folder):
    """The Python samples are stored as text, which keeps the linter off them."""
    path = folder / name.replace(".py.txt", ".py")
    path.write_bytes((PASTES / name).read_bytes())
    return path


@pytest.mark.parametrize("example", ALL_EXAMPLES)
def test_each_example_is_read(example):
    assert loads(example, ConfigProto) == ConfigProto(intra_op_parallelism_threads=3)


@pytest.mark.parametrize(("row", "example"), list(zip(ROWS, ALL_EXAMPLES, strict=False)))
def test_each_example_shows_its_own_row(row, example):
    language, pattern = row
    (statement,) = statements(example, language, [])
    assert next(fit.pattern for fit in _fits(statement) if fit.language == language) == pattern
    if language in FORMATS:
        assert loads(example, ConfigProto, language).intra_op_parallelism_threads == 3


def test_the_docs_list_the_printed_forms_after_those_of_source_code():
    assert ALL_EXAMPLES[len(ROWS) :] == list(EXAMPLES.values())


@pytest.mark.parametrize("case", SPELLINGS, ids=lambda case: case["text"] + case["extension"])
def test_spellings(case, tmp_path):
    path = tmp_path / f"config{case['extension']}"
    path.write_text(case["text"])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert load(path, ConfigProto).SerializeToString().hex() == case["hex"]
    assert bool(caught) == ("c[64]" in case["text"] or "TF_SetConfig" in case["text"])


@pytest.mark.parametrize("name", READ)
def test_files_that_are_read(name):
    expected = ConfigProto(**READ[name])
    data = (PASTES / name).read_bytes()
    assert load(PASTES / name, ConfigProto) == loads(data, ConfigProto) == expected
    as_saved_on_windows = b"\xef\xbb\xbf\r\n" + data.replace(b"\n", b"\r\n") + b"\r\n"
    assert loads(as_saved_on_windows, ConfigProto) == expected
    base = ConfigProto(placement_period=7)
    assert loads(data, ConfigProto, onto=base) == ConfigProto(placement_period=7, **READ[name])
    assert holds_message(PASTES / name)


def test_our_own_output_on_standard_input():
    done = tfmsgs("convert", "-", input=(PASTES / "own_output.go").read_bytes())
    assert done.out == 'experimental {\n  session_metadata {\n    name: "bytes(["\n  }\n}\n'


@pytest.mark.parametrize(
    "text",
    [
        "{'gpu_options': {'allow_growth': False}, 'placement_period': None}",
        "Using config: {'_session_config': placement_period: 0 gpu_options {allow_growth: false}, '_a': 1}",
        "sess_config=0x180032022000",
        r'config_proto = "\18\002\02 \00"',
    ],
)
def test_an_overlay_can_turn_a_field_off(text):
    base = ConfigProto(placement_period=7, **FOUR, **GROWTH)
    assert loads(text, ConfigProto, onto=base) == ConfigProto(gpu_options={}, **FOUR)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nul_string.cc", "ends at the first NUL"),
        ("utf8.py.txt", "above 0x7f"),
        ("fill.cc", "a count and a value"),
        ("text_named.c", "no form that is read; paste one array or string"),
        ("commented_out.txt", "commented out; paste .* uncommented"),
        ("xxd.txt", "a dump with offsets; give the file itself, or `xxd -p`"),
        ("utf16.txt", "UTF-16.* save it as UTF-8"),
        ("nested.yaml", "this is YAML.*from_dict"),
    ],
)
def test_files_that_are_refused(name, cause, tmp_path):
    with pytest.raises(DecodeError, match=cause):
        load(copied(name, tmp_path), ConfigProto)


def test_a_mistake_in_text_is_not_called_yaml():
    with pytest.raises(DecodeError, match=r"^line 3.*did you mean"):
        loads("gpu_options:\n{\n  allow_grwoth: true\n}", ConfigProto)


def test_bytes_under_a_condition_get_a_warning():
    with pytest.warns(FormatWarning, match="line 1, column 1: .* preprocessor"):
        load(PASTES / "if0.c", ConfigProto)


def test_a_form_of_another_language_gets_a_warning():
    with pytest.warns(FormatWarning, match="type or wrapper is unknown"):
        assert loads("c = (16, 4)", ConfigProto, "js") == ConfigProto(**FOUR)
    assert loads("c = (16, 4)", ConfigProto, "python") == ConfigProto(**FOUR)


@pytest.mark.parametrize("name", ["script.py.txt", "python_snippet.txt", "assignment.txt"])
def test_a_program_does_not_pass_the_check(name, tmp_path):
    done = tfmsgs("check", copied(name, tmp_path))
    assert (done.returncode, done.out) == (2, "")
    assert PROGRAM in done.err


def test_input_with_no_message(tmp_path):
    (tmp_path / "empty").touch()
    for path in PASTES / "cut_python.txt", tmp_path / "empty":
        done = tfmsgs("convert", path)
        assert (done.returncode, done.out) == (0, "")
        assert "holds no message" in done.err


@pytest.mark.parametrize(
    "name",
    ["estimator.log", "ffmpeg_option.txt", "graph_attr.txt", "mlir_attr.txt", "python_dict.txt"],
)
def test_a_file_with_more_than_the_message_is_not_rewritten(name, tmp_path):
    path = copied(name, tmp_path)
    done = tfmsgs("convert", path, "--set", "placement_period=1", "-o", path)
    assert done.returncode == 2
    assert "may hold more than the message" in done.err
    assert path.read_bytes() == (PASTES / name).read_bytes()


def test_a_dicts_number_does_not_overflow():
    text = "{'gpu_options': {'per_process_gpu_memory_fraction': %s}}"
    assert loads(text % "1e308", ConfigProto).gpu_options.per_process_gpu_memory_fraction == 1e308
    with pytest.raises(DecodeError, match="`1e309` is too large"):
        loads(text % "1e309", ConfigProto)


def test_the_limit_of_a_dict():
    def printed(size):
        return "{'device_filters': ['" + "a" * size + "']}"

    assert loads(printed(2**20 - 100), ConfigProto).device_filters == ["a" * (2**20 - 100)]
    with pytest.raises(DecodeError, match="1 MiB"):
        loads(printed(2**20), ConfigProto)
