import numpy as np
import pandas as pd

import pathstack as ps


def test_blend_agrees_with_python_and_predicts(read_json, read_table):
    rng = np.random.default_rng(0)
    y = rng.normal(size=100)
    predictions = pd.DataFrame(y[:, None] + rng.normal(size=(100, 3))).add_prefix("model")
    predictions.assign(y=y).to_csv("oof.csv", index=False)
    expected = ps.blend(predictions, y, constraint="simplex")
    summary = read_json("blend oof.csv --target y --constraint simplex -o blend")
    np.testing.assert_allclose(list(summary["coefficients"].values()), expected.weights)
    result = read_table("predict blend oof.csv")["prediction"]
    np.testing.assert_allclose(result, expected.predict(predictions))


def test_blend_of_class_probabilities(run_line, read_table, read_error):
    rng = np.random.default_rng(0)
    probabilities = pd.DataFrame(rng.uniform(size=(200, 2)), columns=["a", "b"])
    y = np.where(rng.uniform(size=200) < probabilities["a"], "yes", "no")
    probabilities.assign(y=y).to_csv("oof.csv", index=False)
    assert "Pass --loss log_loss" in read_error("blend oof.csv --target y")
    run_line("blend oof.csv --target y --loss log_loss -o blend")
    expected = ps.blend(probabilities, y, loss="log_loss").predict_proba(probabilities)
    result = read_table("predict blend oof.csv")["probability_yes"]
    np.testing.assert_allclose(result, expected[:, 1])
