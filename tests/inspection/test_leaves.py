import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fixed_stacks import make_classifier, make_stack, make_tree
from support import make_numeric_table

import pathstack as ps
from pathstack.inspection.leaves import get_leaves


def test_snapshot():
    assert get_leaves(make_stack(make_tree())).to_dict("split", index=False) == {
        "columns": ["rule", "row_count", "observed_mean", "prediction"],
        "data": [
            ["rooms = 0", 20, 4.25, 4.0],
            ["rooms >= 1 and <= 2 & area <= 80.25", 20, 7.25, 7.0],
            ["rooms >= 1 and <= 2 & area > 80.25 (or missing)", 30, 10.75, 10.5],
            ["rooms >= 3 & fuel is gas", 10, 12.25, 12.0],
            ["rooms >= 3 & fuel is oil, wood", 20, 18.25, 18.0],
        ],
    }


@pytest.mark.parametrize("attribute", ["model", "best"])
def test_each_rule_selects_the_training_rows_of_its_leaf(attribute):
    X, y = make_numeric_table()
    X = pd.DataFrame(X.round(1), columns=list("abcd"))
    stack = ps.StackedTreeRegressor(max_leaf_nodes=6).fit(X, y).stack_
    model = getattr(stack, attribute)
    for leaf in get_leaves(stack, model).itertuples():
        is_selected = X.eval(re.sub(r"(\w) (> \S+) and", r"\1 \2 and \1", leaf.rule))
        assert is_selected.sum() == leaf.row_count
        assert y[is_selected].mean() == pytest.approx(leaf.observed_mean)
        np.testing.assert_allclose(stack.predict(X[is_selected], model=model), leaf.prediction)


def test_a_classifier_has_the_class_and_its_probabilities():
    leaves = get_leaves(make_classifier(replace(make_tree(), intercept=np.array([-10.0]))))
    assert leaves["prediction"].tolist() == ["no", "no", "yes", "yes", "yes"]
    assert leaves["probability_yes"][2] == pytest.approx(1 / (1 + np.exp(-0.5)))


def test_a_tree_without_observed_means_gives_nan():
    leaves = get_leaves(make_stack(replace(make_tree(), observed_mean=None, row_count=None)))
    assert leaves["observed_mean"].isna().all()
    assert leaves["row_count"].sum() == 100
