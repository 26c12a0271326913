"""A report's headline claims no more than its input shows."""

from pathlib import Path

import pytest

from support import DATA, tfmsgs


def report(*arguments):
    return " ".join(tfmsgs(*arguments).out.split())


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("verdicts/leak-every-eighth.pb.gz", "rose by 16 MiB: d1/BiasAdd. Cannot tell whether"),
        ("verdicts/leak-slow.pb.gz", "grows by 64 KiB a step"),
        ("verdicts/leak-below-the-floor.pb.gz", "Cannot tell whether memory grows: mklcpu"),
        ("verdicts/xla.log.gz", "Cannot tell whether memory grows: XLA"),
        ("memory/profiles/tf2.22-fit-bfc.xplane.pb.gz", "Nothing that the capture shows grows"),
    ],
)
def test_what_grows(path, said):
    text = report("memory", DATA / path)
    assert said in text and ("Nothing" in text) == ("Nothing" in said)
    assert "Python's own memory" in text


def test_the_warning_of_a_large_allocation_is_no_failure():
    text = (DATA / "faults/out-of-memory/host-killed.txt").read_text()
    Path("log.txt").write_text(text.replace("Killed", ""))
    assert "alone is no failure" in tfmsgs("memory", "log.txt").err


@pytest.mark.parametrize(("name", "is_wall"), [("session-slow-feed", False), ("fit.pb.gz", True)])
def test_the_time_inside_run_is_no_wall_time(name, is_wall):
    text = report("steps", DATA / "verdicts" / name)
    assert ("Wall time" in text, "between 0%" in text) == (is_wall, is_wall)
