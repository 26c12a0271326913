import json
import random
from itertools import pairwise

import pytest

from support import DATA
from support.traces import CPU, GPU, op, real, run, step
from tfconfig_msgs import FormatWarning, steps


def nodes(one):
    return [event.node for event in steps.critical_path(one)]


def test_the_planted_path():
    path = steps.critical_path(*run("planted-path.pb"))
    assert [e.node for e in path[1:-1]] == ["slow_py", "on_path/MatMul", "on_path/Sum", "add"]
    assert (path[1].start_us - path[0].start_us - path[0].duration_us) // 1000 == 14


def chains(inputs, node):
    yield from ([*chain, node] for source in inputs[node] for chain in chains(inputs, source))
    if not inputs[node]:
        yield [node]


@pytest.mark.parametrize("seed", range(100))
def test_against_a_search_of_all_chains(seed):
    """Each node starts a delay after its last input, so the longest chain decides the end."""
    generator = random.Random(seed)
    inputs, cost, end, devices = {}, {}, {}, {CPU: [], "/cpu:1": []}
    for node in map(str, range(12)):
        inputs[node] = generator.sample(list(end), generator.randint(0, min(3, len(end))))
        delay, duration = generator.randint(1, 10**6), generator.randint(0, 10**6)
        cost[node] = delay + duration
        end[node] = max((end[source] for source in inputs[node]), default=0) + cost[node]
        spelt = ", ".join(generator.choice(["{}", "{}:1", "^{}"]).format(s) for s in inputs[node])
        entry = op(f"{node} = Op({spelt})", end[node] - duration, duration)
        devices[generator.choice(list(devices))].append(entry)
    every = (chain for node in inputs for chain in chains(inputs, node))
    assert nodes(step(devices)) == max(every, key=lambda chain: sum(map(cost.get, chain)))


def test_the_path_crosses_devices():
    assert nodes(real("tf2.22-two-cpus.pb")) == ["_arg_x_0_0", "a", "b", "_retval_b_0_0"]


def test_a_timeline_gives_the_path_of_its_message():
    message, timeline = (
        steps.load(DATA / f"profiles/tf2.22-session-step20.{end}")
        for end in ("pb", "timeline.json")
    )
    assert nodes(*timeline) == nodes(*message)
    assert "out/MatMul" in nodes(*timeline)


def test_a_loop_makes_it_a_guess():
    with pytest.warns(FormatWarning, match="links are guesses"):
        path = steps.critical_path(*run("lstm-train.pb.gz"))
    assert all(a.start_us + a.duration_us <= b.start_us + 1e-6 for a, b in pairwise(path))
    assert sum(event.op == "NextIteration" for event in path) >= 19


@pytest.mark.parametrize(
    ("device", "label", "note"), [(GPU, "b = B(a)", "its launch"), (CPU, "b = B()", "no chain")]
)
def test_caveats(device, label, note, recwarn):
    assert nodes(step({CPU: [op("a = A()", 1, 1), op("b = B(a)", 2, 1)]})) == ["a", "b"]
    assert not recwarn
    with pytest.warns(FormatWarning, match=note):
        assert nodes(step({device: [op("a = A()", 1, 1), op(label, 2, 1)]}))[-1] == "b"


def test_a_profile_has_none():
    with pytest.warns(FormatWarning, match="a profile does not record the inputs"):
        assert nodes(steps.load(DATA / "profiles/tf2.22-keras")[0]) == []


def test_a_circle_of_instants_ends():
    assert sorted(nodes(step({CPU: [op("a = A(b)", 1, 0), op("b = B(a)", 1, 0)]}))) == ["a", "b"]


def test_the_trace_marks_it(tmp_path):
    stats = step({CPU: [op("a = A()", 1, 2), op("x = X()", 1, 1), op("b = B(x, a)", 4, 3)]})
    steps.write_trace(tmp_path / "trace.json", stats)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    marks = [e for e in events if e.get("cat") == "critical"]
    assert [(e["ph"], e["ts"]) for e in marks] == [("b", 0), ("e", 2), ("b", 3), ("e", 6)]
    assert [(e["args"]["name"], e["args"]["wait_ns"]) for e in marks[::2]] == [
        ("a", 0),
        ("b", 1000),
    ]
