import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from pathstack.paths.tree.monotonic import find_ordered_pairs
from pathstack.paths.tree.shrinkage import Shrinkage, ShrunkenTree


@pytest.mark.parametrize("seed", range(4))
def test_ordered_pairs_equal_those_found_on_a_grid(make_dataset, grow_tree, seed):
    rng = np.random.default_rng(seed)
    X = rng.choice([0, 1, 2, 3, 4, np.nan], size=(80, 3))
    tree = grow_tree(make_dataset(X, rng.normal(size=80))).tree
    axis = np.unique([*tree.threshold[np.isfinite(tree.threshold)], 9, np.nan])
    grid = np.stack(np.meshgrid(*[axis] * 3, indexing="ij"), axis=-1)
    leaves = tree.find_leaves(grid.reshape(-1, 3)).reshape(grid.shape[:3])
    increasing = zip(leaves[:-2].ravel(), leaves[1:-1].ravel())
    decreasing = zip(leaves[:, 1:-1].ravel(), leaves[:, :-2].ravel())
    expected = {(low, high) for low, high in (*increasing, *decreasing) if low != high}
    assert set(map(tuple, find_ordered_pairs(tree, np.array([1, -1, 0])))) == expected


def test_constraint_that_holds_costs_less_than_in_scikit_learn(make_dataset, grow_tree):
    rng = np.random.default_rng(0)
    X, X_test = rng.random((2, 1_000, 2))
    y = X.sum(axis=1) + 0.05 * rng.normal(size=1_000)
    dataset = make_dataset(X, y, monotonic=[1, 0])
    grown = grow_tree(dataset, min_samples_leaf=5)
    tree = ShrunkenTree(grown, [Shrinkage()], dataset.loss).collapse(np.ones(1))
    reference = DecisionTreeRegressor(min_samples_leaf=5, monotonic_cst=[1, 0]).fit(X, y)
    error = np.mean((tree.predict(X_test)[:, 0] - X_test.sum(axis=1)) ** 2)
    assert error < 0.5 * np.mean((reference.predict(X_test) - X_test.sum(axis=1)) ** 2)
