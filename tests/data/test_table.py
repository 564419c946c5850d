import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from pathstack.data.table import Table, describe_row, take_rows


def test_a_float_array_is_not_copied():
    X = np.ones((3, 2))
    assert Table(X).read_numeric_matrix() is X


def test_integer_labels_are_not_names():
    table = Table(pd.DataFrame([[1, "a"]], columns=[7, 7]))
    assert table.names is None
    assert table.read_values(1).labels == ["a"]


def test_nested_lists_keep_numbers_beside_text():
    assert Table([[1.5, "a"]]).read_values(0).values.tolist() == [1.5]


def test_masked_cells_stay_missing_when_rows_are_taken():
    X = np.ma.masked_equal([[1, 2], [3, 9]], 9)
    assert_array_equal(Table(take_rows(X, np.array([1]))).read_numeric_matrix(), [[3, np.nan]])


def test_128_bit_integers_are_read_by_column():
    table = Table(pl.DataFrame({"a": pl.Series([5], dtype=pl.Int128)}))
    assert table.read_numeric_matrix() is None
    assert table.read_values(0).values.tolist() == [5]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "More than one column is named 'a'"),
        (np.ones(3), "Reshape your data"),
        (pl.LazyFrame({"a": [1]}), r"\.collect\(\)"),
    ],
)
def test_invalid_tables_are_refused(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Table(X)


def test_describe_row_adds_a_differing_index_label():
    assert describe_row(pd.Series([1, 2], index=[0, 9]), 0) == "row 0"
    assert describe_row(pd.Series([1, 2], index=[0, 9]), 1) == "row 1 (index 9)"
