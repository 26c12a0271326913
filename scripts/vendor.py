"""The command that runs scripts/vendoring."""

import argparse
import sys
from functools import partial
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from codegen.project import PROTOS, ROOT, SERVING_FOLDER, SchemaError
from codegen.releases import TABLE, read_table
from vendoring import extract, op_defs, release_table, wheels
from vendoring.heading import origin_of
from vendoring.schema import render_schema, write_texts

_DESCRIPTION = "Renders protos/ from the wheels that protos/wheels.toml pins."
# How to read the files of each section of wheels.toml.
# Serving comes first, as [core] has to give what its files import.
_EXTRACTORS = {
    "serving": extract.from_serving_modules,
    "core": extract.from_python_modules,
    "xla": extract.from_shared_library,
}


def vendor(cache: Path, refresh: bool) -> None:
    """Reads only the wheels that protos/ is behind, unless `refresh` is set."""
    pins = wheels.read_pins(PROTOS)
    fetch = partial(wheels.fetch, cache=cache)
    by_origin: dict[str, list[FileDescriptorProto]] = {}
    current_roots = []
    texts: dict[str, str | None] = {}
    for section, extractor in _EXTRACTORS.items():
        pin = pins[section]
        roots = pin.roots + (_imports_of_serving(by_origin) if section == "core" else [])
        is_current = all(origin_of(PROTOS / root) == pin.origin for root in roots)
        if is_current and not refresh:
            current_roots += roots
        else:
            files = extractor(fetch(pin), roots)
            by_origin.setdefault(pin.origin, []).extend(files)
            if section == "core":
                table = release_table.extended(read_table(PROTOS), pin, files)
                texts[TABLE] = release_table.render_table(table)
    schema = render_schema(PROTOS, by_origin, current_roots)

    texts.update(schema.texts)
    if refresh or not op_defs.are_current(PROTOS, pins["core"]):
        texts.update(op_defs.render_op_defs(PROTOS, pins["core"], pins["removed_ops"], fetch))
    if not texts:
        print("protos/ is up to date. --refresh renders it from the wheels all the same.")
        return
    write_texts(PROTOS, texts)
    for name in schema.added:
        print(f"added {name}")
    print(f"{len(schema.added)} names added. Comment them in protos/, then run scripts/gen.py.")


def _imports_of_serving(by_origin: dict[str, list[FileDescriptorProto]]) -> list[str]:
    imports = (name for files in by_origin.values() for file in files for name in file.dependency)
    return [name for name in imports if not name.startswith(SERVING_FOLDER)]


def main() -> None:
    parser = argparse.ArgumentParser(description=_DESCRIPTION)
    parser.add_argument(
        "--wheels", type=Path, default=ROOT / ".cache/wheels", help="where the wheels are kept"
    )
    parser.add_argument(
        "--refresh", action="store_true", help="also render the files that are up to date"
    )
    arguments = parser.parse_args()
    try:
        vendor(arguments.wheels, arguments.refresh)
    except (SchemaError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
