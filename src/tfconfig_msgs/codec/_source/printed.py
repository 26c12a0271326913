"""A config as other programs print it: in a log line, an option, an attr or a dict."""

import ast
import re
import warnings
from math import isinf
from typing import Literal

from google.protobuf.message import Message

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._errors import MIB, TOO_DEEP, DecodeError, require_size
from tfconfig_msgs.codec._json.dicts import lay_dict
from tfconfig_msgs.codec._source.digits import hex_bytes
from tfconfig_msgs.codec._text import STRING, require_depth

Printed = Literal["dict", "ffmpeg", "log", "mlir"]
# docs/formats.md lists these.
EXAMPLES: dict[Printed, str] = {
    "dict": "{'intra_op_parallelism_threads': 3}",
    "ffmpeg": "backend_configs=sess_config=0x1003",
    "log": "Using config: {'_session_config': intra_op_parallelism_threads: 3, '_service': None}",
    "mlir": r'config_proto = "\10\03"',
}

# Patterns stay strings, so that only the input that needs one compiles it.
_FFMPEG_START = r"""["']?(?:ffmpeg |-vf |(?:backend_configs|dnn_\w+|options|sess_config|sr)=)"""
_FFMPEG_OPTION = r"\bsess_config=([^\s&:,;'\"]*)"
_KEYWORD = r"""sess_config=[\w.]*[(\["']"""  # Python's, before a literal or a call.
_MLIR_START = r'config_proto = "|\{config(?:_proto)? = "|(?:%[\w:]+ = )?"tf\.'
_MLIR_ATTR = r'\bconfig_proto = "((?:[^"\\\n]|\\[0-9A-Fa-f]{2}|\\[\\"nt])*)"(?=\s*(?:[,}]|\Z))'
_MLIR_ESCAPES = {b"n": b"\n", b"t": b"\t", b"\\": b"\\", b'"': b'"'}
_LOG_LINE = r"(?m)^[^\n'\"#]*Using config: \{"
_LARGEST_DICT = MIB  # Python's parser needs several hundred times the size of its input.
_NUMBER = r"-?(?:0[xX][0-9a-fA-F]{1,40}|[0-9][0-9_]{0,40}(?:\.[0-9]*)?(?:e[-+]?[0-9]+)?)"
_DICT_TOKEN = rf"#.*|\s+|(?P<string>b?(?:{STRING}))|(?P<scalar>{_NUMBER}|True|False|None)"


def printed_form(start: str, text: str) -> Printed | None:
    """The printed form that `text` is in, if any. `start` is its beginning, without comments."""
    if "sess_config=" in text and re.match(_FFMPEG_START, start) and not re.match(_KEYWORD, start):
        return "ffmpeg"
    if "config_proto" in text and re.match(_MLIR_START, start):
        return "mlir"
    if "Using config: {" in text and re.search(_LOG_LINE, text):
        return "log"
    return None


def is_python_dict(start: str, text: str) -> bool:
    if re.match(r"\{\s*'\w*'\s*:", start):
        return True
    if len(text) > _LARGEST_DICT or not re.match(r'\{\s*"\w*"\s*:', start):
        return False
    return any(re.findall(rf"{STRING}|\b(True|False|None)\b", text))


def ffmpeg_bytes(text: str) -> bytes:
    value = _only(re.findall(_FFMPEG_OPTION, _without_comments(text)), "`sess_config`")
    if not re.fullmatch("0[xX](?:[0-9a-fA-F]{2})+", value):
        raise DecodeError("`sess_config` takes 0x and pairs of hex digits, such as 0x1003")
    return hex_bytes(value)


def mlir_bytes(text: str) -> bytes:
    """The bytes of a `config_proto` attr. MLIR's escapes are two hex digits, and not octal."""
    string = _only(re.findall(_MLIR_ATTR, _without_comments(text)), "`config_proto` string of MLIR")
    return re.sub(
        rb"\\([0-9A-Fa-f]{2}|.)",
        lambda escape: _MLIR_ESCAPES.get(escape[1]) or bytes.fromhex(escape[1].decode()),
        string.encode(),
    )


def logged_text(text: str) -> str:
    """The text format that Estimator prints inside the dict of its settings."""
    configs = []
    for rest in text.split("'_session_config': ")[1:]:
        config, next_key, _ = rest.partition(", '_")
        if not next_key:
            raise DecodeError("the log is cut short; paste it up to the key after the config")
        configs.append(config)
    config = _only(configs, "`_session_config`")
    if config == "None":
        raise DecodeError("the log's `_session_config` is None, so it holds no config")
    return config


def lay_python_dict(message: Message, text: str) -> None:
    lay_dict(message, python_dict(text))


def python_dict(text: str) -> object:
    require_size(len(text), _LARGEST_DICT, "the dict")
    require_depth(text)
    # A long chain of operators or calls would overflow the stack of Python's parser.
    outline = re.sub(_DICT_TOKEN, _letter, text)
    if re.search(r"[^0s{}\[\](),:]|[0s)\]}][0(\[]", outline):
        raise DecodeError("a dict may hold only plain values; for others use `from_dict` in Python")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python warns of unknown escapes, and keeps them.
            return ast.literal_eval(f"({text}\n)")
    except SyntaxError as error:
        raise DecodeError(f"line {error.lineno or 1}: not a valid dict: {error.msg}") from None
    except (MemoryError, RecursionError):
        raise DecodeError(TOO_DEEP) from None
    except (TypeError, ValueError):  # A list as a key, or a NUL.
        raise DecodeError("not a valid dict") from None


def _letter(token: re.Match[str]) -> str:
    if re.fullmatch(r"-?[0-9.]+e\+?[0-9]+", token[0]) and isinf(float(token[0])):
        raise DecodeError(f"{quoted(token[0])} is too large for any field")
    return {"string": "s", "scalar": "0"}.get(token.lastgroup or "", "")


def _without_comments(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*(?:#|//).*", "", text)


def _only(values: list[str], what: str) -> str:
    if len(set(values)) != 1:
        raise DecodeError(f"expected one {what}, but found {len(set(values))}; paste just one")
    return values[0]
