"""Bins of sorted features, for the histogram split search."""

from typing import NamedTuple

import numpy as np

from pathstack.paths.tree.ranks import MISSING_RANK, ROW_MASK
from pathstack.utils.arrays import IntArray
from pathstack.utils.jit import compile_kernel

MAX_BINS = 256  # per feature, including the last one, which is for missing values


class BinnedFeatures(NamedTuple):
    bins: IntArray  # (n_rows, n_features) of uint8
    columns: IntArray  # the contiguous transpose of `bins`
    starts: IntArray  # (n_features, MAX_BINS + 1): each bin's first position in the entries
    counts: IntArray  # (n_features,): the number of bins


@compile_kernel
def _bin_feature(entries: IntArray, bins: IntArray, starts: IntArray) -> int:
    """Return the number of bins. Each holds one value, or at most 1/127 of the rows."""
    stop, value_count = len(entries), 1
    while stop and entries[stop - 1] >> 32 == MISSING_RANK:
        stop -= 1
    for i in range(1, stop):
        value_count += entries[i] >> 32 != entries[i - 1] >> 32
    # Two consecutive bins exceed the capacity, so there are fewer than MAX_BINS.
    capacity = 0 if value_count < MAX_BINS else stop // (MAX_BINS // 2 - 1)
    count, value_start = 0, 0
    for i in range(1, stop + 1):
        if i == stop or entries[i] >> 32 != entries[i - 1] >> 32:
            if count == 0 or i - starts[count - 1] > capacity:
                starts[count] = value_start
                count += 1
            value_start = i
    starts[count], starts[count + 1] = stop, len(entries)
    for index in range(count + 1):
        for i in range(starts[index], starts[index + 1]):
            bins[entries[i] & ROW_MASK] = index
    return count + 1


def bin_features(entries: IntArray, features: IntArray) -> BinnedFeatures:
    """Bin `entries[features]`, where `entries` has shape (n_all_features, n_rows)."""
    bins = np.empty((len(features), entries.shape[1]), dtype=np.uint8)
    starts = np.zeros((len(features), MAX_BINS + 1), dtype=np.int64)
    counts = [_bin_feature(entries[j], bins[k], starts[k]) for k, j in enumerate(features.tolist())]
    return BinnedFeatures(np.ascontiguousarray(bins.T), bins, starts, np.array(counts, np.int64))
