import numpy as np
import pandas as pd

import pathstack as ps


def test_exposure_scales_the_predicted_rates(run_line, read_table, houses):
    rng = np.random.default_rng(0)
    X, years = houses[["size"]], rng.uniform(0.5, 3, len(houses))
    claims = rng.poisson(years * np.exp(X["size"] / 2))
    X.assign(years=years, claims=claims).to_csv("data.csv", index=False)
    run_line("fit data.csv --target claims --model linear --loss poisson --exposure years -o model")
    expected = ps.StackedLinearRegressor(loss="poisson").fit(X, claims, exposure=years)
    counts = read_table("predict model data.csv --exposure YEARS")["prediction"]
    np.testing.assert_allclose(counts, expected.predict(X, exposure=years))
    np.testing.assert_allclose(read_table("predict model data.csv")["prediction"], counts / years)
    assert "rates per unit of exposure" in run_line("predict model data.csv").err


def test_intervals_are_wider_for_rows_of_low_weight(run_line, read_table):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=400), "weight": np.resize([1, 100], 400)})
    table["y"] = table["x"] + rng.normal(size=400) / np.sqrt(table["weight"])
    table.to_csv("data.csv", index=False)
    run_line("fit data.csv --target y --model linear --weights weight -o model")
    result = read_table("predict model data.csv --interval 0.9 --weights weight")
    widths = result["upper"] - result["lower"]
    assert widths[::2].min() > 3 * widths[1::2].max()


def test_explain_adds_the_contributions(houses, model, read_table):
    result = read_table("predict model houses.csv --explain --keep size")
    names = ["contribution_size", "age", "town", "sold", "new", "bias"]
    assert list(result) == ["size", "prediction", *names]
    np.testing.assert_allclose(result[names], model.predict_contributions(houses), atol=1e-12)
    np.testing.assert_allclose(result[names].sum(axis=1), result["prediction"])


def test_explain_has_a_block_for_each_class(houses, read_table, read_error):
    y = pd.qcut(houses["price"], 3, labels=["a", "b", "c"]).astype(str)
    estimator = ps.StackedTreeClassifier(cv=3).fit(houses[["size"]], y)
    ps.save(estimator, "model")
    result = read_table("predict model houses.csv --explain")
    assert list(result)[4:] == ["a_size", "a_bias", "b_size", "b_bias", "c_size", "c_bias"]
    raw = estimator.decision_function(houses[["size"]])
    np.testing.assert_allclose(result["b_size"] + result["b_bias"], raw[:, 1])
    assert "does not apply" in read_error("predict model houses.csv --interval 0.9")


def test_spaces_in_a_list_of_kept_columns_are_not_written(model, cli):
    output = cli("predict", "model", "houses.csv", "--keep", "size, town").out
    assert output.splitlines()[0] == "size,town,prediction"
