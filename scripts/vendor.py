"""Renders protos/ from the wheels that protos/wheels.toml pins. Run scripts/gen.py afterwards."""

import argparse
import sys
from pathlib import Path

from codegen.project import PROTOS, ROOT, SchemaError
from vendoring import extract, op_defs, wheels
from vendoring.schema import render_schema, write_texts

CORE_FILES = [
    "tensorflow/core/protobuf/config.proto",
    "tensorflow/core/framework/step_stats.proto",
    "tensorflow/core/framework/log_memory.proto",
]
XLA_FILES = ["tensorflow/compiler/xla/xla.proto"]


def vendor(cache: Path) -> None:
    pins = wheels.read_pins(PROTOS)
    wheel = {name: wheels.fetch(pin, cache) for name, pin in pins.items()}
    origin = {name: f"tensorflow-cpu {pin.version}" for name, pin in pins.items()}
    schema = render_schema(
        PROTOS,
        {
            origin["core"]: extract.from_python_modules(wheel["core"], CORE_FILES),
            origin["xla"]: extract.from_shared_library(wheel["xla"], XLA_FILES),
        },
    )
    ops = op_defs.render_op_defs(
        PROTOS,
        op_defs.registered_ops(wheel["core"]),
        op_defs.embedded_ops(wheel["removed_ops"]),
        (origin["core"], origin["removed_ops"]),
    )
    write_texts(PROTOS, {**schema.texts, **ops})
    for name in schema.added:
        print(f"added {name}")
    print(f"{len(schema.added)} names added. Comment them in protos/, then run scripts/gen.py.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--wheels", type=Path, default=ROOT / ".cache/wheels", help="where the wheels are kept"
    )
    try:
        vendor(parser.parse_args().wheels)
    except (SchemaError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
