"""Joins phrases into one `Dump` for each failed allocation, however often it was printed."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from tfconfig_msgs.memory._oom.phrases import Kind, Phrase, Values
from tfconfig_msgs.memory._oom.sizes import Size, exact, parse_size

# The parts of a BFC dump, as it prints them. One that comes out of turn begins the next dump.
_ORDER: list[Kind] = [
    "head", "bin", "wanted", "chunk", "by_size", "group", "total", "pool", "summary", "limit",
    "in_use", "largest", "old_head",
]  # fmt: skip
_RANKS = {kind: rank for rank, kind in enumerate(_ORDER)}
# By the C++ names that the exception has. The size of a string's object depends on the release.
_ITEM_SIZES = {
    name: size
    for size, names in {
        1: "bool int8 uint8 qint8 quint8",
        2: "half bfloat16 int16 uint16 qint16 quint16",
        4: "float int32 uint32 qint32",
        8: "double int64 uint64 complex64",
        16: "complex128",
    }.items()
    for name in names.split()
}
_ALIGNMENT = 256  # BFC rounds each request up to this.
_NEAR = 6  # An exception names its node within so many lines.


@dataclass
class Dump:
    """All that a log says of one failure. `parts` are those of the allocator's own dump."""

    line: int
    parts: dict[Kind, Phrase] = field(default_factory=dict)
    allocator: str | None = None
    op: str | None = None
    request: Size | None = None
    has_exception: bool = False
    is_jax: bool = False
    by_node: Counter[str] = field(default_factory=Counter)
    other_nodes_bytes: int = 0

    def values(self, kind: Kind) -> Values | None:
        return self.parts[kind].values if kind in self.parts else None

    def rows(self, kind: Kind) -> Counter[Values]:
        return self.parts[kind].rows if kind in self.parts else Counter()


def join(phrases: list[Phrase]) -> list[Dump]:
    if _is_newest_first(phrases):
        phrases = sorted(phrases, key=lambda phrase: -phrase.line)
    joiner = _Joiner()
    for index, phrase in enumerate(phrases):
        joiner.add(phrase, phrases[max(index - 1, 0)], phrases[index + 1 : index + 3])
    # A lone `Limit: 10` is some other program's.
    return [dump for dump in joiner.dumps if dump.parts.keys() not in ({"limit"}, {"in_use"})]


def _is_newest_first(phrases: list[Phrase]) -> bool:
    """Colab shows its log that way."""
    parts = [phrase for phrase in phrases if phrase.kind in _RANKS]
    turns = Counter(
        _RANKS[first.kind] > _RANKS[second.kind]
        for first, second in pairwise(parts)
        if first.kind != second.kind and first.line != second.line
    )
    return turns[True] > max(turns[False], 1)


class _Joiner:
    def __init__(self) -> None:
        self.dumps: list[Dump] = []
        self._open: Dump | None = None  # The allocator's dump that is being read.
        self._blamed: Dump | None = None  # That of the last exception.
        self._by_request: dict[int, Dump] = {}

    def add(self, phrase: Phrase, previous: Phrase, following: list[Phrase]) -> None:
        if phrase.kind in _RANKS:
            self._add_part(phrase)
        elif phrase.kind in ("tensor", "xla", "sizeless"):
            self._add_exception(phrase, previous, following)
        elif phrase.kind == "usage":
            self._add_usage(phrase, following)

    def _new(self, line: int) -> Dump:
        self.dumps.append(Dump(line))
        return self.dumps[-1]

    def _add_part(self, phrase: Phrase) -> None:
        dump, kind = self._open, phrase.kind
        if dump and kind == next(reversed(dump.parts)) and phrase.rows:
            dump.parts[kind].rows.update(phrase.rows)  # Another thread wrote into the list.
            return
        request = _request_in(phrase)
        if (
            dump is None
            or _RANKS[kind] <= _RANKS[next(reversed(dump.parts))]
            or (request and dump.request and not _is_same_request(request, dump.request))
        ):
            dump = self._open = self._new(phrase.line)
        dump.parts[kind] = phrase
        self._note_request(dump, request)
        if kind == "head":
            jax_path, dump.allocator, _, _, _, op = phrase.values
            dump.op, dump.is_jax = op or None, bool(jax_path)

    def _note_request(self, dump: Dump, request: Size | None) -> None:
        if request and not (dump.request and dump.request.is_exact):
            dump.request = request
            self._by_request[_aligned(request.value)] = dump

    def _add_exception(self, phrase: Phrase, previous: Phrase, following: list[Phrase]) -> None:
        request, allocator = _exception(phrase)
        node, eager_op = _op_near(phrase, previous, following)
        candidates = [
            *self.dumps[-1:],
            self._by_request.get(_aligned(request.value)) if request else None,
        ]
        fitting = (dump for dump in candidates if dump and _fits(dump, request, allocator, node))
        dump = self._blamed = next(fitting, None) or self._new(phrase.line)
        self._note_request(dump, request)
        dump.allocator = dump.allocator or allocator
        dump.op = dump.op or node or eager_op
        dump.has_exception = True
        dump.is_jax |= previous.kind == "jax" and previous.line == phrase.line

    def _add_usage(self, phrase: Phrase, following: list[Phrase]) -> None:
        (allocator,) = phrase.values
        dump = self._blamed or self._open
        if dump is None or dump.allocator not in (None, allocator):
            dump = self._blamed = self._new(phrase.line)
        dump.allocator = allocator
        if dump.by_node:  # The report is printed with each copy of the exception.
            return
        for part in following:
            if part.kind == "user":
                for (size, node), count in part.rows.items():
                    dump.by_node[node] += parse_size(size).value * count
            elif part.kind == "other_users":
                dump.other_nodes_bytes = parse_size(part.values[1]).value
            else:
                break


def _request_in(part: Phrase) -> Size | None:
    if part.kind == "head":
        _, _, rounded, aligned, _, _ = part.values
        return parse_size(aligned or rounded)
    return parse_size(part.values[0]) if part.kind in ("wanted", "summary", "old_head") else None


def _exception(phrase: Phrase) -> tuple[Size | None, str | None]:
    """The request and the allocator."""
    if phrase.kind == "sizeless":
        return None, None
    if phrase.kind == "xla":
        size, exact_size, allocator = phrase.values
        return parse_size(exact_size or size), allocator.rstrip(".") or None
    shape, dtype, allocator = phrase.values
    # A blank within a number is where the line was wrapped.
    elements = math.prod(map(int, shape.replace(" ", "").replace(",", " ").split()))
    size_is_known = dtype in _ITEM_SIZES and elements < 2**63
    request = exact(elements * _ITEM_SIZES[dtype]) if size_is_known else None
    return request, allocator.rstrip(".") or None


def _op_near(
    exception: Phrase, previous: Phrase, following: list[Phrase]
) -> tuple[str | None, str | None]:
    """The exception's node, and the eager op or function that it names."""
    node = previous.values[0] if previous.kind == "detected" else None
    if following and abs(following[0].line - exception.line) <= _NEAR:
        if following[0].kind == "node":
            return following[0].values[0], None
        if following[0].kind == "eager_op":
            return node, following[0].values[0]
    return node, None


def _fits(dump: Dump, request: Size | None, allocator: str | None, node: str | None) -> bool:
    """Whether an exception can be about this failure."""
    if request and dump.request and not _is_same_request(request, dump.request):
        return False
    if allocator and dump.allocator and allocator != dump.allocator:
        return False
    # A dump's own op need not be the exception's node: it can be a function, or a fused op.
    return bool(dump.parts) or not node or dump.op in (None, node)


def _is_same_request(one: Size, other: Size) -> bool:
    return _aligned(one.low) <= _aligned(other.high) and _aligned(other.low) <= _aligned(one.high)


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT
