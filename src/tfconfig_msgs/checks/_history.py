"""What the earlier sessions of a process have fixed, kept so that no rule reads them all again."""

from tfconfig_msgs.checks._gpu_layout import GpuHistory
from tfconfig_msgs.pb.config_pb2 import ConfigProto


class History:
    """An index is the position in `configs` of the first config that did the thing."""

    def __init__(self, gpus: int | None) -> None:
        self.configs: list[ConfigProto] = []
        self.shared_pool_index: int | None = None
        self.named_pools: dict[str, tuple[int, int]] = {}  # The index, and the pool's threads.
        self.metadata_indexes: dict[tuple[str, int], int] = {}
        self.gpus = GpuHistory(gpus)

    def add(self, config: ConfigProto) -> None:
        index = len(self.configs)
        self.configs.append(config)
        if self.shared_pool_index is None and not has_own_pools(config):
            self.shared_pool_index = index
        for pool in config.session_inter_op_thread_pool:
            self.named_pools.setdefault(pool.global_name, (index, pool.num_threads))
        if key := metadata_key(config):
            self.metadata_indexes.setdefault(key, index)
        self.gpus.add(config)


def has_own_pools(config: ConfigProto) -> bool:
    return config.use_per_session_threads or bool(config.session_inter_op_thread_pool)


def metadata_key(config: ConfigProto) -> tuple[str, int] | None:
    metadata = config.experimental.session_metadata
    is_set = config.experimental.HasField("session_metadata")
    return (metadata.name, metadata.version) if is_set else None
