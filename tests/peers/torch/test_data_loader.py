"""`records.indexed` under a real DataLoader, and the docs' examples that need PyTorch."""

import multiprocessing
from functools import partial

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.utils.data import DataLoader, DistributedSampler

from support import ROOT
from support.docs import blocks, run_examples
from tfconfig_msgs import features, records
from tfconfig_msgs.pb.example_pb2 import Example

COUNT = 1000


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def numbers(loader):
    return [
        features.from_example(Example.FromString(one))["n"][0] for batch in loader for one in batch
    ]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_two_workers_see_each_record_once(method):
    for shard in range(4):
        records.write(
            f"data-{shard}-of-4", (features.to_example({"n": n}) for n in range(shard, COUNT, 4))
        )
    data = records.indexed("data-*", bytes)
    assert data[0]  # A read before the workers start must leave them nothing to share.
    context = multiprocessing.get_context(method)
    loader = partial(
        DataLoader,
        data,
        batch_size=16,
        num_workers=2,
        multiprocessing_context=context,
        collate_fn=list,
    )
    shuffled = numbers(loader(shuffle=True))
    assert sorted(shuffled) == list(range(COUNT)) != shuffled
    if method == "fork":
        halves = [numbers(loader(sampler=DistributedSampler(data, 2, rank))) for rank in range(2)]
        assert sorted(halves[0] + halves[1]) == list(range(COUNT))


def run_page(name):
    examples = blocks((ROOT / "docs" / name).read_text())
    return run_examples(one for one in examples if "import tensorflow" not in one[1])


def test_the_loader_of_the_docs():
    assert sorted(run_page("data.md")["labels"].tolist()) == [0, 1, 2]


def test_pytorch_opens_the_weights_of_the_docs():
    weights = run_page("models.md")["named"]
    opened = load_file("scorer.safetensors")
    layer = torch.nn.Linear(3, 4)
    layer.load_state_dict(
        {"weight": opened["scorer/hidden/kernel"].T, "bias": opened["scorer/hidden/bias"]}
    )
    expected = np.ones(3) @ weights["scorer/hidden/kernel"] + weights["scorer/hidden/bias"]
    assert layer(torch.ones(3)).tolist() == pytest.approx(expected)


def test_the_manuals_way_to_pad_a_ragged_feature():
    rows = (features.to_example({"a": row}) for row in ([1], [2, 3]))
    ((values, row_splits),) = next(features.batches(rows, {"a": features.Ragged(int)}, 2)).values()
    parts = torch.from_numpy(values).tensor_split(row_splits[1:-1].tolist())
    assert torch.nn.utils.rnn.pad_sequence(parts, batch_first=True).tolist() == [[1, 0], [2, 3]]
