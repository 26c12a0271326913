"""Finds the bytes in pasted source code: one statement that fits a row of `FORMS`.

Failing that, one list or string is read with a warning. All else is refused.

The reader of unknown code cannot replace the table. Only a row tells the list of `bytes([16, 3])`
from the unordered set of `bytes({16, 3})`, or knows that a blank ends hex in Node.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from itertools import islice, product
from typing import NamedTuple

from tfconfig_msgs.codec._errors import MAX_LITERAL_BYTES, DecodeError, error_at, require_size
from tfconfig_msgs.codec._source.forms import DECLARATIONS, FORMS
from tfconfig_msgs.codec._source.tokens import SourceError, Statement, Token, statements
from tfconfig_msgs.codec._source.unknown import Literal, literal_in, speaks_of_bytes
from tfconfig_msgs.codec._source.values import Read, Value

_WHAT_TO_PASTE = r'paste one array or string of bytes, such as `{16, 3}` or `b"\x10\x03"`'
_PROGRAM = "this is a program; use --set, or check from Python"
_MOST_STATEMENTS = 200
_PREAMBLE = {"import", "from", "package", "use", "using", '"use strict"', "'use strict'"}
# What C keeps beside its array: `int c_len = 2` or `enum { c_len = sizeof c }`.
_LENGTH = re.compile(r"(?:enum \{ )?[\w ]*_len = (?:[0-9]\w*|sizeof [\w ()]+(?:- 1 )?\}?)")
# The patterns of `_RUNS` are matched against `Statement.outline`.
_RUNS = {
    "NAME": re.compile(r"[wt](?:\.[wt](?!\())*"),
    "BYTE": re.compile("t+"),
    "SIZE": re.compile("0"),
    "ROOM": re.compile("0"),
    "STRING": re.compile(r"s(?:\+?s)*"),
    "STRINGS": re.compile("s(?:,s)*"),
    "BYTES": re.compile(r"bss|b(?:\+?b)*"),  # Triple quotes are three strings.
}
_UNKNOWN = "the type or wrapper is unknown, and may change these bytes"
# The tokens that stand for each word of a pattern. The list or the strings are under "data".
_Parts = dict[str, list[Token]]


class _Fit(NamedTuple):
    language: str
    pattern: str
    read: Read
    parts: _Parts


def source_bytes(source: str, language: str, fields: Collection[str], notes: list[str]) -> bytes:
    """The bytes in the code. `language` can be empty. Code that sets one of `fields` is refused."""
    require_size(len(source), MAX_LITERAL_BYTES, "the source code")
    warnings: list[SourceError] = []
    try:
        code = (s for s in statements(source, language, warnings) if s[0].text not in _PREAMBLE)
        data = _only_bytes(list(islice(code, _MOST_STATEMENTS)), language, fields, warnings)
    except SourceError as error:
        raise error_at(source, error.offset, f"{error}; {_WHAT_TO_PASTE}") from None
    notes += [str(error_at(source, warning.offset, str(warning))) for warning in warnings]
    return data


def _only_bytes(
    code: list[Statement], language: str, fields: Collection[str], warnings: list[SourceError]
) -> bytes:
    if not code:
        raise DecodeError(f"the code is missing or commented out; {_WHAT_TO_PASTE}, uncommented")
    if len(code) == _MOST_STATEMENTS or any(_sets_a_field(one, fields) for one in code):
        raise DecodeError(_PROGRAM)
    lengths = [one for one in code if _LENGTH.fullmatch(" ".join(t.text for t in one))]
    found = _likeliest([one for one in code if one not in lengths])
    if not found:
        if len(code) > 1 or _names_the_class(code):
            raise DecodeError(_PROGRAM)
        raise SourceError(code[0][0], "this is no form that is read")
    if len(found) > 1:
        raise SourceError(found[1][0][0], "a second array or string")

    statement, match = found[0]
    if isinstance(match, Literal):
        value = match.value(language, warnings)
        warnings.append(SourceError(match.tokens[0], _UNKNOWN))
        read, parts = match.way_to_read(value), {"SIZE": match.size}
    else:
        value, fit = _known_fit(match, language, warnings)
        read, parts = fit.read, fit.parts
    _require_no_division(statement, match, language)
    data = read(value)
    others = [one for one in code if one is not statement and one not in lengths]
    if not data and not _is_empty_message(statement, others):
        raise DecodeError(_PROGRAM)
    sizes = parts.get("SIZE", []) + [one[-1] for one in lengths if one[-2].text == "="]
    sizes += [room for room in parts.get("ROOM", []) if value.number(room) != len(data) + 1]
    for size in sizes:
        if value.number(size) != len(data):
            problem = f"the array is declared with {size.text} bytes but lists {len(data)}"
            warnings.append(SourceError(size, problem))
    if others:
        warnings.append(SourceError(others[0][0], "ignored code beside the bytes"))
    return data


def _likeliest(code: list[Statement]) -> list[tuple[Statement, list[_Fit] | Literal]]:
    """The statements that are surest to hold the bytes, as other code has its strings too."""
    by_certainty: dict[int, list[tuple[Statement, list[_Fit] | Literal]]] = defaultdict(list)
    for statement in code:
        fits, literal = _fits(statement), literal_in(statement)
        if fits and not (literal and _only_wraps(fits[0], literal)):
            by_certainty[2].append((statement, fits))
        elif literal:
            by_certainty[literal.certainty()].append((statement, literal))
    return by_certainty[2] or by_certainty[1] or ([] if _names_the_class(code) else by_certainty[0])


def _only_wraps(fit: _Fit, literal: Literal) -> bool:
    return fit.read is Value.elements and literal.is_only_element(fit.parts["data"][0])


def _names_the_class(code: list[Statement]) -> bool:
    return any(token.text == "ConfigProto" for statement in code for token in statement)


def _is_empty_message(statement: Statement, others: list[Statement]) -> bool:
    """Whether an empty list or string is the message. Far more often it is part of other code."""
    if speaks_of_bytes(statement):
        return not _names_the_class(others)
    target = statement.outline.rpartition("=")[0]
    return not others and not re.search(r"\.|->|\[s\]", target)


def _sets_a_field(statement: Statement, fields: Collection[str]) -> bool:
    """True for `opts.gpu_options.allow_growth = True` and `ConfigProto(device_count=...)`."""
    return any(
        token.text in fields and before.text in (".", "(", ",") and after.text in ("=", ".", "[")
        for before, token, after in zip(statement, statement[1:], statement[2:], strict=False)
    )


def _known_fit(fits: list[_Fit], language: str, warnings: list[SourceError]) -> tuple[Value, _Fit]:
    """The data, with the row and the language by which it is read."""
    fit = next((fit for fit in fits if fit.language in ("", language)), fits[0])
    tokens = fit.parts["data"]
    if language and fit.language not in ("", language):
        warnings.append(SourceError(tokens[0], _UNKNOWN))
    is_open = not language and len({fit.language for fit in fits}) > 1
    if is_open and fit.read is Value.elements:
        return Value(tokens, "", warnings), fit
    return Value(tokens, language or fit.language, warnings), fit


def _require_no_division(statement: Statement, match: list[_Fit] | Literal, language: str) -> None:
    fits = match if isinstance(match, list) else []
    languages = {language} if language else {fit.language for fit in fits}
    for comment in statement.slashes if "python" in languages else ():
        if len(languages) == 1 or comment.text.strip("/ ,").isdigit():
            raise SourceError(comment, "`//` is a division in Python, which is not evaluated")


def _fits(statement: Statement) -> list[_Fit]:
    fits = []
    for language, forms in FORMS.items():
        declarations = [""]
        if language in DECLARATIONS:
            declarations += ["NAME =", "return", *DECLARATIONS[language]]
        for declaration, pattern in product(declarations, forms):
            if parts := _match(_words(declaration) + _words(pattern), statement, 0):
                fits.append(_Fit(language, pattern, forms[pattern], parts))
    return fits


@cache
def _words(pattern: str) -> list[list[str]]:
    """The choices at each place of a pattern. An optional place also has an empty choice."""
    token = r'(?:"[^"]*"|#?\w+|\S)'
    places = re.findall(rf"({token}(?:\|{token})*)(\??)", pattern)
    return [[*word.split("|"), ""] if optional else word.split("|") for word, optional in places]


def _match(pattern: list[list[str]], statement: Statement, start: int) -> _Parts | None:
    if not pattern:
        return {} if [token.text for token in statement[start : start + 2]] in ([], [","]) else None
    for word in pattern[0]:
        end = _end_of(word, statement, start)
        if end is not None and (parts := _match(pattern[1:], statement, end)) is not None:
            if word == "LIST":
                return {"data": statement[start - 1 : end + 1], **parts}
            name = "data" if word in ("STRING", "STRINGS", "BYTES") else word
            return {**parts, name: statement[start:end]}
    return None


def _end_of(word: str, statement: Statement, start: int) -> int | None:
    """Where one word of a pattern ends, if it fits at `start`."""
    if not word:
        return start
    if start == len(statement):
        return None
    if word == "LIST":
        return statement.closers[start - 1]
    if word not in _RUNS:
        return start + 1 if statement[start].text.replace("'", '"') == word else None
    run = _RUNS[word].match(statement.outline, start)
    return run.end() if run else None
