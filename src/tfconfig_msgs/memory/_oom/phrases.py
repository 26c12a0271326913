"""Finds the forms in a log, whatever prefix, spacing or wrapping a paste has."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from tfconfig_msgs.memory._oom.forms import FORMS
from tfconfig_msgs.memory._oom.wrapping import Line, starts_a_line, unwrappings

_BLOCK_LINES, _BLOCK_BYTES = 4096, 1 << 20  # The most that is searched at a time.
_REACH = 6  # A wrapped phrase lies within this many lines of its keyword.
_FEWEST_JOINS = 3  # Fewer lines of one width show no wrapping, unless joining them mends a phrase.
_LONGEST_PREFIX = 500
_KEYWORDS = "|".join(dict.fromkeys(form.keyword for form in FORMS.values()))
_DECORATION = re.compile(r"\x1b\[[0-9;]{0,20}m|\r{1,2}$|^(?:[>#|] ?)+|^\ufeff", re.MULTILINE)
_GOES_ON = "\n;"  # Stands for text that follows, so that a number before it is whole.


@dataclass(slots=True)
class Phrase:
    """One form with its groups, or a run of like lines with a count of each one's groups.

    `thread` and `source` are from the last prefix before it, or empty.
    """

    kind: str
    line: int
    values: dict[str, str] = field(default_factory=dict)
    rows: Counter[tuple[str, ...]] = field(default_factory=Counter)
    thread: str = ""
    source: str = ""


class _Reading(NamedTuple):
    """The matches in one way of joining a block's lines, and where each line of that starts."""

    matches: list[re.Match[str]]
    offsets: list[int]
    numbers: list[int]

    def figures(self) -> int:
        return sum(len(list(filter(None, match.groups()))) + 1 for match in self.matches)


class PhraseFinder:
    def __init__(self) -> None:
        self._phrases: list[Phrase] = []
        self._block: list[tuple[int, bytes]] = []
        self._size = 0

    def read(self, number: int, line: bytes) -> None:
        self._block.append((number, line))
        self._size += len(line)
        excess = max(len(self._block) // _BLOCK_LINES, self._size // _BLOCK_BYTES)
        if excess:
            # A block ends before a line that continues no other line, or else at twice its size.
            is_start = bool(starts_a_line(line[:200].decode(errors="replace")))
            if is_start or excess > 1:
                self._search(self._block[:-1], is_start)
                self._block, self._size = self._block[-1:], 0

    def finish(self) -> list[Phrase]:
        self._search(self._block, False)
        self._block = []
        return self._phrases

    def _search(self, block: list[tuple[int, bytes]], goes_on: bool) -> None:
        text = b"\n".join(line for _, line in block).decode(errors="replace")
        if not _keyword().search(text.replace("\n", "")):
            return
        numbers = (number for number, _ in block)
        lines = list(zip(numbers, _DECORATION.sub("", text).split("\n"), strict=True))
        ending = _GOES_ON if goes_on or _ends_aligned(lines) else ""
        best = _reading(lines, ending)
        for joined in unwrappings(lines):
            other = _reading(joined, ending)
            if other.figures() + (len(lines) - len(joined) >= _FEWEST_JOINS) > best.figures():
                best = other
        for match in best.matches:
            self._add(match, best.numbers[bisect_right(best.offsets, match.start()) - 1])

    def _add(self, match: re.Match[str], line: int) -> None:
        kind, groups = _pattern()[1][match.lastindex or 0]
        values = {name: match[index] or "" for name, index in groups.items()}
        thread, source = _prefix_before(match)
        last = self._phrases[-1] if self._phrases else None
        if kind == "harmless":
            if last and last.kind == "head" and line - last.line <= _REACH:
                self._phrases.pop()
        elif listed := FORMS[kind].list:
            if not last or (last.kind, last.thread) != (listed, thread):
                last = Phrase(listed, line, thread=thread)
                self._phrases.append(last)
            last.rows[tuple(values.values())] += 1
        else:
            self._phrases.append(Phrase(kind, line, values, thread=thread, source=source))


def _reading(lines: list[Line], ending: str) -> _Reading:
    has_keyword = _keyword().search
    hits = (index for index, (_, text) in enumerate(lines) if has_keyword(text))
    near = {index + shift for index in hits for shift in range(-_REACH, _REACH + 1)}
    texts, numbers = [], []
    for index in sorted(near.intersection(range(len(lines)))):
        number, text = lines[index]
        # A JSON log or a printed exception has its line breaks escaped.
        text = " ".join(text.replace("\\n", " ").split())
        if index + 1 not in near and index + 1 < len(lines):
            text += _GOES_ON
        if text:
            texts.append(text)
            numbers.append(number)
    offsets = list(accumulate((len(text) + 1 for text in texts), initial=0))
    ends_a_line = bool(lines) and not lines[-1][1].strip()
    whole = "\n".join(texts) + (ending or "\n" * ends_a_line)
    return _Reading(list(_pattern()[0].finditer(whole)), offsets, numbers)


def _ends_aligned(lines: list[Line]) -> bool:
    """Whether the last figure is whole: in the aligned statistics, its line is as long as above."""
    texts = [text.rstrip() for _, text in lines[-_REACH:] if text.strip()][-2:]
    return len(texts) == 2 and len(texts[0]) == len(texts[1]) and "Limit:" in texts[0]


def _prefix_before(match: re.Match[str]) -> tuple[str, str]:
    """The thread and the source file of `I0000 00:00:1.5 6874 bfc_allocator.cc:598]`."""
    text = match.string
    end = text.rfind(".cc:", max(match.start() - _LONGEST_PREFIX, 0), match.start())
    words = text[max(end - _LONGEST_PREFIX, 0) : max(end, 0)].rsplit(None, 2)
    *_, thread, source = "", "", *words
    return thread if thread.isdigit() else "", source


@cache
def _keyword() -> re.Pattern[str]:
    return re.compile(_KEYWORDS)


@cache
def _pattern() -> tuple[re.Pattern[str], dict[int, tuple[str, dict[str, int]]]]:
    """One pattern for all forms, and each form's kind and groups, by its closing empty group."""
    branches, kinds, count = [], {}, 0
    for kind, form in FORMS.items():
        names = re.findall(r"\(\?P<(\w+)>", form.pattern)
        groups = {name: index for index, name in enumerate(names, count + 1)}
        count += len(names) + 1
        kinds[count] = kind, groups
        unnamed = re.sub(r"\(\?P<\w+>", "(", form.pattern).replace(" ", r"\s")
        branches.append(f"(?:{unnamed})()")
    return re.compile(r"(?:(?<!\w)|(?=;))(?:" + "|".join(branches) + ")", re.MULTILINE), kinds
