"""Threads and pools."""

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.checks._history import has_own_pools
from tfconfig_msgs.checks._rule import Hits, Subject, rule

POOLS = "session_inter_op_thread_pool"


@rule(
    "error",
    when="`intra_op_parallelism_threads` is negative.",
    effect="In 2.22 Python's Session refuses it, and the C API accepts it; 2.10 and 2.12 abort.",
    fix="Use 0 to let TensorFlow choose.",
)
def intra_op_negative(s: Subject) -> Hits:
    if (threads := s.config.intra_op_parallelism_threads) < 0:
        yield "intra_op_parallelism_threads", f"{threads} is negative"


@rule(
    "warning",
    when="A session pool has a negative `num_threads`.",
    effect="TensorFlow 2.10 and 2.12 abort; 2.22 accepts it.",
    fix="Use 0 to let TensorFlow choose.",
    except_in=("2.10", "2.12"),
)
def pool_size_negative(s: Subject) -> Hits:
    for index, pool in enumerate(s.config.session_inter_op_thread_pool):
        if pool.num_threads < 0:
            yield f"{POOLS}[{index}].num_threads", f"{pool.num_threads} is negative"


@rule(
    "warning",
    when="Two pools have one `global_name` and different sizes.",
    effect="Python ignores the second size; C++'s Session::Create fails.",
    fix="Give both one size, or different names.",
)
def pool_name_clash(s: Subject) -> Hits:
    sizes: dict[str, int] = {}
    for index, pool in enumerate(s.config.session_inter_op_thread_pool):
        size = sizes.setdefault(pool.global_name, pool.num_threads)
        if pool.global_name and size != pool.num_threads:
            problem = f"{quoted(pool.global_name)} already has {size} threads"
            yield f"{POOLS}[{index}].global_name", problem


@rule(
    "warning",
    when="`use_per_session_threads` is set.",
    effect="TensorFlow still obeys it.",
    fix=f"Use {POOLS}.",
)
def per_session_threads_deprecated(s: Subject) -> Hits:
    if s.config.use_per_session_threads and not s.config.session_inter_op_thread_pool:
        yield "use_per_session_threads", "It is deprecated"


@rule(
    "warning",
    when="`use_per_session_threads` is set beside session pools.",
    effect="TensorFlow ignores it.",
    fix="Remove it.",
)
def per_session_threads_ignored(s: Subject) -> Hits:
    if s.config.use_per_session_threads and s.config.session_inter_op_thread_pool:
        yield "use_per_session_threads", f"{POOLS} is set too"


@rule(
    "warning",
    when="`inter_op_parallelism_threads` is negative beside a pool option.",
    effect="Ops run in a pool, not on the calling thread.",
    fix="Remove the pool option, or use 0.",
)
def caller_thread_ignored(s: Subject) -> Hits:
    if s.config.inter_op_parallelism_threads < 0 and has_own_pools(s.config):
        yield "inter_op_parallelism_threads", "It is negative, but the session has its own pool"
