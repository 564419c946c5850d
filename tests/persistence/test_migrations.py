"""The files of format 1, which are never regenerated, work as they did when they were saved."""

import sqlite3
from contextlib import closing
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import pathstack as ps

DIRECTORY = Path(__file__).parents[1] / "saved" / "format-1"
ROWS = pd.read_csv(DIRECTORY / "rows.csv")
NAMES = ["tree", "linear", "forest", "stack", "blend"]


def load_case(name):
    """Return the model, and the predictions and interval ends that its release gave."""
    return ps.load(DIRECTORY / f"{name}.pathstack"), pd.read_csv(DIRECTORY / f"{name}.csv").values


@pytest.mark.parametrize("name", NAMES)
def test_predictions_are_unchanged_also_after_saving_again(name, tmp_path):
    model, expected = load_case(name)
    ps.save(model, tmp_path / "upgraded")
    for each in (model, ps.load(tmp_path / "upgraded")):
        actual = np.column_stack([each.predict(ROWS), each.predict_interval(ROWS)])
        np.testing.assert_allclose(actual, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "error"), [("tree", 2.8941815699), ("stack", 0.6509363933), ("blend", 0.2618707958)]
)
def test_summary_reports_the_saved_error(name, error):
    summary = load_case(name)[0].summary()
    assert summary.to_dict()["errors"]["stack"] == pytest.approx(error)
    assert f"{error**0.5:.4g}" in summary


@pytest.mark.parametrize("name", NAMES)
def test_plots_are_drawn(name):
    model = load_case(name)[0]
    specific = {"tree": ["tree"], "linear": ["coefficients", "shrinkage"]}.get(name, [])
    for kind in ("path", "members", "predictions", "importance", *specific):
        axes = model.plot(kind)
        assert axes.has_data() or axes.texts
        plt.close("all")


@pytest.mark.parametrize("name", ["tree", "linear", "forest", "blend"])
def test_sql_gives_the_saved_predictions(name):
    model, expected = load_case(name)
    with closing(sqlite3.connect(":memory:")) as connection:
        ROWS.to_sql("rows", connection)
        actual = connection.execute(ps.to_sql(model, table="rows", dialect="sqlite")).fetchall()
    np.testing.assert_allclose(np.ravel(actual), expected[:, 0], rtol=1e-9)
