"""The first line of a vendored file, which says what wheel it came from."""

import re
from pathlib import Path

_HEADING = re.compile(r"Rendered by scripts/vendor\.py from (.+); see NOTICE\.")


def heading(origin: str) -> str:
    return f"Rendered by scripts/vendor.py from {origin}; see NOTICE."


def origin_of(path: Path) -> str | None:
    """Such as `tensorflow-cpu 2.22.0`. `None` for a file that is missing or not vendored."""
    if not path.is_file():
        return None
    found = _HEADING.search(path.read_text("utf-8-sig"))
    return found[1] if found else None
