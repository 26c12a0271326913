import json
import os
from pathlib import Path

import pytest

from support import HOSTILE, in_new_process, not_on_windows, on_terminal, tfmsgs
from tfconfig_msgs import ConfigProto, dump, dumps
from tfconfig_msgs.cli._app import COMMANDS


def test_one_line_gives_a_literal():
    done = tfmsgs("convert", "--set", "gpu_options.allow_growth=true", "--to", "c")
    assert (done.returncode, done.err) == (0, "")
    assert "config[] = {0x32, 0x02, 0x20, 0x01};" in done.out


def test_pipes_files_and_types():
    assert tfmsgs("convert", "-", "--to", "binary", input="{16, 3}").stdout == b"\x10\x03"
    tfmsgs("convert", "--type", "RunOptions", "--set", "trace_level=FULL_TRACE", "-o", "run.pb.gz")
    assert (
        tfmsgs(
            "convert",
            "-",
            "--type",
            "RunOptions",
            "--to",
            "hex",
            input=Path("run.pb.gz").read_bytes(),
        ).out
        == "0803\n"
    )
    assert (
        tfmsgs("convert", "--type", "GPUOptions.Experimental", "--set", "node_id=1").out
        == "node_id: 1\n"
    )


def test_findings_and_warnings_go_to_standard_error():
    done = tfmsgs("convert", "-", "--set", "device_count[gpu]=0", "--to", "json", input="08 03")
    assert done.returncode == 0
    assert json.loads(done.out) == {"device_count": {"gpu": 0}}
    assert [word in done.err for word in ("unknown fields", "are lost", "device-type-case")] == [
        True
    ] * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.pb"], "missing.pb: No such file"),
        (["."], "Is a directory"),
        (["-"], "standard input: line 1, column 1"),
        (["--set", "nothing=1"], "has no field"),
        (["--type", "RunOption"], "did you mean `RunOptions`?"),
        (["--to", "yaml"], "the formats are"),
        (["--nonsense"], "No such option"),
    ],
)
def test_bad_input_exits_2_and_keeps_the_output(arguments, message):
    Path("out.pb").write_bytes(b"old")
    done = tfmsgs("convert", "-o", "out.pb", *arguments, input="nothing: 1")
    assert done.returncode == 2
    assert message in done.err
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"out.pb": b"old"}


def test_files_are_laid_over_each_other():
    Path("base.pbtxt").write_text(
        'log_device_placement: true device_filters: "/job:a" placement_period: 1'
    )
    Path("prod.json").write_text('{"log_device_placement": false, "device_filters": ["/job:b"]}')
    done = tfmsgs(
        "convert",
        "base.pbtxt",
        "prod.json",
        "-",
        "--set",
        "placement_period=3",
        input="placement_period: 2 device_count { key: 'GPU' value: 0 }",
    )
    expected = 'device_count { key: "GPU" value: 0 } placement_period: 3 device_filters: "/job:b"'
    assert (done.out.split(), done.err) == (expected.split(), "")
    assert "log_device_placement: true" in tfmsgs("convert", "prod.json", "base.pbtxt").out


def test_a_go_file_without_a_package_gets_a_warning():
    arguments = "convert", "--set", "placement_period=1", "-o", "c.go"
    assert "--package" in tfmsgs(*arguments).err
    assert tfmsgs(*arguments, "--package", "p", "--name", "Config").err == ""
    assert Path("c.go").read_text().startswith("package p\n")
    assert Path("c.go").read_text().endswith("var Config = []byte{0x18, 0x01}\n")


def test_editing_in_place_keeps_the_format_and_loses_nothing():
    def edit(*flags):
        return tfmsgs("convert", "s.pbtxt", "--set", "placement_period=2", "-o", "s.pbtxt", *flags)

    dump(ConfigProto(), "s.pbtxt", "serving")
    assert edit().err == ""
    text = Path("s.pbtxt").read_text()
    assert text == dumps(ConfigProto(placement_period=2), "serving")
    text = text.replace("enable_model_warmup: true", 'session_target: "t"')
    Path("s.pbtxt").write_text(text.replace("period: 2", "period: 1"))
    assert "leaves model warm-up off" in edit().err
    assert "would lose `session_target`" in edit("--to", "text").err
    assert Path("s.pbtxt").read_text() == text
    Path("main.go").write_text("package main\nvar c = []byte{16, 3}")
    assert tfmsgs("convert", "main.go", "-o", "main.go").returncode == 2


def test_binary_is_never_written_to_a_terminal():
    status, shown = on_terminal("convert", "--set", "placement_period=1", "--to", "binary")
    assert status == 2
    assert "not written to a terminal" in shown


def test_check():
    Path("good.pbtxt").write_text("placement_period: 1")
    Path("bad.pbtxt").write_text("intra_op_parallelism_threads: -1")
    Path("run.pbtxt").write_text("inter_op_thread_pool: 1")
    assert tfmsgs("check", "good.pbtxt").returncode == 0
    assert "run-pool-missing" in tfmsgs("check", "good.pbtxt", "--run-options", "run.pbtxt").out
    assert (
        "gpu-count-ignored"
        in tfmsgs("check", "-", "--gpus", 1, input='device_count { key: "GPU" value: 2 }').out
    )

    done = tfmsgs("check", "good.pbtxt", "bad.pbtxt", "--json")
    (finding,) = json.loads(done.out)["findings"]
    assert (done.returncode, finding["file"], finding["rule"]) == (
        1,
        "bad.pbtxt",
        "intra-op-negative",
    )
    done = tfmsgs("check", "missing", "bad.pbtxt")
    assert done.returncode == 2
    assert "bad.pbtxt: error: intra_op_parallelism_threads" in done.out


def test_check_layers():
    Path("base.pbtxt").write_text("gpu_options{per_process_gpu_memory_fraction:0.5}")
    Path("prod.json").write_text(
        '{"gpu_options":{"experimental":{"virtual_devices":[{"memory_limit_mb":[100]}]}}}'
    )
    files = "base.pbtxt", "prod.json"
    assert tfmsgs("check", *files).out == "base.pbtxt: no findings\nprod.json: no findings\n"
    done = tfmsgs("check", "--layers", *files, "--json")
    (finding,) = json.loads(done.out)["findings"]
    assert (done.returncode, finding["rule"]) == (1, "virtual-devices-with-fraction")
    mended = tfmsgs(
        "check", "--layers", *files, "-", input="gpu_options{per_process_gpu_memory_fraction:0}"
    )
    assert mended.out == "base.pbtxt + prod.json + standard input: no findings\n"
    assert tfmsgs("check", "--layers", "--one-process", *files).returncode == 2


@pytest.mark.parametrize(
    ("other", "warning"),
    [("{}", "only a.json clears log_device_placement\n"), ("log_device_placement: false", ""), ("log_device_placement: true", "")],
)  # fmt: skip
def test_diff_tells_where_equal_messages_differ_as_overlays(other, warning):
    Path("a.json").write_text('{"log_device_placement": false}')
    done = tfmsgs("diff", "a.json", "-", input=other)
    assert (done.returncode, done.err.rpartition("differ: ")[2]) == ("true" in other, warning)


def test_check_and_help_need_no_docstrings():
    optimized = {**os.environ, "PYTHONOPTIMIZE": "2"}
    done = in_new_process("check", "-", input="intra_op_parallelism_threads: -1", env=optimized)
    assert (done.returncode, "[intra-op-negative]" in done.out) == (1, True)
    assert "Examples:" in in_new_process("check", "--help", env=optimized).out


def test_diff():
    Path("a.hex").write_text("1003")
    assert tfmsgs("diff", "a.hex", "-", input="intra_op_parallelism_threads: 3").returncode == 0
    new = "gpu_options { per_process_gpu_memory_fraction: nan } rpc_options { }"
    done = tfmsgs("diff", "a.hex", "-", input=new)
    assert done.returncode == 1
    assert done.out.splitlines()[::2] == [
        "intra_op_parallelism_threads: 3 -> 0",
        "rpc_options: (absent) -> {}",
    ]
    changes = json.loads(tfmsgs("diff", "a.hex", "-", "--json", input=new).out)["changes"]
    assert changes[1] == {
        "path": "gpu_options.per_process_gpu_memory_fraction",
        "old": None,
        "new": "NaN",
    }
    assert tfmsgs("diff", "-", "-").returncode == 2


@pytest.mark.parametrize("command", [["check"], ["convert"], ["diff", os.devnull]])
@not_on_windows("control characters in names of files")
def test_users_text_stays_text(command):
    dump(ConfigProto(device_count={HOSTILE: 1}), "[blue]\x1b[31m.pb")
    done = tfmsgs(*command, "[blue]\x1b[31m.pb")
    assert "[red]" in done.out
    assert not set(done.out + done.err) & {"\x1b", "\x9b"}


@pytest.mark.parametrize("command", list(COMMANDS))
def test_help_has_examples(command):
    assert f"  tfmsgs {command} " in tfmsgs(command, "--help").out
