import numpy as np
import pytest

from pathstack.data.preparation import prepare_dataset
from pathstack.paths.linear.path import LinearPath
from pathstack.utils.parallel import WorkerPool, limit_blas_threads


@pytest.fixture(autouse=True)
def use_serial_blas():
    with limit_blas_threads():
        yield


@pytest.fixture
def make_regression():
    """Correlated features on different scales, of which the first four have an effect."""

    def generate_table(n_rows=50, n_features=7, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n_rows, n_features)) + 0.7 * rng.normal(size=(n_rows, 1))
        y = X[:, :4] @ rng.normal(size=4) + rng.normal(size=n_rows)
        return X * rng.uniform(0.1, 10, n_features), y

    return generate_table


@pytest.fixture
def create_plan():
    def create(X, y, search, weights=None, path_options=None, **dataset_options):
        dataset = prepare_dataset(X, y, weights, cv=5, **dataset_options)
        path = LinearPath((search,), **path_options or {}) if isinstance(search, str) else search
        return path.create_plan(dataset, WorkerPool())

    return create


@pytest.fixture
def run_path(create_plan):
    """Runs all tasks of a path, and returns its `OutOfFold`."""

    def run(*arguments, **options):
        plan = create_plan(*arguments, **options)
        return plan.collect_out_of_fold(map(plan.run_task, plan.list_tasks()))

    return run
