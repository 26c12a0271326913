"""What a name that the schema does not have was probably meant to be."""

from collections.abc import Iterator

from tfconfig_msgs._runtime.reflect import MessageType, element_field, short_name
from tfconfig_msgs._support.wording import closest, did_you_mean, quoted

_FORMER_NAMES = {
    "MemoryStats.host_temp_memory_size": "`temp_memory_size`",
    "MemoryStats.host_persistent_memory_size": "`persistent_memory_size`",
    "MemoryStats.host_persistent_tensor_alloc_ids": "`persistent_tensor_alloc_ids`",
    "CostGraphDef.Node.host_persistent_memory_size": "`persistent_memory_size`",
    "RewriterConfig.memory_optimizer_target_node_name_prefix": (
        "`memory_optimizer_target_node_name_scope`"
    ),
    "RewriterConfig.optimize_tensor_layout": "`layout_optimizer`, which takes ON or OFF",
    "GraphOptions.skip_common_subexpression_elimination": (
        "`optimizer_options.do_common_subexpression_elimination`, its opposite, so remove it"
    ),
}


def no_such_field(root: MessageType, owner_name: str, name: str) -> str:
    """Says that the message of that full name, somewhere in `root`, has no such field."""
    owner = root.file.pool.FindMessageTypeByName(owner_name)
    problem = f"{short_name(owner)} has no field {quoted(name)}"
    if replacement := _FORMER_NAMES.get(f"{short_name(owner)}.{name}"):
        return f"{problem} any more: it was replaced by {replacement}"
    if owner.GetOptions().map_entry:
        return f"a map's entry is written `{{ key: ... value: ... }}`, not with {quoted(name)}"
    paths: dict[str, str] = {}
    for start in owner, root:
        for path in _field_paths(start):
            paths.setdefault(path.rpartition(".")[2], path)
    match = name if name in paths else closest(name, paths)
    return f"{problem}; did you mean `{paths[match]}`?" if match else problem


def no_such_value(enum: MessageType, name: str) -> str:
    names = [value.name for value in enum.values]
    advice = did_you_mean(name, names) or f"; it has {', '.join(names[:12])}"
    return f"{short_name(enum)} has no value {quoted(name)}{advice}"


def _field_paths(root: MessageType) -> Iterator[str]:
    """Every field below `root`, the nearest first."""
    queue, seen = [("", root)], {root}
    for prefix, message in queue:
        for field in message.fields:
            yield prefix + field.name
            inner = element_field(field).message_type
            if inner is not None and inner not in seen:
                seen.add(inner)
                queue.append((f"{prefix}{field.name}.", inner))
