import warnings

import pytest

from tfconfig_msgs import FormatWarning


@pytest.fixture(autouse=True)
def no_unexpected_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", FormatWarning)
        yield
