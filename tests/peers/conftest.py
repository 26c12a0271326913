import json
import os

import pytest

from support import tfmsgs


@pytest.fixture(scope="session")
def steps_report():
    """What `tfmsgs steps` says of a folder: as printed at 80 columns, and as JSON."""

    def report(folder):
        printed = tfmsgs("steps", folder, env=os.environ | {"COLUMNS": "80"})
        as_json = tfmsgs("steps", folder, "--json")
        assert (printed.returncode, as_json.returncode) == (0, 0), printed.err + as_json.err
        assert max(map(len, printed.out.splitlines())) <= 80
        return printed.out, json.loads(as_json.out)

    return report
