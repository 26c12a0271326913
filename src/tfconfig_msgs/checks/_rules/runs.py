"""RunOptions, against their config."""

import re

from tfconfig_msgs._support.wording import did_you_mean, quoted
from tfconfig_msgs.checks._history import has_own_pools
from tfconfig_msgs.checks._rule import Hits, Subject, rule

_DEBUG_OPS = [
    "DebugIdentity",
    "DebugNanCount",
    "DebugNumericSummary",
    "DebugIdentityV2",
    "DebugIdentityV3",
    "DebugNumericSummaryV2",
    "DebugGradientIdentity",
    "DebugGradientRefIdentity",
]


def _in_caller_thread(s: Subject) -> bool:
    return s.config.inter_op_parallelism_threads < 0 and not has_own_pools(s.config)


@rule(
    "error",
    when="`inter_op_thread_pool` is below -1, or past the session's pools.",
    effect="The run fails.",
    fix="Use the index of a session pool, 0, or -1 for the calling thread.",
)
def run_pool_missing(s: Subject) -> Hits:
    index = s.run_options.inter_op_thread_pool
    pools = max(1, len(s.config.session_inter_op_thread_pool))
    if not -1 <= index < pools and not _in_caller_thread(s):
        yield "inter_op_thread_pool", f"There is no pool {index} among {pools}"


@rule(
    "warning",
    when="`inter_op_thread_pool` names a pool, but ops run on the calling thread.",
    effect="TensorFlow ignores it.",
    fix="Remove it, or give the session pools.",
)
def run_pool_ignored(s: Subject) -> Hits:
    if s.run_options.inter_op_thread_pool not in (-1, 0) and _in_caller_thread(s):
        yield "inter_op_thread_pool", "The config's inter_op_parallelism_threads is negative"


@rule(
    "error",
    when="`output_partition_graphs` is set, but the config has disabled them.",
    effect="The run fails.",
    fix="Remove one of the two.",
)
def partition_graphs_disabled(s: Subject) -> Hits:
    disabled = s.config.experimental.disable_output_partition_graphs
    if s.run_options.output_partition_graphs and disabled:
        yield "output_partition_graphs", "The config sets disable_output_partition_graphs"


@rule(
    "warning",
    when="`use_run_handler_pool` is set beside `use_per_session_threads` or a pool index above 0.",
    effect="TensorFlow ignores it.",
    fix="Run on the default pool, or remove it.",
)
def run_handler_pool_ignored(s: Subject) -> Hits:
    other_pool = s.config.use_per_session_threads or s.run_options.inter_op_thread_pool > 0
    if s.run_options.experimental.use_run_handler_pool and other_pool:
        yield "experimental.use_run_handler_pool", "The run uses a pool of the session's own"


@rule(
    "warning",
    when="`timeout_in_ms`, or the config's `operation_timeout_in_ms`, is negative.",
    effect="TensorFlow ignores it.",
    fix="Use 0, or a positive number of milliseconds.",
)
def timeout_negative(s: Subject) -> Hits:
    for path, timeout in [
        ("operation_timeout_in_ms", s.config.operation_timeout_in_ms),
        ("timeout_in_ms", s.run_options.timeout_in_ms),
    ]:
        if timeout < 0:
            yield path, f"{timeout} is negative"


@rule(
    "error",
    when="A watch that has `debug_urls`, and tolerates no failure, names no debug op in "
    "`debug_ops`.",
    effect="A run of the watched node fails, unless some other op has that name.",
    fix="Use DebugIdentity, DebugNanCount or DebugNumericSummary.",
)
def debug_op_unknown(s: Subject) -> Hits:
    known = [op for op in _DEBUG_OPS if op != "DebugIdentityV3" or s.release > (2, 12)]
    for i, watch in enumerate(s.run_options.debug_options.debug_tensor_watch_opts):
        if watch.debug_urls and not watch.tolerate_debug_op_creation_failures:
            for j, text in enumerate(watch.debug_ops):
                with_attributes = re.fullmatch(r"(\w+)\([^)]*\)", text)
                name = with_attributes[1] if with_attributes else text
                if name not in known:
                    yield (
                        f"debug_options.debug_tensor_watch_opts[{i}].debug_ops[{j}]",
                        f"{quoted(name)} is no debug op{did_you_mean(name, known)}",
                    )
