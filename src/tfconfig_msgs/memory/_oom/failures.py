"""A failed allocation, as users get it."""

from collections.abc import Mapping
from dataclasses import dataclass

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs.memory._oom.advice import advise
from tfconfig_msgs.memory._oom.cases import Case
from tfconfig_msgs.memory._oom.causes import Cause, diagnose
from tfconfig_msgs.memory._oom.dumps import Dump
from tfconfig_msgs.memory._oom.ordering import INTERLEAVED
from tfconfig_msgs.memory._oom.pool import is_async, pool_of


@public("tfconfig_msgs.memory")
@dataclass(frozen=True)
class Failure:
    """One failed allocation. What the text does not show is None, and `missing` says which parts.

    `rounded` names the fields whose size the text gives only roughly. `chunks` counts the chunks
    in use by their size, the most bytes first. `by_kernel` is what the log's records show to be
    live at that moment. `by_node` and `other_nodes_bytes` are the rounded figures of
    `report_tensor_allocations_upon_oom`. `program_bytes` is what one call of an XLA program needs
    at once. The likeliest `advice` comes first.
    """

    line: int
    allocator: str | None
    op: str | None
    requested_bytes: int | None
    limit_bytes: int | None
    in_use_bytes: int | None
    largest_free_bytes: int | None
    cause: Cause | None
    explanation: str
    advice: list[str]
    rounded: list[str]
    missing: list[str]
    chunks: dict[int, int]
    by_kernel: dict[str, int]
    by_node: dict[str, int]
    other_nodes_bytes: int
    shape: tuple[int, ...] | None = None
    program_bytes: int | None = None


def failure_of(dump: Dump, by_kernel: Mapping[str, int]) -> Failure:
    pool = pool_of(dump)
    cause, explanation = diagnose(dump, pool)
    case = Case(dump, pool, cause)
    sizes = {
        "requested_bytes": dump.request,
        "limit_bytes": pool.limit,
        "in_use_bytes": pool.in_use,
        "largest_free_bytes": pool.largest_free,
        "program_bytes": case.program,
    }
    return Failure(
        line=dump.line,
        allocator=dump.allocator,
        op=dump.op,
        **{name: size.value if size else None for name, size in sizes.items()},
        cause=cause,
        explanation=explanation,
        advice=advise(case),
        rounded=[name for name, size in sizes.items() if size and not size.is_exact],
        missing=_missing(case),
        chunks=dict(sorted(pool.used_chunks.items(), key=lambda item: -item[0] * item[1])),
        by_kernel=dict(by_kernel),
        by_node=dict(dump.by_node.most_common()),
        other_nodes_bytes=dump.other_nodes_bytes,
        shape=dump.shape,
    )


def _missing(case: Case) -> list[str]:
    dump, pool = case.dump, case.pool
    has_no_pool = dump.allocator == "cpu" or case.place == "tpu" or case.subject is None
    if has_no_pool or dump.has(INTERLEAVED):
        return []
    if not dump.parts:
        return ["the allocator's dump"]
    is_there = {
        "the head": dump.has("head", "async head", "old head"),
        "some of the chunks" if dump.has("chunk") else "the chunks": (
            pool.has_all_chunks or is_async(dump)
        ),
        "the statistics": pool.limit is not None and pool.in_use is not None,
    }
    return [part for part, found in is_there.items() if not found]
