from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathstack as ps


@pytest.mark.parametrize(
    ("options", "estimator"),
    [
        (
            "--model tree --max-leaf-nodes 9 --no-shrink",
            ps.StackedTreeRegressor(max_leaf_nodes=9, shrink=False),
        ),
        (
            "--model forest --n-estimators 4 --max-features 0.5 --seed 3",
            ps.StackedForestRegressor(n_estimators=4, max_features=0.5, random_state=3),
        ),
        (
            "--model linear --path forward,ridge --force AGE --term size,new",
            ps.StackedLinearRegressor(
                path=["forward", "ridge"], force=["age"], terms=[["size", "new"]]
            ),
        ),
        (
            "--model linear --path random_forward --bounds -inf 12 --cv auto",
            ps.StackedLinearRegressor(path=["random_forward"], bounds=(-np.inf, 12)),
        ),
        (
            "--model tree --loss quantile --quantile 0.9 --monotonic SIZE=1 --cv 3",
            ps.StackedTreeRegressor(loss="quantile", quantile=0.9, monotonic_cst={"size": 1}, cv=3),
        ),
        (
            "--model linear --loss tweedie --power 1.2 --path ridge",
            ps.StackedLinearRegressor(loss="tweedie", power=1.2, path=["ridge"]),
        ),
        ("--preset fast --cv 2", ps.StackedRegressor(preset="fast", cv=2)),
    ],
)
def test_fit_agrees_with_python(cli, houses, options, estimator):
    estimator.fit(houses.drop(columns="price"), houses["price"])
    result = cli("fit", "houses.csv", "--target", "price", "-o", "model", *options.split())
    assert result.out == f"{estimator.summary()}\n"
    np.testing.assert_allclose(ps.load("model").predict(houses), estimator.predict(houses))


def test_groups_and_weights_reach_the_estimator(houses, read_json):
    table = houses[["size", "price"]].assign(weight=houses.index % 3 + 1, shop=houses.index % 11)
    table.to_csv("data.csv", index=False)
    result = read_json("fit data.csv --target price --model linear --groups shop --weights weight")
    expected = ps.StackedLinearRegressor().fit(
        table[["size"]], table["price"], table["weight"], table["shop"].astype(str)
    )
    assert result["errors"] == pytest.approx(expected.summary().to_dict()["errors"])


def test_report_includes_the_notes_on_the_input(cli, houses):
    cli(
        *[
            "fit",
            "houses.csv",
            "--target",
            "price",
            "--model",
            "linear",
            "--drop",
            "new",
            "--report",
            "report.html",
        ]
    )
    assert "Read 150 rows" in Path("report.html").read_text(encoding="utf-8")


def test_names_cannot_control_the_terminal(cli, houses):
    houses.rename(columns={"size": "[bold]\x1b[2J"}).to_csv("data.csv", index=False)
    result = cli("fit", "data.csv", "--target", "price", "--model", "linear")
    assert "\x1b" not in result.out + result.err
    assert "[bold]" in result.out


def test_out_of_fold_file_has_a_row_for_each_input_row(run_line, houses):
    houses.loc[[0, 7], "price"] = np.nan
    houses.to_csv("data.csv", index=False)
    run_line("fit data.csv --target price --model linear --oof oof.csv")
    rows = houses.dropna(subset="price")
    expected = ps.StackedLinearRegressor(keep_held_out=True)
    expected.fit(rows.drop(columns="price"), rows["price"])
    result = pd.read_csv("oof.csv")
    assert result["row"].tolist() == list(range(1, 151))
    assert result["prediction"][[0, 7]].isna().all()
    np.testing.assert_allclose(result["prediction"][rows.index], expected.oof_prediction_)


def test_out_of_fold_rows_keep_the_input_order_under_time(run_line, houses):
    run_line("fit houses.csv --target price --model linear --time sold --oof oof.parquet")
    predictions = pd.read_parquet("oof.parquet")["prediction"]
    assert houses["sold"][predictions.isna()].max() < houses["sold"][predictions.notna()].min()
    assert predictions.corr(houses["price"]) > 0.8


def test_saved_model_keeps_the_formats_of_the_training_file(run_line, read_table):
    days = pd.date_range("2021-01-01", periods=60, freq="5D")
    distances = np.random.default_rng(0).integers(1000, 9000, 60)
    table = pd.DataFrame({"day": days.strftime("%m/%d/%Y"), "y": distances + days.day_of_year})
    table["distance"] = [f"{distance:,}".replace(",", ".") for distance in distances]
    table.to_csv("data.csv", index=False)
    run_line("fit data.csv --target y --model linear --path ordered --thousands . -o model")
    Path("new.csv").write_text("day,distance\n03/04/2021,2.500\n")
    assert read_table("predict model new.csv")["prediction"][0] == pytest.approx(2563, abs=1)
