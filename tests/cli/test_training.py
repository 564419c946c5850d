"""Variants of a file give the same typed rows as the clean file, or an error with a location."""

import re
from pathlib import Path

import pandas as pd
import pytest

from pathstack.cli.options import RoleOptions
from pathstack.cli.training import TrainingReader
from pathstack.io.options import ReadOptions


def read_rows(path, target="price", **options):
    """Return the features and the target as lists, and the notes."""
    reader, columns = TrainingReader(path, RoleOptions(target), ReadOptions(**options)), {}
    for batch in reader.iter_batches():
        for name, values in batch.table.to_pydict().items():
            columns.setdefault(name, []).extend(values)
    return columns, " ".join(reader.get_notes())


@pytest.mark.parametrize(
    "options",
    [{"sep": ";", "decimal": ","}, {"na_rep": "?"}, {"date_format": "%d.%m.%Y"}, {"index": True}],
    ids=str,
)
def test_text_variants_give_the_same_rows(houses, options):
    houses.to_csv("data.csv", **{"index": False} | options)
    assert read_rows("data.csv", "PRICE")[0] == read_rows("houses.csv")[0]


def test_other_formats_give_the_same_rows(houses):
    houses.to_excel("data.xlsx", startrow=2, startcol=1)
    Path("parts").mkdir()
    houses[:25].to_csv("parts/part-2.csv", index=False)
    houses[25:].iloc[:, ::-1].to_parquet("parts/part-10.parquet")
    expected = read_rows("houses.csv")[0]
    assert read_rows("data.xlsx")[0] == expected
    assert read_rows("parts")[0] == expected


def test_parquet_index_is_not_a_feature_but_can_take_a_role(houses):
    houses.set_index(pd.Index(houses.index**2, name="serial")).to_parquet("data.parquet")
    columns, notes = read_rows("data.parquet")
    assert columns == read_rows("houses.csv")[0]
    assert "'serial', which the file declares as its index" in notes
    assert read_rows("data.parquet", "serial")[0]["serial"][:3] == [0, 1, 4]


@pytest.mark.parametrize("label_column", ["town", "size", None])
@pytest.mark.parametrize("name", ["data.csv", "data.xlsx"])
def test_total_rows_are_excluded_and_counted(houses, name, label_column):
    def sum_rows(rows, label):
        labels = {label_column: label} if label_column else {}
        return pd.DataFrame([rows[["age", "price"]].sum().to_dict() | labels])

    parts = [houses[:60], sum_rows(houses[:60], "Subtotal"), houses[60:], sum_rows(houses, "Total")]
    report = pd.concat(parts)
    (report.to_csv if name.endswith("csv") else report.to_excel)(name, index=False)
    columns, notes = read_rows(name)
    assert columns == read_rows("houses.csv")[0]
    assert "Left out 2 rows with totals" in notes


def test_category_named_total_is_kept(houses):
    houses.replace("Elm", "Total").to_csv("data.csv", index=False)
    assert read_rows("data.csv")[0]["price"] == houses["price"].tolist()


def test_last_column_of_a_file_without_a_header(houses):
    houses.to_csv("data.csv", index=False, header=False)
    assert read_rows("data.csv", "last", no_header=True)[0]["x5"] == houses["price"].tolist()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0.5,old,Elm,2021-03-04,True,7", "line 152.*'old'"),
        ("0.5,3,Elm,2021-03-04,True,ask", "line 152.*'ask'"),
        ("0.5,3,Elm,2021-02-30,True,7", "line 152.*'2021-02-30'"),
        ("inf,3,Elm,2021-03-04,True,7", "'size'.* inf .*line 152"),
    ],
)
def test_invalid_value_is_located(houses, read_error, line, message):
    with open("houses.csv", "a") as file:
        print(line, file=file)
    assert re.search(message, read_error("fit houses.csv --target price --model linear"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--weights age", "column 'age' has a missing value"),
        ("--groups price", "must name different columns"),
        ("--drop size,age,town,sold,new", "has no feature column"),
    ],
)
def test_invalid_role_is_refused(houses, read_error, options, message):
    assert message in read_error(f"fit houses.csv --target price {options}")


def test_file_with_an_extra_column_is_refused(houses, read_error):
    Path("parts").mkdir()
    houses.to_csv("parts/1.csv", index=False)
    houses.assign(rooms=1).to_csv("parts/2.csv", index=False)
    assert "2.csv has 'rooms'" in read_error("fit parts --target price")
