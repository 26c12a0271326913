"""The state of an allocator's pool, from whichever parts of its dump are there."""

from collections import Counter
from dataclasses import dataclass

from tfconfig_msgs.memory._oom.dumps import Dump
from tfconfig_msgs.memory._oom.phrases import Kind
from tfconfig_msgs.memory._oom.sizes import Size, exact, parse_size


@dataclass(frozen=True)
class Pool:
    """`size` is what the allocator has taken from the system, in `regions`."""

    limit: Size | None
    size: Size | None
    in_use: Size | None
    largest_free: Size | None
    regions: list[int]
    used_chunks: Counter[int]  # How many there are of each size.
    has_all_chunks: bool
    least_padding: int


def pool_of(dump: Dump) -> Pool:
    listed: dict[str, Counter[int]] = {"InUse": Counter(), "Free": Counter(), "Region": Counter()}
    for (state, text), count in dump.rows("chunk").items():
        listed["InUse" if state == "Chunk" else state][int(text)] += count
    used, free, regions = listed.values()
    groups = Counter({int(size): int(count) for count, size in dump.rows("group")})

    in_use = _most_exact(_size(dump, "in_use"), _size(dump, "total"))
    if in_use and not in_use.is_exact:
        # A sum that is one small chunk short would also round to the printed figure.
        has_all_groups = {"by_size", "total"} <= dump.parts.keys()
        if has_all_groups and in_use.allows(_total(groups)):
            in_use = _total(groups)

    size = _most_exact(_size(dump, "pool"), _size(dump, "summary", 3))
    has_all_chunks = (
        "chunk" in dump.parts
        and in_use == _total(used)
        and (size is None or size.allows(_total(used + free)))
        # A list whose start was cut may have lost nothing but free chunks.
        and (size is not None or bool(dump.parts.keys() & {"head", "bin", "wanted"}))
    )
    largest_free = _largest_free(dump)
    if has_all_chunks:
        size, largest_free = _total(used + free), exact(max(free, default=0))

    limit = _most_exact(_size(dump, "limit"), _size(dump, "pool", 1), _size(dump, "summary", 4))
    if _size(dump, "summary", 2) == exact(0):  # Nothing is unallocated.
        limit = _most_exact(limit, size)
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


def _largest_free(dump: Dump) -> Size | None:
    stated = _size(dump, "largest")
    # Until 2.12 at least, `LargestFreeBlock` is always a plain 0.
    return _size(dump, "summary", 1) or (None if dump.values("largest") == ("0",) else stated)


def _size(dump: Dump, kind: Kind, index: int = 0) -> Size | None:
    values = dump.values(kind)
    return parse_size(values[index]) if values else None


def _most_exact(*sizes: Size | None) -> Size | None:
    return min(filter(None, sizes), key=lambda size: size.high - size.low, default=None)


def _total(counts: Counter[int]) -> Size:
    return exact(sum(size * count for size, count in counts.items()))
