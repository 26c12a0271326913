"""Builds the model of the TPU builders from their OpDefs."""

from pathlib import Path
from typing import Any

from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from codegen.descriptors import message_class
from codegen.model import Builder, Parameter, TpuOps
from codegen.project import REMOVED_TPU_OPS, TPU_OPS, SchemaError, read_tpu_functions


def read_op_list(path: Path, op_list: Any) -> Any:
    try:
        return text_format.Parse(path.read_text("utf-8-sig"), op_list())
    except text_format.ParseError as error:
        raise SchemaError(f"{path.name}:{error}") from None


def build_tpu_ops(protos: Path, files: list[FileDescriptorProto]) -> TpuOps:
    op_list = message_class(files, "tensorflow.OpList")
    current, removed = (read_op_list(protos / name, op_list) for name in (TPU_OPS, REMOVED_TPU_OPS))
    by_name = {op.name: op for op in [*current.op, *removed.op]}
    builders = []
    for name, function in read_tpu_functions(protos).items():
        if (op := by_name.get(function["op"])) is None:
            raise SchemaError(f"protos/tpu has no op {function['op']}: run scripts/vendor.py")
        outputs = tuple(map(_tensor, op.output_arg))
        builders.append(
            Builder(name, op.name, function["doc"], op in removed.op, _parameters(op), outputs)
        )
    return TpuOps(
        tuple(builders), op_list(op=by_name.values()).SerializeToString(deterministic=True)
    )


def _parameters(op: Any) -> tuple[Parameter, ...]:
    """In TensorFlow's order: inputs, attrs without a default, attrs with one."""
    inferred = set()  # Attrs that follow from the inputs, so callers do not pass them.
    for argument in op.input_arg:
        inferred |= {argument.type_attr, argument.number_attr, argument.type_list_attr}
    attrs = [
        Parameter(attr.name, attr.type, _default(attr))
        for attr in op.attr
        if attr.name not in inferred
    ]
    required = [attr for attr in attrs if attr.default is None]
    optional = [attr for attr in attrs if attr.default is not None]
    return (*map(_tensor, op.input_arg), *required, *optional)


def _tensor(argument: Any) -> Parameter:
    is_list = argument.number_attr or argument.type_list_attr
    return Parameter(argument.name, "list(tensor)" if is_list else "tensor", None)


def _default(attr: Any) -> str | None:
    """The attr's default as Python source. `kind` is a field of tensorflow.AttrValue."""
    kind = attr.default_value.WhichOneof("value")
    if kind is None:
        return None
    value = getattr(attr.default_value, kind)
    if kind == "s":
        return repr(value.decode())
    if kind in ("b", "f", "i"):
        return repr(value)
    if kind in ("list", "shape") and not value.ByteSize():
        return "()"
    raise SchemaError(f"modelling_tpu.py cannot write the default of the attr {attr.name} yet")
