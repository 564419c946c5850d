import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from pathstack.data.column import Column
from pathstack.data.encoding import UnseenCounts, encode_column, fit_column
from pathstack.data.table import Table


def fit_cells(cells):
    return fit_column("a", Table(pd.DataFrame({"a": cells})), 0, is_chunk=False)[0]


def encode_cells(column, cells, frame_type=pd.DataFrame):
    unseen_counts = UnseenCounts()
    values = encode_column(column, Table(frame_type({"a": cells})), 0, unseen_counts)
    return values.tolist(), (+unseen_counts).total()


@pytest.mark.parametrize(
    "cells",
    [
        [2**60, 2**60 + 1],
        pd.to_datetime(["2020-01-01", "2020-01-02"]),
        pd.to_datetime(["2020-01-01", "2020-01-02"]).tz_localize("Asia/Tokyo"),
        pd.period_range("2020-01", periods=2, freq="M"),
        pd.to_timedelta([1, 2], "D"),
        [0.5, 2.0],
    ],
    ids=["large integers", "dates", "zoned dates", "periods", "durations", "floats"],
)
def test_declared_categories_match_a_plain_column(cells):
    column = fit_cells(pd.Categorical(pd.Series(cells).repeat(2)))
    assert encode_cells(column, cells) == ([0, 1], 0)


def test_codes_match_in_any_numeric_form():
    column = fit_cells(["02134", "10001"] * 2)
    assert encode_cells(column, [10001, 2134], pl.DataFrame) == ([1, 0], 0)
    assert encode_cells(column, ["10001.0"]) == ([1], 0)


def test_unicode_forms_are_one_category():
    column = fit_cells(["caf\u00e9", "cafe\u0301", "tea", "tea"])
    assert column.categories == ("caf\u00e9", "tea")
    assert encode_cells(column, ["cafe\u0301"]) == ([0], 0)


def test_unseen_categories_join_the_pool_only_if_it_has_enough_rows():
    assert encode_cells(fit_cells(list("aabbx")), ["new"]) == ([3], 1)
    assert encode_cells(fit_cells(list("aabbvwxyz")), ["new"]) == ([2], 1)


def test_an_unseen_ordered_category_is_missing():
    column = fit_cells(pd.Categorical(["high"], ["low", "high"], ordered=True))
    values, unseen_count = encode_cells(column, ["low", "top"])
    assert_array_equal(values, [0, np.nan])
    assert unseen_count == 1


def test_stored_markers_are_missing():
    markers = ("-200", "unknown")
    for column, cells in (
        (Column("a", missing_markers=markers), [0.0, -200.0]),
        (Column("a", missing_markers=markers), ["0", "unknown"]),
        (Column("a", "categorical", ("x",), missing_markers=markers), ["x", "unknown"]),
    ):
        assert_array_equal(encode_cells(column, cells)[0], [0, np.nan])
