import numpy as np
import pandas as pd
import pytest

import pathstack as ps


@pytest.mark.parametrize(
    ("labels", "option"),
    [(["low", "mid", "high"], ""), ([False, True], ""), ([2, 10], "--task classification")],
    ids=["text", "boolean", "integer"],
)
def test_classifier_agrees_with_python(run_line, read_table, houses, labels, option):
    X = houses.drop(columns="price")
    y = np.array(labels)[pd.qcut(houses["price"], len(labels), labels=False)]
    X.assign(y=y).to_csv("data.csv", index=False)
    run_line(f"fit data.csv --target y --model tree --cv 3 -o model --oof oof.csv {option}")
    expected = ps.StackedTreeClassifier(cv=3, keep_held_out=True).fit(X, y)
    result = read_table("predict model data.csv")
    probability_names = [f"probability_{label}" for label in sorted(labels)]
    assert list(result) == ["prediction", *probability_names]
    assert result["prediction"].tolist() == expected.predict(X).tolist()
    np.testing.assert_allclose(result[probability_names], expected.predict_proba(X))
    np.testing.assert_allclose(pd.read_csv("oof.csv")[probability_names], expected.oof_prediction_)


def test_numeric_target_is_regression_by_default(run_line, houses):
    houses.assign(price=(houses["price"] > 12).astype(int)).to_csv("data.csv", index=False)
    run_line("fit data.csv --target price --model linear -o model")
    assert type(ps.load("model")) is ps.StackedLinearRegressor


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target town --task regression", "column 'town'"),
        ("--target town --loss poisson", "column 'town'"),
        ("--target town --task classification --loss poisson", "does not apply to classification"),
        ("--target town --task classification --exposure size", "does not apply to classification"),
        ("--target town --task ranking", "--task must be one of"),
        ("--target sold", "holds dates"),
        ("--target key", "neither numbers nor classes"),
    ],
)
def test_target_that_does_not_suit_the_task_is_refused(houses, read_error, options, message):
    houses.assign(key=[f"h{row}" for row in houses.index]).to_csv("data.csv", index=False)
    assert message in read_error(f"fit data.csv {options}")
