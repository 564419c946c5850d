import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, softmax

import pathstack as ps

N_ROWS = 4_000


@pytest.fixture
def scores():
    """Two independent halves of the true raw prediction, and noise."""
    return np.random.default_rng(0).normal(0, 0.7, (N_ROWS, 3))


@pytest.mark.parametrize(
    ("loss", "inverse_link", "family"),
    [("poisson", np.exp, sm.families.Poisson()), ("log_loss", expit, sm.families.Binomial())],
)
def test_weights_equal_a_glm_on_the_link_scale(scores, loss, inverse_link, family):
    rng, mean = np.random.default_rng(1), inverse_link(scores[:, :2].sum(axis=1))
    y = rng.poisson(mean) if loss == "poisson" else rng.binomial(1, mean)
    result = ps.blend(inverse_link(scores[:, :2]), y, loss=loss)
    expected = sm.GLM(y, sm.add_constant(scores[:, :2]), family).fit().params
    np.testing.assert_allclose([result.intercept, *result.weights], expected, atol=5e-3)


def test_multiclass_blend_has_one_weight_per_model():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(N_ROWS, 2, 3))
    y = (scores[:, 0] + rng.gumbel(size=(N_ROWS, 3))).argmax(axis=1)
    names = [f"{model}[{label}]" for model in ("signal", "noise") for label in range(3)]
    table = pd.DataFrame(softmax(scores, axis=2).reshape(N_ROWS, -1), columns=names)
    result = ps.blend(table, y, loss="log_loss")
    assert result.stack_.members.label == ("mean", "signal", "noise")
    np.testing.assert_allclose(result.weights, [1, 0], atol=0.07)
    expected = softmax(result.intercept + result.weights @ scores, axis=1)
    np.testing.assert_allclose(result.predict_proba(table), expected)


def test_quantile_blend_has_the_nominal_coverage(scores):
    y = scores.sum(axis=1)
    result = ps.blend(scores[:, :2], y, loss="quantile", quantile=0.9)
    np.testing.assert_allclose(result.weights, 1, atol=0.07)
    assert np.mean(y <= result.predict(scores[:, :2])) == pytest.approx(0.9, abs=0.01)


def test_probabilities_of_zero_and_one_give_finite_scores(scores):
    y = scores[:, 0] + scores[:, 1] > 0
    votes = 1.0 * (scores > 0)
    probabilities = ps.blend(votes, y, loss="log_loss").predict_proba(votes)
    assert 1e-4 < probabilities.min() < 0.1


@pytest.mark.parametrize(
    ("loss", "n_classes", "n_columns", "value", "message"),
    [
        ("poisson", 2, 2, -1.0, "'x1' holds -1, .* non-negative"),
        ("log_loss", 2, 2, 1.5, "'x1' holds 1.5, .* between 0 and 1"),
        ("log_loss", 3, 4, 0.3, "3 consecutive columns"),
        ("log_loss", 3, 3, 0.9, "from 'x0' sum to 1.57"),
        ("squared_error", 2, 2, np.nan, "'x1' has 1 missing value"),
    ],
)
def test_invalid_predictions_are_refused(loss, n_classes, n_columns, value, message):
    predictions = np.full((30, n_columns), 1 / 3)
    predictions[5, 1] = value
    with pytest.raises(ValueError, match=message):
        ps.blend(predictions, np.arange(30) % n_classes, loss=loss)
