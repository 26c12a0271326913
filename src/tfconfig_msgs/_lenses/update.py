"""Updates. They stand apart from `lens.py`, whose protocols a running program need not build."""

from typing import Generic, TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._runtime.public import public

_S = TypeVar("_S", contravariant=True)
_M = TypeVar("_M", bound=Message)


@public("tfconfig_msgs")
class Update(Generic[_S]):
    """A change to a message of type `S`, made by a lens's `set` or `modify`.

    `message & update` gives a changed copy.
    """

    __slots__ = ()

    def __rand__(self: "Update[_M]", message: _M) -> _M:
        result = _copy(message)
        self._apply(result)
        return result

    def _apply(self, message: _S) -> None:
        raise NotImplementedError("updates are made by a lens's `set` and `modify`")


@public("tfconfig_msgs")
def updated(message: _M, /, *updates: Update[_M]) -> _M:
    """One copy of `message` with all updates applied in order."""
    result = _copy(message)
    for update in updates:
        if not isinstance(update, Update):
            raise TypeError(f"expected a lens's `set(...)` or `modify(...)`, got {update!r}")
        update._apply(result)
    return result


def _copy(message: _M) -> _M:
    if not isinstance(message, Message):
        raise TypeError(f"only a message can be updated, not {message!r}")
    result = type(message)()
    result.CopyFrom(message)
    return result
