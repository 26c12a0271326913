import io
from types import SimpleNamespace

import pytest

from tfconfig_msgs import steps


@pytest.fixture
def saved(tmp_path):
    """Writes bytes to a file of the test's folder, and gives its path."""

    def save(data, name="file"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return save


@pytest.fixture
def piped(monkeypatch):
    """The steps of a standard input with these bytes."""

    def load(data):
        monkeypatch.setattr(
            "sys.stdin", SimpleNamespace(buffer=io.BufferedReader(io.BytesIO(data)))
        )
        return steps.load("-")

    return load


@pytest.fixture
def loaded(saved):
    """The steps of a file with these bytes."""
    return lambda data, name="file": steps.load(saved(data, name))
