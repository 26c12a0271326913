import pytest
from hypothesis import HealthCheck, settings

# Only rewritten asserts run under `python -OO`.
pytest.register_assert_rewrite("support")

# Seeded, so that a run fails or passes for the code's sake alone.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
