"""Runs the tests on a seeded sample of cosmic-ray's mutants, in a copy of the checkout."""
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import ast
import os
import random
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from cosmic_ray.commands.init import init
from cosmic_ray.mutating import mutate_and_test
from cosmic_ray.work_db import use_db
from cosmic_ray.work_item import MutationSpec, WorkerOutcome

ROOT = Path(__file__).resolve().parents[1]
# A folder of the package, and its tests, the likeliest to fail first.
AREAS = {
    "_lenses": "core",
    "checks": "checks",
    "steps": "steps",
    "_profiles": "memory/test_captures.py steps",
    "memory": "memory",
    "memory/_oom": "memory/test_texts.py memory/test_advice.py memory/test_failures.py "
    "memory/test_damaged_pastes.py",
    "memory/_xplane": "memory/test_captures.py",
    "steps/_gate": "steps/test_gate_figures.py steps/test_gate.py steps/test_comparison.py "
    "steps/test_verdicts.py cli/test_steps_command.py",
    "_io": "io helpers/test_records.py helpers/test_indexed.py models/test_checkpoints.py "
    "cli/test_no_file_is_lost.py codec/test_limits.py",
    "checkpoints": "models",
    "models": "models/test_summary.py models/test_difference.py cli/test_models.py",
    "features": "helpers/test_features.py helpers/test_batch_paths.py helpers/test_batches.py",
    "events": "helpers/test_events.py cli/test_data_commands.py",
    "records": "helpers/test_records.py",
    "tensors": "helpers/test_tensors.py",
    "_inspection": "inspection cli/test_inspect.py",
}
MEMORY_LIMIT = 4 * 2**30  # A mutant may fill a list for ever.
# Property tests are slow, so they run last, and a failing example is not made smaller.
CONFTEST = """
import pytest
from hypothesis import Phase, settings

settings.register_profile("unshrunk", phases=[Phase.explicit, Phase.generate])
settings.load_profile("unshrunk")

@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("hypothesis") is not None)
"""


def annotated_places(path: Path) -> Iterator[tuple[int, int]]:
    """The line and column of everything in an annotation."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        hint = getattr(node, "annotation", None) or getattr(node, "returns", None)
        if hint is not None:
            for line in range(hint.lineno, hint.end_lineno + 1):
                first = hint.col_offset if line == hint.lineno else 0
                last = hint.end_col_offset if line == hint.end_lineno else 100
                yield from ((line, column) for column in range(first, last))


def sample(area: str, size: int, seed: int) -> list[MutationSpec]:
    """At most one mutant of a place: a `+` has eleven, which would crowd out the conditions."""
    files = Path("src/tfconfig_msgs", area).rglob("*.py")
    annotated = {path: set(annotated_places(path)) for path in files if "plot" not in str(path)}
    with use_db(":memory:") as database:
        init(annotated, database, {})
        mutants = [item.mutations[0] for item in database.work_items]
    mutants.sort(key=lambda mutant: (mutant.module_path, mutant.operator_name, mutant.occurrence))
    chance = random.Random(seed)
    chance.shuffle(mutants)
    by_place = {
        (mutant.module_path, mutant.start_pos): mutant
        for mutant in mutants
        if mutant.start_pos not in annotated[mutant.module_path]
    }
    places = chance.sample(sorted(by_place), min(size, len(by_place)))
    return [by_place[place] for place in sorted(places)]


def report(area: str, mutants: list[MutationSpec]) -> str:
    """Prints each survivor as it is found, and returns the share killed."""
    tests = [f"tests/{path}" for path in (*AREAS[area].split(), "release/test_public_names.py")]
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", "-m", "not slow", *tests]
    start = time.monotonic()
    unmutated = subprocess.run(command, capture_output=True, text=True)
    if unmutated.returncode:
        sys.exit(f"{unmutated.stdout}{unmutated.stderr}The tests fail without a mutant.")
    time_limit = 10 + 3 * (time.monotonic() - start)

    killed = timed_out = 0
    for mutant in mutants:
        result = mutate_and_test([mutant], shlex.join(command), time_limit)
        if result.worker_outcome != WorkerOutcome.NORMAL:
            sys.exit(f"cosmic-ray could not try {mutant}.\n{result.output}")
        killed += result.is_killed
        timed_out += result.output == "timeout"
        if not result.is_killed:
            change = [line for line in result.diff.splitlines() if line.startswith(("-", "+"))]
            print(f"Survived: {mutant.module_path}:{mutant.start_pos[0]}")
            print(*change[3:], sep="\n", flush=True)  # Past the diff's heading.
    share = killed / len(mutants)
    return f"{area}: {killed} of {len(mutants)} killed ({share:.0%}), {timed_out} by the time limit"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--area", choices=AREAS, action="append", help="default: all")
    parser.add_argument("--size", type=int, default=50, help="mutants of each area")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.size < 1:
        parser.error("--size must be 1 or more")

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    with tempfile.TemporaryDirectory() as copy:
        left_out = shutil.ignore_patterns(".*", "__pycache__")
        shutil.copytree(ROOT, copy, ignore=left_out, dirs_exist_ok=True)
        Path(copy, "conftest.py").write_text(CONFTEST)
        os.chdir(copy)
        os.environ["PYTHONPATH"] = str(Path(copy, "src"))
        shares = [
            report(area, sample(area, arguments.size, arguments.seed))
            for area in arguments.area or AREAS
        ]
    print(*shares, sep="\n")


if __name__ == "__main__":
    main()
