"""Takes the definitions of the TPU ops out of the wheels, and renders them as text."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from google.protobuf import text_format

from codegen.descriptors import compile_protos, message_class
from codegen.modelling_tpu import read_op_list
from codegen.project import REMOVED_TPU_OPS, TPU_OPS, SchemaError, read_tpu_functions
from vendoring.extract import bytes_arguments
from vendoring.heading import heading, origin_of
from vendoring.wheels import Pin

# Since 2.0 the definitions are only in the C++ registry, so the library has to be loaded.
_PRINT_REGISTRY = """
import ctypes, sys
class Buffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("length", ctypes.c_size_t)]
all_ops = ctypes.CDLL(sys.argv[1]).TF_GetAllOpList
all_ops.restype = ctypes.POINTER(Buffer)
ops = all_ops().contents
sys.stdout.buffer.write(ctypes.string_at(ops.data, ops.length))
"""
_OLD_MODULE = "tensorflow_core/python/ops/gen_tpu_ops.py"


def registered_ops(wheel: Path) -> bytes:
    """The serialized OpList of a recent wheel. Needs Linux on x86-64."""
    with ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as folder:
        archive.extractall(folder, [name for name in archive.namelist() if ".so" in name])
        library = Path(folder, "tensorflow/libtensorflow_cc.so.2")
        done = subprocess.run([sys.executable, "-c", _PRINT_REGISTRY, library], capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SchemaError(f"cannot load {wheel.name}, which takes Linux on x86-64: {reason}")
    return done.stdout


def embedded_ops(wheel: Path) -> bytes:
    """The serialized OpList in the TPU module of a 1.x wheel."""
    with ZipFile(wheel) as archive:
        return next(bytes_arguments(archive.read(_OLD_MODULE), "_InitOpDefLibrary"))


def are_current(protos: Path, core: Pin) -> bool:
    """Whether the files of OpDefs are from the pinned release, and hold just the wanted ops."""
    if origin_of(protos / TPU_OPS) != core.origin:
        return False
    return set(_vendored_ops(protos, _op_list_class(protos))) == set(_wanted_ops(protos))


def render_op_defs(
    protos: Path, core: Pin, old: Pin, fetch: Callable[[Pin], Path]
) -> dict[str, str]:
    """The two files of OpDefs: those that TensorFlow has, and those that it has removed."""
    op_list = _op_list_class(protos)
    wanted = _wanted_ops(protos)
    vendored = _vendored_ops(protos, op_list)
    registered = _by_name(op_list.FromString(registered_ops(fetch(core))))
    # An op that TensorFlow has removed keeps its vendored definition, if it has one.
    former = vendored
    if any(name not in registered and name not in vendored for name in wanted):
        former = _by_name(op_list.FromString(embedded_ops(fetch(old)))) | vendored

    current, removed = op_list(), op_list()
    for name in wanted:
        if name in registered:
            if name in vendored:
                _require_compatible(vendored[name], registered[name])
            current.op.append(registered[name])
        elif name in former:
            removed.op.append(former[name])
        else:
            raise SchemaError(f"no pinned wheel has the op {name}")
    return {
        TPU_OPS: _text(current, core, "A tensorflow.OpList."),
        REMOVED_TPU_OPS: _text(
            removed, old, "A tensorflow.OpList of ops that TensorFlow has removed."
        ),
    }


def _op_list_class(protos: Path) -> Any:
    return message_class(compile_protos(protos), "tensorflow.OpList")


def _wanted_ops(protos: Path) -> list[str]:
    return [function["op"] for function in read_tpu_functions(protos).values()]


def _vendored_ops(protos: Path, op_list: Any) -> dict[str, Any]:
    ops = {}
    for path in protos / TPU_OPS, protos / REMOVED_TPU_OPS:
        if path.exists():
            ops.update(_by_name(read_op_list(path, op_list)))
    return ops


def _by_name(ops: Any) -> dict[str, Any]:
    return {op.name: op for op in ops.op}


def _text(ops: Any, pin: Pin, summary: str) -> str:
    return f"# {heading(pin.origin)}\n# {summary}\n\n{text_format.MessageToString(ops)}"


def _require_compatible(old: Any, new: Any) -> None:
    """Arguments are passed by position, so a release may only add some at the end."""
    for part in "input_arg", "output_arg", "attr":
        old_names = [item.name for item in getattr(old, part)]
        new_names = [item.name for item in getattr(new, part)]
        if new_names[: len(old_names)] != old_names:
            raise SchemaError(f"{old.name} has changed its {part} from {old_names} to {new_names}")
