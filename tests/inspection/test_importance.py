import numpy as np
from fixed_stacks import make_linear, make_stack

from pathstack.inspection.importance import compute_importances
from pathstack.models.sum import SumModel


def test_importances_are_shares_of_the_variance():
    expected = np.array([1.0, 0.16, 0.36]) / 1.52
    np.testing.assert_allclose(compute_importances(make_stack(make_linear())), expected)


def test_a_constant_model_has_none():
    assert compute_importances(make_stack(SumModel(np.ones(1)))).tolist() == [0, 0, 0]
