"""tfmsgs xla-serve"""

import os
import signal
import sys
import time
from contextlib import suppress
from typing import Annotated

import typer

from tfconfig_msgs.cli._output import say
from tfconfig_msgs.xla._internal import Limits, serving

HELP = """Serve xla.XlaService on jaxlib's CPU client, on loopback only.

The first line of standard output is the address. Ctrl-C or SIGTERM stops the server.

\b
Examples:
  tfmsgs xla-serve --port 0
  tfmsgs xla-serve --port 8470 --deadline 600
"""


def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")
    ] = 50051,
    deadline: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", help="The longest that a request may compute."),
    ] = Limits.deadline_seconds,
    max_message_mib: Annotated[
        int, typer.Option(min=1, max=2047, metavar="N", help="The largest request or response.")
    ] = Limits.message_mib,
    max_stored_mib: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most data and executables held at once.")
    ] = Limits.stored_mib,
) -> None:
    if sys.version_info < (3, 11) or os.name != "posix":
        raise ValueError("xla-serve needs Python 3.11 or later, on Linux or macOS")
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.default_int_handler)
    limits = Limits(max_message_mib, max_stored_mib, deadline)
    with suppress(KeyboardInterrupt), serving(port, limits) as address:
        print(address, flush=True)
        say("There is no authentication, so the server listens on loopback only.", stderr=True)
        while True:
            time.sleep(0.2)  # A signal that a gRPC thread receives does not end a longer wait.
