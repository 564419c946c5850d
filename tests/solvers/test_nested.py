import numpy as np
import pytest
from scipy.optimize import isotonic_regression, lsq_linear

from pathstack import nested_weights


def draw_path(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 8)
    gains = rng.exponential(6, size) * rng.choice([0.1, 1, 10], size)
    dof = np.cumsum([1, *rng.integers(1, 6, size)]).astype(float)
    return 500 + gains.sum() - np.cumsum([0, *gains]), dof, rng.uniform(0.3, 2)


def solve_by_brute_force(rss, dof, noise, criterion, tau):
    """One convex program for each largest member, in the members' own weights."""
    gains, added, best = -np.diff(rss), dof[1:] - dof[0], (rss[0], np.zeros(len(rss) - 1))
    for top in range(1, len(rss)):
        fits = np.triu(np.ones((len(gains), top))) * np.sqrt(gains)[:, None]
        target = np.sqrt(gains) - tau * noise * np.diff(dof) / np.sqrt(gains)
        alpha = lsq_linear(fits, target, (0, np.inf), method="bvls", tol=1e-14).x
        value = rss[-1] + np.sum((np.sqrt(gains) - fits @ alpha) ** 2)
        value += 2 * tau * noise * alpha @ added[:top]
        value += max(criterion - tau, 0) ** 2 / criterion * noise * added[top - 1]
        if value < best[0] - 1e-10:
            best = value, np.pad(alpha, (0, len(gains) - top))
    return best[1]


@pytest.mark.parametrize(("criterion", "tau"), [(2, 1), (1, 1), (6, 1), (2, 0.5), (1, 1.5)])
def test_closed_form_equals_brute_force(criterion, tau):
    for seed in range(60):
        rss, dof, noise = draw_path(seed)
        result = nested_weights(rss, dof, noise, criterion=criterion, shrinkage=tau)
        assert (
            np.abs(result.weights[1:] - solve_by_brute_force(rss, dof, noise, criterion, tau)).max()
            < 1e-8
        )
        assert result.weights.sum() == pytest.approx(1)
        assert result.weights[1:].sum() < 1
        assert result.best == np.argmin(rss + criterion * noise * dof)
        assert result.dof == pytest.approx(result.weights @ dof)
        assert result.dimension == dof[np.flatnonzero(result.weights)[-1]]


def test_gamma_equals_the_min_max_formula():
    for seed in range(100):
        rss, dof, noise = draw_path(seed)
        expected = [
            noise
            * min(
                max((dof[i] - dof[j]) / (rss[j] - rss[i]) for j in range(k))
                for i in range(k, len(rss))
            )
            for k in range(1, len(rss))
        ]
        np.testing.assert_allclose(nested_weights(rss, dof, noise).gamma, expected, rtol=1e-8)


@pytest.mark.parametrize("size", [3, 40, 5_000])
def test_gamma_of_a_long_path_equals_isotonic_regression(size):
    rng = np.random.default_rng(size)
    gains = rng.exponential(size=size) * np.linspace(9, 0.1, size)
    added = rng.integers(1, 4, size)
    result = nested_weights(np.cumsum([0, *gains[::-1]])[::-1], np.cumsum([1, *added]), 1.0)
    expected = isotonic_regression(added / gains, weights=gains).x
    np.testing.assert_allclose(result.gamma, expected, rtol=1e-8)


def test_of_tied_members_the_first_takes_the_weight():
    result = nested_weights([100, 20, 20, 20], [1, 2, 2, 3], 1.0)
    assert result.best == 1
    assert result.weights[2:].tolist() == [0, 0]


def test_without_noise_a_perfect_member_takes_everything():
    assert nested_weights([10, 4, 0], [1, 2, 3], 0.0).weights.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("rss", "dof", "noise", "message"),
    [
        ([5, 6], [1, 2], 1, "not nested"),
        ([6, 5], [2, 1], 1, "not nested"),
        ([6, np.nan], [1, 2], 1, "finite"),
        ([6, 5], [1], 1, "one entry per member"),
        ([6, 5], [1, 2], -1, "noise_variance"),
    ],
)
def test_bad_paths_are_refused(rss, dof, noise, message):
    with pytest.raises(ValueError, match=message):
        nested_weights(rss, dof, noise)
