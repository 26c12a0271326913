"""The state of an allocator's pool, from whichever parts of its dump are there."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from tfconfig_msgs.memory._oom.dumps import Dump
from tfconfig_msgs.memory._oom.sizes import Size, exact, parse_size


@dataclass(frozen=True)
class Pool:
    """`size` is what the allocator has taken from the system, in `regions`."""

    limit: Size | None
    size: Size | None
    in_use: Size | None
    largest_free: Size | None
    regions: list[int]
    used_chunks: Counter[int]  # How many chunks of each size are in use.
    has_all_chunks: bool
    least_padding: int


def pool_of(dump: Dump) -> Pool:
    listed: dict[str, Counter[int]] = {"InUse": Counter(), "Free": Counter(), "region": Counter()}
    for (state, text), count in dump.rows("chunk").items():
        listed["InUse" if state == "Chunk" else state][parse_size(text).value] += count
    used, free, regions = listed.values()
    groups = Counter({int(size): int(count) for count, size in dump.rows("group")})

    in_use = _agreed(dump.size("in use"), dump.size("total"))
    if in_use and not in_use.is_exact:
        # A sum that is one small chunk short would also round to the printed figure.
        has_all_groups = {"by size", "total"} <= dump.parts.keys()
        if has_all_groups and in_use.allows(_total(groups)):
            in_use = _total(groups)

    size = _agreed(dump.size("pool"), dump.size("summary"))
    whole = size or (_total(regions) if regions else None)
    has_all_chunks = (
        "chunk" in dump.parts
        and in_use == _total(used)
        and (whole is None or whole.allows(_total(used + free)))
        # A list whose start was cut may have lost nothing but free chunks.
        and (size is not None or dump.has("head", "title", "bin", "wanted"))
    )
    largest_free = _largest_free(dump)
    if has_all_chunks:
        size, largest_free = _total(used + free), exact(max(free, default=0))

    limit = _limit(dump)
    if dump.size("summary", "unallocated") == exact(0):
        limit = _agreed(limit, size)
    # One of the figures is damaged, or from another dump, and nothing shows which.
    if _is_contradictory(in_use, size, limit, dump.size("summary", "free")):
        limit = size = in_use = largest_free = None
    return Pool(
        limit=limit,
        size=size,
        in_use=in_use,
        largest_free=largest_free,
        regions=list(regions.elements()),
        used_chunks=groups | used,
        has_all_chunks=has_all_chunks,
        least_padding=sum(
            max(parse_size(held).minus(parse_size(requested)).low, 0) * count
            for (held, requested), count in dump.rows("bin").items()
        ),
    )


def is_async(dump: Dump) -> bool:
    return (dump.allocator or "").startswith("gpu_async_") or dump.has("card")


def _is_contradictory(
    in_use: Size | None, size: Size | None, limit: Size | None, free: Size | None
) -> bool:
    if in_use and size and free and not in_use.allows(size.minus(free)):
        return True
    return any(less.exceeds(more) for less, more in pairwise(filter(None, (in_use, size, limit))))


def _limit(dump: Dump) -> Size | None:
    if is_async(dump):  # This allocator's `Limit` is only where it starts to give memory back.
        return dump.size("card")
    stated = (dump.size(kind, "limit") for kind in ("pool", "summary", "tpu program"))
    return _agreed(dump.size("limit"), *stated)


def _largest_free(dump: Dump) -> Size | None:
    # Until 2.12 at least, `LargestFreeBlock` is always a plain 0.
    stated = None if dump.text("largest", "size") == "0" else dump.size("largest")
    return dump.size("summary", "largest") or stated


def _agreed(*statements: Size | None) -> Size | None:
    """The most exact statement of one figure, or None if they differ."""
    sizes = sorted(filter(None, statements), key=lambda size: size.high - size.low)
    return sizes[0] if sizes and all(map(sizes[0].allows, sizes)) else None


def _total(counts: Counter[int]) -> Size:
    return exact(sum(size * count for size, count in counts.items()))
