import gzip
import io
import json
import re
import tracemalloc
from collections import Counter
from datetime import datetime, timedelta, timezone

import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

from support.logs import LOGS, TRUTH, allocate, free, log, record
from support.schema import messages
from tfconfig_msgs import FormatWarning, MemoryLogStep, MemoryLogTensorDeallocation, memory
from tfconfig_msgs.memory._log.fast_parser import MATCHERS, to_captures, to_message
from tfconfig_msgs.pb import log_memory_pb2

CLASSES = [
    getattr(log_memory_pb2, name) for name in log_memory_pb2.DESCRIPTOR.message_types_by_name
]
FREED = MemoryLogTensorDeallocation(allocation_id=1, allocator_name="cpu")


@pytest.mark.parametrize("name", TRUTH)
def test_real_logs_read_as_text_format_reads_them(name):
    lines = gzip.decompress((LOGS / name).read_bytes()).decode().splitlines()
    records = list(memory.read(LOGS / name))
    assert Counter(type(r.message).__name__[9:] for r in records) == TRUTH[name]["records"]
    for found in records:
        body = re.search(r"__ \w+ \{ (?:goo\.gle/\w+)?(.*)\}", lines[found.line - 1])[1]
        assert found.message == text_format.Parse(body, type(found.message)())
        assert found.time.year == 2026


NUMBERS = st.one_of(
    st.integers(0, 300),
    st.integers(-(2**63) - 1, 2**64),
    st.sampled_from([2**31, 9223 * 10**15 - 1, 2**63 - 1, 2**63, "010", "-0", "0x1f"]),
)
STRINGS = st.one_of(
    st.sampled_from(["", "cpu", "a } b", "é", r"\303\251", r"a\"b", "it's"]),
    st.text(" ab{}:#", max_size=5),
)


@st.composite
def bodies(draw):
    """Records in TensorFlow's order of fields, with values on both sides of the fast path's limits."""

    def fields(text):
        parts = []
        for name in text.split():
            value = {
                "deferred": st.sampled_from(["true", "false"]),
                "has_single_reference": st.just("true"),
                "dtype": st.sampled_from(["DT_FLOAT", "DT_INVALID", "3"]),
            }.get(name, NUMBERS)
            if name.endswith(("name", "operation", "handle")):
                value = STRINGS.map('"{}"'.format)
            parts += [f"{name}: {draw(value)} "] * draw(st.booleans())
        return "".join(parts)

    dims = "".join(f"dim {{ {fields('size')}}} " for _ in range(draw(st.integers(0, 3))))
    held = fields(
        "requested_bytes allocated_bytes allocator_name allocation_id has_single_reference ptr"
    )
    allocation = f"allocation_description {{ {held}}} " * draw(st.booleans())
    tensor = f"tensor {{ {fields('dtype')}shape {{ {dims}}} {allocation}}} "
    kind, own = draw(
        st.sampled_from(
            [
                ("Step", "step_id handle"),
                ("TensorAllocation", "step_id kernel_name"),
                ("TensorOutput", "step_id kernel_name index"),
                ("TensorDeallocation", "allocation_id allocator_name"),
                ("RawAllocation", "step_id operation num_bytes ptr allocation_id allocator_name"),
                ("RawDeallocation", "step_id operation allocation_id allocator_name deferred"),
            ]
        )
    )
    return kind, fields(own) + tensor * ("kernel" in own)


def test_the_fast_path_gives_what_text_format_gives():
    taken = Counter()

    @settings(max_examples=1500)
    @given(bodies())
    def compare(case):
        kind, body = case
        match = MATCHERS[kind.encode()](f"{{ {body}}}".encode(), 0)
        taken[kind, bool(match)] += 1
        if match:
            expected = text_format.Parse(body, getattr(log_memory_pb2, f"MemoryLog{kind}")())
            assert (
                to_message(kind.encode(), match.groups()).SerializeToString()
                == expected.SerializeToString()
            )
            assert to_message(*to_captures(expected)) == expected

    compare()
    assert len(taken) == 12 and min(taken.values()) > 10


@settings(max_examples=200)
@given(st.sampled_from(CLASSES).flatmap(lambda cls: messages(cls, depth=4)))
def test_any_message_reads_back(message):
    text = text_format.MessageToString(message, as_one_line=True, as_utf8=False)
    assert [r.message for r in memory.read(log(record(type(message).__name__[9:], text)))] == [
        message
    ]


@pytest.mark.parametrize(
    ("prefix", "time"),
    [
        ("", None),
        ("I tensorflow/core/framework/log_memory.cc:35] ", None),
        ("I1225 10:29:00.980607 77 log_memory.cc:34] ", None),
        ("2026-13-45 10:29:00.980607: I x.cc:34] ", None),
        ("2026-12-25 10:29:00.980607: I x.cc:34] ", datetime(2026, 12, 25, 10, 29, 0, 980607)),
        (
            "I0000 00:00:86400.920111    8519 x.cc:34] ",
            datetime(1970, 1, 2, 0, 0, 0, 920111, timezone.utc),
        ),
        (
            "2020-01-01T00:00:00.123456789Z stderr F 2026-12-25 10:29:00.000001: I x.cc:34] ",
            datetime(2026, 12, 25, 10, 29, 0, 1),
        ),
        (
            "[1,0]<stderr>: \x1b[36m2020-01-01T00:00:00.5+0100 ",
            datetime(2020, 1, 1, 0, 0, 0, 500000, timezone(timedelta(hours=1))),
        ),
    ],
)
@pytest.mark.parametrize("ending", ["", "\r", " timestamp 1700000000", " \x1b[0m", "{'loss': 0.1}"])
def test_prefixes_and_endings(prefix, time, ending):
    line = record(
        "TensorDeallocation", 'goo.gle/debugstr   allocation_id: 1 allocator_name: "cpu"', prefix
    )
    assert list(memory.read(log(b"\xff\x00junk", "", line + ending))) == [(FREED, 3, time)]


def test_every_kind_of_source(tmp_path):
    data = b"\xef\xbb\xbf\xff junk\r\n" + free(1).encode() + b"\r\n"
    (tmp_path / "log").write_bytes(data)
    (tmp_path / "log.gz").write_bytes(gzip.compress(data))
    with (
        (tmp_path / "log").open(encoding="utf-8") as text,
        gzip.open(tmp_path / "log.gz") as unzipped,
    ):
        sources = [
            tmp_path / "log",
            str(tmp_path / "log.gz"),
            text,
            unzipped,
            io.StringIO("\n" + free(1)),
            io.BytesIO(gzip.compress(data)),
        ]
        assert [list(memory.read(source)) for source in sources] == [[(FREED, 2, None)]] * 6
        assert not text.closed


def test_later_fields_and_types_do_not_lose_the_record():
    line = (
        allocate(8, 1)
        .replace("DT_UINT8", "DT_FLOAT3")
        .replace("tensor {", 'new: "x" more { a: 1 } tensor {')
    )
    (found,) = memory.read(log(line))
    assert found.message.tensor.allocation_description.requested_bytes == 8
    assert memory.profile(log(line)).allocators["cpu"].peak_bytes == 8


def test_a_label_inside_a_string_is_text():
    (found,) = memory.read(log(record("Step", r'handle: "\n__LOG_MEMORY__ MemoryLogStep { }"')))
    assert found.message == MemoryLogStep(handle="\n__LOG_MEMORY__ MemoryLogStep { }")


@pytest.mark.parametrize(
    "damaged",
    [
        allocate(8, 1)[:-2],
        record("Step", 'handle: "cut')[:-2],
        record("Step", "step_id: x"),
        record("Step", "step_id: 1 step_id: 2"),
        record("Step", 'step_id: 1 } handle: "h"'),
        record("Step", "step_id: 99999999999999999999"),
        record("Step", "a {" * 5000 + "}" * 5000),
        record("Step", 'handle: "X"').encode().replace(b"X", b"\xff"),
        record("Other", ""),
        "__LOG_MEMORY__",
        pytest.param(record("Step", f'handle: "{"x" * 2**20}"'), id="just too long"),
        pytest.param(record("Step", f'handle: "{"x" * 2**22}"'), id="far too long"),
    ],
    ids=lambda line: repr(line[-30:]),
)
def test_a_damaged_record_is_reported_and_the_rest_is_read(damaged):
    with pytest.warns(FormatWarning, match="^line 2: ") as caught:
        assert [r.line for r in memory.read(log(free(1), damaged, free(2)))] == [1, 3]
    assert len(caught) == 1
    profile = memory.profile(log(free(1), damaged, free(2)))
    assert (profile.bad_lines, profile.unmatched_frees) == (1, 2)
    assert profile.warnings[0].startswith("line 2: ")


def test_a_record_that_interrupts_another_survives():
    with pytest.warns(FormatWarning, match="line 1"):
        assert [r.message for r in memory.read(log(allocate(8, 1)[:75] + free(1) + free(1)))] == [
            FREED
        ] * 2


def test_a_json_log_is_named_as_the_cause():
    assert "JSON log" in memory.profile(log(json.dumps({"log": free(1)}))).warnings[0]


def test_only_the_first_bad_lines_are_named():
    with pytest.warns(FormatWarning) as caught:
        list(memory.read(log(*["__LOG_MEMORY__"] * 100)))
    assert (len(caught), str(caught[-1].message)) == (21, "80 more records are bad")
    profile = memory.profile(log(*["__LOG_MEMORY__"] * 100))
    assert (profile.bad_lines, len(profile.warnings)) == (100, 21)


def test_a_cut_gzip_file_keeps_what_came_before(tmp_path):
    (tmp_path / "log.gz").write_bytes((LOGS / "tf2.22-session-bfc.log.gz").read_bytes()[:-8])
    profile = memory.profile(tmp_path / "log.gz")
    assert (profile.allocators["bfc_cpu_allocator_for_gpu"].peak_bytes, profile.bad_lines) == (
        421632,
        1,
    )


def test_a_long_line_is_not_held():
    source = log(b"\r50%" * 2**23 + free(1).encode())
    tracemalloc.start()
    records = list(memory.read(source))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [r.message for r in records] == [FREED]
    assert peak < 2**23
