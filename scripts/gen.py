"""The command that runs scripts/codegen."""

import argparse
import sys
from importlib.util import find_spec

_DESCRIPTION = "Generates the messages, lenses and their stubs from protos/. Needs no network."
# What writing does about each difference that `--check` reports.
_ACTIONS = {"missing": "added", "changed": "updated", "extra": "removed"}


def main() -> None:
    parser = argparse.ArgumentParser(description=_DESCRIPTION)
    parser.add_argument("--check", action="store_true", help="only report what is out of date")
    check = parser.parse_args().check
    if not all(map(find_spec, ["grpc_tools", "mypy_protobuf", "tomli"])):
        sys.exit("The generator's tools are missing: `python scripts/dev.py gen` installs them.")

    from codegen import output, pipeline
    from codegen.project import PROTOS, ROOT, SchemaError

    try:
        files = pipeline.generate(PROTOS)
        found = output.differences(ROOT, files) if check else output.write(ROOT, files)
    except (SchemaError, OSError) as error:
        sys.exit(str(error))
    for name, state in found.items():
        label = state if check else _ACTIONS[state]
        print(f"{label}: {name}")
    if check and found:
        sys.exit("The generated files are out of date: run scripts/gen.py.")


if __name__ == "__main__":
    main()
