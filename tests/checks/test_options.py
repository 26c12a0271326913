"""`ignore`, what `check_together` returns, and the command's flags."""

import json
import pickle
from pathlib import Path

import pytest

from support import DATA, tfmsgs
from tfconfig_msgs import ConfigProto, Finding, RunOptions, check, check_together, load

VENDOR = DATA / "configs/vendor_optimizer.pbtxt"
ERROR_AND_WARNING = ConfigProto(device_count={"CPU": 0, "gpu": 0})


def test_ignore_leaves_out_just_those_rules():
    def rules(ignore):
        return [finding.rule for finding in check(ERROR_AND_WARNING, ignore=ignore)]

    assert rules([]) == ["no-cpu", "device-type-case"]
    assert rules(["no-cpu"]) == ["device-type-case"]
    assert rules(iter(["device-type-case", "no-cpu", "no-cpu"])) == []
    assert rules({"intra-op-fixed"}) == rules([])


def test_ignore_refuses_what_is_no_rule():
    with pytest.raises(ValueError, match="no rule `no_cpus`; did you mean `no-cpu`"):
        check(ConfigProto(), ignore=["no-cpu", "no_cpus"])
    with pytest.raises(TypeError, match=r"write \['no-cpu'\]"):
        check(ConfigProto(), ignore="no-cpu")
    with pytest.raises(TypeError, match="names of rules, not Finding"):
        check(ConfigProto(), ignore=check(ERROR_AND_WARNING))


def test_a_plug_ins_pass_is_allowed_for():
    (finding,) = check(load(VENDOR, ConfigProto))
    assert (finding.severity, finding.rule) == ("warning", "optimizer-unknown")
    assert "For a plug-in's pass, ignore this rule" in finding.message


@pytest.mark.parametrize("gpus", [None, 0, 1])
def test_tensorflows_own_default_config_has_no_findings(gpus):
    assert check(load(DATA / "configs/tf_default_config.pb", ConfigProto), gpus=gpus) == []


def test_findings_come_config_by_config_and_tell_which():
    later = ConfigProto(intra_op_parallelism_threads=2, device_count={"CPU": 0})
    findings = check_together(ConfigProto(device_count={"gpu": 0}), ConfigProto(), later)
    assert [(finding.config_index, finding.rule) for finding in findings] == [
        (0, "device-type-case"),
        (2, "no-cpu"),
        (2, "intra-op-fixed"),
    ]
    assert check_together() == []
    assert check_together(later) == check(later)
    with pytest.raises(TypeError, match="expected ConfigProto, got RunOptions"):
        check_together(later, RunOptions())


def test_a_finding_names_the_earlier_config():
    def message(index):
        own_pools = [ConfigProto(session_inter_op_thread_pool=[{}])] * index
        sharing = [ConfigProto(inter_op_parallelism_threads=count) for count in (1, 2)]
        return check_together(*own_pools, *sharing)[0].message

    assert message(0).startswith("The 1st config has made the pool, with 1 thread.")
    places = [message(index).split()[1] for index in (1, 2, 3, 10, 20)]
    assert places == ["2nd", "3rd", "4th", "11th", "21st"]


def test_a_finding_pickled_before_it_had_an_index_opens():
    (old,) = pickle.loads((DATA / "stored/0.1.0/objects.pickle").read_bytes())["findings"]
    new = Finding(old.severity, old.rule, old.path, old.message)
    assert "config_index" not in vars(old)
    assert (old, repr(old), hash(old)) == (new, repr(new), hash(new))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, threads in ("two", 2), ("four", 4), ("error", -1):
        Path(name).write_text(f"intra_op_parallelism_threads: {threads}")


def test_the_command_as_a_gate(files):
    assert tfmsgs("check", VENDOR).returncode == 1
    done = tfmsgs("check", VENDOR, "--fail-on", "error")
    assert (done.returncode, "[optimizer-unknown]" in done.out) == (0, True)
    assert tfmsgs("check", VENDOR, "error", "--fail-on", "error").returncode == 1
    assert tfmsgs("check", "missing", VENDOR, "--fail-on", "error").returncode == 2
    ignoring = "--ignore", "optimizer-unknown", "--ignore", "intra-op-negative"
    done = tfmsgs("check", VENDOR, "error", *ignoring)
    assert (done.returncode, done.out.count("no findings")) == (0, 2)


@pytest.mark.parametrize(
    ("flag", "value", "problem"),
    [
        ("--ignore", "optimiser-unknown", "did you mean `optimizer-unknown`?"),
        ("--tensorflow", "1.14", "no TensorFlow release"),
        ("--fail-on", "errors", "'warning', 'error'"),
    ],
)
def test_a_wrong_flag_is_refused_before_any_file_is_read(files, flag, value, problem):
    done = tfmsgs("check", "missing", flag, value)
    assert (done.returncode, problem in done.err, "missing" in done.err) == (2, True, False)


def test_the_command_for_a_release():
    done = tfmsgs("check", "-", "--tensorflow", "2.4.1", input="experimental { use_tfrt: true }")
    assert (done.returncode, done.out.count("\n")) == (1, 1)
    assert "TensorFlow 2.4 lacks this field, which came in 2.5." in done.out


def test_the_command_for_one_process(files):
    assert tfmsgs("check", "two", "four").returncode == 0
    done = tfmsgs("check", "--one-process", "two", "four", "two")
    assert done.returncode == 1
    assert [line.split(": ")[:2] for line in done.out.splitlines()] == [
        ["two", "no findings"],
        ["four", "warning"],
        ["two", "no findings"],
    ]
    (row,) = json.loads(tfmsgs("check", "--one-process", "two", "four", "--json").out)["findings"]
    assert list(row) == ["file", "severity", "rule", "path", "message"]
    assert (row["file"], row["rule"]) == ("four", "intra-op-fixed")
    done = tfmsgs("check", "--one-process", "missing", "two", "four")
    assert (done.returncode, done.out) == (2, "")
