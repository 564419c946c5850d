from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pathstack.data.preparation import prepare_dataset
from pathstack.losses.log_loss import LogLoss
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.squared_error import SquaredError
from pathstack.losses.tweedie import TweedieLoss
from pathstack.paths.tree.config import TreeConfig
from pathstack.paths.tree.grower import Grower
from pathstack.utils.parallel import WorkerPool


@pytest.fixture(scope="session")
def make_dataset():
    def make(X, y, weights=None, loss=None, monotonic=None, cv=3):
        dataset = prepare_dataset(X, np.linspace(0, 1, len(y)), weights, cv=cv)
        directions = None if monotonic is None else np.array(monotonic)
        y = np.asarray(y, dtype=float)  # bypasses the checks for outliers
        return replace(dataset, y=y, loss=loss or SquaredError(), monotonic=directions)

    return make


@pytest.fixture(scope="session")
def grow_tree():
    def grow(dataset, seed=0, **options):
        grower = Grower(dataset, WorkerPool())
        return grower.grow_tree(dataset.weights, TreeConfig(**options), seed)

    return grow


@pytest.fixture(scope="session")
def make_numeric_table():
    def make(n_rows, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n_rows, 4)).astype(np.float32).astype(float)  # exact in scikit-learn
        return X, 2 * X[:, 0] + (X[:, 1] > 0) + rng.normal(size=n_rows)

    return make


@pytest.fixture(scope="session")
def make_mixed_table():
    """Numeric, tied and categorical features, with missing values."""

    def make(n_rows, seed=0):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(
            {
                "size": rng.normal(size=n_rows),
                "age": np.where(rng.random(n_rows) < 0.15, np.nan, rng.integers(0, 50, n_rows)),
                "town": rng.choice(np.array(["Ash", "Elm", "Oak", "Yew", None]), n_rows),
                "rooms": rng.integers(1, 5, n_rows),
            }
        )
        y = 2 * X["size"] - X["age"].fillna(60) / 20 + 2.0 * (X["town"] == "Elm") + X["rooms"]
        return X, y.to_numpy() + rng.normal(size=n_rows)

    return make


@pytest.fixture(
    params=[
        SquaredError(),
        LogLoss(2),
        LogLoss(4),
        TweedieLoss(1.0),
        TweedieLoss(2.0),
        QuantileLoss(0.8),
    ],
    ids=repr,
)
def loss(request):
    return request.param


@pytest.fixture(scope="session")
def make_loss_dataset(make_mixed_table, make_dataset):
    """A mixed table with a target in the domain of `loss`."""

    def make(loss, n_rows=200, **options):
        X, y = make_mixed_table(n_rows)
        if loss.is_classification:
            y = pd.qcut(y, max(loss.n_outputs, 2), labels=False)
        elif loss.name == "poisson":
            y = np.random.default_rng(0).poisson(np.exp(y / 3 - 1))
        elif loss.name == "gamma":
            y = np.exp(y / 3)
        return make_dataset(X, y, loss=loss, **options)

    return make


@pytest.fixture(scope="session")
def run_path():
    def run(path, dataset):
        plan = path.create_plan(dataset, WorkerPool())
        return plan.collect_out_of_fold(map(plan.run_task, plan.list_tasks()))

    return run


@pytest.fixture(scope="session")
def assert_monotone():
    """Check constraints 1 and -1 on the first features, with missing and extreme values."""

    def check(model, X):
        rng = np.random.default_rng(0)
        rows = rng.permuted(X, axis=0)[:60]
        rows[rng.random(rows.shape) < 0.1] = np.nan
        for feature, direction, grid in (
            (0, 1, np.linspace(-9, 9, 200)),
            (1, -1, np.arange(-5, 60, 0.5)),
        ):
            points = np.repeat(rows, len(grid), axis=0)
            points[:, feature] = np.tile(grid, len(rows))
            steps = direction * np.diff(model.predict(points).reshape(len(rows), -1))
            assert steps.min() >= 0
            assert feature or steps.max() > 0

    return check
