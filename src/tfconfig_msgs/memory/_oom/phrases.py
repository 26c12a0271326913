"""Finds the phrases of out-of-memory texts in a log, whatever prefix or spacing a paste has."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, cast

from tfconfig_msgs.memory._oom.sizes import SIZE

Kind = Literal[
    "head", "bin", "wanted", "region", "chunk", "by_size", "group", "total", "pool", "summary",
    "limit", "in_use", "largest", "old_head", "tensor", "xla", "sizeless", "detected", "node",
    "eager_op", "usage", "user", "other_users", "jax", "harmless",
]  # fmt: skip
Values = tuple[str, ...]  # A pattern's groups. Those that did not match are empty.

_SIZE = f"({SIZE})"
_COUNT = "([0-9]{1,19})(?![0-9])"
_NAME = r"([\w.-]{1,100})"
_NODE = r"""([^ "'|{}\[\]\\]{1,2000})"""
_PATTERNS: dict[Kind, str] = {
    "head": r"(external/(?:tsl|xla)/\S{1,100} )?"  # Only JAX is built under these paths.
    rf"Allocator \({_NAME}\) ran out of memory trying to allocate {_SIZE}"
    rf"(?: \(rounded to {_COUNT}\)(?: from the \w{{5}} end)?( ?requested by op(?: {_NODE})?)?)?",
    "harmless": "this is not a failure",
    "bin": rf"{_SIZE} in use in bin\. {_SIZE} client-requested in use",
    "wanted": f"Bin for {_SIZE} was",
    "region": f"Next region of size {_COUNT}",
    "chunk": rf"(InUse|Chunk|Free) at \w{{1,20}} (?:next [0-9]{{1,20}} )?of size {_COUNT}",
    "by_size": "Summary of in-use Chunks by size",
    "group": f"{_COUNT} Chunks of size {_COUNT} totalling",
    "total": f"Sum Total of in-use chunks: {_SIZE}",
    "pool": f"(?:total_region_allocated_bytes_|Total bytes in pool): {_COUNT} "
    f"memory_limit_: {_COUNT} available",
    "summary": f"rounded request {_SIZE}, total free in pool {SIZE}, largest free chunk "
    rf"usable by \w{{5}} end {_SIZE}, unallocated bytes {_SIZE}, pool size {_SIZE}, "
    f"pool limit {_SIZE}",
    # Other programs print such words too, but seldom with nothing after the number.
    "limit": rf'Limit: {_SIZE}(?=$|"| \|| InUse)',
    "in_use": f"InUse: {_SIZE}",
    "largest": f"LargestFreeBlock: {_SIZE}",
    "old_head": rf"Ran out of memory trying to allocate {_SIZE}\. See logs",
    "tensor": r"OOM when allocating tensor (?:with shape ?|of shape )\[([0-9, ]{0,600})\]"
    rf"(?: and type (\w{{1,30}}))?(?: on \S{{1,300}} by allocator {_NAME})?",
    "xla": "(?:Out of memory (?:while trying to allocate|allocating)|Failed to allocate request "
    rf"for) {_SIZE}(?: \({_COUNT}B\))?(?: with allocator {_NAME})?",
    "sizeless": r'failed to allocate memory(?=$|"| \[)|Dst tensor is not initialized',
    "detected": f"Detected at node '?{_NODE}",
    "node": rf"\[\[(?:\{{\{{node|node|Node:) {_NODE}",
    "eager_op": rf"\[Op:{_NODE}\]",
    "usage": rf"Current usage from device: \S{{1,300}} allocator: {_NAME}",
    "user": f"((?=[0-9.]{{1,22}}(?:[KMGTPE]i)?B){SIZE}) from {_NODE}",
    "other_users": f"Remaining {_COUNT} nodes with {_SIZE}",
    "jax": "(?:Xla|Jax)RuntimeError",
}
_PHRASE = re.compile(
    r"(?<!\w)(?:" + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()) + ")"
)
# Every phrase has one of these words. Looking for them is much faster.
_has_keyword = re.compile(
    rb"memory|failure|Bin|region|Chunk|chunk|InUse|Free|Limit|OOM|request|Dst|node|Node|Op:|usage"
    rb"|from|RuntimeError"
).search
_TENSOR = re.compile(_PATTERNS["tensor"])
_GOES_ON = re.compile(r"(?: and(?: type)?| on(?: \S+(?: by(?: allocator)?)?)?)?")
_LONGEST_EXCEPTION = 400  # Characters.
_COLOR = re.compile(r"\x1b\[[0-9;]{0,20}m")
_GROUP_COUNTS = {kind: re.compile(pattern).groups for kind, pattern in _PATTERNS.items()}
# A dump has thousands of these. Their order says nothing, so a run of them is only counted.
_LISTS: dict[Kind, Kind] = {
    "bin": "bin",
    "region": "chunk",
    "chunk": "chunk",
    "group": "group",
    "user": "user",
}


@dataclass(slots=True)
class Phrase:
    """One phrase with its `values`, or a run of like lines with a count of each one's values."""

    kind: Kind
    line: int
    values: Values = ()
    rows: Counter[Values] = field(default_factory=Counter)


class PhraseFinder:
    def __init__(self) -> None:
        self.phrases: list[Phrase] = []
        self._unfinished: tuple[int, str] | None = None  # An exception's line, and its start.

    def read(self, number: int, line: bytes) -> None:
        if not (self._unfinished or _has_keyword(line)):
            return
        text = _COLOR.sub("", line.decode(errors="replace"))
        # A JSON log or a printed exception has its line breaks escaped.
        text = " ".join(text.replace("\\n", " ").split())
        if self._unfinished:
            start, words = self._unfinished
            self._go_on(start, f"{words} {text.lstrip('>#| ')}".rstrip())
        if (start := text.rfind("OOM when")) >= 0:
            self._keep_if_unfinished(number, text[start:])
        for match in _PHRASE.finditer(text):
            kind = cast(Kind, match.lastgroup)
            first = _PHRASE.groupindex[kind]
            self._add(kind, number, match.groups("")[first : first + _GROUP_COUNTS[kind]])

    def _go_on(self, line: int, words: str) -> None:
        """A mail or a web page wraps the exception's sentence over several lines."""
        if match := _TENSOR.match(words):
            last = self.phrases[-1] if self.phrases else None
            if last and (last.kind, last.line) == ("tensor", line):
                self.phrases.pop()
            self._add("tensor", line, match.groups(""))
        self._keep_if_unfinished(line, words)

    def _keep_if_unfinished(self, line: int, words: str) -> None:
        match = _TENSOR.match(words)
        is_done = len(words) > _LONGEST_EXCEPTION or (
            match and (match[3] or not _GOES_ON.fullmatch(words, match.end()))
        )
        self._unfinished = None if is_done else (line, words)

    def _add(self, kind: Kind, line: int, values: Values) -> None:
        last = self.phrases[-1] if self.phrases else None
        if kind == "harmless":
            if last and last.kind == "head" and line - last.line <= 1:
                self.phrases.pop()
        elif kind in _LISTS:
            if not last or last.kind != _LISTS[kind]:
                last = Phrase(_LISTS[kind], line)
                self.phrases.append(last)
            last.rows[("Region", *values) if kind == "region" else values] += 1
        else:
            self.phrases.append(Phrase(kind, line, values))
