"""Nested least-squares paths: a given order, forward selection, backward elimination and PCA.

Backward elimination is Gram-Schmidt on the dual basis: with R the triangular factor and z = Q'y,
deleting a term raises the RSS by the squared norm of z's projection on its rows of R^-1.
"""

from dataclasses import dataclass, replace

import numpy as np

from pathstack.paths.linear.gram_schmidt import (
    Candidates,
    Pivoting,
    TermDecomposition,
    decompose_terms,
)
from pathstack.paths.linear.problem import LeastSquaresProblem, SearchResult
from pathstack.paths.linear.terms import reorder_terms
from pathstack.utils.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class TermSelector:
    """Orders terms for the least-squares fit of `targets` by `columns`, all stored as rows."""

    columns: FloatArray
    targets: FloatArray
    starts: IntArray
    rank_tolerances: FloatArray
    max_rank: int
    max_forward_steps: int

    @staticmethod
    def from_problem(problem: LeastSquaresProblem) -> TermSelector:
        """With more columns than rows, selection stops at half the rows, before it interpolates."""
        n_terms = len(problem.terms.names)
        return TermSelector(
            problem.columns,
            problem.target,
            problem.terms.starts,
            problem.rank_tolerances,
            max_rank=problem.row_count - problem.baseline_dof,
            max_forward_steps=n_terms if problem.is_tall else max(problem.row_count // 2, 1),
        )

    def select_in_order(self, order: IntArray | None = None) -> TermDecomposition:
        order = np.arange(len(self.starts) - 1) if order is None else order
        indices, starts = reorder_terms(self.starts, order)
        result = decompose_terms(
            self.columns[indices],
            self.targets,
            starts,
            self.rank_tolerances[indices],
            Pivoting.NONE,
            max_rank=self.max_rank,
            max_steps=len(order),
        )
        return replace(result, order=order[result.order], pivots=indices[result.pivots])

    def select_forward(self, candidates: Candidates | None = None) -> TermDecomposition:
        n_steps = len(candidates.orders) if candidates else self.max_forward_steps
        return decompose_terms(
            self.columns,
            self.targets,
            self.starts,
            self.rank_tolerances,
            Pivoting.MAX_GAIN,
            max_rank=self.max_rank,
            max_steps=min(n_steps, self.max_forward_steps),
            candidates=candidates,
        )

    def select_backward(self) -> TermDecomposition:
        full = self.select_in_order()
        adds_rank, rank = np.diff(full.ranks, prepend=0) > 0, len(full.pivots)
        deletion_order = decompose_terms(
            full.r_inverse,
            full.projections.T,
            np.append(0, full.ranks[adds_rank]),
            np.zeros(rank),
            Pivoting.MIN_GAIN,
            max_rank=rank,
            max_steps=rank,
        ).order
        order = full.order[adds_rank][deletion_order[::-1]]
        return self.select_in_order(np.append(order, np.setdiff1d(full.order, order)))


def compute_step_coefficients(decomposition: TermDecomposition, n_columns: int) -> FloatArray:
    """Return the least-squares coefficients after each step, of shape (n_columns, n_steps)."""
    z = decomposition.projections[:, 0]
    increments = np.hstack([np.zeros((len(z), 1)), decomposition.r_inverse * z])
    coefficients = np.zeros((n_columns, len(decomposition.ranks)))
    coefficients[decomposition.pivots] = np.cumsum(increments, axis=1)[:, decomposition.ranks]
    return coefficients


def _build_nested_result(
    problem: LeastSquaresProblem, decomposition: TermDecomposition
) -> SearchResult:
    z = decomposition.projections[:, 0]
    n_steps = int(np.searchsorted(decomposition.ranks, len(z))) + 1  # later terms add no rank
    ranks = decomposition.ranks[:n_steps]
    reductions = np.add.reduceat(np.append(z**2, 0.0), np.append(0, ranks))[:-1]
    return SearchResult(
        coefficients=compute_step_coefficients(decomposition, len(problem.columns))[:, :n_steps],
        labels=[problem.terms.names[term] for term in decomposition.order[:n_steps]],
        dof=ranks.astype(float),
        rss_reductions=np.where(np.diff(ranks, prepend=0) > 0, reductions, 0.0),
    )


def fit_ordered_path(problem: LeastSquaresProblem) -> SearchResult:
    return _build_nested_result(problem, TermSelector.from_problem(problem).select_in_order())


def fit_forward_path(problem: LeastSquaresProblem) -> SearchResult:
    return _build_nested_result(problem, TermSelector.from_problem(problem).select_forward())


def fit_backward_path(problem: LeastSquaresProblem) -> SearchResult:
    return _build_nested_result(problem, TermSelector.from_problem(problem).select_backward())


def format_component_labels(n_components: int) -> list[str]:
    return [f"component {number}" for number in range(1, n_components + 1)]


def fit_pca_path(problem: LeastSquaresProblem) -> SearchResult:
    loadings, singular_values, scores = np.linalg.svd(problem.columns, full_matrices=False)
    rank = int(np.count_nonzero(singular_values > np.linalg.norm(problem.rank_tolerances)))
    rank = min(rank, problem.row_count - problem.baseline_dof)
    z = scores[:rank] @ problem.target
    coefficients = np.cumsum(loadings[:, :rank] * (z / singular_values[:rank]), axis=1)
    return SearchResult(coefficients, format_component_labels(rank), np.arange(1.0, rank + 1), z**2)
