import numpy as np
import pandas as pd

from pathstack.data.preparation import prepare_dataset
from pathstack.paths.baseline import BaselinePath
from pathstack.paths.linear.spline import SplinePath
from pathstack.stacking.loop import StackConfig, fit_stack
from pathstack.utils.parallel import WorkerPool


def compute_test_error(X, y, n_train):
    config = StackConfig("Splines", [BaselinePath(), SplinePath("spline", 6, 300)])
    stack = fit_stack(config, prepare_dataset(X[:n_train], y[:n_train], cv=5), WorkerPool()).stack
    return np.mean((stack.predict(X[n_train:]) - y[n_train:]) ** 2)


def test_trend_continues_beyond_the_last_date():
    X = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=500)})
    y = 0.02 * np.arange(500) + np.random.default_rng(0).normal(size=500)
    assert compute_test_error(X, y, n_train=300) < 1.2


def test_noise_categories_do_not_raise_the_error():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-2, 2, (3_000, 3)), columns=list("abc"))
    y = np.sin(2 * X["a"]) + X["b"] ** 2 + rng.normal(0, 0.5, len(X))
    error = compute_test_error(X, y, n_train=400)
    assert error < 0.15 * y.var()
    codes = [f"c{code}" for code in rng.integers(50, size=len(X))]
    assert compute_test_error(X.assign(code=codes), y, n_train=400) < 1.02 * error
