"""Checked with the [data] extra, never run. Exactly the lines marked `rejected` must be errors."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

from typing_extensions import assert_type

from tfconfig_msgs import events, features, records
from tfconfig_msgs.features import Dense, Ragged
from tfconfig_msgs.pb.example_pb2 import Example

spec = {"a": Dense(float, [2], 0.0), "b": Ragged(int)}
for batch in features.batches(records.read(["a", Path("b")], bytes), spec, 8):
    print(batch["a"].mean(), batch["b"].row_splits)
data = records.indexed(sorted(Path().glob("*")), Example)
assert_type(data, Sequence[Example])
features.batches(data, features.infer_spec(data[:100]), 8)
features.batches(data, {"a": int}, 8)  # rejected
Dense(str)  # rejected


def from_pandas(row: dict[Hashable, Any], typed: dict[str, float]) -> list[Example]:
    """pandas-stubs gives the first type to `row.to_dict()` and to each of `to_dict("records")`."""
    return [features.to_example(row), features.to_example(typed)]


with Path("log").open("ab") as file:
    records.write(file, data)

table = events.scalars("logs", tags={"loss"})
assert_type(table["step"], list[int])
assert_type(events.sizes("logs")[0].bytes, int)
table["steps"]  # rejected
