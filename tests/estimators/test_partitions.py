"""Lazy prediction, and the alignment of X and y in Dask collections."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from estimators.cases import make_mixed_labels
from support import make_mixed_table, make_numeric_table

import pathstack as ps
from pathstack import StackedLinearRegressor


def test_classifier_predicts_lazily():
    X, y = make_mixed_labels()
    model, frame = ps.StackedTreeClassifier().fit(X, y), dd.from_pandas(X, npartitions=3)
    with dask.config.set(scheduler="synchronous"):
        for name in ("predict", "predict_proba", "decision_function"):
            method = getattr(model, name)
            np.testing.assert_array_equal(method(frame).compute(), method(X))
        assert model.score(frame, y) == model.score(X, y)


@pytest.mark.parametrize("operation", ["shuffle", "sort_values", "set_index", "merge", "parquet"])
def test_x_and_y_stay_aligned(operation, tmp_path):
    table = pd.DataFrame(make_numeric_table(800, 2)[0], columns=["a", "b"]).eval("y = 2 * a - b")
    frame = dd.from_pandas(table.assign(key=np.arange(800) * 7 % 50), npartitions=4)
    with dask.config.set(scheduler="threads"):
        if operation == "parquet":
            frame.to_parquet(tmp_path)
            frame = dd.read_parquet(tmp_path)
        elif operation == "merge":
            keys = dd.from_pandas(pd.DataFrame({"key": range(50), "c": 1.0}), npartitions=3)
            frame = frame.merge(keys, on="key", broadcast=False)
        else:
            frame = getattr(frame, operation)("key")
        model = StackedLinearRegressor(path="ridge").fit(frame[["a", "b"]], frame["y"])
        assert model.coef_ == pytest.approx([2, -1], abs=0.01)
        assert model.score(frame[["a", "b"]], frame["y"]) > 0.999


def test_partitions_with_different_indexes_are_refused():
    X, y = make_mixed_table()
    frame, target = dd.from_pandas(X, 2), dd.from_pandas(y[::-1], 2, sort=False)
    with dask.config.set(scheduler="threads"), pytest.raises(ValueError, match="different indexes"):
        StackedLinearRegressor().fit(frame, target)
