"""Joins phrases into one `Dump` for each failure, however often it was printed."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field

from tfconfig_msgs.memory._oom.forms import FORMS, HEADS, RANKS
from tfconfig_msgs.memory._oom.ordering import INTERLEAVED, in_order
from tfconfig_msgs.memory._oom.phrases import Phrase
from tfconfig_msgs.memory._oom.sizes import Size, aligned, exact, is_same_request, parse_size

# Bytes per item, by the C++ type name in the exception. A string's size depends on the release.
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
_NEAR = 8  # An exception names its node within this many lines.
_USUAL_ALLOCATORS = [
    "GPU_0_bfc",
    "gpu_host_bfc",
    "gpu_async_0",
    "bfc_cpu_allocator_for_gpu",
    "mklcpu",
    "cpu",
]


@dataclass
class Dump:
    """All that a log says of one failure. `parts` are those of the allocator's own dump."""

    line: int
    parts: dict[str, Phrase] = field(default_factory=dict)
    others: dict[str, Phrase] = field(default_factory=dict)  # The first phrase of each kind.
    allocator: str | None = None
    op: str | None = None
    request: Size | None = None
    shape: tuple[int, ...] | None = None
    by_node: Counter[str] = field(default_factory=Counter)
    other_nodes_bytes: int = 0

    def has(self, *kinds: str) -> bool:
        return any(kind in self.parts or kind in self.others for kind in kinds)

    def text(self, kind: str, group: str) -> str:
        phrase = self.parts.get(kind) or self.others.get(kind)
        return phrase.values[group] if phrase else ""

    def size(self, kind: str, group: str = "size") -> Size | None:
        return parse_size(text) if (text := self.text(kind, group)) else None

    def rows(self, kind: str) -> Counter[tuple[str, ...]]:
        return self.parts[kind].rows if kind in self.parts else Counter()

    def is_allocation(self) -> bool:
        """Whether this failure is of a kind that an allocator's dump can go with."""
        roles = {FORMS[kind].role for kind in self.others if kind in FORMS}
        return "other error" not in roles

    def is_pinned(self) -> bool:
        return (self.allocator or "").endswith("_host_bfc") or self.has("pinned")


def join(phrases: list[Phrase]) -> list[Dump]:
    phrases = in_order(phrases)
    joiner = _Joiner()
    for index, phrase in enumerate(phrases):
        joiner.add(phrase, phrases[index + 1 : index + 3])
    return joiner.finish()


class _Joiner:
    def __init__(self) -> None:
        self._dumps: list[Dump] = []
        self._open: Dump | None = None  # The allocator's dump that is being read.
        self._blamed: Dump | None = None  # The dump of the last error.
        self._by_request: dict[int, Dump] = {}
        self._before: dict[str, Phrase] = {}
        self._setup: dict[tuple[str, str], Phrase] = {}  # By kind, and by the number of a GPU.
        self._refusals: dict[str, Phrase] = {}  # Refusals that no failure has followed yet.

    def add(self, phrase: Phrase, following: list[Phrase]) -> None:
        kind = phrase.kind
        role = FORMS[kind].role if kind in FORMS else None
        if kind == INTERLEAVED:
            is_after_head = self._open is not None and self._open.line == phrase.line
            dump = self._open if self._open and is_after_head else self._new(phrase.line)
            dump.others[kind], self._open = phrase, None
        elif kind == "traceback":
            self._before.clear()
        elif kind == "killed" and "large" not in self._before:
            return  # A process can be killed for any reason.
        elif kind == "usage":
            self._add_usage(phrase, following)
        elif role == "part":
            self._add_part(phrase)
        elif role in ("error", "other error"):
            self._add_error(phrase, following)
        elif role == "refusal":
            self._refusals.setdefault(kind, phrase)
        elif role == "before":
            self._before[kind] = phrase
        elif role == "setup":
            self._setup[kind, phrase.values.get("number", "")] = phrase
        elif role == "after" and self._blamed:
            self._blamed.others.setdefault(kind, phrase)

    def finish(self) -> list[Dump]:
        """Gives the dumps. The allocator retries with less, so refusals of one kind count once."""
        for kind, phrase in self._refusals.items():
            if not any(dump.has(kind, "context") for dump in self._dumps):
                self._new(phrase.line).others[kind] = phrase
        return self._dumps

    def _new(self, line: int) -> Dump:
        self._dumps.append(Dump(line))
        return self._dumps[-1]

    def _add_part(self, phrase: Phrase) -> None:
        dump, kind = self._open, phrase.kind
        if dump and kind == next(reversed(dump.parts)) and phrase.rows:
            dump.parts[kind].rows.update(phrase.rows)  # Another thread wrote into the list.
            return
        if (
            dump is None
            or kind in HEADS
            or RANKS[kind] <= RANKS[next(reversed(dump.parts))]
            or not _fits(dump, phrase, None)
        ):
            dump = self._open = self._new(phrase.line)
        dump.parts[kind] = phrase
        self._describe(dump, phrase)

    def _add_error(self, phrase: Phrase, following: list[Phrase]) -> None:
        node, eager_op = self._op_near(phrase, following)
        if FORMS[phrase.kind].role == "error":
            request = _request(phrase)
            same_size = self._by_request.get(aligned(request.value)) if request else None
            candidates = filter(None, [*self._dumps[-1:], same_size])
            fitting = [
                seen for seen in candidates if seen.is_allocation() and _fits(seen, phrase, node)
            ]
        else:
            fitting = [seen for seen in self._dumps[-1:] if _repeats(seen, phrase)]
        dump = self._blamed = fitting[0] if fitting else self._new(phrase.line)
        dump.others = self._before | {phrase.kind: phrase} | dump.others
        self._before.clear()
        dump.op = dump.op or node
        self._describe(dump, phrase)
        dump.op = dump.op or eager_op

    def _describe(self, dump: Dump, phrase: Phrase) -> None:
        if (request := _request(phrase)) and not (dump.request and dump.request.is_exact):
            dump.request = request
            self._by_request[aligned(request.value)] = dump
        dump.allocator = dump.allocator or _allocator(phrase)
        dump.op = dump.op or phrase.values.get("op") or None
        dump.shape = _shape(phrase) if dump.shape is None else dump.shape
        if not dump.is_allocation():
            return
        gpu = re.fullmatch("(?:GPU|gpu_async)_([0-9]+)(?:_bfc)?", dump.allocator or "")
        for key in ("rematerialization", ""), ("device", gpu[1] if gpu else ""):
            if key in self._setup:
                dump.others.setdefault(key[0], self._setup[key])
        kind = "pinned refused" if dump.is_pinned() else "region refused"
        if kind in self._refusals and "cpu" not in (dump.allocator or ""):
            dump.others.setdefault(kind, self._refusals.pop(kind))

    def _op_near(self, error: Phrase, following: list[Phrase]) -> tuple[str | None, str | None]:
        """The exception's node, and the eager op or function that it names."""
        node = self._before["detected"].values["op"] if "detected" in self._before else None
        if following and abs(following[0].line - error.line) <= _NEAR:
            if following[0].kind == "node":
                return following[0].values["op"], None
            if following[0].kind == "eager op":
                return node, following[0].values["op"]
        return node, None

    def _add_usage(self, phrase: Phrase, following: list[Phrase]) -> None:
        dump = self._blamed or self._open
        if dump is None or not (dump.is_allocation() and _fits(dump, phrase, None)):
            dump = self._blamed = self._new(phrase.line)
        dump.allocator = dump.allocator or _allocator(phrase)
        if dump.by_node:  # The report is printed with each copy of the exception.
            return
        for part in following:
            if part.kind == "user":
                for (size, node), count in part.rows.items():
                    dump.by_node[node] += parse_size(size).value * count
            elif part.kind == "other users":
                dump.other_nodes_bytes = parse_size(part.values["size"]).value
            else:
                break


def _request(phrase: Phrase) -> Size | None:
    if text := phrase.values.get("exact") or phrase.values.get("request"):
        return parse_size(text)
    shape, item_size = _shape(phrase), _ITEM_SIZES.get(phrase.values.get("dtype", ""))
    if shape is None or item_size is None or math.prod(shape) >= 2**63:
        return None
    return exact(math.prod(shape) * item_size)


def _shape(phrase: Phrase) -> tuple[int, ...] | None:
    if "shape" not in phrase.values:
        return None
    # A blank within a number is where the line was wrapped.
    return tuple(map(int, "".join(phrase.values["shape"].split()).replace(",", " ").split()))


def _allocator(phrase: Phrase) -> str | None:
    """The allocator that a phrase names, or None if the name is only the start of a usual one."""
    name = phrase.values.get("allocator", "").rstrip(".")
    start = re.sub("[0-9]+", "0", name)
    is_cut = any(usual.startswith(start) and usual != start for usual in _USUAL_ALLOCATORS)
    return None if is_cut and phrase.kind not in HEADS else name


def _fits(dump: Dump, phrase: Phrase, node: str | None) -> bool:
    """Whether a phrase can be about this failure."""
    request, allocator = _request(phrase), _allocator(phrase)
    if request and dump.request and not is_same_request(request, dump.request):
        return False
    if allocator and dump.allocator and allocator != dump.allocator:
        return False
    # A dump's own op need not be the exception's node: it can be a function, or a fused op.
    return bool(dump.parts) or not node or dump.op in (None, node)


def _repeats(dump: Dump, phrase: Phrase) -> bool:
    """Whether the phrase repeats the dump's. A copy that was cut lacks some of the values."""
    earlier = dump.others.get(phrase.kind)
    return earlier is not None and all(
        value in ("", earlier.values[name]) for name, value in phrase.values.items()
    )
