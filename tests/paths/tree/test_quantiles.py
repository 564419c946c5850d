import numpy as np
import pytest

from pathstack import StackedForestRegressor, StackedTreeRegressor


@pytest.mark.parametrize("estimator", [StackedTreeRegressor, StackedForestRegressor])
def test_quantile_is_calibrated_where_noise_is_low_and_high(estimator):
    rng = np.random.default_rng(0)
    X = rng.random((12_000, 3))
    y = 3 * X[:, 0] + np.sin(6 * X[:, 2]) + (0.2 + 2 * X[:, 1]) * rng.normal(size=len(X))
    model = estimator(loss="quantile", quantile=0.9, cv=3).fit(X[:3_000], y[:3_000])
    is_below, noise = y[3_000:] <= model.predict(X[3_000:]), X[3_000:, 1]
    assert 0.87 <= is_below[noise < 0.2].mean() <= 0.93
    assert 0.87 <= is_below[noise > 0.8].mean() <= 0.93
