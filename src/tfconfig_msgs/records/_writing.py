"""From messages to the bytes of a record file."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from google.protobuf.message import Message

from tfconfig_msgs._runtime.versions import complete_bytes
from tfconfig_msgs._support.files import PathLike, errors_named, replacing
from tfconfig_msgs.records._compression import WINDOW_BITS
from tfconfig_msgs.records._framing import MAX_RECORD, TOO_LARGE, framed

_BATCH = 1 << 16  # Bytes.


def write_records(path: PathLike, messages: Iterable[object], compression: str | None) -> int:
    if compression not in (None, *WINDOW_BITS):
        raise ValueError(f'compression is "gzip", "zlib" or None, not {compression!r}')
    if Path(path).suffix.lower() == ".gz":
        if compression == "zlib":
            raise ValueError(f"{path} would be taken for gzip; give zlib another name")
        compression = "gzip"
    deflater = zlib.compressobj(wbits=WINDOW_BITS[compression]) if compression else None
    count = 0
    # An OSError of `messages` is not this file's, and keeps its own name.
    with replacing(path) as stream:
        for batch in _batches(messages):
            count += len(batch)
            data = b"".join(batch)
            with errors_named(path):
                stream.write(deflater.compress(data) if deflater else data)
        with errors_named(path):
            stream.write(deflater.flush() if deflater else b"")
    return count


def _batches(messages: Iterable[object]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for index, message in enumerate(messages):
        if isinstance(message, Message):
            data = complete_bytes(message)
        elif isinstance(message, bytes | bytearray | memoryview):
            data = bytes(message)
        else:
            raise TypeError(f"record {index} is {type(message).__name__}, not a message or bytes")
        if len(data) > MAX_RECORD:
            raise ValueError(f"record {index} {TOO_LARGE}")
        batch.append(framed(data))
        size += len(batch[-1])
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    yield batch
