"""Carries the comments of a text over to the text that replaces it."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator

from tfconfig_msgs.codec._outline import TextField, outline
from tfconfig_msgs.codec._text import STRING

_COMMENT = re.compile(rf"{STRING}|(#.*)")
_Path = tuple[tuple[str, int], ...]  # Each field's name, and which of that name it is.


def with_comments_of(old: str, new: str) -> str:
    """`new`, which has a field a line, with each comment of `old` above its field or a parent."""
    comments = [match for match in _COMMENT.finditer(old) if match[1]]
    if not comments:
        return new
    fields = list(_starts(outline(old), ()))
    starts = [start for _, start in fields]
    line_starts = {path: new.rfind("\n", 0, at) + 1 for path, at in _starts(outline(new), ())}
    above: defaultdict[int, list[str]] = defaultdict(list)
    for comment in comments:
        # A comment speaks of the field that starts its line, or else of the next field.
        index = bisect_left(starts, old.rfind("\n", 0, comment.start()) + 1)
        path = fields[index][0] if index < len(fields) else ()
        while path and path not in line_starts:
            path = path[:-1]
        above[line_starts.get(path, len(new))].append(comment[0].rstrip())
    parts, position = [], 0
    for line in new.splitlines(keepends=True):
        parts += [f"{_indent(line)}{comment}\n" for comment in above[position]] + [line]
        position += len(line)
    return "".join(parts + [f"{_indent(new)}{comment}\n" for comment in above[position]])


def _starts(message: TextField, path: _Path) -> Iterator[tuple[_Path, int]]:
    seen: Counter[str] = Counter()
    for field in message.fields:
        here = (*path, (field.name, seen[field.name]))
        seen[field.name] += 1
        yield here, field.start
        yield from _starts(field, here)


def _indent(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" "))]
