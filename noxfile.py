"""Development tasks, each in an environment of its own. `python scripts/dev.py` lists them."""

import json
import shutil
from pathlib import Path

import nox
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

nox.options.default_venv_backend = "uv"
nox.options.reuse_venv = "yes"
nox.options.error_on_missing_interpreters = True

PROJECT = nox.project.load_toml("pyproject.toml")
ALL_EXTRAS = ".[plot,serving,xla-server]"
# One Python that every TensorFlow and jax release below has a wheel for.
PEER_PYTHON = "3.11"
BY_FILE = "-n", "auto", "--dist", "loadfile"  # The tests of a file share their captures.
PINS = nox.project.load_toml("protos/wheels.toml")
PINNED_TENSORFLOW = PINS["core"]["version"]


def groups(*names: str) -> tuple[str, ...]:
    return nox.project.dependency_groups(PROJECT, *names)


def second_python(session: nox.Session, version: str, *packages: str) -> str:
    """The interpreter of a further environment, for packages that cannot share the session's."""
    folder = Path(session.create_tmp(), "second").absolute()
    session.run(
        "uv", "venv", "--quiet", "--allow-existing", "--python", version, folder, external=True
    )
    session.run("uv", "pip", "install", "--quiet", "--python", folder, *packages, external=True)
    return str(folder / "bin/python")


@nox.session
def example(session: nox.Session) -> None:
    """Run the quickstart, with only the base install."""
    session.install("-e", ".")
    session.run("python", "examples/quickstart.py", *session.posargs)


@nox.session
def test(session: nox.Session) -> None:
    """Run the tests that need no TensorFlow, but for the slow ones."""
    session.install("-e", ALL_EXTRAS, *groups("dev"))
    session.run("pytest", "-q", "-n", "auto", "-m", "not slow", *session.posargs)


@nox.session
def slow(session: nox.Session) -> None:
    """Run the slow tests: compilers, type checkers, the XLA server, and every field at random."""
    session.install("-e", ALL_EXTRAS, *groups("dev"))
    session.run("pytest", "-q", "-n", "auto", "-m", "slow", *session.posargs)


@nox.session
def optimized(session: nox.Session) -> None:
    """Run the command's tests as `python -OO` runs it: without docstrings and asserts."""
    session.install("-e", ".[plot]", *groups("test"))
    tests = "tests/cli", "tests/checks"
    session.run("pytest", "-q", "-n", "auto", *tests, *session.posargs, env={"PYTHONOPTIMIZE": "2"})


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff, strict mypy and the import contract."""
    session.install("-e", ALL_EXTRAS, *groups("dev"))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
@nox.parametrize(
    "python,protobuf,backend",
    [
        nox.param("3.10", "protobuf==3.19.6", "cpp", id="3.10-3.19-cpp"),
        nox.param("3.10", "protobuf==3.19.6", "python", id="3.10-3.19-python"),
        nox.param("3.12", "protobuf==4.25.*", "upb", id="3.12-4.25-upb"),
        nox.param("3.12", "protobuf==4.25.*", "python", id="3.12-4.25-python"),
        nox.param("3.13", "protobuf==5.*", "upb", id="3.13-5-upb"),
        nox.param("3.14", "protobuf", "upb", id="3.14-newest-upb"),
        nox.param("3.14", "protobuf", "python", id="3.14-newest-python"),
    ],
)
def runtimes(session: nox.Session, protobuf: str, backend: str) -> None:
    """Run the library's tests on other Pythons, protobufs and backends."""
    session.install("--upgrade", "-e", ".[plot,serving,xla]", protobuf, *groups("test"))
    left_out = ["tooling", "typing"]
    # The command only calls the library, and pastes need no protobuf: the oldest and the newest
    # runtime get their tests.
    if backend == "python" or session.python not in ("3.10", "3.14"):
        left_out += "cli", "memory/test_damaged_pastes.py"
    ignored = [f"--ignore=tests/{path}" for path in left_out]
    environment = {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": backend}
    session.run(
        "pytest", "-q", "-n", "auto", "-m", "not slow", *ignored, *session.posargs, env=environment
    )


def declared_floors(session: nox.Session) -> dict[str, Version]:
    """The lowest version of each dependency, those of the extras included."""
    project = PROJECT["project"]
    floors: dict[str, Version] = {}
    for lines in project["dependencies"], *project["optional-dependencies"].values():
        for requirement in map(Requirement, lines):
            name = canonicalize_name(requirement.name)
            if name == project["name"]:
                continue
            bounds = [Version(s.version) for s in requirement.specifier if s.operator == ">="]
            if not bounds:
                session.error(f"{name} has no lowest version in pyproject.toml")
            if floors.setdefault(name, bounds[0]) != bounds[0]:
                session.error(f"{name} has two lowest versions in pyproject.toml")
    return floors


def install_floors(session: nox.Session, floors: dict[str, Version], *tools: str) -> None:
    """What the dependencies need in turn, such as click, is the newest, and so are the tools."""
    session.install("--resolution=lowest-direct", "-e", ALL_EXTRAS)
    session.install(*tools)
    listing = session.run("uv", "pip", "list", "-q", "--format=json", silent=True, external=True)
    if listing is None:  # With --install-only.
        return
    found = {canonicalize_name(p["name"]): Version(p["version"]) for p in json.loads(str(listing))}
    for name, floor in floors.items():
        if (version := found.get(canonicalize_name(name))) != floor:
            session.error(f"the lowest version of {name} is {floor}, but {version} is installed")


# Not reused: uv keeps an installed version that a lowered floor still admits.
@nox.session(reuse_venv=False)
@nox.parametrize("python", [nox.param("3.10", id="3.10"), nox.param(PEER_PYTHON, id="jax")])
def floors(session: nox.Session) -> None:
    """Run the tests with the lowest declared version of every dependency."""
    lowest = declared_floors(session)
    if session.python == PEER_PYTHON:  # jax needs Python 3.11, and a newer NumPy than our lowest.
        of_the_server = {name: lowest[name] for name in ("jax", "grpcio")}
        install_floors(session, of_the_server, "uv", *groups("test", "checkers"))
        # The tests of the type checkers install the wheel themselves.
        pins = Path(session.create_tmp(), "stubs.txt").absolute()
        stubs = [name for name in lowest if name.startswith("types-")]
        pins.write_text("".join(f"{name}=={lowest[name]}\n" for name in stubs))
        tests = "tests/xla", "tests/typing/test_checkers.py", *session.posargs
        session.run("pytest", "-q", *BY_FILE, *tests, env={"UV_CONSTRAINT": str(pins)})
        return
    del lowest["jax"]
    install_floors(session, lowest, *groups("test"))
    # These are about protobuf, whose lowest version `runtimes` has too, or about the tools.
    left_out = "core", "fuzz", "memory", "steps", "tooling", "tpu", "typing"
    ignored = [f"--ignore=tests/{path}" for path in left_out]
    # An old ml_dtypes lacks these types: tests/peers/floors has their refusal.
    chosen = "not (test_tensors and (DT_INT2 or DT_UINT2 or DT_FLOAT4))"
    options = "-m", "not slow", "-k", chosen, *ignored, *session.posargs
    session.run("pytest", "-q", "-n", "auto", *options)
    session.run("pytest", "-q", "tests/peers/floors", "tests/memory/test_svg_plot.py")


@nox.session(python=PEER_PYTHON)
@nox.parametrize(
    "release", [nox.param(PINNED_TENSORFLOW, id="pinned"), nox.param("2.12.0", id="2.12")]
)
def tensorflow(session: nox.Session, release: str) -> None:
    """Run the tests against real TensorFlow."""
    session.install("-e", ".[cli]", f"tensorflow-cpu=={release}", "tensorboard", *groups("test"))
    if release == PINNED_TENSORFLOW:
        session.install(*groups("generate"))  # For the test that vendors one more file from it.
        # It asks for the GPU build of TensorFlow.
        session.install("--no-deps", f"tensorflow-serving-api=={PINS['serving']['version']}")
    session.run("pytest", "-q", *BY_FILE, "tests/peers/tensorflow", *session.posargs)


@nox.session(python="3.10", reuse_venv=False)
def old_tensorflow(session: nox.Session) -> None:
    """Install with pip beside TensorFlow 2.10, see that nothing moves, and run the tests there."""
    session.install("pip", "tensorflow-cpu==2.10.1", "numpy<2", *groups("test"))

    def installed() -> set[str]:
        listing = session.run("python", "-m", "pip", "list", "--format=freeze", silent=True)
        return {line for line in str(listing).splitlines() if "==" in line}

    before = installed()
    for requirement in ".", ".[cli]":
        session.run("python", "-m", "pip", "install", "--quiet", requirement)
        if moved := before - installed():
            session.error(f"installing {requirement} replaced {', '.join(sorted(moved))}")
    session.run("pytest", "-q", *BY_FILE, "tests/peers/tensorflow", *session.posargs)


@nox.session(python=PEER_PYTHON)
def jax(session: nox.Session) -> None:
    """Read the profile of a real JAX loop."""
    session.install("-e", ".[cli]", "jax", *groups("test"))
    session.run("pytest", "-q", "tests/peers/jax", *session.posargs)


# pip, as it can be set up to take a build of PyTorch without CUDA, which saves gigabytes.
@nox.session(python=PEER_PYTHON, venv_backend="venv")
def torch(session: nox.Session) -> None:
    """Feed a real DataLoader from record files."""
    session.install(
        "--quiet", "--no-compile", "torch==2.13.0", "-e", ".[cli,data]", *groups("test")
    )
    session.run("pytest", "-q", "tests/peers/torch", *session.posargs)


@nox.session(python=PEER_PYTHON)
def xla_from_tensorflow(session: nox.Session) -> None:
    """Run modules that TensorFlow 2.12 emits on the server."""
    session.install("-e", ".[xla]", "tensorflow-cpu==2.12.0", *groups("test"))
    server = second_python(session, PEER_PYTHON, "-e", ".[xla-server]")
    session.run(
        "pytest", "-q", "tests/peers/xla_from_tensorflow", env={"XLA_SERVER_PYTHON": server}
    )


@nox.session
def removed_ops(session: nox.Session) -> None:
    """Import the TPU ops that TensorFlow has removed into 2.6."""
    session.install("-e", ".", *groups("test"))
    old = second_python(session, "3.9", "tensorflow-cpu==2.6.5")
    session.run("pytest", "-q", "tests/peers/removed_ops", env={"OLD_TENSORFLOW_PYTHON": old})


@nox.session(python=PEER_PYTHON)
def windows(session: nox.Session) -> None:
    """Run the tests of the library and the command on Windows' own Python, under Wine."""
    folder = Path(session.create_tmp()).absolute()
    python, platform = folder / "python", "x86_64-pc-windows-msvc"
    shutil.rmtree(python, ignore_errors=True)
    create = "create", "--quiet", "--yes", "--prefix", python, "--channel", "conda-forge"
    session.run("micromamba", *create, "--platform=win-64", f"python={PEER_PYTHON}", external=True)
    # Later builds of their Rust code need a library that Wine 8 lacks. New typers import pydantic.
    for_wine = "cramjam==2.8.3", "pydantic==2.6.4", "safetensors==0.4.3", "typer==0.20"
    target = f"--python-platform={platform}", f"--target={python / 'Lib/site-packages'}"
    session.install(*target, ".[plot,serving,xla]", *for_wine, *groups("test"))
    environment = {
        "WINEPREFIX": str(folder / "wine"),
        "WINEDEBUG": "-all",
        # No .NET, browser or debugger, and Microsoft's own C library, which NumPy needs.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
        "WINEPATH": ";".join(
            f"Z:{path}".replace("/", "\\") for path in (python, python / "Library/bin")
        ),
    }
    session.run("wine", "winecfg", "-v", "win10", env=environment, external=True, silent=True)
    # Those two test the generator and the type checkers, which are no part of the package.
    tests = "-m", "not slow", "--ignore=tests/tooling", "--ignore=tests/typing", *session.posargs
    # Python under Wine starts only with pipes for its streams.
    piped = "bash", "-c", 'set -o pipefail; "$@" </dev/null 2>&1 | cat', "bash"
    pytest = "wine", python / "python.exe", "-m", "pytest", "-q", "-p", "no:cacheprovider"
    session.run(*piped, *pytest, *tests, env=environment, external=True)


@nox.session
def perfetto(session: nox.Session) -> None:
    """Load traces in the real Perfetto, in the machine's Chromium."""
    session.install("-e", ".", "viztracer==1.1.1", "playwright", *groups("test"))
    session.run("pytest", "-q", "tests/peers/perfetto", *session.posargs)


@nox.session
def install(session: nox.Session) -> None:
    """Install the wheel, the sdist, the git URL and each extra, as a user would."""
    session.install("uv", *groups("test", "checkers"))
    session.run("pytest", "-q", "tests/peers/install", *session.posargs)


@nox.session(python=PEER_PYTHON)
def fuzz(session: nox.Session) -> None:
    """Fuzz one parser with atheris: `fuzz -- literals -max_total_time=300`."""
    session.install("-e", ".[data,xla]", "atheris", *groups("test"))
    session.run("python", "tests/fuzz/run.py", *session.posargs)


@nox.session
def mutate(session: nox.Session) -> None:
    """Run the tests on a sample of mutants: `mutate -- --area steps --seed 1`."""
    # Pinned: the script calls its functions, and a seed picks among its mutants.
    session.install("-e", ".[data,plot]", "cosmic-ray==8.9.0", *groups("test"))
    session.run("python", "scripts/mutate.py", *session.posargs)


@nox.session
def pages(session: nox.Session) -> None:
    """Write the generated pages of docs/: the rules, the schema and the functions."""
    session.install("-e", ".[data,xla]")
    session.run("python", "scripts/rules_page.py")
    session.run("python", "scripts/reference_pages.py")


@nox.session
def gen(session: nox.Session) -> None:
    """Generate the code from protos/."""
    session.install(*groups("generate"))
    session.run("python", "scripts/gen.py", *session.posargs)


@nox.session
def vendor(session: nox.Session) -> None:
    """Render protos/ from the pinned wheels."""
    session.install(*groups("generate"))
    session.run("python", "scripts/vendor.py", *session.posargs)


@nox.session
def releases(session: nox.Session) -> None:
    """Read protos/releases.toml from TensorFlow's wheels again: `releases -- 2.4 2.12`."""
    session.install(*groups("generate"))
    session.run("python", "scripts/releases.py", *session.posargs)


@nox.session(python=PEER_PYTHON)
def bench(session: nox.Session) -> None:
    """Run the benchmarks beside their peers."""
    session.install(
        "--reinstall-package=tfconfig-msgs",
        "--compile-bytecode",
        ".[cli,data,xla]",
        f"tensorflow-cpu=={PINNED_TENSORFLOW}",
        "tensorboard",
        "tfrecord==1.14.6",
    )
    xprof = second_python(
        session, PEER_PYTHON, "--compile-bytecode", "xprof==2.24.4", "tensorboard"
    )
    # xprof's environment also gives a TensorBoard without TensorFlow.
    session.run("python", "benchmarks/run.py", *session.posargs, env={"XPROF_PYTHON": xprof})
