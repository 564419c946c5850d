from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pathstack.io import delimited, source
from pathstack.io.options import ReadOptions


def test_directory_names_the_files_that_add_no_rows(read_columns):
    Path("data").mkdir()
    Path("data/b.txt").write_text("x,y\n3,4\n")
    with pytest.raises(ValueError, match=r"contains no CSV.*b\.txt"):
        read_columns("data")
    Path("data/a.csv").write_text("x,y\n1,2\n")
    Path("data/c.csv").write_text("x,y\n")
    columns, notes = read_columns("data")
    assert columns == {"x": ["1"], "y": ["2"]}
    assert "b.txt" in notes
    assert "c.csv has no rows" in notes


def test_partition_directories_supply_a_column(read_columns):
    pd.DataFrame({"y": [1, 2], "town": ["Ash", "Elm"]}).to_parquet("data", partition_cols=["town"])
    assert read_columns("data")[0] == {"y": [1, 2], "town": ["Ash", "Elm"]}


def test_blank_rows_are_dropped_only_at_the_end(read_columns):
    Path("data.csv").write_text("x,y\n1,2\n,\n,4\n,\n,\n")
    expected = {"x": ["1", "", ""], "y": ["2", "", "4"]}
    assert read_columns("data.csv") == (expected, "Skipped 2 blank rows at the end.")
    pd.DataFrame({"y": ["a", None]}).to_parquet("data.parquet")
    assert read_columns("data.parquet")[0] == {"y": ["a", None]}


def test_repeated_names_are_numbered_unless_that_is_ambiguous(read_columns):
    Path("data.csv").write_text("x,x,y\n1,2,3\n")
    expected = {"x": ["1"], "x.1": ["2"], "y": ["3"]}
    assert read_columns("data.csv", ["x", "x.1"])[0] == expected
    assert "repeated column names: 'x'" in read_columns("data.csv")[1]
    with pytest.raises(ValueError, match=r"More than one column .* is named 'x'"):
        read_columns("data.csv", ["x"])


def test_row_count_is_estimated_over_all_files(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 2**20)
    table = pd.DataFrame({"y": np.random.default_rng(0).normal(size=120_000)})
    Path("data").mkdir()
    table.to_csv("data/1.csv.gz", compression={"method": "gzip", "compresslevel": 1})
    Path("data/2.csv.gz").write_bytes(Path("data/1.csv.gz").read_bytes())
    table.to_parquet("data/3.parquet")
    files = source.Source("data", ReadOptions(), ["y"])
    assert files.estimate_row_count(next(files.iter_chunks())) == pytest.approx(360_000, rel=0.2)


def test_partitions_cover_all_row_groups(monkeypatch):
    monkeypatch.setattr(source, "_MIN_PARTITION_ROWS", 4)
    pd.DataFrame({"y": range(13)}).to_parquet("data.parquet", row_group_size=3)
    partitions = source.Source("data.parquet", ReadOptions(), ["y"]).list_partitions()
    assert [partition.row_groups for partition in partitions] == [
        range(2),
        range(2, 4),
        range(4, 5),
    ]
