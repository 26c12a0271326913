"""Lets a package load each of its parts on first use."""

import sys
from collections.abc import Callable, Container, Iterable, Mapping
from importlib import import_module


def lazy_names(
    package: str,
    module_by_name: Mapping[str, str],
    submodules: Iterable[str] = (),
    unlisted: Container[str] = (),
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """A module's `__getattr__` and `__dir__`, given a table such as `{"Lens": ".lens"}`."""
    namespace = vars(sys.modules[package])
    submodule_names = frozenset(submodules)

    def load(name: str) -> object:
        if name in submodule_names or name in unlisted:
            return import_module(f"{package}.{name}")
        if name not in module_by_name:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        namespace[name] = getattr(import_module(module_by_name[name], package), name)
        return namespace[name]

    return load, lambda: sorted({*namespace, *module_by_name, *submodule_names})
