"""What a text shows of a failure, in the terms that advice is chosen by."""

import re
from typing import Literal

from tfconfig_msgs.memory._oom.causes import Cause, is_due_to_padding, program_of
from tfconfig_msgs.memory._oom.dumps import Dump
from tfconfig_msgs.memory._oom.pool import Pool, is_async
from tfconfig_msgs.memory._oom.sizes import aligned

Place = Literal["gpu", "pinned", "cpu", "tpu"]
Framework = Literal["tensorflow", "jax"]
Subject = Literal[
    "slot",  # Of an optimizer.
    "weight",
    "weight, perhaps",
    "update",  # Of a weight.
    "array",  # All of one, being copied.
    "transfer",  # Of a tensor from another device.
    "program",  # Of XLA.
    "absurd",  # Beyond any device.
    "one example",
    "tensor",
]

_BEYOND_ANY_DEVICE = 300 << 30
_TINY_LIMIT = 1 << 30
_TINY_PROGRAM = 128 << 20
_MANY_COPIES = 16
_RANDOM = re.compile(
    r"(?:Stateless)?(?:Random(?:Uniform|(?:Standard)?Normal)|TruncatedNormal)(?:V2)?"
)
_IN_OPTIMIZER = re.compile(
    r"(?:^|/)(?:N?[Aa]dam(?:W|ax)?|Ada(?:grad|delta)|RMS[Pp]rop|SGD|ExponentialMovingAverage)"
    r"[_0-9]*/"
)
_ON_GPU = "copy", "receive", "region refused", "context", "card", "library"
_OF_TENSORFLOW = "tensorflow", "tensor", "sizeless", "copy", "receive", "usage"


class Case:
    """What the text does not show is None. So is `subject` where no tensor is to blame."""

    def __init__(self, dump: Dump, pool: Pool, cause: Cause | None) -> None:
        self.dump, self.pool, self.cause = dump, pool, cause
        self.place, self.framework = _place(dump), _framework(dump)
        self.is_absurd = dump.request is not None and dump.request.value > _BEYOND_ANY_DEVICE
        self.subject = _subject(dump, self.framework, self.is_absurd)
        self.program = program_of(dump)

    @property
    def wants_room(self) -> bool:
        """Whether a higher limit might help."""
        is_allocation = self.subject is not None and not self.is_absurd
        return is_allocation and self.cause in (None, "too large", "full")

    def on_bfc_gpu(self, framework: Framework) -> bool:
        """Whether BFC failed on a GPU, under this framework or under one that the text omits."""
        is_bfc = self.place == "gpu" and not is_async(self.dump) and not self.dump.has("library")
        return is_bfc and self.framework in (framework, None)

    @property
    def tiny_limit(self) -> int | None:
        """A GPU's limit, if it is small for any card or for the one that the log names."""
        megabytes, card = (self.dump.text("device", name) for name in ("megabytes", "gigabytes"))
        limit = self.pool.limit.value if self.pool.limit else int(megabytes or 0) << 20
        is_tiny = limit < max(_TINY_LIMIT, (int(card or 0) << 30) // 2)
        return limit if limit and is_tiny and self.place == "gpu" else None

    @property
    def is_program_small(self) -> bool:
        """Whether the program needs so little that something else must hold the memory."""
        most = self.pool.limit.value // 10 if self.pool.limit else _TINY_PROGRAM
        return self.program is not None and self.program.value < most

    @property
    def is_mostly_arguments(self) -> bool:
        temporaries = self.dump.size("buffers", "temporaries")
        return bool(self.program and temporaries and 2 * temporaries.value < self.program.value)

    @property
    def can_freeing_help(self) -> bool:
        limit = self.pool.limit
        return self.cause == "full" and not (self.program and limit and self.program.exceeds(limit))

    @property
    def copies(self) -> int:
        """How many chunks of the request's size there are, if so many fill most of the pool."""
        size = aligned(self.dump.request.value) if self.dump.request else 0
        count, in_use = self.pool.used_chunks[size], self.pool.in_use
        return count if count >= _MANY_COPIES and in_use and 2 * count * size > in_use.value else 0

    @property
    def is_due_to_padding(self) -> bool:
        return self.cause == "full" and is_due_to_padding(self.dump.request, self.pool)

    @property
    def has_tpu_padding(self) -> bool:
        plain, padded = self.dump.size("tpu padding"), self.dump.size("tpu padding", "padded")
        return bool(plain and padded and padded.value > 1.5 * plain.value)

    @property
    def is_beyond_regions(self) -> bool:
        request, regions = self.dump.request, self.pool.regions
        return bool(self.pool.has_all_chunks and request and regions and request.low > max(regions))


def _place(dump: Dump) -> Place | None:
    allocator, device = dump.allocator or "", dump.text("tensor", "device")
    if dump.has("tpu program", "tpu scratch", "tpu buffer"):
        return "tpu"
    if dump.is_pinned() or dump.has("pinned refused"):
        return "pinned"
    if "cpu" in allocator or dump.text("xla", "on_cpu") or dump.has("killed"):
        return "cpu"
    is_gpu = allocator.startswith(("GPU_", "gpu_async_")) or "GPU" in device
    return "gpu" if is_gpu or dump.has(*_ON_GPU) else None


def _framework(dump: Dump) -> Framework | None:
    """The framework, by the paths that each is built under. An unnamed op can be of either."""
    phrase = dump.parts.get("head") or dump.parts.get("async head")
    phrase = phrase or dump.others.get("region refused") or dump.others.get("context")
    source = phrase.source.replace("\\", "/") if phrase else ""
    if (
        dump.has("jax")
        or dump.allocator == "xla_gpu_host_bfc"
        or re.search("external/(?:tsl|xla)/", source)
    ):
        return "jax"
    if dump.has(*_OF_TENSORFLOW) or dump.op:  # Serving too is built under `org_tensorflow`.
        return "tensorflow"
    if "external/org_tensorflow/" in source:
        return "jax"
    return "tensorflow" if re.search("tensorflow/|external/local_", source) else None


def _subject(dump: Dump, framework: Framework | None, is_absurd: bool) -> Subject | None:
    op = dump.op or ""
    if dump.has("disk", "files", "checkpoint", "context", "tpu scratch", "library", "killed"):
        return None
    if dump.others.keys() in ({"region refused"}, {"pinned refused"}) and not dump.parts:
        return None
    if dump.has("optimizer"):
        return "slot"
    if dump.has("initializer") or "/Initializer/" in op:
        return "weight"
    is_random = _RANDOM.fullmatch(op.rpartition("/")[2]) or dump.has("random")
    if is_random and not re.search("dropout|noise", op.lower()):
        return "weight, perhaps"
    if _IN_OPTIMIZER.search(op) and "gradient" not in op:
        return "update"
    if op == "_EagerConst":
        return "array"
    if is_absurd:
        return "absurd"
    if dump.has("copy", "receive", "pinned"):
        return "transfer"
    if dump.has("xla", "tpu program", "tpu buffer") or (framework == "jax" and not dump.shape):
        return "program"
    return "one example" if dump.shape and dump.shape[0] == 1 and dump.shape[1:] else "tensor"
