import numpy as np
import pytest

from pathstack.solvers.active_set import solve_weights


def draw_problem(seed):
    """Members that are nearly collinear, repeated, unevenly scaled, and may outnumber the rows."""
    rng = np.random.default_rng(seed)
    n, size = rng.choice([8, 200]), rng.integers(1, 30)
    y = rng.normal(size=n)
    Z = y[:, None] * rng.uniform(-0.3, 1, size) + rng.normal(size=(n, 1))
    Z += 10.0 ** rng.integers(-7, 1) * rng.normal(size=(n, size))
    Z = Z[:, rng.integers(0, size, size)] * rng.uniform(0.2, 3, size)
    table = np.column_stack([Z, y]) * 10.0 ** rng.integers(-9, 9)
    return table.T @ table, rng.uniform(0, 0.02, size) * (seed % 2) * (table[:, -1] ** 2).sum()


@pytest.mark.parametrize("constraint", ["nonnegative", "simplex", "ridge"])
def test_weights_meet_the_optimality_conditions(constraint):
    for seed in range(150):
        products, penalty = draw_problem(seed)
        weights = solve_weights(products, constraint, penalty=penalty, bound=0.3)
        slope = (products[-1, :-1] - penalty - products[:-1, :-1] @ weights) / products[-1, -1]
        if constraint == "ridge":
            multiplier = slope @ weights / (weights @ weights)
            assert weights @ weights <= 0.3 + 1e-9
            assert multiplier > -1e-6
            assert abs(multiplier * (weights @ weights - 0.3)) < 1e-6
            assert np.abs(slope - multiplier * weights).max() < 1e-5
            continue
        if constraint == "simplex":
            assert weights.sum() == pytest.approx(1)
            slope -= slope @ weights
        assert weights.min() >= 0
        assert slope.max() < 1e-7
        assert np.abs(slope * weights).max() < 1e-7 * max(weights.max(), 1)
