"""Sorts steps into functions, as a tf.function call has nothing but a random step id.

Two steps are calls of one function if over half of the kernels with outputs are in both.
"""

from array import array
from collections import OrderedDict
from dataclasses import dataclass, field

from tfconfig_msgs.memory._results import Role

Kernels = frozenset[bytes | None]

# Nothing marks a step's end, and steps interleave. A step counts as ended once the later steps
# fill `_ROOM`, which is counted in kernel names. Each step also costs `_STEP_COST` names.
_ROOM, _STEP_COST, _FEWEST_OPEN = 100_000, 4, 8
_FUNCTIONS_COMPARED = 32  # A step is compared only with the most recently called functions.


@dataclass(slots=True)
class OpenStep:
    id: int
    number: int
    last_line: int
    records: int = 0
    kernels: set[bytes | None] = field(default_factory=set)
    room_taken: int = 0


@dataclass(slots=True, eq=False)
class Function:
    number: int
    kernels: Kernels
    calls: int = 0
    records: int = 0
    last_line: int = 0


class Calls:
    """After `finish`, `main` is the function whose calls are numbered."""

    def __init__(self) -> None:
        self.main: Function | None = None
        self._open: OrderedDict[int, OpenStep] = OrderedDict()  # The least recently used first.
        self._room_taken = 0
        self._function_of = array("I")  # By the step's number.
        self._is_input = bytearray()  # By the function's number.
        self._recent: list[Function] = []
        self._best_forgotten: Function | None = None

    def enter(self, id: int, line: int) -> OpenStep:
        if self._open:
            previous = self._open[next(reversed(self._open))]
            cost = _STEP_COST + len(previous.kernels)
            self._room_taken += cost - previous.room_taken
            previous.room_taken = cost
        if id in self._open:
            self._open.move_to_end(id)
            return self._open[id]
        while self._room_taken > _ROOM and len(self._open) > _FEWEST_OPEN:
            self._close(self._open.popitem(last=False)[1])
        step = self._open[id] = OpenStep(id, self.step_count, line)
        self._function_of.append(0)
        return step

    def finish(self, used_xla: bool) -> None:
        while self._open:
            self._close(self._open.popitem(last=False)[1])
        functions = filter(None, [self._best_forgotten, *self._recent])
        self.main = max(functions, key=self._rank, default=None)
        # A compiled function logs nothing, and tf.data's calls must not pass for the main calls.
        if used_xla and self.main and not self._is_repeated_work(self.main):
            self.main = None

    @property
    def step_count(self) -> int:
        return len(self._function_of)

    def role(self, step_number: int) -> Role:
        function = self._function_of[step_number]
        if self.main and function == self.main.number:
            return "main"
        return "tf.data" if self._is_input[function] else "other"

    def _is_repeated_work(self, function: Function) -> bool:
        return function.calls > 1 and not self._is_input[function.number]

    def _rank(self, function: Function) -> tuple[bool, int]:
        # A `map` over single examples can have more records than the training step.
        return self._is_repeated_work(function), function.records

    def _close(self, step: OpenStep) -> None:
        self._room_taken -= step.room_taken
        function = self._function_with(step.kernels)
        function.calls += 1
        function.records += step.records
        function.last_line = max(function.last_line, step.last_line)
        self._function_of[step.number] = function.number

    def _function_with(self, kernels: set[bytes | None]) -> Function:
        for function in reversed(self._recent):
            if _are_alike(function.kernels, kernels):
                self._recent.remove(function)
                break
        else:
            function = Function(len(self._is_input), frozenset(kernels))
            self._is_input.append(_is_tf_data(function.kernels))
        self._recent.append(function)
        if len(self._recent) > _FUNCTIONS_COMPARED:
            forgotten = self._recent.pop(0)
            self._best_forgotten = max(self._best_forgotten or forgotten, forgotten, key=self._rank)
        return function


def _are_alike(known: Kernels, other: set[bytes | None]) -> bool:
    if known == other:
        return True
    shared = len(known & other)
    return 2 * shared > len(known) + len(other) - shared


def _is_tf_data(kernels: Kernels) -> bool:
    """Whether tf.data ran the kernels: it has `args_0`, and unlike a model reads no variables."""
    return b"args_0" in kernels and not any(b"ReadVariableOp" in (name or b"") for name in kernels)
