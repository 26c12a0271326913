"""Checks a module, as far as can be done without jaxlib, and flattens its values."""

import hashlib
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from tfconfig_msgs.xla import _shapes
from tfconfig_msgs.xla._literals import Value, as_value, shape_of
from tfconfig_msgs.xla.pb.hlo_pb2 import HloModuleProto
from tfconfig_msgs.xla.pb.xla_data_pb2 import TUPLE, ShapeProto
from tfconfig_msgs.xla.pb.xla_pb2 import ExecutionOptions

# These would wait for a host or another device, which this server does not provide.
_UNSUPPORTED = {"infeed", "outfeed", "send", "send-done", "recv", "recv-done"}


@dataclass(frozen=True)
class Program:
    module: bytes
    digest: bytes
    parameters: list[ShapeProto]
    result: ShapeProto

    def require_arguments(self, shapes: Sequence[ShapeProto]) -> None:
        if len(shapes) != len(self.parameters):
            raise ValueError(
                f"the computation takes {len(self.parameters)} arguments, not {len(shapes)}"
            )
        for number, (shape, parameter) in enumerate(zip(shapes, self.parameters, strict=True)):
            _shapes.require_match(f"argument {number}", shape, parameter)


def program_of(module: HloModuleProto, options: ExecutionOptions) -> Program:
    if not module.HasField("host_program_shape"):
        raise ValueError("the computation has no host_program_shape")
    for computation in module.computations:
        for instruction in computation.instructions:
            if instruction.opcode in _UNSUPPORTED:
                raise ValueError(f"this server cannot run the instruction {instruction.opcode}")
    if max(options.num_replicas, options.num_partitions) > 1:
        raise ValueError("this server has one device, so one replica and one partition")
    signature = module.host_program_shape
    result = signature.result
    if options.HasField("shape_with_output_layout"):
        result = options.shape_with_output_layout
        _shapes.require_match("shape_with_output_layout", result, signature.result)
    # Copies, which do not keep the whole request alive.
    result, *parameters = map(deepcopy, [result, *signature.parameters])
    for shape in result, *parameters:
        _shapes.validate(shape)
    _require_signature(module)
    module.ClearField("input_output_alias")  # Stored arguments must not be written to.
    data = module.SerializeToString(deterministic=True)
    digest = hashlib.sha256(data + result.SerializeToString()).digest()
    return Program(data, digest, parameters, result)


def _require_signature(module: HloModuleProto) -> None:
    """The declared parameters must be those of the entry computation.

    jaxlib uses only the latter, and would reinterpret the bytes of an argument of another shape.
    """
    entries = [c for c in module.computations if c.id == module.entry_computation_id]
    if len(entries) != 1:
        raise ValueError("entry_computation_id must name one of the computations")
    parameters = [i for i in entries[0].instructions if i.opcode == "parameter"]
    parameters.sort(key=lambda instruction: instruction.parameter_number)
    actual = ShapeProto(element_type=TUPLE, tuple_shapes=[p.shape for p in parameters])
    declared = ShapeProto(element_type=TUPLE, tuple_shapes=module.host_program_shape.parameters)
    _shapes.require_match("the parameter list of host_program_shape", declared, actual)


def flattened(value: Value) -> Iterator[NDArray[Any]]:
    if isinstance(value, tuple):
        for part in value:
            yield from flattened(part)
    else:
        yield value


def nested(arrays: Iterator[NDArray[Any]], shape: ShapeProto) -> Value:
    """The inverse of `flattened`."""
    if shape.element_type == TUPLE:
        return tuple([nested(arrays, inner) for inner in shape.tuple_shapes])
    array = next(arrays, None)
    if array is None:
        raise ValueError("the computation gives fewer results than its host_program_shape says")
    _shapes.require_match("a result", shape_of(as_value(array)), shape)
    return array
