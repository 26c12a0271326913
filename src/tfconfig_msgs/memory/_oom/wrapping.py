"""Finds the lines that a terminal or an editor broke at a fixed width, and joins them again."""

import re
from collections import Counter
from collections.abc import Iterator

Line = tuple[int, str]  # A line's number, and its text.

_NARROWEST = 40
# A line can fill the width by chance. These texts begin a line, and never continue one.
starts_a_line = re.compile(
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[IWEF](?:[0-9]{4} | \S+\.cc)|If th|Current |Hint: |Traceback|==="
    r'|\s+File "|tensorflow[./]'
).match


def unwrappings(lines: list[Line]) -> Iterator[list[Line]]:
    """The lines rejoined at each width that a paste may have. Its author's lines can be longer."""
    lengths = Counter(len(text) for _, text in lines)
    repeated = (length for length, count in lengths.items() if count > 2)
    for width in sorted({max(lengths, default=0), max(repeated, default=0)}):
        if width >= _NARROWEST and len(joined := _unwrapped(lines, width)) < len(lines):
            yield joined


def _unwrapped(lines: list[Line], width: int) -> list[Line]:
    pieces: list[tuple[int, list[str]]] = []
    is_full, last = False, 0
    for number, text in lines:
        # Whatever prefix a log has, its lines begin alike.
        if is_full and number == last + 1 and not _is_start(text, pieces[-1][1][0]):
            pieces[-1][1].append(text)
        else:
            pieces.append((number, [text]))
        is_full, last = width in (len(text), len(text.expandtabs())), number
    return [(number, "".join(texts)) for number, texts in pieces]


def _is_start(text: str, other_start: str) -> bool:
    return bool(starts_a_line(text)) or (len(text) > 5 and text[:5] == other_start[:5])
