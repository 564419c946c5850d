"""The ridge and lasso paths under any loss, with warm starts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.paths.linear.glm.baseline import (
    UnpenalizedFit,
    build_ridge_penalty,
    pad_coefficients,
)
from pathstack.paths.linear.glm.newton import NewtonSolver
from pathstack.paths.linear.glm.penalties import LassoGroups, LassoPenalty
from pathstack.paths.linear.glm.problem import GlmProblem
from pathstack.paths.linear.ridge import format_ridge_labels
from pathstack.paths.linear.terms import reorder_terms
from pathstack.utils.arrays import FloatArray, safe_divide

_LASSO_RATIOS = 10.0 ** np.arange(-0.25, -3.55, -0.25)  # to the penalty at which a term enters
_MAX_WIDE_LASSO_STEPS = 7
_MIN_SCREENED_COLUMNS = 500
# The weakest ridge penalty has the curvature of this many rows. Log loss has no dispersion, so
# weaker penalties only overfit, and they converge slowly.
_MIN_PRIOR_ROWS, _MIN_LOG_LOSS_PRIOR_ROWS = 1e-3, 0.05
_LOG_LOSS_THRESHOLDS = 10.0 ** np.arange(0.9, -1.25, -0.3)  # in standard errors of the score


@dataclass(frozen=True)
class GlmMembers:
    """The members that a search yields, after the baseline.

    Attributes
    ----------
    coefficients : ndarray of shape (n_members, width, n_outputs)
    dof : ndarray of shape (n_members,)
        Degrees of freedom per output, not counting the baseline's; NaN if unknown.
    is_separated : bool
        Whether an unpenalized member needed a weak penalty to be finite.
    """

    coefficients: FloatArray
    labels: list[str]
    dof: FloatArray
    is_separated: bool = False


type GlmSearch = Callable[[GlmProblem, UnpenalizedFit], GlmMembers]


def fit_ridge_path(
    problem: GlmProblem, baseline: UnpenalizedFit, penalties: FloatArray
) -> GlmMembers:
    """Fit descending `penalties`, which are relative to `problem.curvature`."""
    n_baseline = problem.n_baseline_columns
    if problem.width - n_baseline > problem.row_count and not problem.signs.any():
        # Every ridge solution lies in the row space of the free columns.
        loadings = np.linalg.qr(problem.matrix.to_array()[:, n_baseline:].T)[0]
        reduced = fit_ridge_path(problem.rotate_columns(loadings), baseline, penalties)
        coefficients = problem.embed_loadings(loadings) @ reduced.coefficients
        return replace(reduced, coefficients=coefficients)
    solver = NewtonSolver(problem, pad_coefficients(baseline.coefficients, problem.width))
    solutions = [
        solver.minimize_objective(
            build_ridge_penalty(problem, precision, baseline.precision)
        ).coefficients
        for precision in penalties * problem.curvature
    ]
    dof = np.full(len(penalties), np.nan)
    return GlmMembers(np.array(solutions), format_ridge_labels(penalties), dof)


def fit_lasso_path(problem: GlmProblem, baseline: UnpenalizedFit) -> GlmMembers:
    """With more columns than rows, only the terms with the largest scores are candidates."""
    max_columns = max(problem.row_count, _MIN_SCREENED_COLUMNS)
    if problem.width - problem.n_baseline_columns <= max_columns:
        return _fit_all_terms(problem, baseline)
    term_groups = _build_groups(replace(problem, signs=np.zeros(problem.width)), baseline)
    order = np.argsort(-_score_groups(problem, baseline, term_groups)[0], kind="stable")
    n_terms = max(np.count_nonzero(np.cumsum(np.diff(problem.starts)[order]) <= max_columns), 1)
    columns, starts = reorder_terms(problem.starts, order[:n_terms])
    screened = _fit_all_terms(problem.select_columns(columns, starts), baseline)
    coefficients = np.zeros((len(screened.labels), problem.width, problem.n_outputs))
    coefficients[:, problem.prepend_baseline_columns(columns)] = screened.coefficients
    return replace(screened, coefficients=coefficients)


def _fit_all_terms(problem: GlmProblem, baseline: UnpenalizedFit) -> GlmMembers:
    groups = _build_groups(problem, baseline)
    scores, group_weights = _score_groups(problem, baseline, groups)
    penalties = (
        _LOG_LOSS_THRESHOLDS if problem.loss.is_classification else _LASSO_RATIOS * scores.max()
    )
    if problem.is_wide:
        penalties = penalties[:_MAX_WIDE_LASSO_STEPS]
    solver = NewtonSolver(problem, pad_coefficients(baseline.coefficients, problem.width))
    solutions = np.array(
        [
            solver.minimize_objective(LassoPenalty(groups, penalty * group_weights)).coefficients
            for penalty in penalties
        ]
    )
    labels = [f"penalty {penalty:.3g}" for penalty in penalties / np.sqrt(problem.curvature)]
    is_used = solutions[:, problem.n_baseline_columns :].any(axis=2)
    return GlmMembers(solutions, labels, is_used.sum(axis=1).astype(float))


def _build_groups(problem: GlmProblem, baseline: UnpenalizedFit) -> LassoGroups:
    """Each term is a group, except that each column of constrained sign is a group by itself."""
    signed = np.flatnonzero(problem.signs)
    columns = np.union1d(signed, np.arange(problem.n_baseline_columns, problem.width))
    starts = np.unique(np.searchsorted(columns, np.r_[problem.starts, signed, signed + 1]))
    return LassoGroups(columns, starts, build_ridge_penalty(problem, 0.0, baseline.precision))


def _score_groups(
    problem: GlmProblem, baseline: UnpenalizedFit, groups: LassoGroups
) -> tuple[FloatArray, FloatArray]:
    """Return the penalty at which each group would enter the baseline, and its penalty weight."""
    point = problem.evaluate_loss(pad_coefficients(baseline.coefficients, problem.width))
    squared_norms = problem.matrix.compute_gram_diagonals(point.row_hessians.mean(axis=1)[:, None])
    squared_norms[: problem.n_baseline_columns] = 0.0
    weights = groups.compute_norms(np.sqrt(squared_norms))[:, 0]
    return safe_divide(groups.compute_norms(point.gradient).max(axis=1), weights), weights


def limit_ridge_penalties(penalties: FloatArray, dataset: Dataset, width: int) -> FloatArray:
    """Drop the penalties whose members would be nearly the baseline, or nearly unpenalized."""
    min_rows = _MIN_LOG_LOSS_PRIOR_ROWS if dataset.loss.is_classification else _MIN_PRIOR_ROWS
    max_penalty = 2 * max(width / dataset.n_rows, 1)
    is_useful = (penalties <= max_penalty) & (penalties >= min_rows / dataset.n_rows)
    return penalties[is_useful] if is_useful.any() else penalties[:1]
