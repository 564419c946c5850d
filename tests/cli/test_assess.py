import pytest

import pathstack as ps


def test_assess_agrees_with_python(houses, read_json):
    result = read_json("assess houses.csv --target price --model linear --outer 3")
    X, y = houses.drop(columns="price"), houses["price"]
    expected = ps.assess(ps.StackedLinearRegressor(), X, y, cv=3).to_dict()
    assert result["errors"] == pytest.approx(expected["errors"])


def test_time_makes_outer_folds_train_on_the_past(houses, read_json):
    houses["price"] += (houses["sold"] - houses["sold"].min()).dt.days / 20
    houses.to_csv("data.csv", index=False)
    line = "assess data.csv --target price --model linear --drop sold --cv 3"
    assert (
        read_json(f"{line} --time sold")["errors"]["base"]
        > read_json(f"{line} --outer 5")["errors"]["base"]
    )
