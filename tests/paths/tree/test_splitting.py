"""The exact split search, against scikit-learn and exhaustive search."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pathstack.losses.log_loss import LogLoss


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("options", [{}, {"min_samples_leaf": 7}, {"max_depth": 3}])
def test_regression_tree_equals_scikit_learn(
    make_numeric_table, make_dataset, grow_tree, options, is_weighted
):
    X, y = make_numeric_table(200)
    weights = np.random.default_rng(1).uniform(0.5, 2, 200) if is_weighted else None
    tree = grow_tree(make_dataset(X, y, weights), **options).tree
    expected = DecisionTreeRegressor(**options).fit(X, y, weights).predict(X)
    np.testing.assert_allclose(tree.predict(X)[:, 0], expected)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_classification_tree_equals_scikit_learn_gini(
    make_numeric_table, make_dataset, grow_tree, n_classes
):
    X, y = make_numeric_table(300)
    labels = pd.qcut(y, n_classes, labels=False)
    weights = np.random.default_rng(1).uniform(0.5, 2, 300)
    tree = grow_tree(make_dataset(X, labels, weights, LogLoss(n_classes)), min_samples_leaf=9).tree
    expected = DecisionTreeClassifier(min_samples_leaf=9).fit(X, labels, weights).predict_proba(X)
    np.testing.assert_allclose(tree.predict(X), expected[:, -tree.n_outputs :], atol=1e-12)


@pytest.mark.parametrize("loss", [None, LogLoss(3)])
def test_root_split_is_optimal_with_missing_values_on_either_side(
    make_numeric_table, make_dataset, grow_tree, loss
):
    for seed in range(15):
        X, y = make_numeric_table(25, seed)
        X = np.where(np.random.default_rng(seed).random(X.shape) < 0.3, np.nan, X.round())
        dataset = make_dataset(X, pd.qcut(y, 3, labels=False) if loss else y, loss=loss)
        target = dataset.target
        masks = [
            (x <= threshold) | (np.isnan(x) & missing_go_to_left)
            for x in X.T
            for threshold in np.unique(x)
            for missing_go_to_left in (False, True)
        ]
        expected = min(
            sum(target[side].var(axis=0).sum() * side.sum() for side in (mask, ~mask))
            for mask in masks
            if 0 < mask.sum() < 25
        )
        tree = grow_tree(dataset, max_depth=1).tree
        assert np.sum((tree.predict(X) - target) ** 2) == pytest.approx(expected)


def test_l2_penalty_prefers_a_balanced_split_to_isolating_one_row(make_dataset, grow_tree):
    x = np.arange(40.0)[:, None]
    dataset = make_dataset(x, np.append(x[:39, 0] >= 20, 4.6))
    assert grow_tree(dataset, max_depth=1).tree.threshold[0] == pytest.approx(38.5)
    assert grow_tree(dataset, max_depth=1, l2_penalty=1.0).tree.threshold[0] == pytest.approx(19.5)


def test_split_against_the_monotonic_constraint_is_skipped(make_dataset, grow_tree):
    X = np.random.default_rng(0).random((200, 2))
    y = -5.0 * (X[:, 0] > 0.5) + (X[:, 1] > 0.5)
    assert grow_tree(make_dataset(X, y), max_depth=1).tree.feature[0] == 0
    assert grow_tree(make_dataset(X, y, monotonic=[1, 0]), max_depth=1).tree.feature[0] == 1
