"""Names threads so that no two share a name."""

from collections import Counter


def thread_labels(names: dict[int, str]) -> dict[int, str]:
    """A distinct label for each thread id. Names can be empty, or shared by a pool's threads."""
    uses = Counter(names.values())
    labels = {}
    for id, name in names.items():
        if not name:
            labels[id] = f"thread {id}"
        else:
            labels[id] = name if uses[name] == 1 else f"{name}/{id}"
    return labels
