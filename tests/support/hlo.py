"""HLO modules built by hand, and a server to run them."""

import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np

from tfconfig_msgs import xla
from tfconfig_msgs.xla.pb.hlo_pb2 import HloModuleProto


def shape(value):
    return xla.to_literal(value).shape


class Module:
    def __init__(self):
        self.proto = HloModuleProto(name="test")
        self.last_id = 0

    def begin(self):
        """Starts a computation, and gives its id. The last one is the entry."""
        self.last_id += 1
        self.proto.computations.add(name=f"c{self.last_id}", id=self.last_id)
        self.proto.entry_computation_id, self.proto.entry_computation_name = (
            self.last_id,
            f"c{self.last_id}",
        )
        return self.last_id

    def add(self, opcode, like, *operands, **fields):
        """Adds an instruction with the shape of `like`. The last one is the root."""
        self.last_id += 1
        computation, result = (
            self.proto.computations[-1],
            like if hasattr(like, "layout") else shape(like),
        )
        computation.instructions.add(
            name=f"i{self.last_id}",
            id=self.last_id,
            opcode=opcode,
            shape=result,
            operand_ids=operands,
            **fields,
        )
        computation.root_id = self.last_id
        computation.program_shape.result.CopyFrom(result)
        if opcode == "parameter":
            computation.instructions[-1].parameter_number = len(
                computation.program_shape.parameters
            )
            computation.program_shape.parameters.append(result)
            computation.program_shape.parameter_names.append(f"p{self.last_id}")
        self.proto.host_program_shape.CopyFrom(computation.program_shape)
        return self.last_id

    def constant(self, value):
        return self.add("constant", value, literal=xla.to_literal(value))


def entry():
    module = Module()
    module.begin()
    return module


def twice_x_plus_y(like):
    m = entry()
    x, y = m.add("parameter", like), m.add("parameter", like)
    m.add("add", like, m.add("add", like, x, x), y)
    return m.proto


def loop_while_true():
    """Runs for ever if its argument is true."""
    m, flag = Module(), np.True_
    condition = m.begin()
    m.add("parameter", flag)
    body = m.begin()
    m.add("not", flag, m.add("not", flag, m.add("parameter", flag)))
    m.begin()
    m.add("while", flag, m.add("parameter", flag), called_computation_ids=[body, condition])
    return m.proto


def element_of_no_tuple():
    """Aborts jaxlib."""
    m = entry()
    m.add("get-tuple-element", np.float32(0), m.add("parameter", np.float32(0)))
    return m.proto


@contextmanager
def server(*flags):
    """The running command, with its `address`."""
    python = os.environ.get("XLA_SERVER_PYTHON", sys.executable)
    command = [python, "-m", "tfconfig_msgs", "xla-serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = process.stdout.readline().strip()
            assert process.address.startswith("127.0.0.1:")
            yield process
        finally:
            process.terminate()
