"""Names threads so that no two share a name."""

from collections import Counter


def thread_labels(names: dict[int, str]) -> dict[int, str]:
    """By id. A name can be empty, and the threads of a pool often have the same one."""
    uses = Counter(names.values())
    labels = {}
    for id, name in names.items():
        if not name:
            labels[id] = f"thread {id}"
        else:
            labels[id] = name if uses[name] == 1 else f"{name}/{id}"
    return labels
