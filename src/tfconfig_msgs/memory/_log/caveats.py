"""Says where a log cannot show the true peak, and the likely reason."""

import re
from collections.abc import Collection

from tfconfig_msgs._support.units import byte_size
from tfconfig_msgs.memory._log.scanner import Scanner
from tfconfig_msgs.memory._log.unlogged import UnloggedBuffers
from tfconfig_msgs.memory._results import Allocator

_XLA = "XLA compiled some of the program, and logs none of its memory"
_PILE = "the results of eager ops pile up, and the log lacks their sizes"
UNMATCHED = "most frees have no allocation"
_EAGER_ADVICE = (
    ": the log starts late, or the ops ran eagerly, where TensorFlow logs few allocations; put "
    "them in a tf.function"
)
# A function's argument is named after its first user, here an op that has no output.
_SLOT_ARGUMENT = re.compile(rb"_resource(?:sparse)?apply[a-z0-9]+_(?!var)")
# A whole log starts with one of an allocator's first few ids, so a higher id shows a cut.
_LATE_ID = 100
# A random initializer holds the noise, its scaled copy and the shifted result.
_INITIALIZER_COPIES = 3
_LEFT_AT_EXIT = 0.01  # A share of the peak. A few constants outlive the clean-up.


def caveat_sentence(caveat: str) -> str:
    return f"The true peak may be far higher: {caveat}."


def caveats(
    scanner: Scanner, unlogged: UnloggedBuffers, allocators: dict[int, Allocator]
) -> tuple[list[str], list[str]]:
    """The caveats, and the blind spots: the reasons that could also hide growth, without advice."""
    blind = {}  # Each reason, with what follows it in its caveat.
    if scanner.used_xla:
        blind[_XLA] = "; to see it, run with jit_compile=False"
    allocations = sum(ids.allocations for ids in scanner.allocators.values())
    if unlogged.sizeless_frees > max(10, allocations):
        blind[UNMATCHED] = _EAGER_ADVICE
    elif cut := _cut_at_end(scanner, allocators.values()):
        blind["the log seems cut, or the process was killed"] = f": {cut}"
    if min((ids.first for ids in scanner.allocators.values()), default=0) > _LATE_ID:
        blind["the start of the log seems cut"] = ": its first buffer has a high id"
    if any(growth.kernel is None for pool in allocators.values() for growth in pool.growth):
        blind[_PILE] = "; to see them, put the ops in a tf.function"
    found, blind_spots = [reason + rest for reason, rest in blind.items()], list(blind)
    if scanner.untracked_bytes:
        blind_spots.append("some allocations have no id")
    main = scanner.calls.main
    if main and any(_SLOT_ARGUMENT.search(kernel or b"") for kernel in main.kernels):
        found.append(
            "the optimizer updates its slots in place, as Keras's legacy optimizers do, so the "
            "log lacks them; Adam's are twice the size of the weights"
        )
    if unlogged.sizeless_frees and not found:
        found += [
            f"building the model, which is not logged, likely took {byte_size(copies)}, as an "
            f"initializer holds {_INITIALIZER_COPIES} times its weight"
            for number, allocator in allocators.items()
            if (copies := _INITIALIZER_COPIES * unlogged.largest[number]) > allocator.peak_bytes
        ]
    return found, blind_spots


def _cut_at_end(scanner: Scanner, allocators: Collection[Allocator]) -> str | None:
    least = _LEFT_AT_EXIT * sum(pool.peak_bytes for pool in allocators)
    unfreed = sum(pool.unfreed_bytes for pool in allocators)
    # The frees of XLA's results are missing in whole logs too.
    if unfreed > least and not scanner.used_xla:
        return f"{byte_size(unfreed)} are never freed, and count only until their last use"
    live = sum(pool.live_bytes for pool in allocators)
    return f"{byte_size(live)} are live at its end" if live > least else None
