import numpy as np

from pathstack.models.additive import AdditiveModel, PiecewiseLinear

X = np.array([[-5.0], [1.0], [9.0], [np.nan]])
FUNCTION = PiecewiseLinear(0, np.array([0.0, 2.0]), np.array([1.0, 3.0]), 7.0, output=1)
MODEL = AdditiveModel(np.array([0.5, 0.0]), (FUNCTION,))


def test_function_is_interpolated_and_constant_beyond_its_knots():
    assert MODEL.predict(X).T.tolist() == [[0.5] * 4, [1, 2, 3, 7]]


def test_functions_with_equal_knots_merge():
    merged = AdditiveModel.merge_models([MODEL, MODEL.scale_output(-3)])
    assert len(merged.functions) == 1
    np.testing.assert_allclose(merged.predict(X), -2 * MODEL.predict(X))
