import json
import os
import re
from pathlib import Path

import pytest

from support import in_new_process, tfmsgs
from support.logs import LOGS, MIB, allocate, log, text_of

SESSION = LOGS / "tf2.22-session-bfc.log.gz"
LEAK = LOGS / "keras/tf2.22-log-leak-bfc.log.gz"
DUMP = LOGS / "oom/tf2.22-oom-fragmented-bfc.log.gz"


@pytest.fixture
def report(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def paragraphs(*arguments):
        done = tfmsgs("memory", *arguments)
        assert (done.returncode, done.err) == (0, "")
        assert max(map(len, done.out.splitlines())) <= 80
        return [" ".join(paragraph.split()) for paragraph in done.out.split("\n\n")]

    return paragraphs


def as_json(*arguments, **options):
    return json.loads(tfmsgs("memory", "--json", *arguments, **options).out)


def test_a_session(report):
    assert "peak of at least 412 KiB in call 2 (step 3)" in report(SESSION)[0]
    document = as_json("-", "--top", 3, input=SESSION.read_bytes())
    (allocator,) = document["allocators"].values()
    assert (allocator["peak_bytes"], len(allocator["at_peak"])) == (421632, 3)
    assert document["untracked_allocations"] == 401


def test_one_allocator():
    two = log(allocate(1, 1), allocate(2, 1, "gpu")).read()
    assert list(as_json("-", "--allocator", "gpu", input=two)["allocators"]) == ["gpu"]


def test_a_leak_is_in_the_first_lines_and_calls_have_numbers(report):
    first, *rest = report(LEAK, "--top", 5)
    assert "grows by 256 KiB a call: tiled [256, 256]" in first
    assert "5 of 20 calls are shown" in rest[-1]
    assert not re.search("[0-9]{10}|: 0 bytes", " ".join([first, *rest]))
    assert "calls are shown" not in report(LEAK, "--top", 20)[-1]


def test_json_has_exact_growth_and_raw_ids():
    (allocator,) = as_json(LEAK)["allocators"].values()
    assert [(g["kernel"], g["bytes_per_call"]) for g in allocator["growth"]] == [("tiled", 262144)]
    assert f"step_id: {allocator['peak_step']} " in text_of(LEAK)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("eager", "far higher: most frees have no allocation"),
        ("xla", "far higher: XLA"),
        ("predict", "far higher: building the model"),
        ("eagerleak", "grows by 1 buffer of unknown size a call"),
        ("adam", "56 buffers of unknown size, which may be large"),
    ],
)
def test_the_first_lines_say_what_the_log_cannot_show(report, name, words):
    first = report(LOGS / f"keras/tf2.22-log-{name}-bfc.log.gz")[0]
    assert words in first
    assert ("far higher" in first) == (name != "adam")


def test_a_dump_without_records(report):
    first, chunks = report(DUMP)
    assert "Fill failed to get 16 MiB" in first
    assert "limit 64 MiB, in use 34 MiB, largest free chunk 7 MiB Cause: fragmented." in first
    assert "21 MiB 3 7 MiB" in chunks
    (failure,) = as_json(DUMP)["failures"]
    assert (failure["cause"], failure["requested_bytes"]) == ("fragmented", 16 * MIB)
    assert failure["chunks"][0] == {"bytes": 7 * MIB, "count": 3}


def test_a_part_of_a_dump_says_what_is_missing(report):
    (first,) = report(LOGS / "oom/tf2.22-oom-fragmented-quiet.log.gz")
    assert "Missing: the chunks, the statistics" in first


def test_a_dump_among_records_names_the_holders(report):
    assert "at that moment 30 MiB 100.0% block/" in report(LOGS / "small/oom_with_log.log")[2]


def test_the_holders_shares_are_of_all_that_is_in_use(report, tmp_path):
    head = "Allocator (bfc) ran out of memory trying to allocate 1.0MiB"
    lines = log(allocate(2**20, 1, "bfc", "held"), head, "Limit: 4194304", "InUse: 4194304")
    (tmp_path / "oom.log").write_bytes(lines.read())
    text = " ".join(report(tmp_path / "oom.log"))
    assert "1 MiB 25.0% held ... and 3 MiB that the records do not show" in text


def test_a_dump_has_nothing_to_plot():
    done = tfmsgs("memory", DUMP, "--plot", "plot.png")
    assert done.returncode == 2
    assert "fragmented" in done.out
    assert "nothing to plot" in done.err
    assert "TF_CPP_VMODULE" in done.err


def test_a_full_temporary_folder_is_not_blamed_on_the_log(tmp_path):
    resource = pytest.importorskip("resource")
    kernels = (allocate(8, id, kernel="k" * 10_000 + str(id)) for id in range(1, 600))
    Path("train.log").write_text("\n".join(kernels))
    done = in_new_process(
        "memory",
        "train.log",
        env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB)),
    )
    advice = "for a temporary file; set TMPDIR to another folder"
    assert (done.returncode, done.err) == (2, f"error: {tmp_path}: File too large, {advice}\n")


CAPTURE = LOGS / "profiles/tf2.12-leak-bfc.xplane.pb.gz"


def test_a_profile_leads_with_the_capacity_the_older_part_and_the_leak(report):
    first, holders, *_ = report(CAPTURE)
    assert "peak of 8.75 MiB in step 12, 3.4% of 256 MiB. 2.03 MiB of it is older" in first
    assert "grows by 512 KiB a step: hidden [128, 1024]" in first
    assert "Before the capture" not in first
    assert "op, at the peak 6.47 MiB 73.9% hidden" in holders
    (allocator,) = as_json("-", input=CAPTURE.read_bytes())["allocators"].values()
    assert (allocator["limit_bytes"], allocator["older_at_peak_bytes"]) == (256 * MIB, 2130688)


def test_a_higher_peak_before_the_capture_is_told(report):
    first = report(LOGS / "profiles/tf2.22-spike-bfc.xplane.pb.gz")[0]
    assert "Before the capture it reached 128 MiB" in first
    assert "Nothing that the capture shows grows over its 10 steps" in first


def test_too_few_calls_cannot_tell(report):
    assert "Cannot tell whether memory grows" in report(SESSION)[0]


def test_a_log_folder_is_read_and_plotted(tmp_path):
    (tmp_path / "a.xplane.pb.gz").write_bytes(CAPTURE.read_bytes())
    done = tfmsgs("memory", tmp_path, "--plot", tmp_path / "a.png")
    assert (done.returncode, done.err) == (0, "")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_profile_without_events_and_a_folder_without_one_are_refused(tmp_path):
    plain = LOGS / "profiles/tf2.22-leak-plain.xplane.pb.gz"
    for path, words in (plain, "TF_CPU_ALLOCATOR_USE_BFC"), (tmp_path, "holds no profile"):
        done = tfmsgs("memory", path)
        assert (done.returncode, done.out) == (2, "")
        assert words in done.err
        assert str(path) in done.err


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("disk-full", "Resource exhausted at line 1: WriteFile failed Cause: not memory."),
        ("xla-buffers", "One call of the program needs about 29 GiB at once."),
    ],
)
def test_other_forms_of_an_error(report, name, words):
    assert words in report(LOGS / f"texts/{name}.txt")[0]
