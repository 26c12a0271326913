"""Runs the examples of a page: `python` and `pycon` in one namespace, `console` as typed."""

import doctest
import os
import re
import shutil
from pathlib import Path

from support import DATA, ROOT, as_typed
from support.logs import text_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(text):
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S)


def run_examples(examples):
    """In the current folder, which gets the files that the pages speak of."""
    shutil.copy(DATA / "steps/tf2.22-mlp.pb", "step.pb")
    shutil.copy(DATA / "memory/keras/tf2.22-log-fitleak-bfc.log.gz", "train.log.gz")
    Path("oom.txt").write_text(text_of("oom/tf2.22-oom-regions-bfc.log.gz"))
    Path("leaky").mkdir()
    shutil.copy(DATA / "memory/profiles/tf2.12-leak-bfc.xplane.pb.gz", "leaky")
    shutil.copytree(DATA / "profiles/tf2.22-keras", "logs")
    shutil.copy(DATA / "account/tf-retracing.xplane.pb.gz", "retracing.xplane.pb.gz")
    shutil.copy(DATA / "runs/planted-path.pb", "run.pb")
    shutil.copytree(DATA / "runs/before", "old")
    shutil.copytree(DATA / "runs/after", "new")
    shutil.copytree(DATA / "checkpoints/scorer", "scorer")
    shutil.copytree(DATA / "events/logs", "runs")
    shutil.copytree(DATA / "messages", ".", dirs_exist_ok=True)
    namespace = {}
    for language, source in examples:
        if language == "python":
            exec(source, namespace)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(source, namespace, "example", None, 0)
            assert not doctest.DocTestRunner(optionflags=_FLAGS).run(test, clear_globs=False).failed
            namespace = test.globs
        else:
            assert language == "console"
            _run_commands(source)
    return namespace


def _run_commands(source):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", source, re.M):
        done = as_typed(command)
        assert done.returncode in (0, 1), done.stderr
        expected, shown = (text.replace(os.sep, "/") for text in (expected, done.stdout))
        assert doctest.OutputChecker().check_output(expected, shown, _FLAGS), shown
