import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from pathstack.paths.boosting.grower import GrowthParameters, Rounds, allocate_workspace, run_rounds


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    bins = random.integers(40, size=(5, 600)).astype(np.uint8)
    y = np.sin(bins[0] / 5) + bins[1] / 40 * (bins[4] > 20) + 0.2 * random.normal(size=600)
    return bins, y, random.uniform(0.5, 2, size=600)


def grow_tree(bins, targets, weights, max_leaves, is_symmetric=False):
    """Return the splits and the fitted values of one unpenalised least-squares tree."""
    n_features, n_rows = bins.shape
    hessian = np.tile(weights, (len(targets), 1)).astype(np.float32)
    gradient, raw = (-np.array(targets) * weights).astype(np.float32), np.zeros_like(hessian)
    rounds = Rounds(
        features=np.arange(n_features)[None],
        outputs=np.zeros(1, dtype=np.int64),
        split_counts=np.zeros(1, dtype=np.int64),
        splits=np.zeros((1, max_leaves - 1, 3), dtype=np.int32),
        leaf_values=np.zeros((1, len(targets), max_leaves), dtype=np.float32),
        gains=np.zeros((1, n_features)),
    )
    parameters = GrowthParameters(1.0, 1.0, 0.0, 0.1, np.inf, 0.0, 0, is_symmetric)
    work = allocate_workspace(n_rows, n_rows, n_features, max_leaves, 1)
    bin_counts, monotonic = np.full(n_features, 40), np.zeros(n_features, dtype=np.int64)
    run_rounds(bins, bin_counts, monotonic, gradient, hessian, raw, parameters, rounds, work)
    return rounds.splits[0, : rounds.split_counts[0]], raw


def test_a_best_first_tree_equals_scikit_learns(table):
    bins, y, weights = table
    expected = DecisionTreeRegressor(max_leaf_nodes=12).fit(bins.T, y, weights).predict(bins.T)
    np.testing.assert_allclose(grow_tree(bins, [y], weights, 12)[1][0], expected, atol=1e-4)


def test_a_symmetric_tree_equals_an_exhaustive_search(table):
    bins, y, weights = table

    def compute_means(cells):
        return np.bincount(cells, weights * y)[cells] / np.bincount(cells, weights)[cells]

    cells = np.zeros(len(y), dtype=int)
    for _ in range(3):
        options = [2 * cells + (column > threshold) for column in bins for threshold in range(39)]
        cells = min(options, key=lambda option: weights @ (y - compute_means(option)) ** 2)
    raw = grow_tree(bins, [y], weights, 8, is_symmetric=True)[1]
    np.testing.assert_allclose(raw[0], compute_means(cells), atol=1e-4)


def test_other_outputs_get_leaf_means_in_the_same_tree(table):
    bins, y, weights = table
    other = np.random.default_rng(1).normal(size=len(y))
    raw = grow_tree(bins, [y, other], weights, 6)[1]
    leaves = np.unique(raw[0], return_inverse=True)[1]
    expected = np.bincount(leaves, weights * other) / np.bincount(leaves, weights)
    np.testing.assert_allclose(raw[1], expected[leaves], atol=1e-4)


def test_a_zero_gradient_yields_no_split(table):
    bins, y, weights = table
    splits, raw = grow_tree(bins, [0 * y], weights, 6)
    assert len(splits) == 0
    assert not raw.any()
