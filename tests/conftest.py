import gc
import sys

import pytest
from hypothesis import HealthCheck, settings

# Only rewritten asserts run under `python -OO`.
pytest.register_assert_rewrite("support")

# Each full collection walks thousands of test items, and all of TensorFlow where that is loaded.
gc.set_threshold(50_000)

# Seeded, so that a run fails or passes for the code's sake alone.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# By the start of their ids. `dev.py test` leaves these out, and `dev.py slow` runs them.
SLOW = (
    "codec/test_compilers.py",
    "codec/test_limits.py::test_the_command_refuses_them_under_a_cap",
    "codec/test_pastes_against_compilers.py",
    "fuzz/test_parsers.py::test_long_runs",
    "memory/test_svg_plot.py",
    "steps/test_comparison.py::test_simulated_runs",
    "steps/test_gate.py::test_a_stall_in_one_step_of_five_fails",
    "steps/test_gate.py::test_an_unchanged_run_with",
    "steps/test_gate.py::test_the_noise_between_five_profiles",
    "steps/test_gate.py::test_slower_runs",
    "tooling/test_generator.py::test_awkward_schemas",
    "tooling/test_one_more_file.py",
    "tooling/test_vendor.py",
    "typing/test_checkers.py",
    "xla/test_jax_functions.py",
    "xla/test_server.py",
    "xla/test_timeouts.py",
)


def pytest_itemcollected(item):
    if item.nodeid.removeprefix("tests/").startswith(SLOW):
        item.add_marker(pytest.mark.slow)
    if sys.platform == "win32" and item.get_closest_marker("links"):
        item.add_marker(pytest.mark.skip("Wine makes no symbolic links"))


def pytest_make_parametrize_id(val):
    """Gzip data holds the time, so the workers would not agree on a name made from it."""
    return "gzip" if isinstance(val, bytes) and val.startswith(b"\x1f\x8b") else None
