"""The command that runs scripts/vendoring."""

import argparse
import sys
from functools import partial
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from codegen.descriptors import compile_protos
from codegen.project import PROTOS, ROOT, SERVING_FOLDER, WELL_KNOWN_FOLDER, SchemaError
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
        if all(_is_current(root, pin) for root in roots) and not refresh:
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


def _is_current(name: str, pin: wheels.Pin) -> bool:
    """Protobuf's own files may come from any wheel."""
    origin = origin_of(PROTOS / name)
    return bool(origin) if name.startswith(WELL_KNOWN_FOLDER) else origin == pin.origin


def _imports_of_serving(by_origin: dict[str, list[FileDescriptorProto]]) -> list[str]:
    """Those of its wheel, if that was just read, and else those of its vendored files."""
    files = [file for own in by_origin.values() for file in own] or compile_protos(PROTOS)
    served = (file for file in files if file.name.startswith(SERVING_FOLDER))
    imports = (name for file in served for name in file.dependency)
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
