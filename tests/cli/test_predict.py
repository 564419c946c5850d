from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import pathstack as ps


def test_predictions_and_intervals_agree_with_python(houses, model, read_table):
    result = read_table("predict model houses.csv --interval 0.8")
    assert list(result) == ["prediction", "lower", "upper"]
    np.testing.assert_allclose(result["prediction"], model.predict(houses))
    np.testing.assert_allclose(result[["lower", "upper"]], model.predict_interval(houses, 0.8))


def test_rows_keep_their_order_and_unseen_values_are_counted(cli, houses, model):
    rows = "007;2021-01-13;1; elm ;3;0,5\n;;;;;\n009;2021-01-02;0;Fir;;1\n"
    Path("new.csv").write_text("ID;SOLD;new;town;age;size\n" + rows)
    result = cli("predict", "model", "new.csv", "--keep", "ID")
    keys, predictions = zip(*(line.split(",") for line in result.out.splitlines()))
    assert keys == ("ID", "007", "", "009")
    assert "3 rows, with 6 missing values" in result.err
    assert "'town' has 1 " in result.err
    first = {"size": 0.5, "age": 3, "town": "Elm", "sold": pd.Timestamp("2021-01-13"), "new": True}
    assert float(predictions[1]) == model.predict(pd.DataFrame([first]))[0]


def test_columns_are_read_with_the_types_of_the_model(cli, read_table):
    X, y = pd.DataFrame({"code": ["01", "1", "NA", "1.0"] * 10}), np.arange(40) % 4
    estimator = ps.StackedTreeRegressor(cv=5).fit(X, y)
    ps.save(estimator, "model")
    X.to_csv("new.csv", index=False)
    result = read_table("predict model new.csv")["prediction"]
    np.testing.assert_allclose(result, estimator.predict(X))
    assert result.nunique() == 4


def test_file_without_a_header_is_read_by_position(houses, model, read_table):
    houses.drop(columns="price").to_csv("new.csv", index=False, header=False)
    result = read_table("predict model new.csv --no-header")
    np.testing.assert_allclose(result["prediction"], model.predict(houses))


@pytest.mark.parametrize(
    ("name", "read_file"),
    [("out.parquet", pd.read_parquet), ("out.xlsx", partial(pd.read_excel, engine="openpyxl"))],
)
def test_extension_selects_the_format_and_kept_types_survive(cli, houses, model, name, read_file):
    houses.set_index(pd.Index(houses.index * 3, name="serial")).to_parquet("new.parquet")
    cli("predict", "model", "new.parquet", "--keep", "serial,sold", "-o", name)
    result = read_file(name)
    assert result["serial"].tolist() == list(houses.index * 3)
    assert result["sold"].tolist() == houses["sold"].tolist()
    np.testing.assert_allclose(result["prediction"], model.predict(houses))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model houses.csv -o model", "would overwrite"),
        ("model houses.csv --interval 90", "between 0 and 1"),
        ("model other.csv", "no column 'size'"),
        ("model clash.csv --keep prediction", "--keep cannot copy 'prediction'"),
    ],
)
def test_invalid_request_is_refused(houses, model, read_error, line, message):
    houses.drop(columns="size").to_csv("other.csv")
    houses.assign(prediction=0).to_csv("clash.csv")
    assert message in read_error(f"predict {line}")


def test_late_error_writes_nothing(large_table, model, read_error):
    with open("parts/2.csv", "a") as file:
        file.write("tall,1,Elm,2021-01-01,True,1\n")
    for option in ("", "-o out.csv", "-o out.parquet", "-o out.xlsx"):
        assert "2.csv, line 1002" in read_error(f"predict model parts {option}")


def test_kept_numbers_are_numbers_in_a_workbook(run_line, houses, model):
    houses.assign(code="007").to_csv("new.csv", index=False)
    run_line("predict model new.csv --keep code,price -o out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active[2]
    assert [cell.value for cell in cells[:2]] == ["007", houses["price"][0]]


@pytest.mark.parametrize(("value", "is_suggested"), [("4O", False), ("0,5", True)])
def test_decimal_option_is_suggested_only_if_it_would_help(
    run_line, houses, read_error, value, is_suggested
):
    run_line("fit houses.csv --target price --model linear -o model")
    houses.assign(size=[value, *houses["size"][1:]]).to_csv("new.csv", index=False)
    assert ("--decimal" in read_error("predict model new.csv")) == is_suggested
