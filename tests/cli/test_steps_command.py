"""The options of `tfmsgs steps`, and how its report reads."""

import csv
import io
import json
import re
import shutil
from pathlib import Path

import pytest
from rich.cells import cell_len

from support import DATA, as_typed, on_terminal, tfmsgs
from support.traces import CPU, op, step
from tfconfig_msgs import dump

RUNS = DATA / "runs"


@pytest.fixture
def runs(monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    for name, copy in ("before", "old"), ("before_again", "same"), ("after", "new"):
        shutil.copytree(RUNS / name, copy)


@pytest.mark.parametrize(
    ("line", "before", "now"),
    [
        ("new/*.pb --against 'old/*.pb'", 30, 30),
        ("new --against old --against=same/step01.pb", 31, 30),
        ("--against old/step01.pb new/step01.pb", 1, 1),
        ("--against old/step01.pb old/step02.pb old/step03.pb", 1, 2),
        ("new/step01.pb --top 3 new/step02.pb --against old --by node", 30, 2),
    ],
)
def test_the_sides_of_against(runs, line, before, now):
    report = json.loads(as_typed(f"tfmsgs steps {line} --json").stdout)
    assert (report["against"]["steps"], report["steps"]) == (before, now)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("new/*.pb --against old/*.pb", "write --against 'old/step*.pb' with the quotes"),
        ("--against old/*.pb new/*.pb", "old/step02.pb would count as part of the new run"),
        ("new --against 'old/*.json'", "no file matches"),
        ("new --fail-above 5", "needs --against"),
        ("new --against old --fail-above nan", "takes a percentage"),
        ("new --against old/step01.pb --fail-above 5", "has 1 before and 30 now"),
        ("new --depth 2", "needs --by scope"),
        ("new --top 0", "a number from 1, or all"),
        ("new --csv --json", "one table"),
    ],
)
def test_wrong_usage(runs, line, message):
    done = as_typed(f"tfmsgs steps {line}")
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("now", "before", "percent", "status"),
    [
        ("new", "old", "33%", 1),
        ("new", "old", "34", 1),
        ("new", "old", "135", 0),
        ("old", "same", "5", 0),
        ("old", "same", "0", 2),
        ("old", "new", "0", 0),
    ],
)
def test_the_gate(runs, now, before, percent, status):
    """The medians are 1,810 us for old, 1,796 us for same, and 2,417 us for new.

    The means are 1,959 and 4,598 us, so the total is 134.7% slower.
    """
    done = tfmsgs("steps", now, "--against", before, "--fail-above", percent)
    assert done.returncode == status
    assert done.out.count("(30 steps)") == 2


def test_the_comparison_and_its_plot(runs):
    done = tfmsgs("steps", "new", "--against", "old", "--by", "scope", "--plot", "plot.svg")
    assert re.search(r"slower +layer1\n.* noise +layer0\n", done.out)
    picture = Path("plot.svg").read_text()
    assert "Per step: 1.81 ms before, 2.42 ms now" in picture
    assert "before (30 steps)" in picture


def test_the_critical_path_is_the_median_steps_and_adds_up():
    for span in 50, 10, 20:
        devices = {
            CPU: [op("a = A()", 1, 2), op("b = B(a)", 6, 1)],
            "/host:CPU": [op("h", 1, span)],
        }
        dump(step(devices), f"{span}.pb")
    done = tfmsgs("steps", ".", "--critical-path", "--json")
    path = json.loads(done.out)["critical_path"]
    assert (path["step"], path["work_us"], path["wait_us"], path["last_wait_us"]) == (
        "20.pb",
        3,
        17,
        14,
    )
    assert [(node["node"], node["wait_us"]) for node in path["nodes"]] == [("a", 0), ("b", 3)]


def test_rows_are_ranked_and_shared_by_self_time():
    top = json.loads(tfmsgs("steps", RUNS / "not-inlined.pb", "--json").out)["rows"][0]
    assert (top["name"], round(top["share"], 2)) == ("_MklMatMul", 0.97)


@pytest.mark.parametrize("columns", [60, 80])
def test_the_report_fits(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    arguments = "steps", RUNS / "lstm-train.pb.gz", "--by", "node", "--critical-path", "--top", 3
    piped = tfmsgs(*arguments).out
    assert max(map(len, piped.splitlines())) <= columns
    assert re.search(r"12.2 ms +48.9% +12.2 ms .*Stateful.*\.\.\..*/Const\n", piped)
    assert "318 more rows" in piped
    assert "shortened" in piped
    assert "kind" not in piped


def test_a_wide_terminal_shortens_nothing():
    status, shown = on_terminal("steps", RUNS / "lstm-train.pb.gz", "--by", "node", columns=300)
    assert (status, "shortened" in shown) == (0, False)


def test_wide_letters_fit():
    dump(step({CPU: [op(f"{'層' * 70} = A()", 1, 135_268)]}), "step.pb")
    report = tfmsgs("steps", "step.pb").out
    assert max(map(cell_len, report.splitlines())) <= 80
    assert "Span 135 ms" in report


def test_top_all_and_csv_have_all_rows():
    names = [f"n{number}" for number in range(20)] + ["=cmd|x", 'a,"b"\x1b']
    dump(step({CPU: [op(f"{name} = A()", 1, 50 - n) for n, name in enumerate(names)]}), "step.pb")
    everything = tfmsgs("steps", "step.pb", "--by", "node", "--top", "all").out
    assert ("n19" in everything, "more row" in everything) == (True, False)
    rows = list(
        csv.DictReader(io.StringIO(tfmsgs("steps", "step.pb", "--by", "node", "--csv").out))
    )
    assert [row["name"] for row in rows] == [*names[:20], "'=cmd|x", 'a,"b"\\x1b']
    assert (rows[0]["self_us"], rows[0]["op"]) == ("50.0", "A")


def test_a_plot_keeps_both_ends_of_a_name():
    tail = "layer/" * 15 + "MatMul"
    dump(
        step({CPU: [op(f"{side}/{tail} = A()", 1, 5) for side in ("model", "gradient")]}), "step.pb"
    )
    assert tfmsgs("steps", "step.pb", "--by", "node", "--plot", "plot.svg").returncode == 0
    captions = re.findall(r"<!-- (\w+)/.*\.\.\..*/MatMul -->", Path("plot.svg").read_text())
    assert sorted(captions) == ["gradient", "model"]


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("--against all/*/ new", "'all/*/'"),
        ("--against all/old/ all/other/ all/p/", "'all/o*/'"),
        ("--against all/old/ all/other/", None),
        ("--against 'all/*/' new", None),
        ("--against old new same", None),
    ],
)
def test_folders_that_the_shell_has_expanded_are_pointed_out(runs, line, pattern):
    for name in "all/old", "all/other":
        shutil.copytree("old", name)
    if "all/p" in line:
        shutil.copytree("old", "all/p")
    done = as_typed(f"tfmsgs steps {line}")
    warning = (
        "warning: all/other/ counts as part of the new run. If it is an old one, write "
        f"--against {pattern} with the quotes\n"
    )
    assert (done.returncode, done.stderr) == (0, warning if pattern else "")


@pytest.mark.links
def test_a_file_counts_once_on_a_side(runs):
    Path("link.pb").symlink_to("new/step01.pb")
    done = tfmsgs("steps", *["new/step01.pb"] * 4, "link.pb", "--against", "old", "--json")
    report = json.loads(done.out)
    assert (report["steps"], report["against"]["verdict"]) == (1, "too few steps")
    assert "more than once, and counts once; 4 steps left out" in done.err
    done = tfmsgs("steps", "new", "--against", "old", "--against", "link.pb")
    assert done.err == "warning: both sides have 1 file in common, which hides a change\n"


ACCOUNT = DATA / "account"


def test_the_report_leads_with_the_account(runs):
    done = tfmsgs("steps", ACCOUNT / "tf-retracing.xplane.pb.gz", "--plot", "plot.svg")
    assert done.out.splitlines()[:4] == [
        "Wall time: 49.6 ms a step, in 6 steps",
        "compile 96%, input 0%, compute 0%, host 3%, between 0%",
        "Bound by compilation: `scaled_step` was traced in 6 of 6 steps.",
        "- Pass tensors, not Python numbers, and create the tf.function once.",
    ]
    assert "<!-- compile 96% -->" in Path("plot.svg").read_text()


def test_a_slow_callback_fails_the_gate_and_is_placed(runs):
    old, new = (ACCOUNT / f"keras-{name}.xplane.pb.gz" for name in ("healthy", "slow-callback"))
    done = tfmsgs("steps", new, "--against", old, "--fail-above", 5)
    assert (done.returncode, done.err.startswith("failed: ")) == (1, True)
    assert re.search(r"\+50\.\d ms .* between\n", done.out)
    assert "Each side is a single capture" in done.out
    assert "single capture" not in tfmsgs("steps", "new", "--against", "old").out


def test_the_gate_says_what_to_do_where_it_cannot_tell():
    for side, spans in ("a", [100] * 5), ("b", [90, 110, 120, 130, 140]):
        Path(side).mkdir()
        for number, span in enumerate(spans):
            dump(step({CPU: [op("a = A()", 1, span)]}), f"{side}/{number}.pb")
    done = tfmsgs("steps", "b", "--against", "a", "--fail-above", 5)
    assert done.returncode == 2
    assert done.err.startswith("cannot tell: the median is 20.0% slower") and "30 steps" in done.err
