"""Unpenalized fits, which fall back to a weak ridge penalty if the maximum likelihood diverges."""

from dataclasses import dataclass

import numpy as np

from pathstack.paths.linear.glm.newton import NewtonSolver
from pathstack.paths.linear.glm.penalties import RidgePenalty
from pathstack.paths.linear.glm.problem import GlmProblem
from pathstack.utils.arrays import FloatArray

_WEAK_PRIOR_ROWS = 0.5  # the weak penalty has the curvature of this many rows
_MAX_CONVERGED_STEP = 0.1  # on the link scale; under separation, Newton steps stay near 1


@dataclass(frozen=True)
class UnpenalizedFit:
    """`precision` is 0, or the weak ridge penalty that kept the coefficients finite."""

    coefficients: FloatArray
    precision: float


def build_ridge_penalty(problem: GlmProblem, free: float, forced: float) -> RidgePenalty:
    """Return the penalty with these precisions for the free and for the forced columns."""
    precisions = np.full(problem.width, free)
    precisions[0], precisions[1 : problem.n_baseline_columns] = 0.0, forced
    return RidgePenalty(precisions, problem.signs)


def fit_unpenalized(problem: GlmProblem, initial: UnpenalizedFit) -> UnpenalizedFit:
    """Fit all columns, starting from a fit of the leading columns.

    A multiclass fit always has the weak penalty: some pair of classes is usually separable.
    """
    start = pad_coefficients(initial.coefficients, problem.width)
    if not initial.precision and problem.n_outputs == 1:
        solver = NewtonSolver(problem, start, is_exact=problem.loss.name != "quantile")
        solution = solver.minimize_objective(build_ridge_penalty(problem, 0.0, 0.0))
        max_step = np.abs(problem.matrix.multiply_coefficients(solution.last_step)).max()
        if problem.loss.link == "identity" or max_step <= _MAX_CONVERGED_STEP:
            return UnpenalizedFit(solution.coefficients, 0.0)
    precision = _WEAK_PRIOR_ROWS * problem.curvature / problem.row_count
    penalty = build_ridge_penalty(problem, precision, precision)
    return UnpenalizedFit(
        NewtonSolver(problem, start).minimize_objective(penalty).coefficients, precision
    )


def fit_baseline(problem: GlmProblem) -> UnpenalizedFit:
    """Fit the intercept and the forced columns. The result covers only those columns."""
    null_fit = UnpenalizedFit(problem.null_intercept[None], 0.0)
    if problem.n_baseline_columns == 1:
        return null_fit
    return fit_unpenalized(problem.select_columns(np.arange(0), np.arange(1)), null_fit)


def pad_coefficients(coefficients: FloatArray, width: int) -> FloatArray:
    padded = np.zeros((width, coefficients.shape[1]))
    padded[: len(coefficients)] = coefficients
    return padded
