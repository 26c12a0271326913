"""Fuzzes one target with atheris: run.py TARGET [libFuzzer's flags]."""

import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
with atheris.instrument_imports(include=["tfconfig_msgs", "fuzz"]):
    from fuzz.targets import SEEDS

by_name = {target.__name__: target for target in SEEDS}
if len(sys.argv) < 2 or sys.argv[1] not in by_name:
    sys.exit(f"Name a target: {', '.join(by_name)}")
target = by_name[sys.argv[1]]
corpus = Path(__file__).parents[2] / ".cache/fuzz" / target.__name__
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(SEEDS[target]):
    (corpus / f"seed{number}").write_bytes(seed)
flags = [f"-artifact_prefix={corpus}-", "-timeout=5", *sys.argv[2:]]
atheris.Setup([sys.argv[0], str(corpus), *flags], target)
atheris.Fuzz()
