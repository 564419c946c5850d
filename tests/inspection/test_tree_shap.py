import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from support import make_mixed_table

import pathstack as ps
from pathstack.inspection.tree_shap import TreeShap


def compute_expectation(trees, node, row, known_features):
    """The mean leaf value, following the row at known features and the weights at the others."""
    left, feature = trees.left[node], trees.feature[node]
    if not left:
        return trees.value[node]
    if feature not in known_features:
        values = [compute_expectation(trees, left + k, row, known_features) for k in (0, 1)]
        return np.average(values, axis=0, weights=trees.node_weight[left : left + 2].astype(float))
    x = row[feature]
    if np.isnan(x):
        goes_left = trees.missing_go_to_left[node]
    elif trees.category_offset[node] >= 0:
        goes_left = (
            trees.category_scores[trees.category_offset[node] + int(x)] <= trees.threshold[node]
        )
    else:
        goes_left = x <= trees.threshold[node]
    return compute_expectation(trees, left + (not goes_left), row, known_features)


def compute_brute_force(trees, row, players):
    count = players.max() + 1
    coalition_values = {}
    for size in range(count + 1):
        for coalition in combinations(range(count), size):
            features = set(np.flatnonzero(np.isin(players, coalition)))
            total = trees.intercept.copy()
            for root, first in zip(trees.roots, trees.first_output):
                value = compute_expectation(trees, root, row, features)
                total[first : first + len(value)] += value
            coalition_values[frozenset(coalition)] = total
    values = np.zeros((count, trees.n_outputs))
    for coalition, total in coalition_values.items():
        for player in set(range(count)) - coalition:
            weight = 1 / (count * math.comb(count - 1, len(coalition)))
            values[player] += weight * (coalition_values[coalition | {player}] - total)
    return values, coalition_values[frozenset()]


@pytest.fixture(scope="module")
def forest_and_rows():
    X, y = make_mixed_table(120)
    X = X.drop(columns="sold")
    stack = ps.StackedForestRegressor(n_estimators=10, cv=3).fit(X, y).stack_
    rows = stack.encode_table(X)[:4].copy()
    rows[1, 1:3] = np.nan
    rows[2, 2] = len(stack.schema.columns[2].categories)  # an unseen category
    return stack.model, rows


def assert_matches_brute_force(trees, rows, players):
    explainer = TreeShap(trees, np.array(players))
    for row, values in zip(rows, explainer.explain_rows(rows)):
        expected, expected_value = compute_brute_force(trees, row, np.array(players))
        np.testing.assert_allclose(values, expected, atol=1e-12)
        np.testing.assert_allclose(explainer.expected_value, expected_value, atol=1e-12)


@pytest.mark.parametrize("players", [[0, 1, 2, 3, 4], [0, 1, 2, 0, 1]])
def test_values_equal_brute_force_shapley_values(forest_and_rows, players):
    assert_matches_brute_force(*forest_and_rows, players)


def test_vector_leaves_and_output_offsets(forest_and_rows):
    trees, rows = forest_and_rows
    trees = replace(
        trees,
        intercept=np.arange(3.0),
        value=np.random.default_rng(0).normal(size=(len(trees.left), 2)),
        first_output=np.arange(trees.n_trees, dtype=np.int32) % 2,
    )
    assert_matches_brute_force(trees, rows[:1], [0, 1, 2, 3, 4])


def test_nodes_of_zero_weight_keep_the_sum_exact(forest_and_rows):
    trees, rows = forest_and_rows
    node_weight = trees.node_weight.copy()
    node_weight[::3] = 0
    explainer = TreeShap(replace(trees, node_weight=node_weight), np.arange(5))
    total = explainer.explain_rows(rows).sum(axis=1) + explainer.expected_value
    np.testing.assert_allclose(total, trees.predict(rows), atol=1e-12)
