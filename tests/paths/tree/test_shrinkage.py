import numpy as np
import pandas as pd
import pytest

from pathstack.losses.log_loss import LogLoss
from pathstack.paths.tree.shrinkage import Shrinkage, ShrunkenTree, compute_member_values


def list_edges(tree):
    return [(node, tree.left[node] + side) for node in np.flatnonzero(tree.left) for side in (0, 1)]


def test_random_walk_equals_the_gaussian_posterior(make_numeric_table, make_dataset, grow_tree):
    grown = grow_tree(make_dataset(*make_numeric_table(30)), min_samples_leaf=2)
    tree = grown.tree
    precision = np.diag(np.where(tree.left == 0, tree.node_weight, 0.0)).astype(float)
    information = precision @ tree.value[:, 0]
    for edge in list_edges(tree):
        step_precision = 3.0 / (tree.node_weight[edge[0]] / 30) ** 0.5
        precision[np.ix_(edge, edge)] += step_precision * np.array([[1, -1], [-1, 1]])
    values = compute_member_values(grown, [Shrinkage(precision=3.0, decay=0.5)])
    np.testing.assert_allclose(values[:, 0, 0], np.linalg.solve(precision, information), atol=1e-6)


def test_hierarchical_shrinkage_equals_its_recursion(make_numeric_table, make_dataset, grow_tree):
    X, y = make_numeric_table(60)
    grown = grow_tree(make_dataset(X, pd.qcut(y, 3, labels=False), loss=LogLoss(3)))
    tree, expected = grown.tree, grown.tree.value.copy()
    for parent, child in list_edges(tree):
        step = tree.value[child] - tree.value[parent]
        expected[child] = expected[parent] + step / (1 + 7 / float(tree.node_weight[parent]))
    values = compute_member_values(grown, [Shrinkage(strength=7.0)])[:, 0]
    np.testing.assert_allclose(values, expected)
    np.testing.assert_allclose(values.sum(axis=1), 1)


def test_internal_node_holds_the_mean_prediction(make_numeric_table, make_dataset, grow_tree):
    dataset = make_dataset(*make_numeric_table(80))
    members = [Shrinkage(strength=5.0), Shrinkage(precision=2.0, decay=1.0)]
    tree = ShrunkenTree(grow_tree(dataset), members, dataset.loss).collapse(np.array([0.3, 0.6]))
    assert tree.value[0] + tree.intercept == pytest.approx(tree.predict(dataset.X).mean())
