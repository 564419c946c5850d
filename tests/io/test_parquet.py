import datetime
import uuid
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pathstack.io.parquet import read_parquet


def test_extension_types_become_plain_columns(read_columns):
    key = uuid.UUID(int=7)
    columns = {
        "key": pa.array([key.bytes, None], pa.uuid()),
        "document": pa.array(['{"a": 1}', None], pa.json_()),
        "raw": pa.array([b"Elm", None]),
    }
    pq.write_table(pa.table(columns), "data.parquet")
    expected = {"key": [str(key), None], "document": ['{"a": 1}', None], "raw": ["Elm", None]}
    assert read_columns("data.parquet")[0] == expected


def test_periods_become_their_start_times(read_columns):
    pd.DataFrame({"month": pd.PeriodIndex(["2021-03", None], freq="M")}).to_parquet("data.parquet")
    assert read_columns("data.parquet")[0] == {"month": [datetime.datetime(2021, 3, 1), None]}


def test_pandas_index_is_declared():
    index = pd.MultiIndex.from_arrays([[5, 9], [1, 7]], names=["serial", None])
    pd.DataFrame({"y": [1, 2]}, index).to_parquet("data.parquet")
    (chunk,) = read_parquet("data.parquet")
    assert (chunk.names, chunk.index_names) == (("y", "serial", ""), ("serial",))


def test_row_groups_keep_their_row_numbers():
    pd.DataFrame({"y": range(10)}).to_parquet("data.parquet", row_group_size=3)
    (chunk,) = read_parquet("data.parquet", range(2, 4))
    assert chunk.columns[0].to_pylist() == [6, 7, 8, 9]
    assert chunk.format_location(0) == "data.parquet, row 7"


def test_corrupt_file_is_named():
    Path("data.parquet").write_text("x,y\n1,2\n")
    with pytest.raises(ValueError, match=r"data\.parquet is not a valid Parquet file"):
        list(read_parquet("data.parquet"))
