import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor


@pytest.mark.parametrize("min_samples_leaf", [1, 7])
def test_pruning_path_equals_scikit_learn(
    make_numeric_table, make_dataset, grow_tree, min_samples_leaf
):
    X, y = make_numeric_table(200)
    weights = np.random.default_rng(1).uniform(0.5, 2, 200)
    grown = grow_tree(make_dataset(X, y, weights), min_samples_leaf=min_samples_leaf)
    reference = DecisionTreeRegressor(min_samples_leaf=min_samples_leaf)
    expected = reference.cost_complexity_pruning_path(X, y, weights)
    ccp_alphas = np.unique(grown.critical_values / 200)
    np.testing.assert_allclose(ccp_alphas, expected.ccp_alphas, rtol=1e-6, atol=1e-12)
    rss = grown.compute_pruning_path().rss
    np.testing.assert_allclose(rss[::-1] / 200, expected.impurities, atol=1e-9)


def test_tied_splits_are_pruned_together(make_dataset, grow_tree):
    path = grow_tree(make_dataset(np.arange(4.0)[:, None], [0, 1, 10, 11])).compute_pruning_path()
    assert path.leaf_counts.tolist() == [1, 2, 4]
    np.testing.assert_allclose(path.penalties, [np.inf, np.sqrt(100 * 0.5), 0])


def test_max_leaf_nodes_selects_the_subtree_of_the_path(make_mixed_table, make_dataset, grow_tree):
    dataset = make_dataset(*make_mixed_table(200))
    path = grow_tree(dataset).compute_pruning_path()
    tree = grow_tree(dataset, max_leaf_nodes=path.leaf_counts[6]).tree
    assert tree.n_leaves == path.leaf_counts[6]
    assert np.sum((tree.predict(dataset.X) - dataset.target) ** 2) == pytest.approx(path.rss[6])


@pytest.mark.parametrize("max_leaf_nodes", range(1, 9))
def test_max_leaf_nodes_is_reached_despite_ties(make_dataset, grow_tree, max_leaf_nodes):
    dataset = make_dataset(np.arange(8.0)[:, None], np.arange(8.0))
    assert grow_tree(dataset, max_leaf_nodes=max_leaf_nodes).tree.n_leaves == max_leaf_nodes
