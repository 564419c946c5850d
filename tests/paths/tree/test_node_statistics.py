import numpy as np
import pandas as pd
import pytest

from pathstack.paths.tree.node_statistics import add_observed_statistics


def test_observed_statistics_equal_a_group_by(make_mixed_table, make_dataset, grow_tree):
    weights = np.random.default_rng(0).uniform(0.5, 2, 200)
    dataset = make_dataset(*make_mixed_table(200), weights)
    tree = add_observed_statistics(grow_tree(dataset, min_samples_leaf=9).tree, dataset, 9)
    for leaf, rows in pd.Series(dataset.y).groupby(tree.find_leaves(dataset.X)):
        assert tree.row_count[leaf] == len(rows)
        assert tree.observed_mean[leaf] == pytest.approx(np.average(rows, 0, weights[rows.index]))
    assert tree.row_count[0] == 200
    assert tree.observed_mean[0] == pytest.approx(np.average(dataset.y, 0, weights))


def test_mean_of_a_small_leaf_cannot_be_recovered(make_dataset, grow_tree):
    dataset = make_dataset(np.arange(7.0)[:, None], [1, 1, 1, 2, 2, 2, 9])
    tree = add_observed_statistics(grow_tree(dataset).tree, dataset, 3)
    assert tree.row_count.tolist() == [7, 6, 1, 3, 3]
    np.testing.assert_allclose(tree.observed_mean[:, 0], [np.nan, 1.5, np.nan, 1, 2])
