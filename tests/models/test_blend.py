import numpy as np

import pathstack as ps
from pathstack.models.blend import BlendModel


def test_predictions_are_clipped_transformed_and_imputed():
    model = BlendModel(np.ones(1), np.array([[2.0]]), "logit", 0.1, np.array([0.5]), np.ones(1))
    actual = model.predict(np.array([[0.75], [0.0], [1.0], [np.nan]]))[:, 0]
    np.testing.assert_allclose(actual, 1 + 2 * np.array([np.log(3), -np.log(9), np.log(9), 0.5]))


def test_saved_blend_predicts_the_same(tmp_path):
    rng = np.random.default_rng(0)
    rates = rng.gamma(2.0, size=(200, 2))
    result = ps.blend(rates, rng.poisson(rates.mean(axis=1)), loss="poisson")
    ps.save(result, tmp_path / "blend")
    np.testing.assert_array_equal(ps.load(tmp_path / "blend").predict(rates), result.predict(rates))
