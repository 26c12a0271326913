"""Checked, never run. Exactly the lines marked `rejected` must be errors."""

from typing import Any

from typing_extensions import assert_type

import tfconfig_msgs
from tfconfig_msgs import ConfigPorto  # rejected
from tfconfig_msgs import (
    ConfigProto,
    OptimizerOptions,
    RewriterConfig,
    RunMetadata,
    RunOptions,
    configure_eager,
    from_tensorflow,
    show,
    sort_key,
    to_tensorflow,
)
from tfconfig_msgs.fields import confg  # rejected
from tfconfig_msgs.pb import config_pb2

config = ConfigProto()
assert_type(config_pb2.ConfigProto(), ConfigProto)
assert_type(config.gpu_options.allow_growth, bool)
assert_type(config.SerializeToString(), bytes)
assert_type(to_tensorflow(config), Any)
assert_type(from_tensorflow(to_tensorflow(RunMetadata()), RunMetadata), RunMetadata)
assert_type(sorted([config], key=sort_key), list[ConfigProto])
assert_type(show(config), str)
assert_type(configure_eager(config), None)

config.gpu_options.allow_growht = True  # rejected
config.intra_op_parallelism_threads = "4"  # rejected
config.graph_options.optimizer_options.opt_level = OptimizerOptions.L0
config.graph_options.optimizer_options.opt_level = RewriterConfig.ON  # rejected
configure_eager(RunOptions())  # rejected
_ = ConfigProto(allow_growth=True)  # rejected
_ = tfconfig_msgs.GPUOption  # rejected
