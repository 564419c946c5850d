"""What is and is not guaranteed, by simulation in an orthonormal basis with unit noise."""

from typing import NamedTuple

import numpy as np
import pytest

from pathstack import nested_weights
from pathstack.solvers.nested import estimate_guaranteed_gain


class Draws(NamedTuple):
    """Sums of squared errors against the true mean, and estimates, one for each draw."""

    stack: np.ndarray
    best: np.ndarray
    best_without_base: np.ndarray
    bound: np.ndarray
    raw_bound: np.ndarray
    estimate: np.ndarray
    naive_estimate: np.ndarray


def simulate_errors(mean, step, criterion=2.0, tau=1.0, repeats=3000):
    rng, n = np.random.default_rng(0), len(mean)
    dof, rows = np.arange(0, n + 1, step), []
    for _ in range(repeats):
        y = mean + rng.normal(size=n)
        rss = np.append(np.cumsum(y[::-1] ** 2)[::-1], 0)[dof]
        result = nested_weights(rss, dof, 1.0, criterion=criterion, shrinkage=tau)
        factors = np.repeat(np.cumsum(result.weights[::-1])[::-1][1:], step)
        losses = [np.sum((y * (np.arange(n) < d) - mean) ** 2) for d in dof]
        stack = np.sum((factors * y - mean) ** 2)
        barred = 1 + np.argmin((rss + criterion * dof)[1:])
        raw = np.min((dof[1:] - 4 * np.arange(1, len(dof))) ** 2 / (rss[0] - rss[1:]))
        bound = estimate_guaranteed_gain(rss, dof, 1.0, criterion)
        naive = result.rss + 2 * result.dof - n
        rows.append(
            [stack, losses[result.best], losses[barred], bound, raw, result.error - n, naive]
        )
    return Draws(*np.array(rows).T)


def compute_z_score(differences):
    return differences.mean() / differences.std() * np.sqrt(len(differences))


def make_decaying_mean(strength, n=48):
    return strength / np.arange(1, n + 1)


@pytest.mark.parametrize("strength", [0, 3, 10, 40])
@pytest.mark.parametrize(
    ("criterion", "tau", "step"), [(2, 1, 4), (np.log(100), 1, 6), (2, 1.5, 8), (2, 0.5, 3)]
)
def test_the_stack_beats_the_best_single(strength, criterion, tau, step):
    draws = simulate_errors(make_decaying_mean(strength), step, criterion, tau, repeats=1500)
    gain = draws.best - draws.stack
    assert (np.mean(gain != 0) < 0.01 and gain.mean() >= 0) or compute_z_score(gain) > 2


def test_it_fails_if_only_the_stack_may_be_the_baseline():
    draws = simulate_errors(np.r_[np.full(8, 1.6), np.zeros(16)], 8, criterion=np.log(1000))
    assert compute_z_score(draws.stack - draws.best_without_base) > 10
    assert compute_z_score(draws.best - draws.stack) > 2


def test_with_steps_of_one_dimension_the_stack_can_lose_and_the_bound_fails():
    draws = simulate_errors(1000 * 0.25 ** np.arange(5), 1)
    assert compute_z_score(draws.stack - draws.best) > 3
    assert compute_z_score(draws.bound - (draws.best - draws.stack)) > 3


@pytest.mark.parametrize("strength", [0, 3, 10, 40])
def test_the_gain_is_at_least_the_bound(strength):
    draws = simulate_errors(make_decaying_mean(strength), 8)
    assert draws.bound.mean() > 0
    assert compute_z_score(draws.best - draws.stack - draws.bound) > 0


def test_the_bound_needs_its_indicator_when_the_baseline_is_often_chosen():
    draws = simulate_errors(make_decaying_mean(0), 12)
    assert compute_z_score(draws.raw_bound - (draws.best - draws.stack)) > 3


def test_the_gain_is_relatively_largest_at_low_signal():
    weak, strong = (simulate_errors(make_decaying_mean(strength), 8) for strength in (3, 60))
    assert weak.stack.mean() / weak.best.mean() < strong.stack.mean() / strong.best.mean() - 0.05


def test_the_corrected_error_is_unbiased_at_lambda_one_and_the_naive_one_is_not():
    draws = simulate_errors(make_decaying_mean(8), 4, criterion=1.0, repeats=6000)
    assert abs(compute_z_score(draws.estimate - draws.stack)) < 3
    assert compute_z_score(draws.stack - draws.naive_estimate) > 10


def test_the_corrected_error_is_optimistic_under_aic():
    draws = simulate_errors(make_decaying_mean(8), 4, criterion=2.0, repeats=6000)
    assert compute_z_score(draws.stack - draws.estimate) > 3


def test_on_an_order_chosen_from_y_the_formula_fails():
    rng, lost = np.random.default_rng(0), []
    for _ in range(300):  # pure noise, so any fit at all is a loss
        y = np.sort(rng.normal(size=48) ** 2)[::-1]
        rss, dof = np.append(np.cumsum(y[::-1])[::-1], 0)[::4], np.arange(0, 49, 4)
        result = nested_weights(rss, dof, 1.0)
        lost.append(np.sum(np.repeat(np.cumsum(result.weights[::-1])[::-1][1:], 4) ** 2 * y))
    assert np.mean(lost) > 10 * simulate_errors(make_decaying_mean(0), 4, repeats=300).stack.mean()
