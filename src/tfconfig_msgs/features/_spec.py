"""What to read of each Example, and the form in which a ragged feature comes."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs.features._dicts import from_example, to_example

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Kind = type[int] | type[float] | type[bytes]
LISTS: dict[Kind, str] = {bytes: "bytes_list", float: "float_list", int: "int64_list"}


@dataclass(frozen=True)
class Wanted:
    """The base of both, so that mypy gives a dict that has both a type that `batches` takes."""

    kind: Kind

    def __post_init__(self) -> None:
        if not any(self.kind is kind for kind in LISTS):
            raise TypeError(f"a feature's kind is int, float or bytes, not {self.kind!r}")


@public("tfconfig_msgs.features")
@dataclass(frozen=True, repr=False)
class Ragged(Wanted):
    """A feature of any length, as `tf.io.RaggedFeature`. A record that lacks it has no values."""

    def __repr__(self) -> str:
        return f"Ragged({self.kind.__name__})"


@public("tfconfig_msgs.features")
@dataclass(frozen=True, repr=False)
class Dense(Wanted):
    """A feature of one shape, as `tf.io.FixedLenFeature`.

    `default` stands in where a record lacks the feature: one value, or as many as the shape holds.
    """

    shape: Sequence[int] = ()
    default: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "shape", tuple(map(operator.index, self.shape)))
        if min(self.shape, default=0) < 0:
            raise ValueError(f"the shape {self.shape} has a negative side; use Ragged")
        if hasattr(self.default, "tolist"):  # `==` cannot compare arrays.
            object.__setattr__(self, "default", self.default.tolist())
        if self.default is not None:
            default_values(self)

    def __repr__(self) -> str:
        shape = f", {self.shape}" if self.shape else ""
        default = "" if self.default is None else f", default={self.default!r}"
        return f"Dense({self.kind.__name__}{shape}{default})"


@public("tfconfig_msgs.features")
class RaggedArray(NamedTuple):
    """Row `i` is `values[row_splits[i] : row_splits[i + 1]]`."""

    values: "NDArray[Any]"
    row_splits: "NDArray[np.int64]"


def default_values(dense: Dense) -> list[Any]:
    """Flat: one value, or one for each place in the shape."""
    given = list(_flattened(dense.default))
    values = from_example(to_example({"default": given}))["default"] or []
    if (
        values
        and type(values[0]) is not dense.kind
        and (type(values[0]), dense.kind) != (int, float)
    ):
        raise TypeError(f"the default {dense.default!r} is not of the kind {dense.kind.__name__}")
    if len(values) not in (1, math.prod(dense.shape)):
        raise ValueError(f"a default of {len(values)} values does not fit the shape {dense.shape}")
    return values


def _flattened(value: Any) -> Iterator[object]:
    if isinstance(value, list | tuple | range):
        for item in value:
            yield from _flattened(item)
    else:
        yield value
