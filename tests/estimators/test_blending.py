import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear
from scipy.special import expit, logit, softmax
from sklearn.metrics import log_loss, mean_pinball_loss

from pathstack import blend, load, nested_weights, save


def make_predictions(row_count=300, model_count=8):
    rng = np.random.default_rng(0)
    truth = 10 + rng.normal(size=row_count)
    noise = rng.normal(size=(row_count, model_count)) * rng.uniform(0.3, 2, model_count)
    noise += rng.normal(size=(row_count, 1))
    return truth[:, None] + noise, truth + 0.3 * rng.normal(size=row_count)


@pytest.mark.parametrize("shape", [(300, 8), (12, 30)])
def test_weights_solve_non_negative_least_squares(shape):
    P, y = make_predictions(*shape)
    weights = np.linspace(0.2, 2, len(y))
    mean, roots = np.average(y, weights=weights), np.sqrt(weights)
    expected = lsq_linear((P - mean) * roots[:, None], (y - mean) * roots, (0, np.inf), "bvls").x
    result = blend(P, y, sample_weight=weights)
    np.testing.assert_allclose(result.weights, expected, atol=1e-7)
    np.testing.assert_allclose(result.predict(P), result.intercept + P @ result.weights)
    assert result.intercept == pytest.approx(mean * (1 - expected.sum()))


def test_simplex_weights_sum_to_one_and_are_optimal():
    P, y = make_predictions()
    result = blend(P, y, constraint="simplex")
    gradient = P.T @ (y - P @ result.weights)
    assert result.weights.sum() == pytest.approx(1)
    assert result.intercept == pytest.approx(0, abs=1e-9)
    assert np.allclose(gradient[result.weights > 0], gradient.max())


def test_ridge_weights_respect_their_bound():
    P, y = make_predictions()
    assert np.sum(blend(P, y, constraint="ridge", bound=0.01).weights ** 2) == pytest.approx(0.01)
    scores = blend(P, y, constraint="ridge").summary().scores
    assert scores.stack < scores.best


def test_nested_in_sample_fits_get_the_closed_form_weights():
    X, y = make_predictions(60)
    design = np.column_stack([np.ones(60), X])
    fits = np.array([design[:, :k] @ np.linalg.lstsq(design[:, :k], y)[0] for k in (1, 3, 6, 9)])
    expected = nested_weights(((fits - y) ** 2).sum(axis=1), [1, 3, 6, 9], 0.2, criterion=1)
    result = blend(fits[1:].T, y, dof=[3, 6, 9], noise_variance=0.2)
    np.testing.assert_allclose(result.weights, expected.weights[1:], atol=1e-8)


def test_summary_says_whether_blending_helps():
    P, y = make_predictions(3000)
    assert "Stacking helps" in blend(P, y).summary()
    one_accurate = np.column_stack([y + 0.01 * (P[:, 0] - P[:, 1]), y + P[:, 2] - P[:, 3]])
    assert "Stacking helps" not in blend(one_accurate, y).summary()


def test_repeated_predictions_are_not_taken_for_groups():
    P, y = make_predictions(40)
    rows = np.repeat(np.arange(40), 8)
    y = y[rows] + 0.01 * np.random.default_rng(1).normal(size=320)
    assert blend(P[rows], y).stack_.validation.scheme == "shuffled"
    assert blend(P[rows], y, groups=rows).stack_.validation.scheme == "grouped"


def test_explicit_bounds_limit_the_predictions():
    P, y = make_predictions()
    predictions = blend(P, y, bounds=(9.5, 10.5)).predict(P)
    assert (predictions.min(), predictions.max()) == (9.5, 10.5)


def test_probabilities_are_blended_as_log_odds(tmp_path):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3000, 2))
    y = np.where(rng.random(3000) < expit(scores @ [1.5, 0.5]), "yes", "no")
    save(blend(expit(scores), y, loss="log_loss"), tmp_path / "blend")
    result = load(tmp_path / "blend")
    np.testing.assert_allclose(result.weights, [1.5, 0.5], atol=0.15)
    log_odds = logit(result.predict_proba(expit(scores))[:, 1])
    np.testing.assert_allclose(log_odds, result.intercept + scores @ result.weights, atol=1e-6)
    assert set(result.predict(expit(scores))) == {"no", "yes"}


def test_multiclass_blend_has_one_weight_per_model():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2000, 2, 3))
    y = (scores[:, 0] + rng.gumbel(size=(2000, 3))).argmax(axis=1)
    P = softmax(scores, axis=2).reshape(2000, 6)
    result = blend(P, y, loss="log_loss")
    np.testing.assert_allclose(result.weights, [1, 0], atol=0.15)
    assert log_loss(y, result.predict_proba(P)) < 1.001 * log_loss(y, P[:, :3])


def test_rates_are_blended_on_the_log_scale():
    rng = np.random.default_rng(0)
    rates, exposure = np.exp(rng.normal(size=(2000, 2))), rng.uniform(1, 3, 2000)
    y = rng.poisson(exposure * rates[:, 0] ** 0.7 * rates[:, 1] ** 0.3)
    result = blend(rates, y, loss="poisson", exposure=exposure)
    np.testing.assert_allclose(result.weights, [0.7, 0.3], atol=0.06)
    assert result.predict(rates, exposure=exposure).sum() == pytest.approx(y.sum())


def test_quantile_blend_beats_each_column():
    P, y = make_predictions(1000)
    predictions = blend(P, y, loss="quantile", quantile=0.9).predict(P)
    assert np.mean(y <= predictions) == pytest.approx(0.9, abs=0.02)
    losses = [mean_pinball_loss(y, column, alpha=0.9) for column in (predictions, *P.T)]
    assert np.argmin(losses) == 0


@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, "'b' has 1 missing value"), (np.inf, "'b'.* inf in row 3")]
)
def test_missing_prediction_is_refused(value, message):
    P, y = make_predictions(model_count=2)
    P[3, 1] = value
    with pytest.raises(ValueError, match=message):
        blend(pd.DataFrame(P, columns=["a", "b"]), y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bound": 1}, "constraint='ridge'"),
        ({"bounds": (0.2, 0.8), "loss": "log_loss"}, "bounds requires a regression loss"),
        ({"noise_variance": 1}, "requires dof"),
        ({"dof": [1, 2]}, "dof must be 8"),
        ({"dof": [1] * 8, "loss": "gamma"}, "dof requires loss='squared_error'"),
    ],
)
def test_invalid_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        blend(*make_predictions(), **options)
