"""What a checkpoint holds, whatever its format."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

from tfconfig_msgs._io import DecodeError
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._support.extras import require
from tfconfig_msgs._support.wording import printable

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tfconfig_msgs.pb.types_pb2 import DataType

Shape = tuple[int, ...]


@public("tfconfig_msgs.checkpoints")
@dataclass(frozen=True)
class Entry:
    """One key of a checkpoint. `name` is the variable's own, from the object graph, or the key."""

    dtype: "DataType.ValueType"
    shape: tuple[int, ...]
    name: str


class Store(Protocol):
    """The reader of a format. Each error names the file, and the key where there is one."""

    path: str
    types: dict[str, tuple["DataType.ValueType", Shape]]

    def array(self, key: str) -> "NDArray[Any]": ...

    def strings(self, key: str) -> list[bytes]:
        """A value of strings, flat, without NumPy."""

    def checksum(self, key: str) -> object:
        """Differs between two values that differ, also where they have no array form."""

    def require_files(self) -> None:
        """Raises if a file is missing or too short. It reads no value."""


def shape_of(message: Any) -> Shape:
    shape = tuple([dimension.size for dimension in message.dim])
    if shape and min(shape) < 0:
        raise DecodeError(f"the shape {list(shape)} is not fully known")
    return shape


def text_of(key: bytes) -> str:
    return key.decode(errors="surrogateescape")


def shaped(flat: "NDArray[Any]", shape: Shape) -> "NDArray[Any]":
    try:
        return flat.reshape(shape)
    except ValueError as error:
        raise DecodeError(f"its values do not fit the shape {list(shape)}: {error}") from None


@cache
def arrays() -> tuple[Any, Any]:
    """NumPy, and the part of `tensors` that needs it. Listing the keys imports neither."""
    require("data", "numpy")
    import numpy

    from tfconfig_msgs.tensors import _internal

    return numpy, _internal


@contextmanager
def about(path: str, key: str) -> Iterator[None]:
    """Gives each error in the block the file's name and the key."""
    try:
        yield
    except DecodeError as error:
        raise DecodeError(f"{path}: `{printable(key)}`: {error}") from None
    except FileNotFoundError:
        problem = f"this file, which holds `{printable(key)}`, is missing"
        raise FileNotFoundError(errno.ENOENT, problem, path) from None
