import numpy as np
import pandas as pd
import pytest

from pathstack.data.background import summarize_rows
from pathstack.data.preparation import prepare_dataset


def make_dataset(X, sample_weight=None):
    y = np.random.default_rng(1).normal(size=len(X))
    return prepare_dataset(X, y, sample_weight, cv=2)


@pytest.mark.parametrize(("row_count", "cluster_count"), [(4, 0), (5, 1), (39, 4), (3000, 64)])
def test_each_cluster_has_at_least_five_rows(row_count, cluster_count):
    X = np.random.default_rng(0).normal(size=(row_count, 3))
    rows, weights = summarize_rows(make_dataset(X))
    assert rows.shape == (cluster_count, 3)
    assert weights.sum() == pytest.approx(min(cluster_count, 1))
    assert not np.isin(rows, X).any()


def test_marginals_and_correlations_are_kept():
    X = np.random.default_rng(0).normal(size=(640, 10))
    X[:, 1] = X[:, 0] + 0.3 * X[:, 1]
    rows, _ = summarize_rows(make_dataset(X))
    np.testing.assert_allclose(rows.mean(axis=0), X.mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(rows.std(axis=0), X.std(axis=0), rtol=0.02)
    assert np.corrcoef(rows.T)[0, 1] > 0.9


def test_categories_and_missing_values_keep_their_frequencies():
    rng = np.random.default_rng(0)
    size = np.where(rng.random(640) < 0.25, np.nan, rng.normal(size=640))
    town = rng.choice(["a", "b", "c"], 640, p=[0.6, 0.1, 0.3])
    rows, _ = summarize_rows(make_dataset(pd.DataFrame({"size": size, "town": town})))
    assert np.isnan(rows[:, 0]).mean() == pytest.approx(np.isnan(size).mean(), abs=0.02)
    frequencies = [np.mean(rows[:, 1] == code) for code in range(3)]
    assert frequencies == pytest.approx([np.mean(town == label) for label in "abc"], abs=0.02)


def test_a_summary_row_that_equals_a_rare_training_row_is_dropped():
    X = np.random.default_rng(0).integers(0, 2, (320, 11)).astype(float)
    rows, _ = summarize_rows(make_dataset(X))
    assert 32 <= len(rows) < 64
    assert not (rows[:, None] == X).all(axis=2).any()


def test_sample_weights_reach_the_cluster_weights():
    X = np.random.default_rng(0).normal(size=(640, 1))
    sample_weight = np.where(X[:, 0] > 0, 9.0, 1.0)
    rows, weights = summarize_rows(make_dataset(X, sample_weight))
    assert weights @ rows == pytest.approx(np.average(X, 0, sample_weight), abs=0.01)
