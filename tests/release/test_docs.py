import re
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import reference_pages
import rules_page
from support import IS_WINDOWS, ROOT, hlo, run, serving
from support.docs import PAGES, blocks, run_examples
from support.traces import TRUTH
from tfconfig_msgs import ConfigProto, load


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```" in p.read_text()], ids=lambda page: page.name
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text()
    with ExitStack() as stack:
        if "xla.Client(" in text:
            if not find_spec("jax"):
                pytest.skip("needs the [xla-server] extra")
            text = text.replace("127.0.0.1:50051", stack.enter_context(hlo.server()).address)
            Path("twice_x_plus_y.hlo.pb").write_bytes(
                hlo.twice_x_plus_y(np.float32(0)).SerializeToString()
            )
        if "PredictionServiceStub(" in text:
            if IS_WINDOWS:
                pytest.skip("Wine sends a large buffer in parts, at which gRPC aborts")
            text = text.replace("127.0.0.1:8500", stack.enter_context(serving.mock_server()))
        # CI itself runs the `sh` commands, and tests/peers what imports TensorFlow or PyTorch.
        run_examples(
            b
            for b in blocks(text)
            if b[0] not in ("sh", "text") and not re.search("import (tensorflow|torch)", b[1])
        )


def test_the_quickstart(tmp_path):
    output = run(sys.executable, ROOT / "examples/quickstart.py", tmp_path / "config.pb")
    assert load(tmp_path / "config.pb", ConfigProto).device_count == {"CPU": 3}
    slowest = [name for name, _, _ in TRUTH["tf2.22-mlp.pb"]["top_nodes_micros"]]
    assert re.findall(r" us  (.*)", output)[:3] == slowest


def test_the_page_of_rules_is_current():
    assert rules_page.PAGE.read_text() == rules_page.render()


@pytest.mark.parametrize("page", reference_pages.PAGES, ids=lambda page: page.name)
def test_the_reference_pages_are_current(page):
    assert page.read_text() == reference_pages.PAGES[page]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [
        t
        for t in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
        if not (page.parent / t).exists()
    ] == []
