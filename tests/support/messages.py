"""Files that TensorFlow wrote, with what it reads from them."""

import base64
import json

from support import DATA

MESSAGES = DATA / "messages"
TRUTH = json.loads((MESSAGES / "truth.json").read_text("utf-8"))


def with_bytes(value):
    """The truth has bytes as base64."""
    if isinstance(value, dict):
        return {key: with_bytes(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_bytes, value))
    return base64.b64decode(value) if isinstance(value, str) else value
