import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pathstack.data.schema import UnseenCounts, infer_schema


def make_frame(cells):
    return pd.DataFrame({"a": pd.Series(cells, dtype=object)})


def encode_cells(training_cells, cells):
    schema = infer_schema(make_frame(training_cells))[0]
    return schema.encode_table(make_frame(cells), UnseenCounts())[:, 0]


def test_the_formats_of_fit_are_reused():
    assert encode_cells(["1.200,5", "3,5"], ["2.500"]).tolist() == [2500]
    assert encode_cells(["5 kg", "6 kg"], ["7 kg", "8"]).tolist() == [7, 8]
    expected = pd.Timestamp("1960-03-04").timestamp()
    assert encode_cells(["12/31/55", "01/15/75"], ["03/04/60"]).tolist() == [expected]


def test_other_columns_settle_an_ambiguous_decimal_mark():
    X = pd.DataFrame({"a": ["2.500 m", "3.000 m"], "b": ["0,5", "1,5"]})
    assert infer_schema(X)[1].tolist() == [[2500, 0.5], [3000, 1.5]]


def test_typed_cells_among_text_are_not_parsed():
    matrix = infer_schema(make_frame([2.125, 3.375, "1,5", "NA"]))[1]
    assert_array_equal(matrix[:, 0], [2.125, 3.375, 1.5, np.nan])
    matrix = infer_schema(make_frame([datetime.date(1970, 1, 2), "1970-01-03"]))[1]
    assert matrix[:, 0].tolist() == [86_400, 172_800]


@pytest.mark.parametrize(
    ("training_cells", "cells", "message"),
    [
        ([*range(30), "oops", "no"], [], "row 30, column 'a' .* 'oops', the first of 2 invalid"),
        (["03/04/2021"] * 2, [], "column 'a', row 0, has two readings.*format='%d/%m/%Y'"),
        (["12%", "5%"], ["12"], "column 'a' is for percentages"),
        (["12%", "5%"], [12], "'a' had percentages in training"),
        ([0.12, 0.05], ["12%"], "column 'a' is for numbers"),
        (["12/31/2020"] * 2, ["31/12/2020"], "is for dates in %m/%d/%Y"),
        ([True, False], ["maybe"], "is for true and false"),
        (["2020-01-01"] * 2, [5], "was date in training but is numeric"),
    ],
)
def test_invalid_cells_are_named(training_cells, cells, message):
    with pytest.raises(ValueError, match=message):
        encode_cells(training_cells, cells)
