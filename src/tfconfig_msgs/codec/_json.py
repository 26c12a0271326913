"""Protobuf's JSON mapping."""

import json
import re

from google.protobuf import json_format
from google.protobuf.message import Message

from tfconfig_msgs._wording import printable, shortened
from tfconfig_msgs.codec._binary import M, parse_binary
from tfconfig_msgs.codec._errors import MAX_DEPTH, TOO_DEEP, DecodeError
from tfconfig_msgs.codec._hints import no_such_field

_NO_FIELD = re.compile(r'Message type "([\w.]+)" has no field named "(.{0,200}?)" at')


def format_json(message: Message) -> str:
    # Sorted, as each backend orders maps in its own way.
    return (
        json_format.MessageToJson(message, preserving_proto_field_name=True, sort_keys=True) + "\n"
    )


def parse_json(text: str, message_type: type[M]) -> M:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
        if not isinstance(document, dict):
            raise DecodeError("a message in JSON is an object, `{...}`")
        message = json_format.ParseDict(document, message_type(), max_recursion_depth=MAX_DEPTH + 1)
    except json.JSONDecodeError as error:
        problem = f"not valid JSON: {error.msg}"
        if text.startswith(("/", "#"), error.pos):
            problem = "JSON cannot hold comments"
        raise DecodeError(f"line {error.lineno}, column {error.colno}: {problem}") from None
    except RecursionError:
        raise DecodeError(TOO_DEEP) from None
    except (json_format.ParseError, ValueError, TypeError, OverflowError) as error:
        raise DecodeError(_explained(str(error), message_type)) from None
    # A map is one level in JSON and two on the wire, where the limit must hold as well.
    return parse_binary(message.SerializePartialToString(), message_type)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members:
            raise DecodeError(f"the key {key!r} is given twice")
        members[key] = value
    return members


def _explained(problem: str, message_type: type[Message]) -> str:
    if "Message too deep" in problem:
        return TOO_DEEP
    found = _NO_FIELD.search(problem)
    if found:
        try:
            return no_such_field(message_type.DESCRIPTOR, found[1], found[2])
        except KeyError:  # The words came from the input, not from protobuf.
            pass
    return printable(shortened(problem, 300))
