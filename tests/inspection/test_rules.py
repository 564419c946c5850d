import numpy as np
import pytest
from fixed_stacks import make_classifier, make_linear, make_stack, make_tree

from pathstack.inspection.rules import format_rules
from pathstack.losses.tweedie import TweedieLoss

SNAPSHOT = """\
all rows: 10.0 [100 rows]
|  rooms = 0: 4.0 [20 rows]
|  rooms >= 1: 11.5 [80 rows]
|  |  rooms <= 2: 9.0 [50 rows]
|  |  |  area <= 80.25: 7.0 [20 rows]
|  |  |  area > 80.25 (or missing): 10.5 [30 rows]
|  |  rooms >= 3: 16.0 [30 rows]
|  |  |  fuel is gas: 12.0 [10 rows]
|  |  |  fuel is oil, wood: 18.0 [20 rows]"""


def test_snapshot():
    assert format_rules(make_stack(make_tree()), None) == SNAPSHOT


def test_depth_limit_counts_the_hidden_leaves():
    lines = format_rules(make_stack(make_tree()), 1).splitlines()
    assert lines[2:] == ["|  rooms >= 1: 11.50 [80 rows, 4 leaves below]", "Shown to depth 1."]


def test_under_a_link_an_inner_node_has_the_mean_prediction_of_its_leaves():
    raw, weights = np.array([0.4, 0.7, 1.05, 1.2, 1.8]), np.array([0.2, 0.2, 0.3, 0.1, 0.2])
    rates = format_rules(make_stack(make_tree(0.1), loss=TweedieLoss(1.0)), 0)
    assert rates.startswith(f"all rows: {weights @ np.exp(raw):.2f} [")
    classes = format_rules(make_classifier(make_tree(-0.1)), 0)
    assert classes.startswith(f"all rows: no (p = {weights @ (1 / (1 + np.exp(-raw))):.3f}) [")


def test_another_model_type_is_refused():
    with pytest.raises(ValueError, match=r"Only a single tree .* a linear model in 3 features"):
        format_rules(make_stack(make_linear()), 2)
