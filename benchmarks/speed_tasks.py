"""Fit time by kind of target, and by the library that holds the table."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from measure import format_duration, measure_median_times
from sklearn import ensemble, linear_model, tree
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from speed_fits import FAMILIES, fit_model
from suite import make_encoder

from pathstack.estimators.registry import ESTIMATORS

CLASSIFICATION_PEERS = {
    "tree": tree.DecisionTreeClassifier(),
    "linear": linear_model.LogisticRegressionCV(),
    "forest": ensemble.RandomForestClassifier(n_jobs=-1),
}
POISSON_PEERS = {
    "tree": tree.DecisionTreeRegressor(criterion="poisson"),
    "linear": linear_model.PoissonRegressor(),
    "forest": ensemble.RandomForestRegressor(criterion="poisson", n_jobs=-1),
}


def make_mixed_table(row_count):
    """Return 16 normal, rounded and skewed columns and 4 of text, and the true raw prediction."""
    rng = np.random.default_rng(3)
    X = rng.normal(size=(row_count, 16))
    raw = np.tanh(1.5 * X[:, 0]) + 0.5 * X[:, 2] * np.sign(X[:, 3]) + 0.2 * X[:, 1]
    X[:, ::3], X[:, 1::4] = np.round(3 * X[:, ::3]), np.exp(X[:, 1::4])
    table = pd.DataFrame(X).add_prefix("x")
    for category_count in (5, 15, 25, 35):
        codes = rng.zipf(1.5, row_count) % category_count
        table[f"c{category_count}"] = [f"value {code}" for code in codes]
        raw += 0.3 * rng.normal(size=category_count)[codes]
    return table, raw


def iter_targets(raw):
    """Yield a label, the target, the loss if it is a regression, and the peers by family."""
    rng = np.random.default_rng(4)
    noisy = raw + 0.5 * rng.normal(size=len(raw))
    for label, count in (("Two classes", 2), ("Five classes", 5)):
        yield label, pd.qcut(noisy, count, labels=False), None, CLASSIFICATION_PEERS
    yield "Poisson", rng.poisson(np.exp(raw / 2)), "poisson", POISSON_PEERS
    yield "Gamma", rng.gamma(2, np.exp(raw / 2)), "gamma", {"linear": linear_model.GammaRegressor()}
    yield "Quantile", noisy, "quantile", {}


def time_targets():
    """The peers' time includes encoding. Only `LogisticRegressionCV` cross-validates."""
    X, raw = make_mixed_table(10_000)
    for label, y, loss, peers in iter_targets(raw):
        task, options = ("regression", {"loss": loss}) if loss else ("classification", {})
        cells = []
        for family in FAMILIES:
            estimators = [ESTIMATORS[task][family](progress=False, **options)]
            if family in peers:
                estimators.append(make_pipeline(make_encoder(), StandardScaler(), peers[family]))
            calls = (partial(estimator.fit, X, y) for estimator in estimators)
            seconds, *peer_seconds = measure_median_times(*calls, budget=1)
            ratios = [f"({seconds / each:.2g})" for each in peer_seconds]
            cells.append(" ".join([format_duration(seconds), *ratios]))
        yield [label, *cells]


def time_interfaces():
    frame, raw = make_mixed_table(10_000)
    y, numbers = raw + np.random.default_rng(4).normal(size=len(raw)), frame.select_dtypes("number")
    tables = {
        "16 numeric columns, NumPy": np.ascontiguousarray(numbers),
        "16 numeric columns, pandas": numbers,
        "16 numeric columns, polars": pl.from_pandas(numbers),
        "With 4 of text, pandas": frame,
        "With 4 of text, polars": pl.from_pandas(frame),
    }
    times = [
        measure_median_times(*(partial(fit_model, family, X, y) for X in tables.values()))
        for family in FAMILIES
    ]
    for label, row in zip(tables, zip(*times)):
        yield [label, *map(format_duration, row)]
