"""Finds the bytes in pasted source code: one array or string, with its declaration.

Nothing is evaluated. Whatever could change the bytes, such as a variable or an operator, is an
error, and any other statement gets a warning.
"""

import re
from itertools import accumulate, pairwise

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._errors import MAX_LITERAL_BYTES, DecodeError, error_at, require_size
from tfconfig_msgs.codec._literal_elements import BYTE_TYPES, array_bytes
from tfconfig_msgs.codec._literal_strings import string_bytes
from tfconfig_msgs.codec._literal_values import number_value
from tfconfig_msgs.codec._source_tokens import OPENERS, SourceError, Token, statements

_BEFORE = set(".:!&<>()[]{;")
_CONVERSION = re.compile("(?i)byte|array|vec|from|^of$|decode|hex|string|join|wrap|^new$")
_AFTER = {"to_vec", "to_owned", "into", "buffer", "ToArray", "getBytes", *").(,}"}
_AFTER |= {"StandardCharsets", "ISO_8859_1"}
_C_WORDS = {"char", "uint8_t", "std"}
_WIDE_TYPE = re.compile(r"u?(?:int|short|long)|u?int(?:16|32|64)(?:_t)?|[ui](?:16|32|64)")
_PREAMBLE = {"import", "from", "package", "use", "using", '"use strict"', "'use strict'"}


def literal_bytes(source: str, language: str | None, notes: list[str]) -> bytes:
    """`language`, where it is known, settles what languages read differently."""
    require_size(len(source), MAX_LITERAL_BYTES, "the source code")
    if language is None and re.search(r"\bbyte(?:s|array)\(\[", source):
        language = "python"
    try:
        return _only_literal(source, language, notes)
    except SourceError as error:
        raise error_at(source, error.offset, str(error)) from None


def _only_literal(source: str, language: str | None, notes: list[str]) -> bytes:
    found: tuple[_Statement, bytes] | None = None
    lengths: list[Token] = []
    others: list[Token] = []
    for tokens in statements(source, slashes_divide=language == "python"):
        if tokens[0].text in _PREAMBLE:
            continue
        statement = _Statement(tokens, language)
        if statement.gives_a_length():
            lengths += tokens[-1:] if tokens[-2].text == "=" else []
        elif statement.start is None:
            others.append(tokens[0])
        elif found is None:
            found = statement, statement.read(source, statement.start)
        else:
            raise SourceError(tokens[0], "a second array or string; keep only one")
    if found is None:
        raise DecodeError("found no array or string of bytes")
    notes += found[0].declaration_warnings(len(found[1]), lengths)
    if others:
        notes.append(str(error_at(source, others[0].offset, "ignored code beside the bytes")))
    return found[1]


class _Statement:
    def __init__(self, tokens: list[Token], language: str | None) -> None:
        self._tokens = tokens
        self._texts = texts = [token.text for token in tokens]
        self._depths = list(accumulate((t in OPENERS) - (t in OPENERS.values()) for t in texts))
        self._language = language or ("c" if _C_WORDS.intersection(texts) else None)
        signs = (i for i, text in enumerate(texts) if text == "=" and not self._depths[i])
        self._value_start = next(signs, -1) + 1
        positions = range(self._value_start, len(tokens))
        self.start = next((i for i in positions if self._opens_data(i)), None)

    def gives_a_length(self) -> bool:
        """True for `config_len = ...`, which C code keeps beside its array."""
        return any(a.endswith("_len") and b == "=" for a, b in pairwise(self._texts))

    def read(self, source: str, start: int) -> bytes:
        tokens = self._tokens
        for index in range(self._value_start, start):
            if not self._keeps_the_bytes(index):
                raise _unexpected(tokens[index])
        if tokens[start].kind == "string":
            data, end = string_bytes(tokens, start, self._language)
        else:
            end = self._depths.index(self._depths[start] - 1, start) + 1
            data = array_bytes(source, tokens[start:end], self._language)
        for token in tokens[end:]:
            if token.text not in _AFTER:
                raise _unexpected(token)
        return data

    def declaration_warnings(self, size: int, lengths: list[Token]) -> list[str]:
        """Where the declaration disagrees with `size` bytes."""
        declaration = self._tokens[: self.start]
        lengths = lengths + [a for a, b in pairwise(declaration) if b.text in ("]", ">")]
        # A string in C has one more byte, its terminator.
        is_string = self._tokens[len(declaration)].kind == "string"
        allowed = {size, size + 1} if is_string else {size}
        declared = {number_value(t, self._language) for t in lengths if t.kind == "number"}
        wide = {token.text for token in declaration if _WIDE_TYPE.fullmatch(token.text)}
        return [
            *(f"the array is declared with {n} bytes but lists {size}" for n in declared - allowed),
            *(f"the elements are declared as {name}, which is no byte" for name in sorted(wide)),
        ]

    def _keeps_the_bytes(self, index: int) -> bool:
        """True for a token before the data that is part of a type or a conversion."""
        token, following = self._tokens[index], self._texts[index + 1]
        if token.kind == "number":
            return following in ("]", ">")
        if token.kind == "word":
            return following != "(" or bool(_CONVERSION.search(token.text))
        if token.text == "*":  # A pointer, not a product.
            return following == ")" or index == self._value_start
        return token.text in _BEFORE

    def _opens_data(self, index: int) -> bool:
        token, following = self._tokens[index], self._tokens[index + 1 : index + 6]
        before = self._texts[index - 1] if index else ""
        if token.kind == "string":
            return True
        if token.text == "{":  # But not a struct, as in `Options{Config: []byte{...}}`.
            return [t.text for t in following[1:3]] != [":", "["]
        if token.text == "(":  # `of(16, 3)`, but not a cast, or the count of `vector<char>(16, 3)`.
            first = next((t for t in following if t.text not in BYTE_TYPES | {"(", ")"}), None)
            is_number = first is not None and (first.kind == "number" or first.text == "-")
            return is_number and ">" not in self._texts[max(index - 2, 0) : index]
        if token.text != "[":
            return False
        # Not the brackets of a type, as in `[2]byte{`, `[...]byte{`, `new byte[] {`, `(byte[])`.
        outline = "".join("0" if t.kind == "number" else t.text[0] for t in following)
        is_subscript = before.isidentifier() and before != "return"
        return not is_subscript and not re.match(r"\[?(0|\.\.\.)?\][\w{]", outline)


def _unexpected(token: Token) -> SourceError:
    return SourceError(
        token, f"expected only an array or string of bytes, but found {quoted(token.text)}"
    )
