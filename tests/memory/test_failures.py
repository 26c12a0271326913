"""Real out-of-memory dumps with planted causes, whole and as people paste them."""

import csv
import io
import json
import re
import textwrap

import pytest

from support.logs import LOGS, MIB, OOM_TRUTH, allocate, free, log, text_of
from tfconfig_msgs import memory

COMPLETE = [name for name, truth in OOM_TRUTH.items() if truth["failures"][0].get("recount")]
FRAGMENTED = [f"tf{release}-oom-fragmented-bfc.log.gz" for release in ("1.15", "2.12", "2.22")]


def failures(text):
    return memory.failures(io.StringIO(text))


def figures(failure):
    return (
        failure.cause,
        failure.requested_bytes,
        failure.in_use_bytes,
        failure.largest_free_bytes,
    )


def planted(name):
    return [
        (f["cause"], f["requested_bytes"], f["recount"]["in_use"], f["recount"]["largest_free"])
        for f in OOM_TRUTH[name]["failures"]
    ]


def lines_of(name, first, end):
    """From the line with `first` to that before `end`."""
    text = text_of(f"oom/{name}")
    return text[text.rfind("\n", 0, text.index(first)) + 1 : text.rfind("\n", 0, text.index(end))]


@pytest.mark.parametrize("name", COMPLETE)
def test_every_complete_dump_gives_what_was_planted(name):
    found = memory.failures(LOGS / "oom" / name)
    assert list(map(figures, found)) == planted(name)
    for failure in found:
        assert failure.limit_bytes == (4096 if "roomy" in name else 64) * MIB
        assert sum(size * count for size, count in failure.chunks.items()) == failure.in_use_bytes
        assert failure.missing == []
        assert failure.op


def as_colab_csv(text):
    rows = io.StringIO()
    csv.writer(rows).writerows(["Mar 1, 2025", "WARNING", line] for line in text.split("\n")[::-1])
    return "Timestamp,Level,Message\n" + rows.getvalue()


PASTES = {
    "tabs lost": lambda text: text.replace("\t", ""),
    "blanks squeezed": lambda text: re.sub("[ \t]+", " ", text),
    "CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "quoted": lambda text: text.replace("\n", "\n> "),
    "no-break blanks": lambda text: text.replace("  ", "\xa0 "),
    "no prefixes": lambda text: re.sub(r"(?m)^.*\.cc:\d+\] ", "", text),
    "colored": lambda text: re.sub("(?m)^.+", "\x1b[0;31m\\g<0>\x1b[0m", text),
    "one line": lambda text: text.replace("\n", " "),
    "a JSON log": lambda text: json.dumps({"message": text}),
    "newest first": as_colab_csv,
}


@pytest.mark.parametrize("name", FRAGMENTED)
@pytest.mark.parametrize("paste", PASTES)
def test_a_paste_gives_the_same(name, paste):
    assert list(map(figures, failures(PASTES[paste](text_of(f"oom/{name}"))))) == planted(name)


@pytest.mark.parametrize("name", FRAGMENTED)
def test_a_head_gives_the_request_and_no_cause(name):
    (failure,) = failures(lines_of(name, "ran out of memory", "Bin (4096)"))
    assert figures(failure) == (None, 16 * MIB, None, None)
    assert failure.missing == ["the chunks", "the statistics"]


@pytest.mark.parametrize("name", FRAGMENTED)
def test_a_tail_gives_the_cause_and_no_made_up_chunk(name):
    text = text_of(f"oom/{name}")
    (failure,) = failures(text[text.index("Summary of in-use") :])
    ((cause, request, in_use, largest_free),) = planted(name)
    stated = largest_free if "2.22" in name else None
    assert figures(failure) == (cause, request, in_use, stated)
    assert failure.missing == ["the head", "the chunks"]


def test_without_the_pools_size_two_causes_remain():
    text = text_of("oom/tf2.12-oom-fragmented-bfc.log.gz")
    (failure,) = failures(text[text.index("Limit:") :])
    assert failure.cause is None
    assert "fragmented, or the system refused" in failure.explanation


@pytest.mark.parametrize("name", [*FRAGMENTED, "tf2.22-oom-padding-bfc.log.gz"])
def test_no_cut_gives_a_wrong_figure(name):
    lines, (truth,) = text_of(f"oom/{name}").splitlines(), planted(name)
    places = range(len(lines))
    for part in [lines[:end] for end in places] + [lines[start:] for start in places]:
        found = memory.failures(log(*part))
        assert len(found) <= 1
        for failure in found:
            cause, *sizes = figures(failure)
            assert cause in (None, truth[0])
            for size, true_size in zip(sizes, truth[1:], strict=True):
                assert size is None or abs(size - true_size) <= 0.006 * MIB * bool(failure.rounded)


def test_a_quiet_log_lacks_the_cause():
    (failure,) = memory.failures(LOGS / "oom/tf2.22-oom-fragmented-quiet.log.gz")
    assert (failure.op, figures(failure)) == ("Fill", (None, 16 * MIB, None, None))


def test_the_plain_allocator_gives_only_an_exception():
    (failure,) = memory.failures(LOGS / "oom/tf2.22-oom-huge-plain.log.gz")
    assert (figures(failure), failure.missing) == (("refused", 2**50, None, None), [])


def test_the_sentence_has_the_arithmetic():
    (failure,) = memory.failures(LOGS / "small/oom_dump_bytes.log")
    assert (failure.op, figures(failure)) == ("layer/MatMul", ("fragmented", 3072, 4096, 2048))
    assert failure.explanation == (
        "8 KiB less 4 KiB in use leaves 4 KiB, enough for 3 KiB, "
        "but the largest free chunk has 2 KiB."
    )


@pytest.mark.parametrize(("name", "is_padding"), [("padding", True), ("report", False)])
def test_padding_is_blamed_only_if_the_request_fits_without_it(name, is_padding):
    (failure,) = memory.failures(LOGS / f"oom/tf2.22-oom-{name}-bfc.log.gz")
    assert ("padding" in failure.explanation) == is_padding


def test_the_form_of_2017_has_its_request_at_the_end():
    (failure,) = failures("""
        I bfc_allocator.cc:660] Bin for 2.0KiB was 2.0KiB, Chunk State:
        I bfc_allocator.cc:678] Chunk at 0x1000 of size 2048
        I bfc_allocator.cc:687] Free at 0x1800 of size 1024
        I bfc_allocator.cc:700] Sum Total of in-use chunks: 2.0KiB
        Limit:  3072
        InUse:  2048
        W bfc_allocator.cc:275] Ran out of memory trying to allocate 2.0KiB.  See logs for memory state.
        W op_kernel.cc:993] Resource exhausted: OOM when allocating tensor with shape[512]""")
    assert figures(failure) == ("full", 2048, 2048, 1024)
    assert failure.rounded == ["requested_bytes"]


TENSOR = "OOM when allocating tensor with shape[3,5] and type {} on /GPU:0 by allocator GPU_0_bfc"


@pytest.mark.parametrize(
    ("text", "op", "size"),
    [
        (TENSOR.format("float") + "\n\t [[{{node a/b}}]]", "a/b", 60),
        (TENSOR.format("double") + "\n [[node a/b (defined at x.py:3) ]]", "a/b", 120),
        ("Detected at node 'a/b' defined at\n" + TENSOR.format("half"), "a/b", 30),
        (TENSOR.format("string") + " [Op:Fill]", "Fill", None),
        ("ResourceExhaustedError: failed to allocate memory [Op:AddV2]", "AddV2", None),
        ("XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory allocating 4000 bytes.", None, 4000),
        ("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 2.00GiB.", None, 2**31),
    ],
)
def test_an_exception_alone_is_one_failure_however_often_it_is_printed(text, op, size):
    (failure,) = failures("\n".join([text] * 3))
    assert (failure.op, failure.requested_bytes, failure.cause) == (op, size, None)
    assert failure.missing == ["the allocator's dump"]


@pytest.mark.parametrize("quote", ["", "> "])
@pytest.mark.parametrize("width", range(20, 100, 3))
def test_a_wrapped_exception_gives_the_same(width, quote):
    lines = [*textwrap.wrap("Error: " + TENSOR.format("float"), width), "[[{{node a/b}}]]"]
    (failure,) = failures("".join(f"{quote}{line}\n" for line in lines))
    assert (failure.op, failure.requested_bytes, failure.allocator) == ("a/b", 60, "GPU_0_bfc")


def test_a_wrap_within_a_number_does_not_split_it():
    (failure,) = failures(TENSOR.format("float").replace("3,5", "3,5\n00"))
    assert failure.requested_bytes == 3 * 500 * 4


def test_the_start_of_an_exception_does_not_join_other_text():
    assert failures("OOM when allocating tensor with\nsome other shape[3,5] and type float") == []


def test_exceptions_with_other_sizes_are_other_failures():
    text = TENSOR.format("float") + "\n" + TENSOR.format("float").replace("3,5", "300,5")
    assert [failure.requested_bytes for failure in failures(text)] == [60, 6000]


def test_this_is_not_a_failure():
    head = (
        "Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.00GiB with freed_by_count=0."
    )
    assert failures(head + " The caller indicates that this is not a failure, but may mean") == []
    assert [failure.requested_bytes for failure in failures(head)] == [2**31]


def test_other_programs_words_are_no_failure():
    assert failures("Limit: 10\n3 MiB from disk\nout of memory soon\n[[node a]]") == []


@pytest.mark.parametrize("release", ["1.15", "2.12", "2.22"])
def test_the_report_of_allocations_is_not_added_to_its_copy(release):
    (failure,) = memory.failures(LOGS / f"oom/tf{release}-oom-report-bfc.log.gz")
    assert sum(failure.by_node.values()) == 48 * MIB


def test_the_report_of_allocations_alone():
    (failure,) = memory.failures(LOGS / "small/oom_usage_report.log")
    assert failure.by_node == {"net/a": 10 * MIB, "net/b": 4 * MIB}
    assert (failure.allocator, failure.other_nodes_bytes) == ("GPU_0_bfc", MIB)


def test_records_show_who_held_the_memory():
    (failure,) = memory.failures(LOGS / "small/oom_with_log.log")
    assert (failure.op, failure.requested_bytes) == ("block/RandomUniform", 10_000_128)
    assert (failure.limit_bytes, failure.in_use_bytes) == (32 * MIB, 31_457_792)
    assert sum(failure.by_kernel.values()) == failure.in_use_bytes


def test_the_holders_are_those_of_that_moment_and_allocator():
    lines = [allocate(900, 1, "bfc", "before"), free(1, "bfc"), allocate(5, 2, "bfc", "held")]
    lines += [allocate(7, 1), "Allocator (bfc) ran out of memory trying to allocate 1.0KiB"]
    lines += [free(2, "bfc"), allocate(9, 3, "bfc", "after")]
    (failure,) = memory.failures(log(*lines))
    assert (failure.line, failure.by_kernel) == (5, {"held": 5})


def test_profile_points_to_failures():
    with pytest.raises(ValueError, match=r"memory\.failures"):
        memory.profile(LOGS / "small/oom_dump_bytes.log")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf_16_is_named(encoding):
    data = ("\ufeff" * (encoding != "utf-16") + TENSOR.format("float")).encode(encoding)
    with pytest.raises(ValueError, match="UTF-16"):
        memory.failures(io.BytesIO(data))


@pytest.mark.parametrize(("between", "op"), [(1, "a/b"), (20, None)])
def test_a_node_far_below_an_exception_is_not_its_own(between, op):
    text = "loss\n" * 50 + TENSOR.format("float") + "\nloss" * between + "\n[[{{node a/b}}]]"
    assert [failure.op for failure in failures(text)] == [op]


def test_half_of_the_statistics_count_as_missing():
    (failure,) = failures("Stats:\nLimit: 4.00MiB\n")
    assert (failure.limit_bytes, "the statistics" in failure.missing) == (4 * MIB, True)


@pytest.mark.parametrize(("free", "cause"), [("7.98M", "full"), ("7.99M", None), ("8.0M", None)])
def test_a_size_is_as_exact_as_its_decimals(free, cause):
    text = f"Attempting to allocate 8.00M. That was not possible. There are {free} free."
    assert [failure.cause for failure in failures(text)] == [cause]
