"""Each loss against scikit-learn's metrics and against numerical derivatives."""

import numpy as np
import pytest
from sklearn import metrics

from pathstack.losses.log_loss import LogLoss, expand_probabilities
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.response_scale import ResponseScaleLoss
from pathstack.losses.squared_error import SquaredError
from pathstack.losses.tweedie import TweedieLoss

SMOOTH_LOSSES = [
    SquaredError(),
    LogLoss(2),
    LogLoss(4),
    TweedieLoss(1.0),
    TweedieLoss(1.5),
    TweedieLoss(2.0),
    QuantileLoss(0.9, smoothing=0.3),
]


def draw_problem(loss, n_rows=60):
    rng = np.random.default_rng(0)
    if loss.is_classification:
        y = rng.integers(0, max(loss.n_outputs, 2), n_rows).astype(float)
    else:
        y = rng.gamma(2, size=n_rows) * (rng.random(n_rows) < 0.7) + (loss.name == "gamma")
    return y, loss.encode_target(y), rng.normal(size=(n_rows, loss.n_outputs))


@pytest.mark.parametrize("loss", [*SMOOTH_LOSSES[:-1], QuantileLoss(0.9)], ids=repr)
def test_loss_equals_scikit_learn_metric(loss):
    y, target, raw = draw_problem(loss)
    mean = loss.apply_inverse_link(raw)
    if loss.is_classification:
        expected = metrics.log_loss(y, expand_probabilities(mean))
    elif loss.name == "quantile":
        expected = metrics.mean_pinball_loss(y, mean, alpha=0.9)
    else:
        expected = metrics.mean_tweedie_deviance(y, mean, power=getattr(loss, "power", 0))
    assert loss.compute_loss(target, raw).mean() == pytest.approx(expected)
    np.testing.assert_allclose(loss.apply_inverse_link(loss.apply_link(mean)), mean)


@pytest.mark.parametrize("loss", SMOOTH_LOSSES, ids=repr)
def test_derivatives_equal_finite_differences(loss):
    _, target, raw = draw_problem(loss)
    gradient, hessian = loss.compute_gradient_hessian(target, raw)
    scale, step = 0.5 if loss.is_deviance else 1.0, 1e-4
    for output, direction in enumerate(np.eye(loss.n_outputs)):
        below, at, above = (
            scale * loss.compute_loss(target, raw + k * step * direction) for k in (-1, 0, 1)
        )
        np.testing.assert_allclose(gradient[:, output], (above - below) / (2 * step), atol=1e-6)
        np.testing.assert_allclose(
            hessian[:, output], (above - 2 * at + below) / step**2, atol=1e-5
        )


@pytest.mark.parametrize("inner", [LogLoss(2), TweedieLoss(1.5)], ids=repr)
def test_response_scale_gradient_equals_finite_differences(inner):
    loss, (_, target, raw) = ResponseScaleLoss(inner), draw_problem(inner)
    mean = inner.apply_inverse_link(raw)
    expected = (
        loss.compute_loss(target, mean + 1e-6) - loss.compute_loss(target, mean - 1e-6)
    ) / 2e-6
    np.testing.assert_allclose(loss.compute_gradient_hessian(target, mean)[0][:, 0], expected, 1e-5)


@pytest.mark.parametrize("loss", [*SMOOTH_LOSSES[:-1], QuantileLoss(0.9)], ids=repr)
def test_intercept_minimizes_the_weighted_loss(loss):
    _, target, shifts = draw_problem(loss)
    weights = np.linspace(0.2, 2, len(target))
    intercept = loss.fit_intercept_only(target, weights)
    optimum = weights @ loss.compute_loss(target, intercept[None])
    for shift in 0.05 * shifts[:10]:
        assert optimum <= weights @ loss.compute_loss(target, (intercept + shift)[None]) + 1e-12


def test_absent_class_gets_half_a_row():
    loss = LogLoss(3)
    intercept = loss.fit_intercept_only(loss.encode_target(np.arange(49.0) % 2), np.ones(49))
    assert loss.apply_inverse_link(intercept)[2] == pytest.approx(0.01, rel=0.02)
