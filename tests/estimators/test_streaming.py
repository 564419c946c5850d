"""Chunks, Dask collections and clusters give the same model as a table in memory."""

import copy
import os
import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, get_task_stream
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from support import make_mixed_table, make_numeric_table

import pathstack as ps
from pathstack import StackedLinearRegressor

ROW_COUNT = 26_000  # more than the row sample, so that the triangular factors are used


def make_table(row_count=ROW_COUNT):
    """A category and a missing value first appear in the last rows."""
    X, y = make_mixed_table(row_count)
    X["size"] += 1e6
    X.loc[row_count - 50 :, "town"] = "Fir"
    X.loc[row_count - 20, "size"] = np.nan
    X.loc[:300, "age"] = np.nan
    X["id"] = [f"row {index}" for index in range(row_count)]
    return X, y, pd.Series(np.arange(row_count) % 7 / 3)


def assert_equals_fit(model, X, *vectors):
    expected = StackedLinearRegressor(**model.get_params()).fit(X, *vectors)
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-6)
    np.testing.assert_allclose(
        model.predict_interval(X[:500]), expected.predict_interval(X[:500]), atol=1e-5
    )
    assert model.summary().scores.stack == pytest.approx(expected.summary().scores.stack)


@pytest.mark.parametrize("group_count", [None, 12, 300])
@pytest.mark.parametrize("boundaries", [[], [1, 2, 5, 250, 9000, 25_990], [21_000, 21_001]])
def test_any_chunking_gives_the_same_model(boundaries, group_count):
    X, y, weights = make_table()
    groups = group_count and pd.Series(np.arange(ROW_COUNT) * group_count // ROW_COUNT)
    model = StackedLinearRegressor(cv=5)
    for rows in np.split(np.arange(ROW_COUNT), boundaries):
        model.partial_fit(X.iloc[rows], y[rows], weights[rows], group_count and groups[rows])
    assert_equals_fit(model, X, y, weights, groups)


@pytest.mark.parametrize("options", [{}, {"path": "backward", "force": "town"}, {"path": "pca"}])
@pytest.mark.parametrize(("row_count", "cv"), [(400, "auto"), (ROW_COUNT, 5)])
def test_model_can_be_used_between_chunks(options, row_count, cv):
    X, y, _ = make_table(row_count)
    stop, model = row_count * 7 // 8, StackedLinearRegressor(cv=cv, **options)
    assert_equals_fit(model.partial_fit(X[:stop], y[:stop]), X[:stop], y[:stop])
    assert_equals_fit(model.partial_fit(X[stop:].iloc[:, ::-1], y[stop:]), X, y)


def test_invalid_chunk_leaves_the_model_unchanged():
    X, y = make_mixed_table()
    model = StackedLinearRegressor().partial_fit(X, y)
    with pytest.raises(ValueError, match="'size'"):
        model.partial_fit(X.assign(size="big"), y)
    assert_equals_fit(model, X, y)


def test_partial_fit_after_fit_warns():
    with pytest.warns(UserWarning, match="starts from no rows"):
        StackedLinearRegressor().fit(*make_numeric_table()).partial_fit(*make_numeric_table())


def test_pickle_of_a_partial_fit_contains_no_rows():
    X, y = make_numeric_table()
    model = StackedLinearRegressor().partial_fit(X[:100], y[:100])
    content = pickle.dumps(model)
    assert not any(all(value.tobytes() in content for value in row) for row in X)
    assert_equals_fit(pickle.loads(content), X[:100], y[:100])
    with pytest.raises(ValueError, match="cannot continue after pickling"):
        pickle.loads(content).partial_fit(X[100:], y[100:])
    for continued in (copy.copy(model), copy.deepcopy(model), model):
        assert_equals_fit(continued.partial_fit(X[100:], y[100:]), X, y)


def test_partial_fit_is_unavailable_under_other_losses():
    model = StackedLinearRegressor(loss="poisson")
    assert not hasattr(model, "partial_fit")
    with pytest.raises(ValueError, match="loss='poisson' requires all rows in memory"):
        model.partial_fit(*make_numeric_table())


def test_mistyped_target_is_named_in_a_long_table():
    X, y = make_numeric_table(ROW_COUNT)
    y[24_000] = 1e5
    with pytest.raises(ValueError, match="row 24000"):
        StackedLinearRegressor().partial_fit(X, y).summary()


def test_too_many_categories_are_refused_by_name():
    X = pd.DataFrame({"shop": [f"s{index % 3000}" for index in range(ROW_COUNT)]})
    with pytest.raises(ValueError, match=r"'shop'.* 2,000 categories"):
        StackedLinearRegressor().partial_fit(X, np.arange(ROW_COUNT))


def test_dask_frame_gives_the_same_model_and_lazy_predictions(client):
    X, y, weights = make_table()
    groups = np.arange(ROW_COUNT) % 200
    frame = dd.from_pandas(X.assign(y=y, w=weights), npartitions=6)
    model = StackedLinearRegressor().fit(frame[list(X)], frame["y"], frame["w"], groups)
    assert_equals_fit(model, X, y, weights, groups)
    assert isinstance(model.predict(frame), da.Array)
    np.testing.assert_allclose(model.predict(frame).compute(), model.predict(X))
    np.testing.assert_allclose(
        model.predict_interval(frame, sample_weight=frame["w"] + 1).compute(),
        model.predict_interval(X, sample_weight=weights + 1),
    )
    assert model.score(frame, frame["y"], frame["w"]) == pytest.approx(model.score(X, y, weights))


def test_dask_arrays_may_have_any_chunks(client):
    X, y = make_numeric_table(ROW_COUNT)
    arrays = da.from_array(X + 1e6, chunks=(7001, 3)), da.from_array(y, chunks=5000)
    assert_equals_fit(StackedLinearRegressor().fit(*arrays), X + 1e6, y)
    blended = ps.blend(da.from_array(X, chunks=(9000, 4)), y)
    np.testing.assert_allclose(blended.weights, ps.blend(X, y).weights, atol=1e-9)


def test_dask_array_is_read_once():
    block_sizes = []

    def read_block(block):
        block_sizes.append(len(block))
        return block

    table = np.column_stack(make_numeric_table(400))
    array = da.from_array(table, chunks=(100, -1)).map_blocks(read_block, meta=table[:0])
    with dask.config.set(scheduler="synchronous"):
        StackedLinearRegressor().fit(array[:, :-1], array[:, -1])
    assert block_sizes == [100] * 4


def test_invalid_partition_is_named(client):
    X, y = make_numeric_table(300)
    X[250, 1] = np.inf
    with pytest.raises(ValueError, match=r"Partition 2: Column 'x1' .*inf in row 50"):
        StackedLinearRegressor().fit(da.from_array(X, chunks=100), y)


@pytest.mark.parametrize(
    "model",
    [
        ps.StackedForestRegressor(n_estimators=20),
        ps.StackedRegressor(preset="fast"),
        ps.StackedRegressor([("ridge", Ridge()), ("forest", RandomForestRegressor(5))]),
    ],
)
def test_dask_backend_gives_the_same_model(client, model):
    X, y = make_numeric_table()
    with joblib.parallel_config(backend="dask"), get_task_stream(client) as tasks:
        predictions = model.fit(X, y).predict(X)
    assert len(tasks.data) >= 4
    np.testing.assert_array_equal(predictions, model.fit(X, y).predict(X))


def test_cluster_of_one_thread_runs_the_tasks():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        Client(n_workers=1, processes=True, **options) as client,
        joblib.parallel_config(backend="dask"),
        get_task_stream(client) as tasks,
    ):
        ps.StackedRegressor([("ridge", Ridge())], cv=3).fit(*make_numeric_table())
    assert len(tasks.data) == 4  # three folds and the refit


def test_killed_worker_does_not_change_the_model(client, tmp_path):
    X, y = make_numeric_table(ROW_COUNT)

    def exit_once(block, block_id=None):
        if block_id[0] == 4 and not (tmp_path / "exited").exists():
            (tmp_path / "exited").touch()
            os._exit(1)
        return block

    array = da.from_array(X, chunks=(3000, 4)).map_blocks(exit_once, meta=X[:0])
    assert_equals_fit(StackedLinearRegressor().fit(array, y), X, y)
    assert (tmp_path / "exited").exists()
