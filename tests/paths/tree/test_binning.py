from itertools import pairwise

import numpy as np

from pathstack.paths.tree.binning import MAX_BINS, bin_features
from pathstack.paths.tree.ranks import sort_scores


def test_bins_are_ordered_and_hold_one_value_or_few_rows():
    rng = np.random.default_rng(0)
    values = np.array(
        [rng.permutation(5_000), rng.zipf(1.3, 5_000) % 9_999, rng.integers(0, 200, 5_000)]
    )
    values = np.where(rng.random(values.shape) < 0.05, np.nan, values)
    binned = bin_features(sort_scores(values), np.arange(3))
    assert binned.counts.max() <= MAX_BINS
    assert binned.counts[2] == 201
    for x, bins, count in zip(values, binned.bins.T, binned.counts):
        np.testing.assert_array_equal(np.isnan(x), bins == count - 1)
        groups = [x[bins == index] for index in range(count - 1)]
        assert all(np.ptp(group) == 0 or len(group) <= 5_000 // 127 for group in groups)
        assert all(low.max() < high.min() for low, high in pairwise(groups))
