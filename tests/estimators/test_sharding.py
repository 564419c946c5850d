"""The default stack on Dask collections and on partitioned files."""

import json
import os
import tempfile
from functools import partial
from types import SimpleNamespace

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from estimators.cases import compute_mse, make_counts, make_mixed_labels
from sklearn.linear_model import Ridge
from support import make_mixed_table, make_numeric_table

import pathstack as ps
from pathstack.estimators import sharding
from pathstack.estimators.shuffling import count_shards
from pathstack.estimators.streaming import Chunk

make_regressor = partial(ps.StackedRegressor, preset="fast", cv=2)


@pytest.fixture
def two_shards(monkeypatch):
    monkeypatch.setattr(sharding, "count_shards", lambda row_count, column_count: 2)


def test_shards_have_a_bounded_size():
    assert count_shards(800_000, 20) == 1
    assert count_shards(10_000_000, 20) == 12
    assert count_shards(2_500_000, 2) == 4


def test_table_of_one_shard_gives_the_in_memory_model():
    X, y = make_mixed_table()
    frame = dd.from_pandas(X.assign(price=y), npartitions=6)
    model = make_regressor().fit(frame[list(X)], frame["price"])
    np.testing.assert_array_equal(model.predict(X), make_regressor().fit(X, y).predict(X))


def test_sorted_table_is_shuffled_into_shards(two_shards, tmp_path):
    (X, y), test = make_mixed_table(4000), make_mixed_table(2000, seed=1)
    frame = dd.from_pandas(X.assign(price=y).sort_values("size"), npartitions=6, sort=False)
    ps.save(make_regressor().fit(frame[list(X)], frame["price"]), tmp_path / "model")
    model = ps.load(tmp_path / "model")
    assert model.members_["path"].tolist() == ["base", "shard 0", "shard 1"]
    assert model.summary().to_dict()["rows"] == 4000
    assert compute_mse(model, *test) < 1.03 * compute_mse(make_regressor().fit(X, y), *test)
    assert model.summary().scores.stack == pytest.approx(compute_mse(model, *test), rel=0.25)


def test_partitions_sorted_by_class_with_a_rare_class(two_shards):
    X, y = make_mixed_labels(2000)
    table = X.assign(label=np.r_[["rare"], y[1:]]).sort_values("label")
    frame = dd.from_pandas(table, npartitions=6, sort=False)
    model = ps.StackedClassifier(preset="fast", cv=2).fit(frame[list(X)], frame["label"])
    assert model.classes_.tolist() == ["high", "low", "mid", "rare"]
    assert model.score(*make_mixed_labels(500, seed=1)) > 0.8


def test_files_are_fitted_with_exposure_and_groups(two_shards, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    X, y, exposure = make_counts(6000)
    chunks = [
        Chunk(X[rows], y[rows], groups=rows // 3, exposure=exposure[rows])
        for rows in np.split(np.arange(6000), 4)
    ]
    model = make_regressor(loss="poisson").fit_partitions([lambda: chunks], [5000])
    assert model.predict(X, exposure=exposure).sum() == pytest.approx(y.sum(), rel=0.08)
    rates = model.predict(X, exposure=np.ones(6000))
    assert np.corrcoef(np.log(rates), X[:, 0])[0, 1] > 0.98
    assert not list(tmp_path.iterdir())


def test_time_series_is_not_validated_on_random_rows(two_shards, tmp_path):
    X = pd.DataFrame({"date": pd.date_range("2015-01-01", periods=2000)})
    y = np.cumsum(np.random.default_rng(0).normal(size=2000))
    model = make_regressor(cv="auto").fit(dd.from_pandas(X, npartitions=3), y)
    ps.save(model, tmp_path / "model")
    model = ps.load(tmp_path / "model")
    summary, members = model.summary(), model.members_
    assert model.stack_.validation.scheme == "time"
    assert summary.scores.stack == members["error"][members["best"]].item() > 20
    assert "cannot tell whether stacking helps" in summary
    summary.write_report(tmp_path / "report.html")
    json.dumps(summary.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("round_seconds", "expected"),
    [(10, [([0, 1], 95), ([2, 3], 85), ([4], 75)]), (70, [([0, 1], 95)])],
)
def test_each_round_of_shards_may_use_the_remaining_time(monkeypatch, round_seconds, expected):
    clock, rounds = SimpleNamespace(now=0.0), []
    monkeypatch.setattr(sharding, "time", SimpleNamespace(monotonic=lambda: clock.now))
    for indices, seconds in sharding._iter_rounds(make_regressor(time_limit=100), 0.0, 5, 2):
        rounds.append((list(indices), round(seconds)))
        clock.now += round_seconds
    assert rounds == expected


@pytest.mark.filterwarnings("ignore:time_limit is too short")
def test_summary_counts_the_shards_that_the_time_limit_left_out(two_shards):
    X, y = make_numeric_table(1500)
    model = make_regressor(time_limit=1e-3).fit(da.from_array(X, chunks=500), y)
    assert model.members_["path"].tolist() == ["base", "shard 0"]
    assert "time_limit left out 1 of the shards" in model.summary()


def test_invalid_arguments_are_refused_before_any_computation():
    X, y = make_mixed_table()
    frame, model = dd.from_pandas(X, npartitions=2), ps.StackedLinearRegressor().fit(X, y)
    with pytest.raises(ValueError, match="not its name"):
        make_regressor().fit(frame, "price")
    with pytest.raises(ValueError, match="lacks 'size'"):
        model.predict(frame.drop(columns="size"))
    with pytest.raises(ValueError, match="level must be between"):
        model.predict_interval(frame, 90)


def test_invalid_target_names_its_partition(two_shards):
    X, y = make_numeric_table(300)
    y[250] = np.nan
    with pytest.raises(ValueError, match=r"Partition 2: .*row 50"):
        make_regressor().fit(da.from_array(X, chunks=100), y)


@pytest.mark.parametrize("options", [{"estimators": [("r", Ridge())]}, {"keep_held_out": True}])
def test_options_that_need_all_rows_are_refused(two_shards, options):
    X, y = make_numeric_table()
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        ps.StackedRegressor(**options).fit(da.from_array(X, chunks=50), y)


def test_other_estimators_refuse_dask():
    X, y = make_numeric_table()
    with pytest.raises(TypeError, match=r"StackedTreeRegressor cannot .*\.compute\(\)"):
        ps.StackedTreeRegressor().fit(da.from_array(X), y)


def test_killed_worker_gives_the_local_model(two_shards, client, tmp_path, monkeypatch):
    X, y = make_numeric_table(1500)
    marker, client_pid = tmp_path / "exited", os.getpid()

    class ExitingRegressor(ps.StackedRegressor):
        def _build_config(self, dataset):  # called on the worker, after the shuffle
            if os.getpid() != client_pid and dataset.seed == 1 and not marker.exists():
                marker.touch()
                os._exit(1)
            return super()._build_config(dataset)

    arrays = da.from_array(X, chunks=(250, 4)), da.from_array(y, chunks=250)
    model = ExitingRegressor(preset="fast", cv=2).fit(*arrays)
    assert marker.exists()
    monkeypatch.setattr(sharding, "_get_client", lambda: None)
    readers = [partial(list, [Chunk(X[rows], y[rows])]) for rows in np.split(np.arange(1500), 6)]
    expected = make_regressor().fit_partitions(readers, [250] * 6)
    np.testing.assert_array_equal(model.predict(X), expected.predict(X))
