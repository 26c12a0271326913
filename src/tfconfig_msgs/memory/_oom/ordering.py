"""Puts the phrases of each dump together and in order, and drops phrases that belong to no dump."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from tfconfig_msgs.memory._oom.forms import FORMS, HEADS, RANKS
from tfconfig_msgs.memory._oom.phrases import Phrase
from tfconfig_msgs.memory._oom.sizes import is_same_request, parse_size

INTERLEAVED = "interleaved"  # The kind of a phrase that stands for parts which were dropped.
# Other programs print `Time Limit: 240`, and a cut makes `InUse:` of `MaxInUse:`.
_NEIGHBOURS = {"limit": ("stats", "in use"), "in use": ("limit", "most in use")}
_NEAR = 4  # Lines.


def in_order(phrases: list[Phrase]) -> list[Phrase]:
    if _is_newest_first(phrases):
        phrases = sorted(phrases, key=lambda phrase: -phrase.line)
    phrases = [phrase for index, phrase in enumerate(phrases) if _is_in_place(phrases, index)]
    return [phrase for run in _runs(phrases) for phrase in run.untangled()]


def _is_newest_first(phrases: list[Phrase]) -> bool:
    """Whether the log has its newest line first, as Colab shows it."""
    parts = [phrase for phrase in phrases if phrase.kind in RANKS]
    turns = Counter(
        RANKS[first.kind] > RANKS[second.kind]
        for first, second in pairwise(parts)
        if first.kind != second.kind and first.line != second.line
    )
    return turns[True] > max(turns[False], 1)


def _is_in_place(phrases: list[Phrase], index: int) -> bool:
    phrase = phrases[index]
    if phrase.kind not in _NEIGHBOURS:
        return True
    return any(
        0 <= other < len(phrases)
        and phrases[other].kind == kind
        and abs(phrases[other].line - phrase.line) <= _NEAR
        for other, kind in zip((index - 1, index + 1), _NEIGHBOURS[phrase.kind], strict=True)
    )


@dataclass
class _Run:
    """A stretch of the log, which ends once all dumps that overlap in it have ended."""

    phrases: list[Phrase] = field(default_factory=list)
    heads: dict[str, Phrase] = field(default_factory=dict)  # By allocator: each has its own lock.
    last_part: Phrase | None = None
    is_mixed: bool = False
    has_error: bool = False
    kinds: Counter[str] = field(default_factory=Counter)

    def takes(self, part: Phrase) -> bool:
        dumps = max(len(self.heads), 1 + self.is_mixed)
        is_over = max(self.kinds[end] for end in ("in use", "map", "old head")) >= dumps
        if part.kind in HEADS:
            return bool(self.heads) and not is_over and part.values["allocator"] not in self.heads
        # After a cut start, a part from the middle of a dump belongs to a dump that overlaps.
        is_late = not self.heads and RANKS[part.kind] > RANKS["wanted"] and not self.has_error
        return is_late or not (is_over and self._is_out_of_turn(part))

    def add(self, phrase: Phrase) -> None:
        if phrase.kind in RANKS:
            self.is_mixed |= self._is_out_of_turn(phrase)
            self.last_part = phrase
        if phrase.kind in HEADS:
            self.heads[phrase.values["allocator"]] = phrase
        self.has_error |= FORMS[phrase.kind].role == "error"
        self.phrases.append(phrase)
        self.kinds[phrase.kind] += 1

    def untangled(self) -> list[Phrase]:
        if not self.is_mixed:
            return self.phrases
        heads = list(self.heads.values())
        parts = [part for part in self.phrases if part.kind in RANKS and part.kind not in HEADS]
        by_thread: dict[str, list[Phrase]] = {}
        for part in parts:
            by_thread.setdefault(part.thread, []).append(part)
        threads = Counter(head.thread for head in heads)
        owner = _only_owner(heads, parts)
        ordered = []
        for head in heads:
            if head.thread and threads[head.thread] == 1:
                ordered += [head, *by_thread.get(head.thread, [])]
            elif head is owner:  # Early parts can be another dump's, so they are dropped.
                ordered += [head, *(part for part in parts if RANKS[part.kind] >= RANKS["wanted"])]
            else:
                ordered += [head, Phrase(INTERLEAVED, head.line)] if parts else [head]
        others = [phrase for phrase in self.phrases if phrase.kind not in RANKS]
        return (ordered or [Phrase(INTERLEAVED, parts[0].line)]) + others

    def _is_out_of_turn(self, part: Phrase) -> bool:
        last = self.last_part
        if last and last.thread and part.thread and last.thread != part.thread:
            return True
        if last is None or (part.kind == last.kind and part.rows):
            return False
        if part.kind == "title" and self.heads:
            return last.kind != "head" or part.values["allocator"] not in self.heads
        return RANKS[part.kind] <= RANKS[last.kind]


def _runs(phrases: list[Phrase]) -> Iterator[_Run]:
    run = _Run()
    for phrase in phrases:
        if phrase.kind in RANKS and not run.takes(phrase):
            yield run
            run = _Run()
        run.add(phrase)
    yield run


def _only_owner(heads: list[Phrase], parts: list[Phrase]) -> Phrase | None:
    """The head that owns all figures, if only its dump restated the request that precedes them."""
    wanted = [part for part in parts if part.kind == "wanted"]
    figures = [part.kind for part in parts if RANKS[part.kind] >= RANKS["wanted"]]
    is_one_dump = all(RANKS[first] <= RANKS[second] for first, second in pairwise(figures))
    if len(wanted) != 1 or not is_one_dump:
        return None
    request = parse_size(wanted[0].values["request"])
    found = [head for head in heads if is_same_request(request, parse_size(head.values["request"]))]
    return found[0] if len(found) == 1 else None
