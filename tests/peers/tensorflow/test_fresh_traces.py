import json

import pytest
from tensorflow.python.client.timeline import Timeline

from support.traces import TRUTH, real
from tfconfig_msgs import steps, to_tensorflow


@pytest.mark.parametrize("name", TRUTH)
def test_names_and_times_are_timelines(name, tmp_path):
    stats = real(name).step_stats
    steps.write_trace(tmp_path / "trace.json", stats)
    ours, theirs = (
        sorted(
            (e["args"]["name"], e["name"], e["ts"], e["dur"])
            for e in json.loads(text)["traceEvents"]
            if e["ph"] == "X"
        )
        for text in (
            (tmp_path / "trace.json").read_text(),
            Timeline(to_tensorflow(stats)).generate_chrome_trace_format(),
        )
    )
    origin = min(event[2] for event in theirs)
    assert [event[:2] for event in ours] == [event[:2] for event in theirs]
    for (_, _, start, duration), (_, _, their_start, their_duration) in zip(
        ours, theirs, strict=True
    ):
        # Timeline has whole microseconds.
        assert (start, duration) == pytest.approx((their_start - origin, their_duration), abs=1)
