import datetime
from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from pathstack.io import writers

TEXT = ["007", "=1+1", "#REF!", 'a,"b"\tc\nd', "\x1b[2J", "_x0041_", "-5"]
TABLE = pa.table({"=id": TEXT, "prediction": [0.125 * row for row in range(len(TEXT))]})


def write_file(name, *tables):
    with open(name, "wb") as stream:
        writers.select_writer(name)(tables, stream)


@pytest.mark.parametrize("name", ["out.csv", "out.txt", "out.tsv", "out.csv.gz", "out.TSV.gz"])
def test_delimited_text_escapes_formulas_only(name):
    write_file(name, TABLE[:3], TABLE[3:])
    result = pd.read_csv(name, sep="\t" if "tsv" in name.lower() else ",", dtype={"'=id": str})
    assert result["'=id"].tolist() == ["007", "'=1+1", *TEXT[2:]]
    assert result["prediction"].tolist() == TABLE["prediction"].to_pylist()


@pytest.mark.parametrize(
    ("name", "read_table"),
    [("out.parquet", pd.read_parquet), ("out.xlsx", partial(pd.read_excel, engine="calamine"))],
)
def test_typed_formats_round_trip(name, read_table):
    write_file(name, TABLE[:3], TABLE[3:])
    assert read_table(name).to_dict("list") == TABLE.to_pydict()


def test_xlsx_cells_lose_nothing_and_hold_no_formula():
    moment = datetime.datetime(2021, 3, 4, 5, tzinfo=datetime.UTC)
    write_file("out.xlsx", pa.table({"=a": ["=1+1"], "id": [2**60 + 1], "time": [moment]}))
    header, row = openpyxl.load_workbook("out.xlsx").active.rows
    assert [cell.value for cell in row] == ["=1+1", str(2**60 + 1), moment.replace(tzinfo=None)]
    assert header[0].data_type == row[0].data_type == "s"


def test_limits_of_a_sheet_are_refused():
    with pytest.raises(ValueError, match="at most 1,048,576 rows"):
        write_file("out.xlsx", pa.table({"x": pa.nulls(writers.MAX_SHEET_ROWS)}))
    with pytest.raises(ValueError, match="at most 32,767 characters"):
        write_file("out.xlsx", pa.table({"x": ["a" * 40_000]}))
    assert not Path("out.xlsx").read_bytes()


@pytest.mark.parametrize("name", ["out.xls", "out.json", "out.csv.zip", "out.parquet.gz"])
def test_extension_of_another_format_is_refused(name):
    with pytest.raises(ValueError, match="the format that its name implies"):
        writers.select_writer(name)


def test_parquet_refuses_a_column_that_changes_type():
    with pytest.raises(ValueError, match="changes its type"):
        write_file("out.parquet", pa.table({"id": [1]}), pa.table({"id": ["a"]}))


@pytest.mark.parametrize("other", ["007", "2.500", "1.10", "1e3", "1234567890123456", "n/a"])
def test_numbers_are_parsed_only_without_loss(other):
    text = ["1.1", "-88.60", "132500", ""]
    assert writers.parse_plain_numbers(pa.array(text)).to_pylist() == [1.1, -88.6, 132500, None]
    assert writers.parse_plain_numbers(pa.array([*text, other])).to_pylist() == [*text, other]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_bytes_that_are_not_text_are_refused(name):
    with pytest.raises(ValueError, match="Column 'digest' contains bytes"):
        write_file(name, pa.table({"digest": [b"\xff"]}))


def test_bytes_do_not_become_a_formula():
    write_file("out.xlsx", pa.table({"code": pa.array([b"=1+1"], pa.binary(4))}))
    cell = openpyxl.load_workbook("out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_durations_are_written_to_delimited_text_as_seconds(unit):
    durations = pa.array([datetime.timedelta(minutes=2), None], pa.duration(unit))
    write_file("out.csv", pa.table({"wait": durations, "prediction": [0.5, 1.5]}))
    assert Path("out.csv").read_text() == "wait,prediction\n120,0.5\n,1.5\n"
