import numpy as np

from pathstack.models.binned_features import BinnedFeature
from pathstack.paths.boosting.binning import bin_feature_pairs, bin_values, compute_edges

FEATURE = BinnedFeature(0, np.zeros(0))


def test_few_distinct_values_are_all_separated():
    values = 1.7e9 + np.array([0.0, 0.0, 1.0, 3.0, np.nan])
    np.testing.assert_allclose(compute_edges(values, 10) - 1.7e9, [0.5, 2.0], atol=1e-4)


def test_a_frequent_value_does_not_use_up_the_edges():
    values = np.append(np.zeros(9_000), np.arange(1.0, 1_001.0))
    edges = compute_edges(values, 50)
    assert 40 <= len(edges) <= 50
    assert 0 < edges[0] < 1


def test_missing_values_are_binned_at_both_ends():
    low, high = bin_values(FEATURE, np.array([np.nan, 1.0, 2.0]), 10)
    assert (low.bins.tolist(), high.bins.tolist()) == ([0, 1, 2], [3, 1, 2])


def test_a_first_missing_value_takes_the_bin_of_the_median():
    (column,) = bin_values(FEATURE, np.arange(5.0), 10)
    assert column.feature.assign_bins(np.array([np.nan, 2.0])).tolist() == [3, 3]


def test_constant_and_empty_features_yield_no_column():
    assert bin_values(FEATURE, np.ones(4), 10) == bin_values(FEATURE, np.full(4, np.nan), 10) == []


def test_pairs_do_not_depend_on_units():
    X = np.random.default_rng(0).normal(size=(200, 2))
    original, rescaled = (
        bin_feature_pairs(each, np.arange(2), 30, 1.0) for each in (X, X * [1e-9, 50])
    )
    assert len(original) == 2
    np.testing.assert_array_equal([c.bins for c in original], [c.bins for c in rescaled])
