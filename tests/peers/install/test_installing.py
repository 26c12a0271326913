"""Installs the package as a stranger would: outside the checkout, into clean environments."""

import json
import subprocess
import sys
import zipfile

import pytest

from support import DATA, ROOT, run
from support.docs import blocks

UV = [sys.executable, "-m", "uv"]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--out-dir", folder, ROOT)
    return {
        "wheel": next(folder.glob("*.whl")),
        "sdist": next(folder.glob("*.tar.gz")),
        "git": f"git+{ROOT.as_uri()}",
    }


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def into_new_environment(requirement):
        run(*UV, "venv", "--python", sys.executable, "venv")
        run(*UV, "pip", "install", "--python", "venv", requirement)
        return tmp_path / "venv/bin"

    return into_new_environment


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_the_first_examples_run_and_have_types(sources, install, source, tmp_path):
    programs = install(sources[source])
    installed = json.loads(run(*UV, "pip", "list", "--python", "venv", "--format", "json"))
    assert {package["name"] for package in installed} == {
        "tfconfig-msgs",
        "google-crc32c",
        "protobuf",
        "types-protobuf",
    }

    (version,) = (p["version"] for p in installed if p["name"] == "tfconfig-msgs")
    asked = "import tfconfig_msgs; print(tfconfig_msgs.__version__)"
    assert run(programs / "python", "-c", asked) == f"{version}\n"

    python = [text for kind, text in blocks((ROOT / "README.md").read_text()) if kind == "python"]
    example = "".join(python[:2]) + "print(on_cpu.SerializeToString().hex())\n"
    (tmp_path / "example.py").write_text(example)
    # device_count { key: "GPU" value: 0 }, intra_op_parallelism_threads: 4, gpu_options {}.
    expected = f"0a070a03{b'GPU'.hex()}1000" + "1004" + "3200"
    assert run(programs / "python", "example.py") == f"{expected}\n"
    (tmp_path / "typo.py").write_text(example.replace("allowGrowth", "allowGrwoth"))
    for checker in ["mypy", "--strict", "--python-executable"], ["pyright", "--pythonpath"]:
        command = [sys.executable, "-m", *checker, programs / "python"]
        run(*command, "example.py")
        assert (
            "allowGrwoth"
            in subprocess.run([*command, "typo.py"], capture_output=True, text=True).stdout
        )

    done = subprocess.run([programs / "tfmsgs"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "[cli]" in done.stderr) == (2, 1, True)


def test_the_wheel(sources):
    assert sources["wheel"].stat().st_size < 1_100_000
    with zipfile.ZipFile(sources["wheel"]) as wheel:
        files = {name.rpartition("/")[2]: wheel.read(name) for name in wheel.namelist()}
    assert {"py.typed", "LICENSE", "NOTICE"} <= set(files)
    assert b"License-Expression: Apache-2.0" in files["METADATA"]


def test_cli_alone(sources, install):
    tfmsgs = install(f"{sources['wheel']}[cli]") / "tfmsgs"
    assert run(tfmsgs, "convert", "--set", "placement_period=1", "--to", "hex") == "1801\n"
    done = subprocess.run([tfmsgs, "xla-serve"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "[xla-server]" in done.stderr) == (2, 1, True)


def test_plot_alone(sources, install, tmp_path):
    run(
        install(f"{sources['wheel']}[plot]") / "tfmsgs",
        "steps",
        DATA / "steps/tf2.22-mlp.pb",
        "--plot",
        "p.png",
    )
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_the_base_install_reads_records_and_names_the_extras(sources, install):
    source = f"""
import inspect, tfconfig_msgs as t
inspect.getmembers(t), inspect.getmembers(t.pb)
shards = t.records.read({str(DATA / "messages/shard*")!r}, t.pb.example_pb2.Example)
print(t.records.write("copy", (t.features.to_example(t.features.from_example(e)) for e in shards)))
for module, name in (t.tensors, "to_numpy"), (t.pb, "serving_model_service_pb2_grpc"):
    try: getattr(module, name)
    except ModuleNotFoundError as error: print(str(error).split()[-2])"""
    assert run(install(sources["wheel"]) / "python", "-c", source) == "6\n[data]\n[serving]\n"


@pytest.mark.parametrize("extra", ["data", "serving"])
def test_data_and_serving_alone(sources, install, extra):
    source = "from tfconfig_msgs import pb, tensors; print(tensors.to_numpy(pb.tensor_pb2.TensorProto(dtype='DT_BFLOAT16')).dtype)"
    source += "; pb.serving_model_service_pb2_grpc.ModelServiceStub" * (extra == "serving")
    assert run(install(f"{sources['wheel']}[{extra}]") / "python", "-c", source) == "bfloat16\n"


def test_xla_alone(sources, install):
    source = "from tfconfig_msgs.xla import *; print(from_literal(to_literal([1.5])), len(FULL_METHOD_NAMES))"
    assert run(install(f"{sources['wheel']}[xla]") / "python", "-c", source) == "[1.5] 18\n"


def test_xla_server_alone(sources, install):
    command = [install(f"{sources['wheel']}[xla-server]") / "tfmsgs", "xla-serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline()  # Printed once jax has started.
        server.terminate()
    assert (address.startswith("127.0.0.1:"), server.returncode) == (True, 0)
