"""The histogram search, against the exact search."""

import numpy as np
import pandas as pd
import pytest

from pathstack.paths.tree import search


@pytest.fixture
def use_histograms(monkeypatch):
    def enable_histograms():
        monkeypatch.setattr(search, "MIN_HISTOGRAM_ROWS", 1)
        monkeypatch.setattr(search, "MAX_EXACT_ROWS", 40)

    return enable_histograms


@pytest.mark.parametrize("monotonic", [None, [1, 1, 0, -1]])
def test_tree_is_exact_if_every_value_has_a_bin(
    make_mixed_table, make_dataset, grow_tree, use_histograms, monotonic
):
    X, y = make_mixed_table(1_500)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    dataset = make_dataset(X.round(1), y, weights, monotonic=monotonic)
    expected = grow_tree(dataset, max_depth=6)
    use_histograms()
    grown = grow_tree(dataset, max_depth=6)
    assert grown.tree.left.tolist() != expected.tree.left.tolist()  # numbered in another order
    np.testing.assert_allclose(grown.tree.predict(dataset.X), expected.tree.predict(dataset.X))
    np.testing.assert_allclose(np.sort(grown.critical_values), np.sort(expected.critical_values))


@pytest.mark.parametrize(
    "options", [{}, {"max_features": 2}, {"has_random_thresholds": True}, {"min_samples_leaf": 30}]
)
def test_leaves_hold_the_means_of_their_rows(
    make_mixed_table, make_dataset, grow_tree, use_histograms, options
):
    X, y = make_mixed_table(3_000)
    rng = np.random.default_rng(1)
    X["size"] = X["size"].clip(lower=-0.5).mask(rng.random(len(y)) < 0.1)  # one value dominates
    weights = rng.exponential(size=len(y))
    dataset = make_dataset(X, y, weights)
    use_histograms()
    tree = grow_tree(dataset, seed=7, max_depth=9, **options).tree
    sums = pd.DataFrame({"w": weights, "wy": weights * y}).groupby(tree.find_leaves(dataset.X))
    totals = sums.transform("sum")
    np.testing.assert_allclose(tree.predict(dataset.X)[:, 0], totals["wy"] / totals["w"])
    assert sums.size().min() >= options.get("min_samples_leaf", 1)


@pytest.mark.parametrize("seed", range(5))
def test_threshold_inside_a_bin_is_found(make_dataset, grow_tree, use_histograms, seed):
    X = np.random.default_rng(seed).random((3_000, 2))
    y = 2.0 * (X[:, 0] > 0.37) + (X[:, 0] > 0.37) * (X[:, 1] > 0.61)
    use_histograms()
    tree = grow_tree(make_dataset(X, y)).tree
    assert tree.n_leaves == 3
    np.testing.assert_allclose(tree.predict(X)[:, 0], y, atol=1e-12)


def test_feature_that_the_bins_do_not_resolve_is_still_preferred_to_noise(
    make_dataset, grow_tree, use_histograms
):
    X = np.random.default_rng(0).random((20_000, 3))
    use_histograms()
    tree = grow_tree(make_dataset(X, X[:, 1]), min_samples_leaf=5).tree
    assert set(tree.feature[tree.left > 0]) == {1}
