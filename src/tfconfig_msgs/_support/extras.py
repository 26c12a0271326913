"""Says which extra to install, in one line, when a part's dependencies are missing."""

from importlib.util import find_spec


class MissingExtra(ModuleNotFoundError):
    """A part of the package was used without its optional dependencies."""


def require(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            advice = f"install tfconfig_msgs with its [{extra}] extra"
            raise MissingExtra(f"{module} is missing: {advice}", name=module)
