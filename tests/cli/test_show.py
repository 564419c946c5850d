import numpy as np
import pandas as pd

import pathstack as ps


def test_show_prints_the_summary_and_the_rules(cli, model, read_json):
    expected = f"{model.summary()}\n\nRules\n{model.rules(depth=2)}\n"
    assert cli("show", "model", "--depth", 2).out == expected
    assert read_json("show model") == model.summary().to_dict()


def test_table_of_a_tree_lists_its_leaves(model, read_table):
    result, expected = read_table("show model --table"), model.get_leaves()
    assert result["rule"].tolist() == expected["rule"].tolist()
    np.testing.assert_allclose(result["prediction"], expected["prediction"])


def test_table_of_a_linear_model_uses_the_reference_category(run_line, houses):
    estimator = ps.StackedLinearRegressor().fit(houses.drop(columns="price"), houses["price"])
    ps.save(estimator, "model")
    run_line("show model --table --reference town=Elm -o table.parquet")
    result = pd.read_parquet("table.parquet").set_index("term")["coefficient"]
    expected = estimator.get_coefficients(reference={"town": "Elm"})["coefficient"]
    assert result.to_dict() == expected.to_dict()


def test_table_of_a_forest_is_refused(houses, read_error):
    forest = ps.StackedForestRegressor(n_estimators=4).fit(houses[["size"]], houses["price"])
    ps.save(forest, "model")
    assert "needs a tree or a linear model" in read_error("show model --table")
