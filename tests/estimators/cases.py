"""Inexpensive configurations of the estimators, and tables with class labels."""

from functools import partial

import numpy as np
from support import make_mixed_table, make_numeric_table

import pathstack as ps

CV_REGRESSORS = {
    "tree": ps.StackedTreeRegressor,
    "linear": ps.StackedLinearRegressor,
    "forest": partial(ps.StackedForestRegressor, n_estimators=30),
    "stack": partial(ps.StackedRegressor, preset="fast"),
}
REGRESSORS = CV_REGRESSORS | {
    "tree-aic": partial(ps.StackedTreeRegressor, criterion="aic"),
    "linear-aic": partial(ps.StackedLinearRegressor, path="ordered"),
}
CLASSIFIERS = {
    "tree": ps.StackedTreeClassifier,
    "linear": ps.StackedLinearClassifier,
    "forest": partial(ps.StackedForestClassifier, n_estimators=30),
    "stack": partial(ps.StackedClassifier, preset="fast"),
}


def make_labels(row_count=150, class_count=2, seed=0, column_count=4):
    X, y = make_numeric_table(row_count, column_count, seed=seed)
    return X, np.digitize(y, [0.5] if class_count == 2 else np.linspace(-0.5, 1.5, class_count - 1))


def make_mixed_labels(row_count=200, seed=0):
    X, y = make_mixed_table(row_count, seed)
    return X, np.array(["low", "mid", "high"])[np.digitize(y, [3.5, 5.5])]


def make_counts(row_count=300, seed=0):
    """Return X, Poisson counts and their exposure."""
    rng = np.random.default_rng(seed)
    X, exposure = rng.normal(size=(row_count, 3)), rng.uniform(0.2, 3, row_count)
    return X, rng.poisson(exposure * np.exp(0.7 * X[:, 0] + 0.5)), exposure


def compute_mse(model, X, y):
    return float(np.mean((model.predict(X) - y) ** 2))
