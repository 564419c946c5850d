"""Constrained least squares from a Gram matrix.

`gram` is Z'WZ for Z = [members - baseline, y - baseline], so the target comes last. The weights a
minimise

    a'Ga - 2 (c - penalty)'a

where G is the members' block and c holds their inner products with the target. `penalty` is the
noise variance times each member's degrees of freedom for in-sample fits, and otherwise 0.
"""

import numpy as np

from pathstack.utils.arrays import FloatArray, IntArray

CONSTRAINTS = ("nonnegative", "simplex", "ridge")
_TOLERANCE = 1e-12  # on gradients, once the members and the target have unit norm
_JITTER = 1e-14  # keeps the system solvable when members are linearly dependent


def compute_stack_rss(gram: FloatArray, weights: FloatArray) -> float:
    """Return the residual sum of squares of baseline + sum(weights * (members - baseline))."""
    contrast = np.append(weights, -1.0)
    return max(float(contrast @ gram @ contrast), 0.0)


def compute_member_rss(gram: FloatArray) -> FloatArray:
    """Return the residual sum of squares of each member alone."""
    return np.maximum(np.diag(gram)[:-1] - 2 * gram[-1, :-1] + gram[-1, -1], 0.0)


def solve_weights(
    gram: FloatArray,
    constraint: str = "nonnegative",
    *,
    penalty: FloatArray | float = 0.0,
    bound: float = 1.0,
    start: FloatArray | None = None,
) -> FloatArray:
    """Return optimal weights: non-negative; also summing to 1; or with sum of squares <= bound."""
    hessian, moments = gram[:-1, :-1], gram[-1, :-1] - penalty
    if constraint == "ridge":
        return solve_ridge(hessian, moments, np.array([bound]))[0]
    target_norm = np.sqrt(gram[-1, -1]) or 1.0
    norms = np.sqrt(np.maximum(np.diag(hessian), 0.0))
    norms = np.where(norms > 0, norms, target_norm)
    equality = target_norm / norms if constraint == "simplex" else None
    if start is None:
        start = np.zeros(len(moments))
        if equality is not None:
            start[np.argmin(np.diag(hessian) - 2 * moments)] = 1.0
    scaled = _run_active_set(
        hessian / np.outer(norms, norms),
        moments / (norms * target_norm),
        equality,
        start * norms / target_norm,
    )
    return scaled * target_norm / norms


def _run_active_set(
    hessian: FloatArray, moments: FloatArray, equality: FloatArray | None, x: FloatArray
) -> FloatArray:
    """Run Lawson and Hanson's method from a feasible `x`, keeping `equality @ x == 1` if given."""
    is_free, entering = x > 0, -1
    for _ in range(20 * len(x) + 20):
        free = np.flatnonzero(is_free)
        candidate, multiplier = _find_stationary_point(hessian, moments, equality, free)
        is_blocking = candidate <= 0
        if is_blocking.any():  # step to where the first weight reaches zero
            current = x[free]
            steps = current[is_blocking] / np.maximum((current - candidate)[is_blocking], 1e-300)
            leaving = free[is_blocking][np.argmin(steps)]
            if leaving == entering and steps.min() == 0:  # its gradient was rounding error
                break
            x[free] = np.maximum(current + steps.min() * (candidate - current), 0.0)
            x[leaving], is_free[leaving] = 0.0, False
            continue
        x[free] = candidate
        descent = moments - candidate @ hessian[free]
        if equality is not None:
            descent -= multiplier * equality
        descent[free] = 0.0
        if descent.max() <= _TOLERANCE:
            break
        entering = int(np.argmax(descent >= descent.max() * (1 - 1e-9)))  # the first of any ties
        is_free[entering] = True
    return x


def _find_stationary_point(
    hessian: FloatArray, moments: FloatArray, equality: FloatArray | None, free: IntArray
) -> tuple[FloatArray, float]:
    """Return the optimum over the `free` weights, and the equality's Lagrange multiplier."""
    size = len(free)
    system = np.zeros((size + 1, size + 1))
    system[:size, :size] = hessian[free[:, None], free]
    system.flat[:: size + 2] += _JITTER
    if equality is None:
        system[size, size] = 1.0
    else:
        system[size, :size] = system[:size, size] = equality[free]
    solution = np.linalg.solve(system, np.append(moments[free], 1.0))
    return solution[:size], float(solution[size])


def solve_ridge(hessian: FloatArray, moments: FloatArray, bounds: FloatArray) -> FloatArray:
    """Return one row of weights for each bound on their sum of squares."""
    eigenvalues, eigenvectors = np.linalg.eigh(hessian)
    if eigenvalues[-1] <= 0:
        return np.zeros((len(bounds), len(moments)))
    projections = eigenvectors.T @ moments / eigenvalues[-1]
    eigenvalues = np.maximum(eigenvalues / eigenvalues[-1], 0.0)
    low, high = np.full(len(bounds), -28.0), np.full(len(bounds), 28.0)  # log of the multiplier
    for _ in range(50):
        middle = (low + high) / 2
        squares = np.sum((projections / (eigenvalues + np.exp(middle)[:, None])) ** 2, axis=1)
        is_feasible = squares <= bounds
        low, high = np.where(is_feasible, low, middle), np.where(is_feasible, middle, high)
    return (projections / (eigenvalues + np.exp(high)[:, None])) @ eigenvectors.T
