"""Takes the definitions of the TPU ops out of the wheels, and renders them as text."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from google.protobuf import text_format

from codegen.descriptors import compile_protos, message_class
from codegen.modelling_tpu import read_op_list
from codegen.project import REMOVED_TPU_OPS, TPU_OPS, SchemaError, read_tpu_functions
from vendoring.extract import bytes_arguments
from vendoring.proto_text import MARK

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


def render_op_defs(
    protos: Path, current: bytes, old: bytes, origins: tuple[str, str]
) -> dict[str, str]:
    """The two files of OpDefs: those that TensorFlow has, and those that it has removed."""
    op_list = message_class(compile_protos(protos), "tensorflow.OpList")
    registered, former = (
        {op.name: op for op in op_list.FromString(data).op} for data in (current, old)
    )
    # What a new release drops or changes is compared with, or taken from, the files so far.
    before = {
        op.name: op
        for name in (TPU_OPS, REMOVED_TPU_OPS)
        if (protos / name).exists()
        for op in read_op_list(protos / name, op_list).op
    }
    have, removed = op_list(), op_list()
    for function in read_tpu_functions(protos).values():
        name = function["op"]
        if name in registered:
            _require_compatible(before.get(name), registered[name])
            have.op.append(registered[name])
        elif name in before or name in former:
            removed.op.append(before.get(name) or former[name])
        else:
            raise SchemaError(f"no pinned wheel has the op {name}")
    heading = MARK.replace("//", "#") + " from {}; see NOTICE.\n# {}\n\n"
    return {
        TPU_OPS: heading.format(origins[0], "A tensorflow.OpList.")
        + text_format.MessageToString(have),
        REMOVED_TPU_OPS: heading.format(
            origins[1], "A tensorflow.OpList of ops that TensorFlow has removed."
        )
        + text_format.MessageToString(removed),
    }


def _require_compatible(old: Any, new: Any) -> None:
    """Arguments are passed by position, so a release may only add some at the end."""
    for part in ("input_arg", "output_arg", "attr") if old else ():
        were, are = ([item.name for item in getattr(op, part)] for op in (old, new))
        if are[: len(were)] != were:
            raise SchemaError(f"{old.name} has changed its {part} from {were} to {are}")
