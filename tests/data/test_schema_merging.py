import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pathstack.data.schema import infer_schema
from pathstack.data.schema_merging import (
    drop_identifiers,
    finalize_schema,
    merge_schemas,
    recode_matrix,
    remove_calendar_features,
)


def merge_chunks(*chunks):
    parts = [infer_schema(chunk, is_chunk=True) for chunk in chunks]
    schema = merge_schemas(parts[0][0], parts[1][0], tuple(map(len, chunks)))
    return schema, np.vstack([recode_matrix(matrix, part, schema) for part, matrix in parts])


@pytest.mark.parametrize("split", [1, 10, 60])
def test_chunks_give_the_schema_and_matrix_of_the_whole_table(split):
    X = pd.DataFrame(
        {
            "id": range(100),
            "email": [f"user{k % 98}@example.org" for k in range(100)],
            "town": ["twice", "once", *["Oak"] * 60, *["Elm"] * 37, "twice"],
            "sold": [None] * 10 + list(pd.date_range("2020-01-01", periods=90).date),
            "count": [*range(99), -1],
        }
    )
    merged, matrix = merge_chunks(X[:split], X[split:])
    schema = finalize_schema(merged, matrix)
    assert schema == infer_schema(X)[0]
    assert schema.columns[2].categories == ("Elm", "Oak", "twice", "(rare)")
    assert_array_equal(recode_matrix(matrix, merged, schema), infer_schema(X)[1])


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"a": [1]}, {"b": [1]}, "columns differ, in 'a', 'b'"),
        ({"a": [1]}, {"a": ["x"]}, "numeric in one chunk and categorical in another"),
        ({"a": ["25/01/2020"]}, {"a": ["01/25/2020"]}, "another format in one chunk"),
    ],
)
def test_inconsistent_chunks_are_refused(first, second, message):
    with pytest.raises(ValueError, match=message):
        merge_chunks(pd.DataFrame(first), pd.DataFrame(second))


def test_drop_identifiers_keeps_columns_that_repeat():
    X = pd.DataFrame(
        {name: [f"v{k % n}" for k in range(100)] for name, n in [("a", 90), ("b", 40)]}
    )
    schema = drop_identifiers(infer_schema(X, is_chunk=True)[0], 100, 30)
    assert [column.kind for column in schema.columns] == ["identifier", "categorical"]


def test_remove_calendar_features_keeps_those_of_other_dates():
    dates = pd.date_range("2020-01-01", periods=50)
    schema, X = infer_schema(pd.DataFrame({"a": dates, "b": dates.shift(1)}))
    reduced, matrix = remove_calendar_features(schema, X, [0])
    assert reduced.names == ("a", "b", "b (weekday)")
    assert_array_equal(matrix, X[:, [0, 1, 3]])
