import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear
from sklearn.isotonic import IsotonicRegression

from pathstack.losses.tweedie import TweedieLoss
from pathstack.paths.linear.path import LinearPath
from pathstack.paths.linear.spline import SplinePath

PATHS = {
    **{search: LinearPath((search,)) for search in ("ridge", "lasso", "forward", "backward")},
    "forced": LinearPath(force=["x", "grade"]),
    "no intercept": LinearPath(intercept=False),
    "spline": SplinePath("spline", 6, 300),
}


def test_last_member_equals_bounded_least_squares(make_regression, run_path):
    X, y = make_regression()
    signs = np.array([1, 1, -1, -1, 1, 0, 0])
    out_of_fold = run_path(X, y, "ordered", monotonic_cst=signs)
    model = out_of_fold.fitted.collapse(np.eye(len(out_of_fold.members))[-1])
    bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    expected = lsq_linear(X - X.mean(axis=0), y - y.mean(), bounds, method="bvls").x
    assert (expected == 0).any()
    np.testing.assert_allclose(model.coefficients[:, 0], expected, atol=1e-8)
    assert model.predict(X).mean() == pytest.approx(y.mean())


def test_ordered_categories_equal_isotonic_regression(run_path):
    rng = np.random.default_rng(0)
    codes = rng.integers(6, size=200)
    y = np.array([0, 2, 1, 3, 5, 4])[codes] + rng.normal(size=200)
    X = pd.DataFrame({"grade": pd.Categorical.from_codes(codes, list("uvwxyz"), ordered=True)})
    fitted = run_path(X, y, "ordered", monotonic_cst={"grade": 1}).fitted
    actual = fitted.collapse(np.array([0.0, 1.0])).predict(codes[:, None] * 1.0)[:, 0]
    np.testing.assert_allclose(actual, IsotonicRegression().fit_transform(codes, y), atol=1e-7)


@pytest.mark.parametrize("loss", [None, TweedieLoss(1.0)], ids=["squared_error", "poisson"])
@pytest.mark.parametrize("name", PATHS)
def test_collapsed_model_is_monotonic(run_path, name, loss):
    rng = np.random.default_rng(0)
    x, z, codes = rng.normal(size=300), rng.normal(size=300), rng.integers(4, size=300)
    grade = pd.Categorical.from_codes(codes, list("abcd"), ordered=True)
    y = rng.poisson(np.exp(0.5 * np.sin(2 * x) - 0.4 * (codes % 3) + 0.6 * (x + z)))
    X = pd.DataFrame({"x": x, "grade": grade, "z": z - 0.6 * x, "sum": 2 * x + z + rng.random(300)})
    out_of_fold = run_path(X, y, PATHS[name], loss=loss, monotonic_cst={"x": 1, "grade": -1})
    weights = rng.random(len(out_of_fold.members))
    if name != "spline":
        weights[0] = 1 - weights[1:].sum()  # the baseline's weight is negative
    grid = np.stack(np.meshgrid(np.linspace(-9, 9, 99), np.arange(4), 0, 0, indexing="ij"), axis=-1)
    raw = out_of_fold.fitted.collapse(weights).predict(grid.reshape(-1, 4)).reshape(99, 4)
    assert np.diff(raw, axis=0).min() >= -1e-12
    assert np.diff(raw, axis=1).max() <= 1e-12
    assert np.ptp(raw) > 0.1
