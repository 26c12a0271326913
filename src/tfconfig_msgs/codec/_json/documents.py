"""Protobuf's JSON mapping."""

import json

from google.protobuf import json_format
from google.protobuf.message import Message

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._any import packed_messages, pool_for
from tfconfig_msgs.codec._errors import TOO_DEEP, DecodeError
from tfconfig_msgs.codec._json.dicts import lay_dict
from tfconfig_msgs.codec._json.scalars import JsonNumber


def format_json(message: Message) -> str:
    for packed in packed_messages(message):
        if not packed.is_readable:
            raise ValueError(
                f"json cannot hold the Any of type {quoted(packed.type_name)}: the type is unknown,"
                " or the value does not fit it; use text or binary"
            )
    text = json_format.MessageToJson(
        message,
        preserving_proto_field_name=True,
        sort_keys=True,  # Each backend orders maps in its own way.
        descriptor_pool=pool_for(message.DESCRIPTOR),
    )
    return text + "\n"


def lay_json(message: Message, text: str) -> None:
    try:
        data = json.loads(
            text,
            object_pairs_hook=_without_repeats,
            parse_int=_integer,
            parse_float=JsonNumber,
            parse_constant=JsonNumber,
        )
        lay_dict(message, data, is_json=True)
    except json.JSONDecodeError as error:
        problem = f"not valid JSON: {error.msg}"
        if text.startswith(("/", "#"), error.pos):
            problem = "JSON cannot hold comments"
        raise DecodeError(f"line {error.lineno}, column {error.colno}: {problem}") from None
    except RecursionError:
        raise DecodeError(TOO_DEEP) from None


def _integer(text: str) -> int | JsonNumber:
    """A JSON integer, kept as text where needed: `int` has no -0, and refuses many digits."""
    return int(text) if len(text) <= 20 and text != "-0" else JsonNumber(text)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members:
            raise DecodeError(f"the key {quoted(key)} is given twice")
        members[key] = value
    return members
