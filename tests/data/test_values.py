import datetime
import decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from pathstack.data.values import read_column, read_narwhals_column, to_categorical

DAY = 86_400
MASK = [False, True]


def read_series(series):
    return read_narwhals_column(nw.from_native(series, series_only=True))


@pytest.mark.parametrize(
    ("cells", "kind", "value"),
    [
        (pd.Series([3, None], dtype="Int64"), "numeric", 3),
        (pd.Series([decimal.Decimal("1.5"), None]), "numeric", 1.5),
        (pd.Series([True, None]), "boolean", 1),
        (pd.Series([datetime.date(1970, 1, 2), None]), "date", DAY),
        (pd.Series(["1970-02", None], dtype="period[M]"), "date", 31 * DAY),
        (pd.Series(pd.to_datetime(["1970-01-02T01:00+01:00", None])), "date", DAY),
        (pd.Series([datetime.date(1970, 1, 2), None], dtype="date32[pyarrow]"), "date", DAY),
        (pd.Series([datetime.timedelta(1), None], dtype=object), "duration", DAY),
        (pd.Series([datetime.timedelta(1), None], dtype="duration[s][pyarrow]"), "duration", DAY),
        (np.ma.masked_array([3, 4], MASK), "numeric", 3),
        (np.ma.masked_array([True, True], MASK), "boolean", 1),
        (np.ma.masked_array(np.array([1, 2], "M8[D]"), MASK), "date", DAY),
        (pl.Series([3, None], dtype=pl.Int128), "numeric", 3),
        (pl.Series([datetime.date(1970, 1, 2), None]), "date", DAY),
        (pa.chunked_array([[decimal.Decimal("1.5")], [None]], pa.decimal128(5, 2)), "numeric", 1.5),
    ],
)
def test_typed_cells_keep_their_value(cells, kind, value):
    is_narwhals = isinstance(cells, pl.Series | pa.ChunkedArray)
    column = read_series(cells) if is_narwhals else read_column(cells)
    assert column.kind == kind
    assert_array_equal(column.values, [value, np.nan])


def test_ordered_categories_keep_their_order_in_every_library():
    order = ["low", "high"]
    array = pa.DictionaryArray.from_arrays([1, None, 0], order, ordered=True)
    for column in (
        read_series(pa.chunked_array([array[:1], array[1:]])),
        read_series(pl.Series(["high", None, "low"], dtype=pl.Enum(order))),
        read_column(pd.Series(array, dtype=pd.ArrowDtype(array.type))),
    ):
        assert (column.kind, column.labels, column.codes.tolist()) == ("ordered", order, [1, -1, 0])


def test_masked_text_is_missing():
    assert read_column(np.ma.masked_array(["a", "b"], MASK)).codes.tolist() == [0, -1]


def test_large_integers_have_exact_labels():
    ids = [2**60, 2**60 + 1]
    for column in (
        read_column(np.array(ids)),
        read_column(np.array(ids, dtype=object)),
        read_column(pd.Series([*ids, None], dtype="Int64")),
        read_series(pl.Series([*ids, None])),
    ):
        assert to_categorical(column).labels == list(map(str, ids))


def test_unsupported_cells_are_refused():
    with pytest.raises(TypeError, match="must be a string, a number or a date"):
        read_column(pd.Series([{"a": 1}, {}]))
    with pytest.raises(ValueError, match="Complex data"):
        read_column(np.array([1j]))
