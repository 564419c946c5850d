from dataclasses import replace

import numpy as np
import pytest

from pathstack.models.linear import LinearModel

# A numeric feature, and a feature of two categories; code 2 is an unseen category.
X = np.array([[1.0, 0], [np.nan, 1], [2.0, 2], [0.0, np.nan]])
MODEL = LinearModel(
    intercept=np.array([100.0]),
    coefficients=np.array([[2.0], [0.0]]),
    fill_values=np.array([3.0, 0.0]),
    missing_effects=np.array([[0.5], [0.25]]),
    category_offsets=np.array([-1, 0]),
    category_effects=np.array([[10.0], [20.0], [0.0]]),
    effect_sizes=np.array([1.0, 5.0]),
    shrinkage=np.array([0.5, 0.25]),
)


def test_prediction_handles_missing_values_and_unseen_categories():
    assert MODEL.predict(X)[:, 0].tolist() == [112, 126.5, 104, 100.25]


def test_scaling_and_merging_are_linear():
    merged = LinearModel.merge_models([MODEL.scale_output(0.5), MODEL.scale_output(0.25)])
    np.testing.assert_allclose(merged.predict(X), 0.75 * MODEL.predict(X))
    assert merged.shrinkage == pytest.approx([0.375, 0.1875])
    assert MODEL.scale_output(-2).effect_sizes.tolist() == [2, 10]


def test_shrinkage_is_unknown_if_one_summand_lacks_it():
    assert LinearModel.merge_models([MODEL, replace(MODEL, shrinkage=None)]).shrinkage is None
