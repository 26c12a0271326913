"""A damaged paste gives what the whole text gives, or None. Other tests hold that to the truth."""

import io
import random
import re
import textwrap

import pytest

from support.logs import LOGS, MIB, OOM_TRUTH, TEXT_TRUTH, TEXTS, text_of
from tfconfig_msgs import memory

DAMAGED = "cut-in-a-number.txt", "wrapped-97.txt", "two-gpus.txt"
NAMES = [*OOM_TRUTH, *(name for name in TEXT_TRUTH if name not in DAMAGED)]
SIZES = "requested_bytes", "limit_bytes", "in_use_bytes", "largest_free_bytes", "program_bytes"
FIELDS = *SIZES, "cause", "shape", "allocator"


def whole(name):
    return text_of(f"oom/{name}") if name in OOM_TRUTH else (TEXTS / name).read_text()


def failures(text):
    return memory.failures(io.StringIO(text))


def figures(failure):
    return [getattr(failure, field) for field in (*FIELDS, "op", "chunks", "by_node", "advice")]


def is_right_or_none(failure, truth):
    def agrees(field):
        value, expected = getattr(failure, field), getattr(truth, field)
        if field not in SIZES or None in (value, expected):
            return value in (None, expected)
        # An exception has the request before BFC rounds it up.
        error = 255 if field == "requested_bytes" else 0
        is_rounded = field in failure.rounded + truth.rounded
        return abs(value - expected) <= error + is_rounded * max(52, expected * 0.006)

    return all(map(agrees, FIELDS))


def check(text, truths):
    found = failures(text)
    assert len(found) <= len(truths), text
    for failure in found:
        assert any(is_right_or_none(failure, truth) for truth in truths), (failure, text)
        assert failure.advice


def cuts(text, count):
    """Half of them are at or in a number that is not a prefix's."""
    choose = random.Random(0).choices
    numbers = [match.span() for match in re.finditer(r"(?<=[a-z:] )\s*[0-9][0-9.,]*\w*", text)]
    in_numbers = [place for start, end in numbers for place in range(start, end + 1)] or [0]
    return choose(range(len(text)), k=count // 2) + choose(in_numbers, k=count // 2)


@pytest.mark.parametrize("count", [10, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", NAMES)
def test_a_cut_at_any_character(name, count):
    text = whole(name)
    truths = failures(text)
    for place in cuts(text, count):
        for part in text[:place], text[:place] + "\n", text[place:]:
            check(part, truths)


def wrapped(text, width):
    return "".join(
        line[start : start + width] + "\n"
        for line in text.splitlines()
        for start in range(0, len(line) or 1, width)
    )


@pytest.mark.parametrize("stride", [33, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", NAMES)
def test_a_wrap_at_any_width_loses_nothing_of_a_dump(name, stride):
    text = whole(name)
    truths = failures(text)
    for width in range(60, 161, stride):
        found = failures(wrapped(text, width))
        assert len(found) == len(truths), width
        assert all(map(is_right_or_none, found, truths)), width
        if "Chunk" in text:  # A few lines need not show their width.
            assert list(map(figures, found)) == list(map(figures, truths)), width


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_other_ways_to_wrap(name):
    text = whole(name)
    truths, lines = failures(text), text.splitlines()
    for width in 61, 80, 127:
        check("\n".join(textwrap.fill(line, width) for line in lines) + "\n", truths)
        check(re.sub(" +\n", "\n", wrapped(text, width)), truths)
        # Without one width, nothing shows which lines belong together.
        check("".join(wrapped(line, width + n % 40) for n, line in enumerate(lines)), truths)


def interleaved(first, second, seed):
    """The statistics are written at once."""
    queues = [re.split(r"(?m)^(?=.*\.cc:)", text)[::-1] for text in (first, second)]
    choose, lines = random.Random(seed).choice, []
    while any(queues):
        lines.append(choose([queue for queue in queues if queue]).pop())
    return "".join(lines)


def dump_on_gpu(name, number):
    text = text_of(f"oom/{name}").replace("bfc_cpu_allocator_for_gpu", f"GPU_{number}_bfc")
    lines = text.splitlines(keepends=True)
    start, end = (
        next(n for n, line in enumerate(lines) if re.search(words, line))
        for words in ("ran out of memory", r"[*_x]{100}")
    )
    return re.sub(r" \d+(?= bfc_allocator)", f" 70{number}", "".join(lines[start : end + 1]))


@pytest.mark.parametrize("has_threads", [True, False])
@pytest.mark.parametrize("seed", range(10))
def test_two_gpus_dumps_are_parted_by_their_threads_or_lose_their_figures(seed, has_threads):
    dumps = [
        dump_on_gpu(f"tf2.22-oom-{name}-bfc.log.gz", n)
        for n, name in enumerate(("full", "regions"))
    ]
    truths = [failure for dump in dumps for failure in failures(dump)]
    text = interleaved(*dumps, seed)
    text = text if has_threads else re.sub(r" 70\d ", " ", text)
    found = sorted(failures(text), key=lambda failure: failure.allocator)
    assert [one.requested_bytes for one in found] == [one.requested_bytes for one in truths]
    assert [one.cause for one in found] == (["full", "fragmented"] if has_threads else [None, None])
    for place in cuts(text, 10):
        check(text[:place], truths)
        check(text[place:], truths)


def test_a_lone_head_takes_nothing_from_another_gpus_dump():
    head = "Allocator (GPU_1_bfc) ran out of memory trying to allocate 7.00MiB.\n"
    found = failures(head + whole("tiny-limit.txt"))
    assert [(one.allocator, one.cause) for one in found] == [
        ("GPU_1_bfc", None),
        ("GPU_0_bfc", "full"),
    ]


def test_a_decimal_comma_changes_nothing():
    text = whole("tf2.12-oom-fragmented-bfc.log.gz")
    commas = re.sub(r"\.(?=\d+[KMG]iB)", ",", text)
    assert list(map(figures, failures(commas))) == list(map(figures, failures(text)))


@pytest.mark.parametrize(("in_use", "read"), [("    2048", 2048), ("    20", None)])
def test_the_last_statistic_is_whole_if_it_is_aligned(in_use, read):
    (failure,) = failures(f"Stats:\nLimit:    3072\nInUse:{in_use}\n")
    assert (failure.limit_bytes, failure.in_use_bytes) == (3072, read)


def test_figures_that_contradict_each_other_are_dropped():
    text = (LOGS / "small/oom_dump_bytes.log").read_text()
    (failure,) = failures(re.sub(r"Limit: +8192", "Limit: 81", text))
    assert (failure.limit_bytes, failure.cause) == (None, None)


@pytest.mark.parametrize("before", range(4080, 4100, 3))
def test_a_dump_late_in_a_long_log_is_read_whole(before):
    (failure,) = failures("loss 0.5\n" * before + whole("wrapped-97.txt"))
    assert (failure.cause, failure.largest_free_bytes) == ("fragmented", 32 * MIB)
