from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest

from pathstack.data.schema import Column, Schema
from pathstack.inspection import permutation_sampling
from pathstack.inspection.permutation_sampling import PermutationSampler

SCHEMA = Schema(tuple(map(Column, "abcd")), has_names=True)
BACKGROUND = np.random.default_rng(0).normal(size=(64, 4))
WEIGHTS = np.random.default_rng(1).dirichlet(np.full(64, 20.0))
ROWS = np.random.default_rng(2).normal(size=(5, 4))
BACKGROUND[:, 1], ROWS[:, 1] = BACKGROUND[:, 1].round(), ROWS[:, 1].round()  # steps without change
ROWS[0] = BACKGROUND[0]


def predict_pairwise(X):
    return np.column_stack([X[:, 0] * X[:, 1] + X[:, 2] ** 2, np.sin(X[:, 1] + X[:, 3])])


def predict_interaction(X):
    return np.tanh(X.sum(axis=1, keepdims=True))


def explain_rows(predict, rows=ROWS):
    model, rng = SimpleNamespace(predict=predict), np.random.default_rng(0)
    sampler = PermutationSampler(model, SCHEMA, BACKGROUND, WEIGHTS, rng)
    return sampler.explain_rows(rows), sampler.expected_value


def compute_exact(predict, row):
    changes = []
    for order in permutations(range(4)):
        altered, change = BACKGROUND.copy(), [None] * 4
        for feature in order:
            before = predict(altered)
            altered[:, feature] = row[feature]
            change[feature] = WEIGHTS @ (predict(altered) - before)
        changes.append(change)
    return np.mean(changes, axis=0)


@pytest.mark.parametrize(
    ("predict", "tolerance"), [(predict_pairwise, 1e-12), (predict_interaction, 0.05)]
)
def test_values_match_the_mean_over_all_permutations(predict, tolerance):
    values, expected_value = explain_rows(predict)
    np.testing.assert_allclose(
        values, [compute_exact(predict, row) for row in ROWS], atol=tolerance
    )
    np.testing.assert_allclose(values.sum(axis=1) + expected_value, predict(ROWS), atol=1e-12)


def test_values_depend_on_neither_the_batch_nor_the_block_size(monkeypatch):
    expected = explain_rows(predict_interaction)[0][3:]
    monkeypatch.setattr(permutation_sampling, "_MAX_BLOCK_VALUES", 100)
    np.testing.assert_allclose(explain_rows(predict_interaction, ROWS[3:])[0], expected, atol=1e-14)
