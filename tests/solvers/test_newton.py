"""Newton's weights against a general-purpose optimiser."""

import numpy as np
import pytest
from scipy import optimize

from pathstack.losses.log_loss import LogLoss
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.response_scale import ResponseScaleLoss
from pathstack.losses.tweedie import TweedieLoss
from pathstack.solvers.base import WeightConstraint
from pathstack.solvers.weights import combine_members, fit_stack_weights

LOSSES = [LogLoss(2), LogLoss(3), TweedieLoss(1.0), TweedieLoss(2.0), QuantileLoss(0.8)]


def draw_members(loss, n_rows=800):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(n_rows, loss.n_outputs))
    if loss.is_classification:
        scores = np.hstack([0 * truth, truth]) if loss.n_outputs == 1 else truth
        y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1).astype(float)
    else:
        y = rng.gamma(3, np.exp(truth[:, 0]) / 3)
    members = [scale * truth + noise * rng.normal(size=truth.shape) for scale, noise in
               [(0, 0), (0.5, 0.2), (1, 0.7), (-1, 1), (1, 0.5)]]  # fmt: skip
    return np.stack(members, axis=1), loss.encode_target(y), rng.uniform(0.5, 1.5, n_rows)


@pytest.mark.parametrize("constraint", ["nonnegative", "simplex", "ridge"])
@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_loss_is_as_low_as_slsqp_finds(loss, constraint):
    predictions, target, weights = draw_members(loss)
    options = WeightConstraint(constraint, 0.3, shrink_to_baseline=False)
    solution = fit_stack_weights(predictions, target, weights, loss, options)

    def compute_mean_loss(x):
        raw = np.einsum("imk,m->ik", predictions[:, 1:], x[:4]) + x[4:]
        return np.average(loss.compute_loss(target, raw), weights=weights)

    limits = {
        "nonnegative": lambda x: x[:4],
        "simplex": lambda x: np.r_[x[:4], 1 - x[:4].sum()],
        "ridge": lambda x: 0.3 - x[:4] @ x[:4],
    }[constraint]
    start = np.full(4 + loss.n_outputs, 0.1)
    peer = optimize.minimize(compute_mean_loss, start, constraints={"type": "ineq", "fun": limits})
    ours = np.r_[solution.weights[1:], solution.intercept]
    assert np.min(limits(ours)) > -1e-9
    assert compute_mean_loss(ours) < peer.fun * 1.001


def test_separable_classes_give_confident_but_bounded_probabilities():
    loss, target = LogLoss(2), np.arange(100.0)[:, None] % 2
    predictions = np.stack([0 * target, target - 0.5], axis=1)
    solution = fit_stack_weights(predictions, target, np.ones(100), loss, WeightConstraint())
    probabilities = loss.apply_inverse_link(combine_members(predictions, solution))
    assert 0.98 < probabilities.max() < 0.999


def test_response_scale_weights_mix_in_the_baseline_to_avoid_zero_probabilities():
    loss, target = ResponseScaleLoss(LogLoss(2)), np.arange(200.0)[:, None] % 2
    member = target.copy()
    member[:10] = 1 - member[:10]
    predictions = np.stack([np.full_like(target, 0.5), member], axis=1)
    constraint = WeightConstraint("simplex", shrink_to_baseline=False)
    solution = fit_stack_weights(predictions, target, np.ones(200), loss, constraint)
    np.testing.assert_allclose(solution.weights, [0.1, 0.9], atol=0.01)
    assert not solution.intercept.any()
