"""The command that makes protos/releases.toml again."""

import argparse
import sys
from functools import partial
from pathlib import Path

from codegen.project import PROTOS, ROOT, SchemaError
from codegen.releases import TABLE, read_table
from vendoring import wheels
from vendoring.release_table import render_table, reread
from vendoring.schema import write_texts

_DESCRIPTION = f"Reads the fields of TensorFlow releases from the wheels that protos/{TABLE} pins."


def main() -> None:
    parser = argparse.ArgumentParser(description=_DESCRIPTION)
    parser.add_argument("releases", nargs="*", help="such as 2.4; by default all, some gigabytes")
    parser.add_argument(
        "--wheels", type=Path, default=ROOT / ".cache/wheels", help="where the wheels are kept"
    )
    arguments = parser.parse_args()
    try:
        old = read_table(PROTOS)
        fetch = partial(wheels.fetch, cache=arguments.wheels)
        new = reread(old, arguments.releases or list(old), fetch)
        write_texts(PROTOS, {TABLE: render_table(new)})
    except (SchemaError, OSError) as error:
        sys.exit(str(error))
    changed = ", ".join(name for name in new if new[name] != old[name])
    print(f"Changed {changed}. Run scripts/gen.py." if changed else f"{TABLE} is up to date.")


if __name__ == "__main__":
    main()
