"""Nested paths under any loss: the terms are ordered by least squares, and each member is refitted.

Forward selection and backward elimination order the terms on the quadratic approximation of the
loss at a lightly penalized fit of all terms, which needs no refit per candidate.
"""

from dataclasses import replace

import numpy as np

from pathstack.paths.linear.glm.baseline import UnpenalizedFit, fit_unpenalized, pad_coefficients
from pathstack.paths.linear.glm.penalized import GlmMembers, fit_ridge_path
from pathstack.paths.linear.glm.problem import GlmProblem
from pathstack.paths.linear.steps import format_step_labels, merge_steps
from pathstack.paths.linear.subsets import TermSelector, format_component_labels
from pathstack.utils.arrays import FloatArray, IntArray

_PILOT_PENALTIES = np.array([1.0, 0.1, 0.01, 0.001])
_RANK_TOLERANCE = 1e-7  # relative to a column's norm; the Hessian squares it


def fit_subset_path(
    problem: GlmProblem,
    baseline: UnpenalizedFit,
    *,
    search: str,
    term_names: tuple[str, ...],
    min_step: int,
) -> GlmMembers:
    """`search` is "ordered", "forward" or "backward"."""
    if search == "ordered":
        decomposition = _build_selector(problem, baseline.coefficients).select_in_order()
    else:
        pilot = fit_ridge_path(problem, baseline, _PILOT_PENALTIES).coefficients[-1]
        selector = _build_selector(problem, pilot)
        decomposition = (
            selector.select_forward() if search == "forward" else selector.select_backward()
        )
    names = [term_names[term] for term in decomposition.order]
    columns = problem.n_baseline_columns + decomposition.pivots
    return _fit_steps(problem, baseline, columns, decomposition.ranks, names, min_step)


def fit_pca_path(problem: GlmProblem, baseline: UnpenalizedFit, *, min_step: int) -> GlmMembers:
    selector = _build_selector(problem, baseline.coefficients)
    loadings, singular_values, _ = np.linalg.svd(selector.columns, full_matrices=False)
    rank = int(np.count_nonzero(singular_values > np.linalg.norm(selector.rank_tolerances)))
    rank = max(min(rank, selector.max_rank), 0)
    loadings = loadings[:, :rank]
    members = _fit_steps(
        problem.rotate_columns(loadings),
        baseline,
        problem.n_baseline_columns + np.arange(rank),
        np.arange(1, rank + 1),
        format_component_labels(rank),
        min_step,
    )
    return replace(members, coefficients=problem.embed_loadings(loadings) @ members.coefficients)


def _build_selector(problem: GlmProblem, coefficients: FloatArray) -> TermSelector:
    """Return the weighted least-squares problem whose solution is `coefficients`."""
    n_baseline, padded = problem.n_baseline_columns, pad_coefficients(coefficients, problem.width)
    factor = problem.compute_r_factor(problem.evaluate_loss(padded).row_hessians.mean(axis=1))
    forced, free = factor[:, :n_baseline], factor[:, n_baseline:]
    columns = (free - forced @ np.linalg.lstsq(forced, free, rcond=1e-12)[0]).T
    return TermSelector(
        columns=columns,
        targets=padded[n_baseline:].T @ columns,
        starts=problem.starts - n_baseline,
        rank_tolerances=_RANK_TOLERANCE * np.linalg.norm(free, axis=0),
        max_rank=problem.row_count - n_baseline,
        max_forward_steps=max(problem.row_count // 2, 1) if problem.is_wide else problem.width,
    )


def _fit_steps(
    problem: GlmProblem,
    baseline: UnpenalizedFit,
    columns: IntArray,
    ranks: IntArray,
    names: list[str],
    min_step: int,
) -> GlmMembers:
    """Fit the baseline and `columns[:rank]` for the rank of each merged step."""
    dof = ranks.astype(float)
    step_counts = merge_steps(dof, min_step, thin=True)
    coefficients = np.zeros((len(step_counts), problem.width, problem.n_outputs))
    fit = baseline
    for member, rank in enumerate(ranks[step_counts - 1]):
        fit = fit_unpenalized(problem.select_columns(columns[:rank], np.array([0, rank])), fit)
        coefficients[member, problem.prepend_baseline_columns(columns[:rank])] = fit.coefficients
    labels = format_step_labels(names, dof, step_counts)
    return GlmMembers(coefficients, labels, dof[step_counts - 1], fit.precision > 0)
