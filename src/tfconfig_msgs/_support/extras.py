"""Says which extra to install, in one line, when a part's dependencies are missing."""

from importlib.util import find_spec


def require(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            advice = f"install tfconfig_msgs with its [{extra}] extra"
            raise ModuleNotFoundError(f"{module} is missing: {advice}", name=module)
