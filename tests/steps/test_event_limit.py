import gzip

import pytest

from support.profiles import FIRST_RECORD, at, host, record, xspace
from support.traces import CPU, op, step
from tfconfig_msgs import DecodeError
from tfconfig_msgs._profiles import limits
from tfconfig_msgs._runtime.wire import delimited


def profile(count):
    """Runs of short events, between which stands a long one. Its text has the events' tag."""
    events = [at("a:A", n, 1, note='"' * (200 if n % 700 == 699 else 1)) for n in range(count)]
    return xspace(host(*events[:900]), host(*events[900:]))


def stats(count):
    return step({CPU: [op("a = A()", 1 + n, 1) for n in range(count)]}).SerializeToString()


def metadata(count):
    return delimited(1, stats(count))


def event_file(count):
    return FIRST_RECORD + record(tagged_run_metadata={"tag": "t", "run_metadata": metadata(count)})


@pytest.mark.parametrize("build", [profile, stats, metadata, event_file])
def test_the_limit_is_exact(loaded, monkeypatch, build):
    monkeypatch.setattr(limits, "MAX_EVENTS", 1600)
    assert len(loaded(build(1600))[0].events()) == 1600
    with pytest.raises(DecodeError, match="more than 1,600 events, which is the limit"):
        loaded(build(1601))


def test_a_small_file_of_empty_events_is_refused_before_it_is_parsed(loaded):
    line = delimited(3, b"\x22\x00" * 50_000_000)
    data = gzip.compress(delimited(1, delimited(2, b"/host:CPU") + line), 1)
    with pytest.raises(DecodeError, match="more than 20,000,000 events"):
        loaded(data)
