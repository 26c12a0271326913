"""The sentences of out-of-memory texts, one declaration each.

A blank in a pattern also matches a line break; `\\x20` does not. A form is looked for only near its
keyword. Groups named `request`, `exact`, `allocator`, `op`, `shape` and `dtype` describe the failed
allocation, in whichever form they stand.
"""

from typing import Literal, NamedTuple

from tfconfig_msgs.memory._oom.sizes import COUNT, SIZE, WITH_UNIT

Role = Literal[
    "part",  # A part of an allocator's dump. Parts are declared in the order of printing.
    "error",  # An allocation failed. It joins the dump that it fits, or is a failure by itself.
    "other error",  # A failure that no dump goes with.
    "refusal",  # The driver gave no region. It belongs to the failure that follows, if one does.
    "before",  # Tells about the next error.
    "after",  # Tells about the last error.
    "setup",  # Holds for all later errors.
    "mark",  # Only tells how to read its neighbours.
]


class Form(NamedTuple):
    """One sentence. With `list`, a run of its lines is only counted, as a dump has thousands."""

    role: Role
    keyword: str
    pattern: str
    list: str | None = None


def _group(name: str, pattern: str = SIZE) -> str:
    return f"(?P<{name}>{pattern})"


_NODE = r"""[^\s"'|{}\[\]\\]{1,2000}"""
_OP = _group("op", _NODE)
_ALLOCATOR = _group("allocator", r"[\w.-]{1,100}")
_REQUEST, _SIZE = _group("request", WITH_UNIT), _group("size")
_NO_MEMORY = r"(?:CUDA_ERROR_OUT_OF_MEMORY|(?i:hip_?error_?OutOfMemory))"
_IN = r"""\.py(?:", line [0-9]{1,9},|:[0-9]{1,9},)? in """  # Python's frame, or IPython's.

FORMS: dict[str, Form] = {
    "head": Form(
        "part",
        "memory",
        rf"Allocator \({_ALLOCATOR}\) ran out of memory trying to allocate {_REQUEST}"
        rf"(?: \(rounded to {_group('exact', COUNT)}\)(?: from the \w{{5}} end)?"
        rf"(?: ?requested by op(?:\x20(?!If |Current ){_OP}(?=[\s\"'|\\]))?)?)?",
    ),
    "async head": Form(
        "part",
        "cuMemAllocAsync",
        rf"{_ALLOCATOR} cuMemAllocAsync failed to allocate {_group('request', COUNT)} bytes",
    ),
    "card": Form("part", "Total", f"Free memory/Total memory: (?P<free>[0-9]{{1,19}})/{_SIZE}"),
    "title": Form("part", "BFCAllocator", rf"BFCAllocator dump for {_ALLOCATOR}(?=[\s\"'])"),
    "bin": Form(
        "part",
        "client-",
        rf"{_SIZE} in use in bin\. {_group('requested')} client-requested in use",
        list="bin",
    ),
    "wanted": Form("part", "Bin", f"Bin for {_REQUEST} was"),
    "chunk": Form(
        "part",
        "size",
        rf"(?P<state>InUse|Chunk|Free) at \w{{1,20}} (?:next [0-9]{{1,20}} )?of size {_SIZE}",
        list="chunk",
    ),
    "region": Form("part", "region", f"Next (?P<state>region) of size {_SIZE}", list="chunk"),
    "by size": Form("part", "Summary", "Summary of in-use Chunks by size"),
    "group": Form(
        "part",
        "Chunks",
        rf"(?<=[\s\S]){_group('count', COUNT)} Chunks of size {_group('size', COUNT)} totalling",
        list="group",
    ),
    "total": Form("part", "Total", f"Sum Total of in-use chunks: {_SIZE}"),
    "pool": Form(
        "part",
        "memory",
        f"(?:total_region_allocated_bytes_|Total bytes in pool): {_SIZE} "
        f"memory_limit_: {_group('limit')} available",
    ),
    "summary": Form(
        "part",
        "pool",
        f"rounded request {_REQUEST}, total free in pool {_group('free')}, largest free chunk "
        rf"usable by \w{{5}} end {_group('largest')}, unallocated bytes {_group('unallocated')}, "
        f"pool size {_SIZE}, pool limit {_group('limit')}",
    ),
    "limit": Form("part", "Limit:", rf'Limit: {_SIZE}(?=$|"|\x20\|| InUse)'),
    "in use": Form("part", "InUse:", f"InUse: {_SIZE}"),
    "largest": Form("part", "LargestFreeBlock", f"LargestFreeBlock: {_SIZE}"),
    "old head": Form(
        "part", "memory", rf"Ran out of memory trying to allocate {_REQUEST}\. See logs"
    ),
    "harmless": Form("mark", "failure", "this is not a failure"),
    "stats": Form("mark", "Stats:", "Stats:"),
    "most in use": Form("mark", "InUse:", "MaxInUse:"),
    "map": Form("mark", r"[*_x]{8}", r"[*_x]{100}(?![*_x])"),
    "traceback": Form("mark", "Traceback", r"Traceback \(most recent call last\)"),
    "tensor": Form(
        "error",
        "OOM",
        r"OOM when allocating tensor (?:with shape ?|of shape )\[(?P<shape>[0-9,\s]{0,600})\]"
        r"(?: and type (?P<dtype>\w{1,30}))?"
        rf"(?: on (?P<device>\S{{1,300}}) by allocator {_ALLOCATOR})?",
    ),
    "xla": Form(
        "error",
        "memory|request",
        "(?:Out of memory (?:while trying to allocate|(?P<on_cpu>allocating))|Failed to allocate "
        rf"request for) {_group('request')}(?: \({_group('exact', COUNT)}B\))?"
        f"(?: with allocator {_ALLOCATOR})?",
    ),
    "sizeless": Form("error", "memory", r'failed to allocate memory(?=$|"| \[)'),
    "copy": Form("error", "Dst", rf"(?:in order to run {_OP}: )?Dst tensor is not initialized"),
    "receive": Form("error", "RecvDone", "SameWorkerRecvDone unable to allocate output tensor"),
    "pinned": Form(
        "error",
        "pinned",
        rf"Failed to allocate (?:a |\S{{1,20}} \(){_group('exact', '[0-9]{1,19}')}"
        rf"(?:-byte| bytes\) of) pinned host(?: memory: {_group('refusal', _NO_MEMORY)})?",
    ),
    "region refused": Form(
        "refusal",
        "allocate",
        rf"(?:failed to allocate|Failed to allocate device memory of) \S{{1,20}} \({COUNT} bytes\)"
        rf"(?: from device)?:[\w\s:]{{1,40}}?{_NO_MEMORY}",
    ),
    "pinned refused": Form(
        "refusal",
        "host",
        rf"failed to alloc {COUNT} bytes on host|could not allocate pinned host memory",
    ),
    "context": Form(
        "other error",
        "CtxRetain|Status:",
        rf"cuDevicePrimaryCtxRetain: {_NO_MEMORY}"
        r"|on GPU:[0-9]{1,4} failed\. Status: out of memory",
    ),
    "tpu program": Form(
        "other error",
        "memory|Hbm",
        r"(?:Ran out of memory (?:in memory space hbm\.|on HBM,)|TPU TensorCore Hbm usage:)"
        rf"(?: (?:Used |the total memory required for [\w\s]{{1,30}}\()?{_group('program')}"
        rf"(?:, SparseCore Hbm usage {_group('sparse')})?"
        rf"(?: of |\) exceeds available HBM \(|, exceeding available bytes: )"
        rf"{_group('limit', WITH_UNIT)})?",
    ),
    "library": Form(
        "other error",
        "ALLOC_FAILED|instantiate",
        "CU(?:DNN|BLAS)_STATUS_ALLOC_FAILED|backend ran out of memory trying to instantiate",
    ),
    "killed": Form("other error", "Killed", r"[0-9]{1,9} Killed\b|\w{0,20}Killed$"),
    "large": Form("before", "exceeds", "exceeds 10% of (?:free )?system memory"),
    "tpu scratch": Form("other error", "memory", "Ran out of memory in memory space [vsc]mem"),
    "tpu buffer": Form(
        "other error",
        "Attempting",
        rf"Attempting to (?:allocate|reserve) {_REQUEST}(?: at the bottom of memory)?\. "
        rf"That was not possible\.(?: There are {_group('free')} free)?",
    ),
    "disk": Form("other error", "space|quota", "; (?:No space left on device|Disk quota exceeded)"),
    "files": Form("other error", "files", "; Too many open files"),
    "checkpoint": Form(
        "other error",
        "xhausted",
        r"(?:ResourceExhaustedError|above for traceback\)|Resource exhausted): \S{1,500}"
        r"(?= \[\[Node: \S{1,200} = (?:Save|Restore))",
    ),
    "detected": Form("before", "Detected", rf"Detected at node '?{_OP}(?=[\s'])"),
    "jax": Form("before", "RuntimeError", "(?:Xla|Jax)RuntimeError"),
    "tensorflow": Form("before", "errors_impl", r"errors_impl\.|function_node"),
    "initializer": Form(
        "before",
        "init|add_weight|build_wrapper",
        rf"(?:initializers|init_ops)[\w/\\]{{0,40}}{_IN}|in (?:add_weight|build_wrapper)\b",
    ),
    "random": Form(  # All that Keras 3's filtered traceback can show of an initializer.
        "before", "random", rf"backend[/\\]\w{{1,20}}[/\\]random{_IN}(?:uniform|\w*normal)\b"
    ),
    "optimizer": Form(
        "before",
        "optimizer",
        rf"optimizer[\w/\\]{{0,60}}{_IN}(?:build|add_slot|add_variable|_create_slots)",
    ),
    "rematerialization": Form(
        "setup",
        "rematerialization",
        rf"by rematerialization; only reduced to \S{{1,20}} \({_group('program')} bytes\)",
    ),
    "device": Form(
        "setup",
        "memory",
        rf"GPU:(?P<number>[0-9]{{1,4}}) with (?P<megabytes>{COUNT}) MB memory"
        r"(?:[^\n]{0,50}? name: [^,\n]{0,60}?(?P<gigabytes>[0-9]{1,4}) ?GB)?",
    ),
    "node": Form("after", "node|Node", rf"\[\[(?:\{{\{{node|node|Node:) {_OP}(?=[\s}}\]])"),
    "eager op": Form("after", "Op:", rf"\[Op:{_OP}\]"),
    "buffers": Form(
        "after",
        "allocation:",
        rf"temp allocation: {_group('temporaries')}[^A-Z]{{0,9}}(?:preallocated temp "
        rf"fragmentation: {SIZE} \S{{1,12}} )?total allocation: {_group('program')}",
    ),
    "largest buffer": Form(
        "after",
        "Buffer|Shape",
        f"Buffer 1: Size: {_SIZE}"
        r'(?: Operator: [^\n]{0,100}?op_name="(?P<name>[^"\n]{1,500})")?'
        r"[^\[]{0,600}?(?:Shape|Subshape): (?P<type>\w{1,20}\[[0-9,]{0,200}\])",
    ),
    "tpu padding": Form(
        "after", "Unpadded", rf"Unpadded \({_SIZE}\) Padded \({_group('padded')}\)"
    ),
    "usage": Form(
        "after", "usage", rf"Current usage from device: \S{{1,300}} allocator: {_ALLOCATOR}"
    ),
    "user": Form("after", "B from", rf"{_group('size', WITH_UNIT)} from {_OP}", list="user"),
    "other users": Form("after", "Remaining", f"Remaining {COUNT} nodes with {_SIZE}"),
}
HEADS = "head", "async head"
RANKS = {kind: rank for rank, kind in enumerate(FORMS) if FORMS[kind].role == "part"}
