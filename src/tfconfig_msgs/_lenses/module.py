"""What a module of `tfconfig_msgs.fields` does: it makes each lens on first use, and keeps it."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType

from google.protobuf.message import Message

from tfconfig_msgs._lenses.optic import root_lens


class _LensModule(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("__"):
            from tfconfig_msgs._lenses.explaining import cannot_assign

            raise AttributeError(cannot_assign("", name, value, self.__all__))
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[object, ...]:
        # cloudpickle sends a function's modules by name, but only modules of the plain class.
        return import_module, (self.__name__,)


def serve_lenses(module_name: str, owners: Mapping[str, tuple[type[Message], ...]]) -> None:
    """Makes a module serve lenses. `owners` gives each lens's messages, which have its field."""
    module = sys.modules[module_name]
    namespace = vars(module)

    def make_lens(name: str) -> object:
        if name.startswith("__"):  # Importing asks for `__path__`.
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        if name not in owners:
            from tfconfig_msgs._lenses.explaining import no_such_lens

            raise AttributeError(no_such_lens(f"module {module_name!r}", name, owners))
        return namespace.setdefault(name, root_lens(name, *owners[name]))

    namespace["__all__"] = list(owners)
    namespace["__getattr__"] = make_lens
    namespace["__dir__"] = lambda: sorted({*namespace, *owners})
    module.__class__ = _LensModule
