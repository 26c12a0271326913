"""Lets a package load each of its parts on first use."""

import sys
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module


def lazy_names(
    package: str, homes: Mapping[str, str], submodules: Iterable[str] = ()
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """A module's `__getattr__` and `__dir__`. `homes` gives each name's module, as `.lens`."""
    namespace = vars(sys.modules[package])
    modules = frozenset(submodules)

    def load(name: str) -> object:
        if name in modules:
            return import_module(f"{package}.{name}")
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        namespace[name] = getattr(import_module(homes[name], package), name)
        return namespace[name]

    return load, lambda: sorted({*namespace, *homes, *modules})
