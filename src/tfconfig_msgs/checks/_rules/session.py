"""The rest of the session."""

from operator import attrgetter

from tfconfig_msgs._support.wording import did_you_mean, quoted
from tfconfig_msgs.checks._rule import Hits, Subject, rule
from tfconfig_msgs.pb.config_pb2 import ConfigProto
from tfconfig_msgs.pb.rewriter_config_pb2 import RewriterConfig

_EXECUTORS = ["DEFAULT", "SINGLE_THREADED_EXECUTOR"]
_NO_OPS = ["gpu_options.polling_inactive_delay_msecs", "graph_options.enable_recv_scheduling"]
# The message that holds the newer field, and that field's name.
_SUCCESSORS = {
    "experimental.share_cluster_devices_in_session": (
        ConfigProto.DESCRIPTOR,
        "share_cluster_devices_in_session",
    ),
    "graph_options.rewrite_options.auto_mixed_precision_mkl": (
        RewriterConfig.DESCRIPTOR,
        "auto_mixed_precision_onednn_bfloat16",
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
    effect="TensorFlow 2.10 and 2.12 fail if ops are added after the first run; 2.22 does not.",
    fix="Finish the graph first, or remove it.",
)
def static_graph(s: Subject) -> Hits:
    if s.config.experimental.optimize_for_static_graph:
        yield "experimental.optimize_for_static_graph", "It promises a graph that never grows"


@rule(
    "warning",
    when="`isolate_session_state` is set beside `cluster_def`.",
    effect="TensorFlow ignores it.",
    fix="Remove it. Such sessions are isolated, unless "
    "experimental.share_session_state_in_clusterspec_propagation is set.",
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
    when="`timeline_step` is set.",
    effect="TensorFlow records no timeline.",
    fix="Set trace_level in the RunOptions, and read step_stats from the RunMetadata.",
)
def timeline_step_ignored(s: Subject) -> Hits:
    if s.config.graph_options.timeline_step:
        yield "graph_options.timeline_step", "It has no effect"


@rule(
    "warning",
    when="`auto_mixed_precision_mkl` or `experimental.share_cluster_devices_in_session` is set, "
    "and the release has its successor.",
    effect="TensorFlow still obeys it.",
    fix="Use the newer field.",
)
def deprecated_field(s: Subject) -> Hits:
    for path, (owner, successor) in _SUCCESSORS.items():
        if attrgetter(path)(s.config) and s.release.has_field(owner.fields_by_name[successor]):
            yield path, f"`{successor}` has replaced it"
