"""Users' text inside our messages and drawings."""

import json
import math
from collections.abc import Iterable
from difflib import get_close_matches


def printable(text: str) -> str:
    """The text with escapes for whatever a terminal would obey or hide."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def shortened(text: str, limit: int = 60) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def quoted(text: str) -> str:
    return f"`{printable(shortened(text))}`"


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is probably a slip for."""
    by_spelling = {_normalized(choice): choice for choice in choices}
    matches = get_close_matches(_normalized(shortened(word, 100)), by_spelling, n=1, cutoff=0.7)
    return by_spelling[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    match = closest(word, choices)
    return f"; did you mean `{match}`?" if match else ""


def _normalized(word: str) -> str:
    return word.replace("_", "").lower()


def abridged(text: str, limit: int) -> str:
    """Keeps both ends: those of a node's name tell its layer, and its op."""
    if len(text) <= limit:
        return text
    head = (limit - 3) // 2
    return f"{text[:head]}...{text[len(text) - (limit - 3 - head) :]}"


def fitted(line: str, width: int) -> str:
    """Shortens the name in a line such as `name: type`, so that what follows the name stays."""
    name, colon, rest = line.rpartition(": ")
    room = width - len(colon + rest)
    return abridged(name, room) + colon + rest if name and room >= 20 else abridged(line, width)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def with_article(type_name: str) -> str:
    return f"{'an' if type_name[0] in 'AEIOUX' else 'a'} {type_name}"


def json_number(value: object) -> object:
    """JSON has no number for NaN and the infinities, so they are text, as protobuf spells them."""
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
