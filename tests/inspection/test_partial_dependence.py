import numpy as np
import pytest
from fixed_stacks import TABLE, make_classifier, make_linear, make_stack, make_tree

from pathstack.inspection.partial_dependence import compute_partial_dependence


@pytest.mark.parametrize(
    ("feature", "values"), [(0, [0, 1, 2, 5]), (1, [50, 70, 90]), (2, ["gas", "oil", "wood"])]
)
def test_curve_equals_the_mean_prediction_for_altered_tables(feature, values):
    stack = make_classifier(make_linear([0.2]))
    curve = compute_partial_dependence(stack, stack.encode_table(TABLE), feature)
    tables = [TABLE.assign(**{TABLE.columns[feature]: value}) for value in values]
    np.testing.assert_allclose(curve.means, [stack.predict(each).mean(axis=0) for each in tables])


def test_the_grid_ignores_outliers():
    X = np.zeros((200, 3))
    X[:, 1] = [*range(199), 1e9]
    assert compute_partial_dependence(make_stack(make_tree()), X, 1).grid.max() < 200
