"""Whether bytes that parse as a type also make sense as it. Most bytes parse as several types."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from google.protobuf.message import Message

_SAMPLE = 200  # Elements of a list or a map that are looked at.


def makes_sense(message: Message) -> bool:
    return _TESTS.get(message.DESCRIPTOR.name, lambda _: True)(message)


def _all(test: Callable[[Any], object], values: Iterable[Any]) -> bool:
    return all(map(test, islice(values, _SAMPLE)))


def _is_name(text: str) -> bool:
    """Whether the text can be a name. A misread message mostly starts with a control character."""
    return bool(text) and text.isprintable()


def _is_graph(graph: Any) -> bool:
    functions = graph.library.function
    return (
        bool(graph.node or functions)
        and _all(lambda node: _is_name(node.op) and node.name.isprintable(), graph.node)
        and _all(lambda function: _is_name(function.signature.name), functions)
    )


def _is_meta_graph(meta: Any) -> bool:
    if meta.graph_def.node or meta.graph_def.library.function:
        return _is_graph(meta.graph_def)
    names = [*meta.meta_info_def.tags, *meta.signature_def]
    return bool(names) and _all(_is_name, names)


def _is_trace(stats: Any) -> bool:
    return _all(lambda device: _is_name(device.device), stats.dev_stats)


def _is_example(example: Any) -> bool:
    return _all(_is_name, example.features.feature)


_TESTS: dict[str, Callable[[Any], bool]] = {
    "GraphDef": _is_graph,
    "MetaGraphDef": _is_meta_graph,
    "SavedModel": lambda m: bool(m.meta_graphs) and _all(_is_meta_graph, m.meta_graphs),
    "ConfigProto": lambda m: _all(_is_name, [*m.device_count, *m.device_filters]),
    "RunOptions": lambda m: m.trace_level in m.TraceLevel.values(),
    "RunMetadata": lambda m: _is_trace(m.step_stats) and _all(_is_graph, m.partition_graphs),
    "StepStats": _is_trace,
    "XSpace": lambda m: bool(m.planes) and _all(lambda plane: _is_name(plane.name), m.planes),
    "Example": _is_example,
    "SequenceExample": lambda m: _all(
        _is_name, [*m.context.feature, *m.feature_lists.feature_list]
    ),
    "ExampleListWithContext": lambda m: _all(_is_example, [m.context, *m.examples]),
    "PredictionLog": lambda m: m.WhichOneof("log_type") is not None,
    "Event": lambda m: m.WhichOneof("what") is not None or m.wall_time > 0,
}
