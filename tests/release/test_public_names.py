"""What pickles and warnings show of the package's inside."""

import dataclasses
import shutil
from importlib import import_module

import pytest

from support import DATA
from tfconfig_msgs import DecodeError, FormatWarning, checkpoints, events, models, records


@pytest.mark.parametrize("part", ["checkpoints", "events", "features", "memory", "models", "steps"])
def test_a_public_name_belongs_to_its_package_and_a_result_is_frozen(part):
    package = import_module(f"tfconfig_msgs.{part}")
    for value in (getattr(package, name) for name in package.__all__):
        assert value.__module__ == package.__name__, value
        assert not dataclasses.is_dataclass(value) or value.__dataclass_params__.frozen, value


def test_errors_belong_to_the_top_level():
    assert {DecodeError.__module__, FormatWarning.__module__} == {"tfconfig_msgs"}


@pytest.mark.parametrize(
    "read", [checkpoints.load, models.summarize, lambda path: models.diff(path, path)]
)
def test_a_models_warning_points_at_the_caller(read, tmp_path):
    shutil.copytree(DATA / "checkpoints/scorer/1", tmp_path / "1")
    (tmp_path / "2").mkdir()
    with pytest.warns(FormatWarning) as caught:
        read(tmp_path)
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize("read", [events.scalars, events.sizes])
def test_a_log_folders_warning_points_at_the_caller(read, tmp_path):
    records.write(tmp_path / "tfevents", [b"\xf8\x07\x01"])
    with pytest.warns(FormatWarning) as caught:
        read(tmp_path)
    assert {warning.filename for warning in caught} == {__file__}
