from importlib.util import find_spec

import pytest

from support import hlo
from support.xla_session import Session


@pytest.fixture(scope="session")
def s():
    if not find_spec("jax"):
        pytest.skip("needs the [xla-server] extra")
    with hlo.server("--max-message-mib", 8, "--max-stored-mib", 20) as process:
        yield Session(process)
