import numpy as np
import pandas as pd
import pytest
from support import make_numeric_table

import pathstack as ps
from pathstack.models.intervals.pearson import fit_pearson_quantiles


def is_covered(model, X, y):
    low, high = model.predict_interval(X, 0.9).T
    return (low <= y) & (y <= high)


def test_intervals_cover_and_are_wider_where_the_noise_is_larger(make_estimator):
    coverages = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.uniform(size=(6000, 3))
        y = 3 * X[:, 0] + (0.2 + 2 * X[:, 1] ** 2) * rng.normal(size=6000)
        inside = is_covered(make_estimator().fit(X[:2000], y[:2000]), X[2000:], y[2000:])
        coverages.append([inside.mean(), inside[X[2000:, 1] > 0.8].mean()])
    overall, noisiest = np.mean(coverages, axis=0)
    assert 0.88 <= overall <= 0.92
    assert noisiest >= 0.85


def test_duplicating_every_row_changes_neither_the_error_nor_the_coverage(make_estimator):
    X, y = make_numeric_table(1000)
    once, twice = (
        make_estimator().fit(X, y),
        make_estimator().fit(np.repeat(X, 2, axis=0), np.repeat(y, 2)),
    )
    assert twice.summary().scores.stack == pytest.approx(once.summary().scores.stack, rel=0.1)
    new = make_numeric_table(3000, seed=1)
    assert is_covered(twice, *new).mean() == pytest.approx(is_covered(once, *new).mean(), abs=0.03)
    assert "1,000 duplicate rows" in twice.summary()


@pytest.mark.parametrize("level", [0, 1, 90, "0.9"])
def test_a_level_outside_zero_to_one_is_refused(fitted, level):
    with pytest.raises(ValueError, match="level"):
        fitted.predict_interval(np.zeros((1, 6)), level)


def test_widths_follow_sample_weights_that_are_precisions():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(3_000, 2)), 10 ** rng.uniform(0, 3, 3_000)
    y = X[:, 0] + 10 * rng.normal(size=3_000) / np.sqrt(weights)
    stack = ps.StackedLinearRegressor().fit(X[:500], y[:500], weights[:500]).stack_
    _, lower, upper = stack.predict(X, level=0.9, weights=weights).T
    for rows in (weights < 10, weights > 100):
        assert 0.83 < np.mean(((lower <= y) & (y <= upper))[rows]) < 0.96


@pytest.mark.parametrize("estimator", [ps.StackedTreeRegressor, ps.StackedForestRegressor])
def test_intervals_widen_beyond_the_training_range(estimator):
    rng = np.random.default_rng(0)
    X = np.r_[rng.uniform(0, 10, 300), rng.uniform(12, 20, 300)][:, None]
    y = 3 * X[:, 0] + rng.normal(size=600)
    model = estimator().fit(X[:300], y[:300])
    with pytest.warns(UserWarning, match="outside the training range"):
        assert is_covered(model, X[300:], y[300:]).mean() > 0.9


def test_later_dates_get_wider_intervals_than_known_ones():
    rng, coverages = np.random.default_rng(0), []
    X = pd.DataFrame({"day": pd.date_range("2022-03-01", periods=460)})
    for _ in range(8):
        y = rng.normal(size=460).cumsum()
        model = ps.StackedTreeRegressor(cv="auto").fit(X[:400], y[:400])
        widths = np.ptp(model.predict_interval(X), axis=1)
        assert widths[400:].min() > np.median(widths[:400])
        coverages.append(is_covered(model, X[400:], y[400:]).mean())
    assert np.mean(coverages) > 0.8


def test_unseen_groups_get_wider_intervals_than_known_ones():
    rng, site = np.random.default_rng(0), np.arange(1_200) // 10
    X = pd.DataFrame({"site": [f"s{k}" for k in site], "x": rng.normal(size=1_200)})
    y = 3 * rng.normal(size=120)[site] + X["x"] + rng.normal(size=1_200)
    model = ps.StackedLinearRegressor(cv="auto").fit(X[:600], y[:600])
    assert model.summary().scores.stack > 4 * model.stack_.validation.shuffled_error
    assert np.ptp(model.predict_interval(X[:600]), axis=1).mean() < 4.5
    with pytest.warns(UserWarning, match="unseen category"):
        assert is_covered(model, X[600:], y[600:]).mean() > 0.8


def test_count_intervals_are_integers_and_cover_small_and_large_means():
    rng = np.random.default_rng(0)
    means = np.exp(rng.uniform(-3, 4, 8_000))
    counts = rng.poisson(means)
    errors = fit_pearson_quantiles(counts[:4_000], means[:4_000], 1.0)
    lower, upper = errors.compute_bounds(None, means, 0.9, None).T
    assert (upper == np.rint(upper)).all()
    assert lower.min() == 0
    for rows, highest in ((means < 0.5, 1.0), (means > 10, 0.95)):
        assert 0.88 < np.mean(((lower <= counts) & (counts <= upper))[rows]) < highest
