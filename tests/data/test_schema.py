from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from pathstack.data.column import Column
from pathstack.data.schema import Schema, UnseenCounts, describe_unseen_counts, infer_schema


@pytest.fixture(scope="module")
def X():
    index = np.arange(70)
    return pd.DataFrame(
        {
            "size": index / 7,
            "count": np.where(index == 3, np.nan, index % 5),
            "town": np.array(["Elm", "Oak"])[index % 2],
            "grade": pd.Categorical.from_codes(index % 2, ["low", "high"], ordered=True),
            "sold": pd.date_range("2020-01-01", periods=70),
            "new": index % 3 == 0,
            "id": index,
        }
    )


def test_each_kind_of_column_is_recognized(X):
    schema, matrix = infer_schema(X.assign(nothing=None))
    assert [column.kind for column in schema.input_columns] == [
        *("numeric", "numeric", "categorical", "ordered", "date", "boolean", "identifier", "empty")
    ]
    assert schema.names[8:] == ("sold (weekday)",)
    assert schema.source_indices.tolist() == [*range(8), 4]
    assert schema.columns[1] == Column("count", "numeric", (), 1, True, True)
    assert matrix[1].tolist() == [1 / 7, 1, 1, 1, 1577923200, 0, 0, 0, 3]


def test_prediction_encodes_as_the_fit_did_in_every_library(X):
    schema, matrix = infer_schema(X)
    polars = pl.from_pandas(X).with_columns(pl.col("grade").cast(pl.Enum(["low", "high"])))
    assert infer_schema(polars)[0] == infer_schema(polars.to_arrow())[0] == schema
    for table in (X, polars, polars.to_arrow(), X.iloc[:, ::-1].assign(extra=1), X.astype(str)):
        assert_array_equal(schema.encode_table(table, UnseenCounts()), matrix)
    assert_array_equal(schema.encode_table(X[4:5], UnseenCounts()), matrix[4:5])


def test_one_late_value_decides_whether_a_column_is_integer():
    values = np.ones((50_000, 3))
    values[-1] = [1.5, -1, np.nan]
    columns = infer_schema(values)[0].columns
    flags = [(column.is_integer, column.is_nonnegative) for column in columns]
    assert flags == [(False, False), (True, False), (True, True)]


def test_an_id_among_numbers_is_zeroed_in_a_copy():
    values = np.arange(60.0).reshape(30, 2)
    frame = pd.DataFrame(values, columns=["id", "x"], copy=False)
    schema, matrix = infer_schema(frame)
    assert not matrix[:, 0].any()
    assert not schema.encode_table(frame, UnseenCounts())[:, 0].any()
    assert values[1, 0] == 2


def test_integer_labels_are_positions_unless_the_model_has_them_as_names():
    frame = pd.DataFrame([[1.0, 2.0]], columns=[1, 0])
    assert not infer_schema(frame)[0].has_names
    named = Schema((Column("0"), Column("1")), has_names=True)
    assert named.encode_table(frame, UnseenCounts()).tolist() == [[2, 1]]


def test_values_unlike_the_training_rows_are_counted(X):
    counts = UnseenCounts()
    infer_schema(X)[0].encode_table(X[:2].assign(town="Fir", grade="top", sold=pd.NaT), counts)
    assert describe_unseen_counts(counts) == (
        "Unlike the training rows: 'town' has 2 cells with an unseen category; 'grade' has 2 cells "
        "with an unseen category; 'sold' has 2 cells with a missing value. All rows were predicted."
    )


def test_invalid_tables_are_refused(X):
    schema = infer_schema(X)[0]
    for table, message in (
        (X.drop(columns="town"), "lacks 'town'"),
        (np.ones((1, 8)), "X has 8 features, but the model is expecting 7"),
        (X.assign(size=np.inf), "'size' holds inf in row 0"),
    ):
        with pytest.raises(ValueError, match=message):
            schema.encode_table(table, UnseenCounts())


@pytest.mark.parametrize(
    "change", [{"source_index": 0}, {"source_index": 99}, {"calendar_field": "era"}, {"name": "id"}]
)
def test_validate_refuses_an_inconsistent_calendar_feature(X, change):
    schema = infer_schema(X)[0]
    schema.validate_fields()
    columns = (*schema.input_columns, replace(schema.columns[-1], **change))
    with pytest.raises(ValueError, match="inconsistent columns"):
        replace(schema, columns=columns).validate_fields()
