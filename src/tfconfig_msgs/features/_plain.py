"""The plain path to a batch's columns: protobuf parses each record, and its reading counts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tfconfig_msgs.features._columns import DTYPES, MISSING, Column, feature_error
from tfconfig_msgs.features._spec import LISTS, Kind
from tfconfig_msgs.features._survey import as_example

_FEW = 32  # So many numbers are fetched faster as a list than as an array.


def plain_columns(
    payloads: list[bytes], kinds: Mapping[str, Kind], first: int
) -> dict[str, Column]:
    """`first` is the index of the first record."""
    maps = [as_example(one, index).features.feature for index, one in enumerate(payloads, first)]
    return {name: _column(name, kind, maps, first) for name, kind in kinds.items()}


def _column(name: str, kind: Kind, maps: list[Any], first: int) -> Column:
    lists, lengths, wanted = [], [], LISTS[kind]
    for index, features in enumerate(maps, first):
        feature = features.get(name)
        which = feature and feature.WhichOneof("kind")
        if which == wanted:
            lists.append(getattr(feature, wanted).value)
            lengths.append(len(lists[-1]))
        elif which:
            problem = f"has {which}, but the spec asks for {kind.__name__}; nothing is cast"
            raise feature_error(name, index, problem)
        else:
            lengths.append(MISSING)
    if kind is bytes or max(lengths) < _FEW:
        values = np.array([value for one in lists for value in one[:]], DTYPES[kind])
    else:
        values = np.concatenate([np.asarray(one, DTYPES[kind]) for one in lists])
    return Column(values, np.array(lengths, np.int64))
