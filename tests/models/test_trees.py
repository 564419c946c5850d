import numpy as np
import pytest

from pathstack.data.schema import Column, Schema
from pathstack.models.trees import TreeEnsemble

SCHEMA = Schema((Column("x"), Column("town", "categorical", ("a", "b", "c"))), True)


def make_random_tree(seed, split_count=15):
    """A complete tree on `SCHEMA`, with two values per node."""
    rng, n_nodes = np.random.default_rng(seed), 2 * split_count + 1
    nodes, feature = np.arange(n_nodes), rng.integers(0, 2, n_nodes, dtype=np.int32)
    return TreeEnsemble(
        intercept=rng.normal(size=2),
        roots=np.array([0, n_nodes], dtype=np.int32),
        feature=feature,
        threshold=rng.normal(size=n_nodes),
        left=np.where(nodes < split_count, 2 * nodes + 1, 0).astype(np.int32),
        missing_go_to_left=rng.random(n_nodes) < 0.5,
        category_offset=feature - 1,
        category_scores=rng.normal(size=4),
        value=rng.normal(size=(n_nodes, 2)),
        node_weight=np.ones(n_nodes, dtype=np.float32),
        redundancy=np.ones(1),
        first_output=np.zeros(1, dtype=np.int32),
        row_count=nodes,
    )


def make_rows(n_rows):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=n_rows), rng.integers(0, 4, n_rows)])
    return np.where(rng.random(X.shape) < 0.1, np.nan, X)


def find_leaf(tree, row):
    node = 0
    while tree.left[node]:
        x = row[tree.feature[node]]
        if tree.category_offset[node] >= 0 and not np.isnan(x):
            x = tree.category_scores[tree.category_offset[node] + int(x)]
        goes_left = tree.missing_go_to_left[node] if np.isnan(x) else x <= tree.threshold[node]
        node = tree.left[node] + (not goes_left)
    return node


@pytest.mark.parametrize("order", ["C", "F"])
def test_both_traversals_equal_a_naive_one(order):
    import numba  # noqa: F401  (selects the compiled traversal)

    tree, X = make_random_tree(0), np.asarray(make_rows(200), order=order)
    expected = [find_leaf(tree, row) for row in X]
    assert tree.find_leaves(X).tolist() == tree._traverse_in_numpy(X)[1].tolist() == expected
    np.testing.assert_array_equal(tree.predict(X), tree.value[expected] + tree.intercept)


def test_merged_ensemble_is_the_sum_of_its_trees():
    trees, X = [make_random_tree(seed) for seed in range(3)], make_rows(2_100)  # several blocks
    merged = TreeEnsemble.merge_models(trees)
    merged.validate_fields(SCHEMA)
    np.testing.assert_allclose(merged.predict(X), sum(tree.predict(X) for tree in trees))
    raw = merged._traverse_in_numpy(X)[0]
    np.testing.assert_array_equal(raw + merged.intercept, merged.predict(X))
    np.testing.assert_allclose(merged.scale_output(0.3).predict(X), 0.3 * merged.predict(X))


def test_keep_splits_renumbers_the_nodes():
    pruned, nodes = make_random_tree(0).keep_splits(np.isin(np.arange(31), [0, 2]))
    assert nodes.tolist() == pruned.row_count.tolist() == [0, 1, 2, 5, 6]
    assert pruned.left.tolist() == [1, 0, 3, 0, 0]
    assert pruned.describe_size() == "a tree of 3 leaves"


@pytest.mark.parametrize(
    ("name", "value"),
    [("left", 30), ("left", 3), ("feature", 2), ("category_offset", 1), ("first_output", 1)],
)
def test_index_out_of_bounds_is_rejected(name, value):
    tree = make_random_tree(0)
    getattr(tree, name)[0] = value
    with pytest.raises(ValueError, match="inconsistent"):
        tree.validate_fields(SCHEMA)
