import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fixed_stacks import SCHEMA, make_classifier, make_linear, make_stack, make_tree
from support import make_mixed_table

import pathstack as ps
from pathstack.data.schema import Column
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.tweedie import TweedieLoss
from pathstack.report.summary import Summary
from pathstack.results import Members, Scores, Theory, Validation

SNAPSHOT_DIRECTORY = Path(__file__).parent / "snapshots"
NESTED = {
    "members": Members.from_labels(
        "ordered", ["mean", "+ rooms", "+ area", "+ fuel"], [1, 2, 4, 6], [1600, 700, 400, 390]
    ),
    "weights": np.array([0.05, 0.15, 0.8, 0]),
    "errors": np.array([16, 7.2, 4.3, 4.4]),
    "best_member": 2,
    "reference": None,
}
STACKS = {
    "tree": make_stack(make_tree()),
    "linear_without_folds": make_stack(
        make_linear(),
        scores=Scores(4.2, 4.3, 16.0, np.nan, np.nan, "in-sample error plus a penalty"),
        theory=Theory(2.0, 4.1, "given", "", 0.05),
        validation=None,
        **NESTED,
    ),
    "binary": make_classifier(make_linear()),
    "multiclass": make_classifier(make_linear([1.0, 3.0, -4.0]), "abc"),
    "poisson_grouped": make_stack(
        make_linear(),
        loss=TweedieLoss(1.0),
        uses_exposure=True,
        metrics={"actual_total": 2000.0, "predicted_total": 2010.0},
        validation=Validation("grouped", "Each fold is tested on new groups.", 2.5),
        **NESTED,
    ),
    "quantile": make_stack(make_tree(), loss=QuantileLoss(0.9), metrics={"coverage": 0.893}),
}
RELEASED_KEYS = {
    "title", "target", "rows", "verdict", "errors", "margins", "method", "model", "best_single",
    "members", "columns", "theory", "notes", "intercept", "coefficients",
}  # fmt: skip


@pytest.mark.parametrize("name", STACKS)
def test_snapshot(name):
    summary = Summary(STACKS[name])
    assert f"{summary}\n" == (SNAPSHOT_DIRECTORY / f"{name}.txt").read_text(encoding="utf-8")
    assert json.loads(json.dumps(summary.to_dict(), allow_nan=False)) == summary.to_dict()


def test_to_dict_keeps_the_released_keys():
    content = Summary(STACKS["linear_without_folds"]).to_dict()
    assert content.keys() >= RELEASED_KEYS
    assert content["columns"][1] == {"name": "area", "kind": "numeric", "levels": 0, "gaps": 10}
    assert content["theory"]["uncovered"] == ""
    assert content["margins"] == {"best_single": None, "base": None}


def test_to_dict_has_the_measures_of_each_loss():
    contents = {name: Summary(stack).to_dict() for name, stack in STACKS.items()}
    assert contents["tree"]["metrics"] == {"rmse": 2.0, "mse": 4.0, "mae": 1.5, "r2": 0.75}
    assert contents["tree"]["reference"] == {"name": "the pruned tree", "error": 5, "margin": 0.5}
    assert contents["binary"]["confusion"] == [[40, 10], [11, 40]]
    assert contents["binary"]["odds_ratios"]["rooms"] == pytest.approx(np.exp(0.5))
    assert contents["multiclass"]["odds_ratios"]["b"]["rooms"] == pytest.approx(np.e)
    assert contents["poisson_grouped"]["validation"]["shuffled_error"] == 2.5
    assert contents["quantile"]["metrics"]["pinball_loss"] == 4.0


def test_notes_name_the_columns_that_were_left_out():
    unused = (Column("id", "identifier"), Column("mail", "identifier"), Column("blank", "empty"))
    schema = replace(SCHEMA, columns=(*SCHEMA.columns, *unused))
    summary = Summary(make_stack(make_tree(), schema=schema))
    assert "Column 'blank' was left out: all values are missing." in summary
    assert "Columns 'id', 'mail' were left out" in summary


def test_every_estimator_reports_its_accuracy_first(fitted):
    summary = fitted.summary()
    assert str(summary).splitlines()[2].startswith(f"RMSE {np.sqrt(summary.scores.stack):.4g}")
    assert fitted.model_.describe_size() in summary
    assert "<table>" in summary._repr_html_()


def test_r2_is_labelled_when_the_baseline_is_not_the_mean():
    assert (
        "R2 over baseline"
        in ps.StackedLinearRegressor(force=["size"]).fit(*make_mixed_table()).summary()
    )


def test_an_exact_fit_is_a_tie():
    x = np.arange(100.0)
    assert "ties with" in ps.StackedLinearRegressor().fit(x[:, None], x).summary().verdict
