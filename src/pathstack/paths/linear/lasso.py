"""The lasso path. A term of several columns, such as a categorical feature, is one group."""

import numpy as np

from pathstack.paths.linear.coordinate_descent import GroupLasso, compute_group_norms
from pathstack.paths.linear.problem import LeastSquaresProblem, SearchResult
from pathstack.utils.arrays import safe_divide

_PENALTY_RATIOS = 10.0 ** np.arange(-0.1, -3.05, -0.1)  # to the penalty at which a term enters
_MAX_WIDE_STEPS = 20  # with more columns than rows, smaller penalties only interpolate
_TOLERANCE = 1e-7  # relative to the baseline's RSS


def fit_lasso_path(problem: LeastSquaresProblem, tolerance: float = _TOLERANCE) -> SearchResult:
    """Minimize RSS / 2 + penalty * sum over terms of |its columns| * |its coefficients|."""
    is_gram, starts = problem.is_tall, problem.terms.starts
    if is_gram:
        matrix, target = problem.compute_normal_equations()
        scores, ratios = target, _PENALTY_RATIOS
    else:
        matrix, target = problem.columns, problem.target
        scores, ratios = matrix @ target, _PENALTY_RATIOS[:_MAX_WIDE_STEPS]
    solver = GroupLasso(matrix, starts, is_gram=is_gram)
    column_norms = compute_group_norms(solver.squared_norms, starts)
    penalties = ratios * safe_divide(compute_group_norms(scores**2, starts), column_norms).max()
    solutions, ranks = solver.solve_path(
        target, np.outer(penalties, column_norms), tolerance * problem.baseline_rss
    )
    labels = [f"penalty {penalty:.3g}" for penalty in penalties / np.sqrt(problem.weight_sum)]
    return SearchResult(solutions.T, labels, ranks.astype(float))
