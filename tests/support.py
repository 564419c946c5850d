"""Tables and estimators that many tests share."""

from pathlib import Path

import numpy as np
import pandas as pd

import pathstack as ps

ROOT = Path(__file__).parents[1]
SPECIAL_TEXT = [
    "it's",
    'say "hi"',
    "<script>alert(1)</script>",
    "$x$",
    "[bold]",
    "=1+1",
    "a\nb",
    "\\",
    "\x1b[2J",
]

ESTIMATORS = {
    "tree": ps.StackedTreeRegressor,
    "tree-aic": lambda **options: ps.StackedTreeRegressor(criterion="aic", **options),
    "linear": ps.StackedLinearRegressor,
    "linear-aic": lambda **options: ps.StackedLinearRegressor(path="ordered", **options),
    "forest": lambda **options: ps.StackedForestRegressor(n_estimators=30, **options),
    "stack": ps.StackedRegressor,
}


def make_numeric_table(n=150, p=4, noise=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, 2 * X[:, 0] + (X[:, 1] > 0) + noise * rng.normal(size=n)


def make_mixed_table(n=200, seed=0):
    """A column of every kind, with missing values."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=n).round(3),
            "age": np.where(rng.random(n) < 0.15, np.nan, rng.integers(0, 50, n)),
            "town": rng.choice(np.array(["Ash", "Elm", "Oak", "Yew", None]), n),
            "grade": pd.Categorical.from_codes(rng.integers(0, 3, n), ["low", "mid", "high"], True),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "new": rng.random(n) < 0.4,
        }
    )
    y = 2 * X["size"] + X["age"].fillna(60) / 20 + 2.0 * (X["town"] == "Elm") + X["grade"].cat.codes
    y += X["new"] + (X["sold"] - X["sold"].min()).dt.days / 400 + 0.5 * rng.normal(size=n)
    return X, y.round(4).rename("price")


def make_special_text_table(n=270):
    """Names and categories that could be taken for code. Every column matters."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.normal(size=n) for name in SPECIAL_TEXT[1:5]})
    codes = np.arange(n) % len(SPECIAL_TEXT)
    X[SPECIAL_TEXT[0]] = np.array(SPECIAL_TEXT)[codes]
    return X, pd.Series(
        X.iloc[:, :4].sum(axis=1) + 3 * codes, name=SPECIAL_TEXT[2] + SPECIAL_TEXT[8]
    )


def compute_mse(model, X, y):
    return float(np.mean((model.predict(X) - y) ** 2))
