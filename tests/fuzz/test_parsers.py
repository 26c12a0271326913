"""Only the documented errors may escape, and no input may take more than linear time."""

import base64
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz import targets
from support import ROOT, python

PIECES = [bytes([byte]) for byte in b"\"'\\{}[]()<>=:,.;#/*-+ \r\n0179ax_^|\x00\xff"]
PIECES += [
    b"0x",
    b"/*",
    b"\\x",
    b"9" * 30,
    b"1e999",
    b"null",
    b"\\ud800",
    b"__LOG_MEMORY__ MemoryLogStep { ",
]
_REPEATED_BY_A_FLIP = "eNpb3s1RQy5gIAdwEqGGEVOIgFP+A4F8NwAhajCL"
each_target = pytest.mark.parametrize("target", targets.SEEDS, ids=lambda target: target.__name__)


@each_target
@settings(max_examples=300)
@given(data=st.data())
def test_damaged_seeds(target, data):
    text = data.draw(st.sampled_from(targets.SEEDS[target]))
    for _ in range(data.draw(st.integers(0, 3))):
        start = data.draw(st.integers(0, len(text)))
        text = (
            text[:start]
            + data.draw(st.sampled_from([b"", *PIECES]))
            + text[start + data.draw(st.integers(0, 4)) :]
        )
    target(text)  # Each target holds its own assertions.


@pytest.mark.parametrize(
    ("target", "data"),
    [
        (targets.paths, b"graph_options.rewrite_options.remapping=\xff"),
        (
            targets.dumps_and_records,
            b"Attempting to allocate 8.00M. That was not possible. There are 1.00M free.\nCurrent usage from device: a allocator: GPU_0_bfc\n",
        ),
        (targets.record_files, zlib.decompress(base64.b64decode(_REPEATED_BY_A_FLIP))),
        (targets.log_lines, rb'__LOG_MEMORY__ MemoryLogStep { new: "\/" }'),
    ],
)
def test_what_the_fuzzer_found(target, data):
    target(data)


# The caps are far above linear cost, and far below that of a square of 100,000.
CAPPED = """
import resource, sys
sys.path.insert(0, sys.argv[1])
from fuzz import targets
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
(target,) = (one for one in targets.SEEDS if one.__name__ == sys.argv[2])
for start in b"", targets.SEEDS[target][-1][:-8]:
    for piece in eval(sys.argv[3]):
        target(start + piece * (100_000 // len(piece)) + b"!")
print("done")
"""
PUMPS = [
    *(bytes([b]) for b in b'"\\{[( \na0,:/'),
    b"/*",
    b'\\"',
    b"a.",
    b"a=",
    b"a ",
    b"[a/",
    b'__LOG_MEMORY__ MemoryLogStep { "',
]


@each_target
def test_long_runs_of_one_piece_under_a_cap(target):
    pytest.importorskip("resource")
    assert python(CAPPED, ROOT / "tests", target.__name__, repr(PUMPS)) == "done\n"
