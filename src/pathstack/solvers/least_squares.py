"""Breiman's weights, from one Gram matrix of out-of-fold predictions per fold.

Member 0 is the baseline, so its row and column are zero.
"""

import numpy as np

from pathstack.solvers.active_set import (
    compute_member_rss,
    compute_stack_rss,
    solve_ridge,
    solve_weights,
)
from pathstack.solvers.base import WeightConstraint, WeightSolution
from pathstack.utils.arrays import FloatArray

_RIDGE_BOUNDS = np.geomspace(1e-3, 4.0, 25)


def fit_weights(
    grams: FloatArray,
    n_rows: float,
    constraint: WeightConstraint,
    *,
    penalty: FloatArray | None = None,
    start: WeightSolution | None = None,
) -> WeightSolution:
    """Fit the weights on the folds' `grams`, which stand for `n_rows` independent rows."""
    gram = grams.sum(axis=0)
    is_variable = constraint.select_members(np.diag(gram)[:-1], gram[-1, -1])
    optimum = np.zeros(len(is_variable))
    if is_variable.any():
        block = np.ix_(*[np.append(is_variable, True)] * 2)
        bound = constraint.bound
        if bound is None and constraint.constraint == "ridge":
            bound = _cross_validate_bound(np.array([fold_gram[block] for fold_gram in grams]))
        optimum[is_variable] = solve_weights(
            gram[block],
            constraint.constraint,
            penalty=0.0 if penalty is None else penalty[is_variable],
            bound=bound or 1.0,
            start=None if start is None else start.optimum[is_variable],
        )
    gain = gram[-1, -1] - compute_stack_rss(gram, optimum)
    dispersion = compute_member_rss(gram)[constraint.first_member :].min() / n_rows
    weights = constraint.finalize_weights(optimum, gain, dispersion)
    return WeightSolution(weights, optimum, np.zeros(1))


def find_first_minimum(errors: FloatArray, scale: float) -> int:
    """Return the first index of the minimum, to within the rounding of sums of size `scale`."""
    return int(np.argmax(errors <= errors.min() + 1e-13 * scale))


def _cross_validate_bound(grams: FloatArray) -> float:
    if len(grams) == 1:
        return 1.0
    total = grams.sum(axis=0)
    errors = np.zeros(len(_RIDGE_BOUNDS))
    for gram in grams:
        train_gram = total - gram
        candidates = solve_ridge(train_gram[:-1, :-1], train_gram[-1, :-1], _RIDGE_BOUNDS)
        errors += [compute_stack_rss(gram, weights) for weights in candidates]
    return float(_RIDGE_BOUNDS[find_first_minimum(errors, total[-1, -1])])
