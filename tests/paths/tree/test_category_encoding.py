import numpy as np
import pandas as pd
import pytest

from pathstack.losses.log_loss import LogLoss
from pathstack.paths.tree.category_encoding import CategoryEncoder


@pytest.fixture
def score_categories(make_dataset):
    def score(codes, y, weights=None, loss=None):
        dataset = make_dataset(pd.DataFrame({"code": [f"c{k:03}" for k in codes]}), y, loss=loss)
        encoder = CategoryEncoder.from_dataset(dataset, np.arange(1))
        return encoder.compute_scores(dataset.y, dataset.weights if weights is None else weights)

    return score


def test_common_categories_are_ordered_by_their_means(score_categories):
    codes = np.arange(60) % 3
    table, row_scores = score_categories(codes, np.array([5.0, 1.0, 3.0])[codes])
    assert table[0] > table[2] == table[3] == 0 > table[1]  # the last is for unseen categories
    np.testing.assert_array_equal(row_scores[0], table[codes])


@pytest.mark.parametrize("is_bootstrap", [False, True])
def test_rare_noise_categories_usually_score_zero(score_categories, is_bootstrap):
    rng, codes = np.random.default_rng(0), np.arange(400) % 100
    weights = rng.poisson(1.0, 400).astype(float) if is_bootstrap else None
    tables = [score_categories(codes, rng.normal(size=400), weights).table for _ in range(30)]
    assert sum(table.any() for table in tables) <= 4


def test_rare_informative_categories_are_cross_fitted(score_categories):
    rng, codes = np.random.default_rng(0), np.arange(1_000) % 200
    effects, noise = rng.normal(size=200), rng.normal(size=1_000)
    table, row_scores = score_categories(codes, effects[codes] + noise)
    assert np.corrcoef(table[:200], effects)[0, 1] > 0.8
    assert (
        abs(np.corrcoef(row_scores[0], noise)[0, 1]) < 0.1 < np.corrcoef(table[codes], noise)[0, 1]
    )


def test_multiclass_scores_follow_the_first_principal_component(score_categories):
    rng, codes = np.random.default_rng(0), np.arange(1_200) % 6
    labels = np.where(rng.random(1_200) < codes / 6, 1, rng.choice([0, 2], 1_200))
    means = pd.crosstab(codes, labels, normalize="index").to_numpy()
    component = np.linalg.svd(means - means.mean(axis=0))[0][:, 0]
    table = score_categories(codes, labels, loss=LogLoss(3)).table
    assert abs(np.corrcoef(table[:6], component)[0, 1]) > 0.999
