import numpy as np

from pathstack.paths.tree.ranks import MISSING_RANK, ROW_MASK, sort_dataset
from pathstack.utils.parallel import WorkerPool


def test_ties_share_a_rank_and_missing_values_come_last(make_dataset):
    X = np.array([[3.0, 1], [np.nan, 1], [-1, 1], [3, 1], [7, 1]])
    result = sort_dataset(make_dataset(X, np.arange(5)), WorkerPool())
    ranks = np.empty(5, dtype=int)
    ranks[result.entries[0] & ROW_MASK] = result.entries[0] >> 32
    assert ranks.tolist() == [1, MISSING_RANK, 0, 1, 2]
    assert result.varying_features.tolist() == [0]
    assert result.count_thresholds().tolist() == [2, 0]
