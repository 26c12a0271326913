"""Hands messages to TensorFlow and takes its own, which live in another descriptor pool."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from google.protobuf import descriptor_pool
from google.protobuf.message import Message

from tfconfig_msgs._runtime.foreign import adopted, converted, is_ours, type_name
from tfconfig_msgs._runtime.protocols import AnyConfigProto
from tfconfig_msgs._runtime.versions import class_of
from tfconfig_msgs.interop._eager import planned
from tfconfig_msgs.pb.config_pb2 import ConfigProto

__all__ = ["configure_eager", "from_tensorflow", "to_tensorflow"]

_M = TypeVar("_M", bound=Message)


def to_tensorflow(message: Message) -> Any:
    """The message in TensorFlow's own class: a copy, unless it is already. Imports TensorFlow."""
    if not isinstance(message, Message):
        raise TypeError(f"expected a message, got {type(message).__name__}")
    name = type_name(message)
    for module in _tensorflow_modules(message.DESCRIPTOR.file.name):
        import_module(module)
        try:
            descriptor = descriptor_pool.Default().FindMessageTypeByName(name)
        except KeyError:
            continue
        return adopted(message, class_of(descriptor))
    owner = "tensorflow-serving-api" if name.startswith("tensorflow.serving.") else "TensorFlow"
    raise TypeError(f"the installed {owner} has no {name}")


def from_tensorflow(message: Message, message_type: type[_M]) -> _M:
    """A copy, as `message_type`, of that message from TensorFlow or TensorBoard."""
    if not is_ours(message_type):
        raise TypeError(f"expected a message class of tfconfig_msgs, got {message_type!r}")
    if not isinstance(message, Message) or type_name(message) != type_name(message_type):
        raise TypeError(f"expected a {type_name(message_type)}, got {_described(message)}")
    return converted(message, message_type)


def configure_eager(config: AnyConfigProto) -> None:
    """Applies what the config sets to eager mode, through `tf.config`. Imports TensorFlow.

    Raises ValueError for the fields that `tf.config` cannot say exactly, and RuntimeError for those
    that come after the runtime was initialised. In both cases nothing has changed.
    """
    plan = planned(adopted(config, ConfigProto), import_module("tensorflow"))
    if plan.refused:
        reasons = "".join(f"\n  {path}: {reason}" for path, reason in plan.refused.items())
        raise ValueError(f"eager mode cannot take these fields, so nothing was changed:{reasons}")
    # No public call tells whether the runtime is initialised. If it is, none of these changes it.
    too_late = []
    for path, call in plan.early:
        try:
            call()
        except RuntimeError:
            too_late.append(path)
    if too_late:
        raise RuntimeError(
            f"it is too late to set {', '.join(dict.fromkeys(too_late))}, so nothing was changed: "
            "TensorFlow's runtime is initialised. Call configure_eager before the first tensor, "
            "op, model or list_logical_devices()"
        )
    for call in plan.any_time:
        call()


def _tensorflow_modules(proto_path: str) -> Iterator[str]:
    """The modules that may define that file's messages in the installed TensorFlow."""
    own_module = proto_path.removesuffix(".proto").replace("/", ".") + "_pb2"
    if own_module.startswith("tensorflow_serving.") and not find_spec("tensorflow_serving"):
        raise ModuleNotFoundError(
            "Serving's own classes are in tensorflow-serving-api, which is not installed",
            name="tensorflow_serving",
        )
    if own_module.startswith(("tensorflow_serving.", "google.")):
        with suppress(ModuleNotFoundError):  # An older release may lack the file.
            if find_spec(own_module):
                yield own_module
        return
    yield "tensorflow"  # It imports most of its schema.
    # The others are found by their file name, as releases move them: xplane_pb2.py has been under
    # core/profiler and under tsl/profiler.
    file_name = f"{PurePosixPath(proto_path).stem}_pb2.py"
    folder = Path(str(import_module("tensorflow").__file__)).parent
    for path in sorted(folder.rglob(file_name)):
        yield ".".join(["tensorflow", *path.relative_to(folder).with_suffix("").parts])


def _described(value: object) -> str:
    if isinstance(value, Message):
        return f"a {value.DESCRIPTOR.full_name} of {type(value).__module__}"
    return type(value).__name__
