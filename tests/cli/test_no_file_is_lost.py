import gzip
import json
import os
import shutil
from pathlib import Path

import pytest

from support import DATA, as_typed, not_on_windows
from support.logs import allocate
from support.traces import real
from tfconfig_msgs import ConfigProto, RunOptions, dump, dumps, loads, steps

MLP = DATA / "steps/tf2.22-mlp.pb"
CONFIG = ConfigProto(placement_period=1)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def refused(line):
    """The error of a line that must exit with 2 and change no file."""
    before = contents()
    done = as_typed(line)
    assert (done.returncode, contents()) == (2, before), done.stderr
    return done.stderr


def test_standard_output_by_name_is_appended_to():
    Path("log").write_text("earlier\n")
    as_typed("tfmsgs convert --set placement_period=1 --to hex -o /dev/stdout >> log")
    assert Path("log").read_text() == "earlier\n1801\n"


def test_a_pattern_in_place_of_the_outputs_name():
    shutil.copy(MLP, "step1.pb")
    shutil.copy(MLP, "step2.pb")
    assert "step1.pb holds a message" in refused("tfmsgs trace -o step?.pb")


@pytest.mark.parametrize(
    ("name", "message", "format"),
    [
        ("old", real(MLP.name), "binary"),
        ("old.gz", real(MLP.name).step_stats, "text"),
        ("old.json", real(MLP.name), "json"),
        ("old.json", RunOptions(timeout_in_ms=1), "json"),
        ("old.cfg", CONFIG, "serving"),
        ("old.cfg", ConfigProto(), "serving"),
    ],
)
def test_a_trace_replaces_no_message_whatever_its_name(name, message, format):
    dump(message, name, format)
    assert "holds a message" in refused(f"tfmsgs trace {MLP} -o {name}")


@pytest.mark.parametrize(
    ("name", "old"),
    [("t.pb", None), ("t.gz", None), ("t.pb", ""), ("t.json", "{}"), ("t", "to do")],
)
def test_a_trace_replaces_an_earlier_trace_or_a_placeholder(name, old):
    if old is None:
        steps.write_trace(name, real("tf2.22-while.pb"))
    else:
        Path(name).write_text(old)
    assert as_typed(f"tfmsgs trace {MLP} -o {name}").returncode == 0
    with (gzip.open if name.endswith(".gz") else open)(name) as stream:
        assert sum(event["ph"] == "X" for event in json.load(stream)["traceEvents"]) == 37


@pytest.mark.parametrize(
    "line",
    [
        "trace - -o s.pb < s.pb",
        "trace s.pb -o hard-link.png",
        "trace s.pb -o - >> s.pb",
        "trace s.pb -o /dev/stdout >> s.pb",
        pytest.param("steps s.pb --plot link.png", marks=pytest.mark.links),
        "steps - --plot link.png < s.pb",
        f"steps {MLP} --against link.png --plot link.png",
        "memory log.svg --plot ./log.svg",
        "convert --type RunMetadata s.pb >> s.pb",
    ],
)
def test_an_output_is_no_input_under_any_name(line):
    shutil.copy(MLP, "s.pb")
    Path("link.png").symlink_to("s.pb")
    Path("hard-link.png").hardlink_to("s.pb")
    Path("log.svg").write_text(allocate(1, 1))
    assert "is also an input" in refused(f"tfmsgs {line}")


@not_on_windows("terminals with names")
def test_a_device_may_be_both_input_and_output():
    """The device is the test's own: as root, a faulty writer would replace /dev/null."""
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard, "r+b", 0) as typing, os.fdopen(terminal):
        typing.write(b"placement_period: 1\n" + b"\4" * 9)
        name = os.ttyname(terminal)
        assert as_typed(f"tfmsgs convert - --to hex -o {name} < {name}").returncode == 0


@pytest.mark.parametrize(
    "line",
    [
        "false | tfmsgs convert - -o keep.pb",
        "echo | tfmsgs convert - --unset gpu_options -o keep.pb",
        "false | tfmsgs convert /dev/stdin -o keep.pb",
    ],
)
def test_an_empty_pipe_replaces_nothing(line):
    dump(CONFIG, "keep.pb")
    assert "is empty and nothing is set, so keep.pb is left" in refused(line)


@pytest.mark.parametrize(
    ("line", "name", "written"),
    [
        ("false | tfmsgs convert - --set placement_period=2 -o keep.pb", "keep.pb", b"\x18\x02"),
        ("false | tfmsgs convert - -o new.pb", "new.pb", b""),
        ("false | tfmsgs convert - -o empty.pb", "empty.pb", b""),
        ("tfmsgs convert empty.pb -o keep.pb", "keep.pb", b""),
        ("echo '# cut' | tfmsgs check -", "keep.pb", b"\x18\x01"),
    ],
)
def test_elsewhere_input_without_a_message_gets_a_warning(line, name, written):
    dump(CONFIG, "keep.pb")
    Path("empty.pb").touch()
    done = as_typed(line)
    assert (done.returncode, contents()[name]) == (0, written)
    assert "holds no message" in done.stderr


def test_an_empty_message_is_still_a_message():
    dump(CONFIG, "keep.pb")
    done = as_typed("echo '{}' | tfmsgs convert - -o keep.pb")
    assert (done.returncode, done.stderr, contents()) == (0, "", {"keep.pb": b""})
    assert loads(b"", ConfigProto) == ConfigProto()  # A FormatWarning would be an error here.


@pytest.mark.parametrize(
    ("text", "arguments", "warns"),
    [
        ("placement_period: 1  # why", "c -o c", True),
        ("# why\n1801", "- -o c < c", True),
        ("placement_period: 1  # why", "c -o other.pbtxt", False),
        (
            'device_filters: "/job:a" experimental { collective_group_leader: "# why" }',
            "c -o c",
            False,
        ),
    ],
)
def test_editing_in_place_tells_of_lost_comments(text, arguments, warns):
    Path("c").write_text(text)
    done = as_typed(f"tfmsgs convert --set placement_period=2 {arguments}")
    warning = "warning: c loses comments, of which the first is `# why`\n"
    assert (done.returncode, done.stderr) == (0, warning if warns else "")


def test_plain_text_replaces_a_serving_file_only_when_asked():
    serving = dumps(CONFIG, "serving").replace("enable_model_warmup: true", 'session_target: "t"')
    Path("platform.pbtxt").write_text(serving)
    line = "tfmsgs convert --set placement_period=2 -o platform.pbtxt"
    assert "--to serving" in refused(line)
    assert as_typed(f"{line} --to text").returncode == as_typed(line).returncode == 0
    assert Path("platform.pbtxt").read_text() == "placement_period: 2\n"


@pytest.mark.parametrize("name", ["warm_up_off.cfg", "brace_missing.cfg"])
def test_any_serving_file_is_guarded(name):
    dump(CONFIG, "s.pbtxt")
    shutil.copy(DATA / "serving" / name, "x.pbtxt")
    assert "x.pbtxt is a Serving file" in refused("tfmsgs convert s.pbtxt -o x.pbtxt")


def test_writing_onto_a_serving_file_changes_its_config_or_nothing():
    dump(CONFIG, "s.pbtxt")
    shutil.copytree(DATA / "serving", ".", dirs_exist_ok=True)
    line = "tfmsgs convert s.pbtxt --to serving -o "
    assert "brace_missing.cfg: line 5, column 1" in refused(line + "brace_missing.cfg")
    old = Path("warm_up_off.cfg").read_text()
    assert as_typed(line + "warm_up_off.cfg").returncode == 0
    expected = old.replace("intra_op_parallelism_threads: 2", "placement_period: 1")
    assert Path("warm_up_off.cfg").read_text().split() == expected.split()


@pytest.mark.parametrize(
    ("addition", "lost"),
    [("# Why.\n", "# Why."), ('session_target: "t"', 'session_target: "t"'), ("batching_parameters {}", "batching_parameters {}")],
)  # fmt: skip
def test_one_serving_file_replaces_another_only_if_it_has_all_of_it(addition, lost):
    dump(CONFIG, "a.cfg", "serving")
    text = dumps(ConfigProto(), "serving")
    Path("b.cfg").write_text(text.replace("legacy_config {", f"legacy_config {{ {addition}"))
    assert f"b.cfg would lose `{lost}`" in refused("tfmsgs convert a.cfg --to serving -o b.cfg")
    assert as_typed("tfmsgs convert b.cfg --to serving -o a.cfg").returncode == 0
    assert lost in Path("a.cfg").read_text()


@pytest.mark.parametrize(
    ("name", "text", "lost"),
    [
        ("a.json", '{"log_device_placement": false}', "log_device_placement"),
        ("a.json", '{"gpu_options": null, "device_filters": []}', "device_filters, gpu_options"),
        ("a.json", '{"device_count": {"GPU": null, "CPU": 0}}', 'device_count["GPU"]'),
        ("a.json", '{"deviceCount": null}', "device_count"),
        ("a.json", '{"device_count": {}, "gpu_options": {}}', None),
        ("a.pbtxt", "gpu_options { allow_growth: false }", "gpu_options.allow_growth"),
        ("a.pbtxt", 'gpu_options { allow_growth: true } device_count { key: "GPU" }', None),
    ],
)
def test_editing_an_overlay_names_the_defaults_that_it_loses(name, text, lost):
    Path(name).write_text(text)
    errors = as_typed(f"tfmsgs convert {name} --set operation_timeout_in_ms=5 -o {name}").stderr
    assert f"clears {lost}:" in errors if lost else "clears" not in errors
