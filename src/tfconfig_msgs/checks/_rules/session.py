"""The rest of the session."""

from operator import attrgetter

from google.protobuf.message import Message

from tfconfig_msgs._runtime.paths import child, unknown_fields_in, walk
from tfconfig_msgs._runtime.reflect import enum_name, is_repeated
from tfconfig_msgs._support.wording import did_you_mean, quoted
from tfconfig_msgs.checks._rule import Hits, Subject, rule

_EXECUTORS = ["DEFAULT", "SINGLE_THREADED_EXECUTOR"]
_NO_OPS = ["gpu_options.polling_inactive_delay_msecs", "graph_options.enable_recv_scheduling"]
_SUCCESSORS = {
    "experimental.share_cluster_devices_in_session": "share_cluster_devices_in_session",
    "graph_options.rewrite_options.auto_mixed_precision_mkl": (
        "auto_mixed_precision_onednn_bfloat16"
    ),
}


@rule(
    "error",
    when="`executor_type` is not registered.",
    effect="Every run fails.",
    fix=f"Use {' or '.join(_EXECUTORS)}, in capitals, or leave it empty.",
)
def executor_unknown(s: Subject) -> Hits:
    name = s.config.experimental.executor_type
    if name and name not in _EXECUTORS:
        yield (
            "experimental.executor_type",
            f"{quoted(name)} is no executor{did_you_mean(name, _EXECUTORS)}",
        )


@rule(
    "error",
    when="`session_metadata.version` is negative.",
    effect="Creating the session fails.",
    fix="Use 0 or more.",
)
def session_version_negative(s: Subject) -> Hits:
    if (version := s.config.experimental.session_metadata.version) < 0:
        yield "experimental.session_metadata.version", f"{version} is negative"


@rule(
    "error",
    when="`use_tfrt` is set.",
    effect="Creating the session fails.",
    fix="Remove it, unless your build includes TFRT.",
)
def tfrt_unavailable(s: Subject) -> Hits:
    if s.config.experimental.use_tfrt:
        yield "experimental.use_tfrt", "TensorFlow's wheel has no TFRT session"


@rule(
    "warning",
    when="`enable_multi_host` or `tfrt_use_ifrt` is set without `use_tfrt`.",
    effect="TensorFlow ignores it.",
    fix="Remove it.",
)
def tfrt_option_ignored(s: Subject) -> Hits:
    for name in "enable_multi_host", "tfrt_use_ifrt":
        if getattr(s.config.experimental, name) and not s.config.experimental.use_tfrt:
            yield f"experimental.{name}", "use_tfrt is not set"


@rule(
    "warning",
    when="`optimize_for_static_graph` is set.",
    effect="TensorFlow 2.12 fails if ops are added after the first run; 2.22 does not.",
    fix="Finish the graph first, or remove it.",
)
def static_graph(s: Subject) -> Hits:
    if s.config.experimental.optimize_for_static_graph:
        yield "experimental.optimize_for_static_graph", "It promises a graph that never grows"


@rule(
    "warning",
    when="`isolate_session_state` is set beside `cluster_def`.",
    effect="TensorFlow ignores it.",
    fix="Remove it; such sessions are isolated already.",
)
def isolation_ignored(s: Subject) -> Hits:
    if s.config.isolate_session_state and s.config.HasField("cluster_def"):
        yield "isolate_session_state", "cluster_def is set too"


@rule(
    "warning",
    when="`polling_inactive_delay_msecs` or `enable_recv_scheduling` is set.",
    effect="TensorFlow ignores it.",
    fix="Remove it.",
)
def no_op_field(s: Subject) -> Hits:
    yield from ((path, "The field is obsolete") for path in _NO_OPS if attrgetter(path)(s.config))


@rule(
    "warning",
    when="`auto_mixed_precision_mkl` or `experimental.share_cluster_devices_in_session` is set.",
    effect="TensorFlow still obeys it.",
    fix="Use the newer field.",
)
def deprecated_field(s: Subject) -> Hits:
    for path, successor in _SUCCESSORS.items():
        if attrgetter(path)(s.config):
            yield path, f"`{successor}` has replaced it"


def _messages(s: Subject) -> list[Message]:
    return [s.config, s.run_options]


@rule(
    "warning",
    when="The bytes hold a field that the schema does not have.",
    effect="TensorFlow ignores it, unless it is newer.",
    fix="Check that the bytes are of this type.",
)
def unknown_field(s: Subject) -> Hits:
    for message in _messages(s):
        for path in unknown_fields_in(message):
            yield path, f"{message.DESCRIPTOR.name} has no such field"


@rule(
    "warning",
    when="An enum field holds a number that has no name.",
    effect="TensorFlow accepts it, with no defined meaning.",
    fix="Use one of the enum's names.",
)
def unknown_enum_number(s: Subject) -> Hits:
    for path, message in (found for root in _messages(s) for found in walk(root)):
        for field, value in message.ListFields():
            if field.enum_type:
                for number in value if is_repeated(field) else [value]:
                    if enum_name(field, number) is None:
                        yield (
                            child(path, field.name),
                            f"{field.enum_type.name} has no value {number}",
                        )
