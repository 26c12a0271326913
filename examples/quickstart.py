"""Builds a config with lenses and writes it, then lists the slowest nodes of a real trace."""

import sys
import tempfile
from pathlib import Path

from tfconfig_msgs import ConfigProto, RewriterConfig, RunMetadata, show, updated
from tfconfig_msgs.fields import config as C
from tfconfig_msgs.fields import step_stats as S

config = updated(
    ConfigProto(),
    C.deviceCount.at("CPU").set(3),
    C.gpuOptions.allowGrowth.set(True),
    C.graphOptions.rewriteOptions.constantFolding.set(RewriterConfig.OFF),
)
output = Path(sys.argv[1] if len(sys.argv) > 1 else Path(tempfile.mkdtemp(), "config.pb"))
output.write_bytes(config.SerializeToString())
print(show(config))
print(f"Wrote {config.ByteSize()} bytes to {output}")

trace = RunMetadata.FromString(Path(__file__).with_name("mlp-step.pb").read_bytes())
nodes = C.stepStats.devStats.each.nodeStats.each.collect(trace)
print(f"\nThe slowest of {len(nodes)} nodes in one training step:")
for node in sorted(nodes, key=S.allEndRelNanos.get, reverse=True)[:5]:
    print(f"{S.allEndRelNanos.get(node) / 1000:8.1f} us  {S.nodeName.get(node)}")
