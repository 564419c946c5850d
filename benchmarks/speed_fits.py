"""Fit time and memory: the headline sizes, other shapes, and growth with the rows."""

from functools import partial

import numpy as np
import pandas as pd
from measure import (
    compare_times,
    format_duration,
    make_friedman,
    measure_median_times,
    run_in_subprocess,
)
from scipy.optimize import nnls
from sklearn.ensemble import StackingRegressor
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.tree import DecisionTreeRegressor
from suite import FOLDS, PEERS, make_encoder, make_stack_members

import pathstack as ps
from pathstack.estimators.registry import ESTIMATORS

FAMILIES = ("tree", "linear", "forest", "stack")  # in the order of the result tables
NEAREST_PEERS = {
    "tree": ("one `DecisionTreeRegressor`", lambda X, y: DecisionTreeRegressor().fit(X, y)),
    "linear": ("`LassoCV`", lambda X, y: LassoCV().fit(X, y)),
    "forest": ("`RandomForestRegressor`", PEERS["random_forest"]),
    "stack": ("`StackingRegressor`", PEERS["sklearn_stack"]),
}


def fit_model(family, X, y, **options):
    return ESTIMATORS["regression"][family](progress=False, **options).fit(X, y)


def time_fits():
    for family in FAMILIES:
        fit_model(family, *make_friedman(300, 5))
    fit_model("tree", *make_friedman(10_000, 5))  # the histogram search has its own kernels
    for family, shape, options in [
        ("tree", (100_000, 20), {}),
        ("tree", (100_000, 20), {"criterion": "aic"}),
        ("tree", (6_000, 300), {}),
        ("linear", (1_000_000, 100), {}),
        ("linear", (200, 5_000), {}),
        ("linear", (5_000, 1_000), {}),
        ("forest", (20_000, 20), {}),
    ]:
        X, y = make_friedman(*shape)
        name = f"{family}{' without folds' if options else ''}, {shape[0]:,} x {shape[1]:,}"
        call, (peer_name, peer) = partial(fit_model, family, X, y, **options), NEAREST_PEERS[family]
        yield compare_times(name, call, peer_name, partial(peer, X, y), budget=8)
        if shape[0] == 1_000_000:
            yield compare_times(name, call, "`X.T @ X`", partial(np.matmul, X.T, X), budget=6)

    (X, y), (X_test, y_test), models = (
        make_friedman(10_000, 20),
        make_friedman(20_000, 20, seed=1),
        {},
    )
    row = compare_times(
        "stack, 10,000 x 20",
        lambda: models.update(stack=fit_model("stack", X, y)),
        NEAREST_PEERS["stack"][0],
        lambda: models.update(peer=NEAREST_PEERS["stack"][1](X, y)),
    )
    error, peer_error = (
        np.mean((model.predict(X_test) - y_test) ** 2) for model in models.values()
    )
    yield [f"{row[0]} (error {error / peer_error:.3f} of the peer's)", *row[1:]]

    X, y = make_friedman(2_000, 30)
    selector = SequentialFeatureSelector(
        LinearRegression(), n_features_to_select=1, direction="backward"
    )
    yield compare_times(
        "backward path, 2,000 x 30",
        lambda: fit_model("linear", X, y, path="backward"),
        "`SequentialFeatureSelector`",
        lambda: selector.fit(X, y),
        budget=12,
    )
    for n_rows in (300, 3_000):
        X, y = make_friedman(n_rows, 10)
        yield compare_times(
            f"your own three members, {n_rows:,} x 10",
            partial(ps.StackedRegressor(make_stack_members(), cv=FOLDS, progress=False).fit, X, y),
            "`StackingRegressor`",
            partial(StackingRegressor(make_stack_members(), cv=FOLDS, n_jobs=-1).fit, X, y),
            budget=15,
        )

    rng = np.random.default_rng(0)
    dof = np.arange(1e6)
    rss = np.cumsum(rng.exponential(size=len(dof)) * np.linspace(0, 4, len(dof)))[::-1].copy()
    yield compare_times(
        "`nested_weights`, a million members",
        lambda: ps.nested_weights(rss, dof, 1.0),
        "`argmin(rss + 2 * dof)`",
        lambda: np.argmin(rss + 2 * dof),
    )
    y = rng.normal(size=1_000_000)
    predictions = rng.normal(size=(len(y), 200)) + (y + rng.normal(size=len(y)))[:, None]
    yield compare_times(
        "`blend`, 1,000,000 x 200",
        lambda: ps.blend(predictions, y),
        "`nnls`",
        lambda: nnls(predictions, y),
    )


def iter_unusual_tables():
    rng = np.random.default_rng(1)

    def make_frame(n_rows, n_columns):
        X, y = make_friedman(n_rows, n_columns)
        return pd.DataFrame(X).add_prefix("x"), y

    yield "100 x 10", *make_frame(100, 10)
    yield "300 x 5,000", *make_frame(300, 5_000)
    X, y = make_frame(5_000, 15)
    labels = {name: "category " + (X[name] * 12).astype(int).astype(str) for name in X.columns[2:]}
    yield "5,000 x 15, mostly text", X.assign(**labels), y
    codes = rng.integers(0, 2_000, 5_000)
    shops = X.iloc[:, :6].assign(shop=[f"shop {k}" for k in codes])
    yield "5,000 x 7, 2,000 categories", shops, y + rng.normal(size=2_000)[codes]
    X, y = make_frame(10_000, 15)
    yield "10,000 x 15, four values a column", (X * 4).astype(int), y
    yield "10,000 x 15, half the values missing", X.mask(rng.random(X.shape) < 0.5), y
    yield "10,000 x 15, a skewed target", X, np.exp(y)


def time_shapes():
    """Fit data frames; the peers' time includes encoding. The tree's peer is pruned by CV."""
    peers = [PEERS["pruned_tree"], NEAREST_PEERS["linear"][1], NEAREST_PEERS["forest"][1]]
    for name, X, y in iter_unusual_tables():
        cells = []
        for family, peer in zip(FAMILIES, peers):
            seconds, peer_seconds = measure_median_times(
                partial(fit_model, family, X, y),
                lambda peer=peer, X=X, y=y: peer(make_encoder().fit_transform(X), y),
                budget=1,
            )
            cells.append(f"{format_duration(seconds)} ({seconds / peer_seconds:.2g})")
        (seconds,) = measure_median_times(partial(fit_model, "stack", X, y), budget=1)
        yield [name, *cells, format_duration(seconds)]


def time_growth():
    for family, n_rows in (
        ("tree", 100_000),
        ("linear", 100_000),
        ("forest", 10_000),
        ("stack", 10_000),
    ):
        tables = [make_friedman(n, 20) for n in (n_rows, 10 * n_rows)]
        small, large = measure_median_times(
            *(partial(fit_model, family, *table) for table in tables)
        )
        yield [
            family,
            f"{n_rows:,}",
            format_duration(small),
            format_duration(large),
            f"{large / small:.1f}",
        ]


def measure_memory():
    """Measure each fit in a new process, including its imports and its table."""
    for family, n_columns in (("tree", 20), ("forest", 20), ("linear", 100)):
        setup = (
            "import pathstack as ps; from sklearn.datasets import make_friedman1\n"
            f"X, y = make_friedman1(1_000_000, {n_columns}, noise=2, random_state=0)\n"
            f"model = ps.{ESTIMATORS['regression'][family].__name__}(); model.fit(X[:500], y[:500])"
        )
        run_in_subprocess(setup)  # compiles
        (_, baseline), (seconds, peak) = (
            run_in_subprocess(setup),
            run_in_subprocess(f"{setup}.fit(X, y)"),
        )
        memory = f"{peak / 1e9:.2f} GB, of which the fit adds {(peak - baseline) / 1e9:.2f}"
        yield [f"{family}, 1,000,000 x {n_columns}", format_duration(seconds), memory]
