"""From messages to the bytes of a record file."""

import io
import zlib
from collections.abc import Iterable, Iterator

from google.protobuf.message import Message

from tfconfig_msgs._io import (
    TOO_LARGE,
    WINDOW_BITS,
    File,
    errors_named,
    is_too_large,
    replacing,
    wants_gzip,
)
from tfconfig_msgs.codec._internal import message_bytes
from tfconfig_msgs.records._framing import framed


def write_records(file: File, messages: Iterable[object], compression: str | None) -> int:
    if compression not in (None, *WINDOW_BITS):
        raise ValueError(f'compression is "gzip", "zlib" or None, not {compression!r}')
    if wants_gzip(file):
        if compression == "zlib":
            raise ValueError(f"{file} would be taken for gzip; give zlib another name")
        compression = "gzip"
    deflater = zlib.compressobj(wbits=WINDOW_BITS[compression]) if compression else None
    # Others may read a local file while it grows. A flush would cost a `GzipFile` its compression.
    is_followed = isinstance(file, io.BufferedWriter | io.BufferedRandom)
    count = 0
    # An OSError of `messages` is not this file's, and keeps its own name.
    with replacing(file) as stream:
        for record in _framed(messages):
            try:
                stream.write(deflater.compress(record) if deflater else record)
                if is_followed:
                    stream.flush()
            except OSError:
                with errors_named(file):
                    raise
            count += 1
        with errors_named(file):
            stream.write(deflater.flush() if deflater else b"")
    return count


def _framed(messages: Iterable[object]) -> Iterator[bytes]:
    for index, message in enumerate(messages):
        if isinstance(message, Message):
            data = message_bytes(message)
        elif isinstance(message, bytes | bytearray | memoryview):
            data = bytes(message)
        else:
            raise TypeError(f"record {index} is {type(message).__name__}, not a message or bytes")
        if is_too_large(len(data)):
            raise ValueError(f"record {index} {TOO_LARGE}")
        yield framed(data)
