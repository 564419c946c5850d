"""The ridge path: minimize RSS / weight_sum + penalty * |coefficients|^2, on scaled columns.

One eigendecomposition serves every penalty. A large, well-conditioned problem is first reduced
to a Krylov subspace that contains all of its ridge solutions, up to rounding.
"""

from typing import NamedTuple

import numpy as np

from pathstack.paths.linear.problem import LeastSquaresProblem, SearchResult
from pathstack.utils.arrays import FloatArray, IntArray

PENALTIES = 10.0 ** np.arange(3, -9.1, -0.4)
_MIN_KRYLOV_SIZE = 400
_ALL_COLUMNS = slice(None)


class _KrylovSubspace(NamedTuple):
    lanczos_vectors: FloatArray
    tridiagonal: FloatArray


def format_ridge_labels(penalties: FloatArray) -> list[str]:
    return [f"penalty {float(f'{penalty:.2g}'):g}" for penalty in penalties]


def fit_ridge_path(
    problem: LeastSquaresProblem,
    penalties: FloatArray = PENALTIES,
    *,
    with_dof: bool = True,
    subset: IntArray | slice = _ALL_COLUMNS,
) -> SearchResult:
    """Fit descending `penalties` on the columns in `subset`; the others get coefficients of 0.

    Without `with_dof`, the degrees of freedom may be NaN.
    """
    if problem.is_tall:
        gram, target = problem.compute_normal_equations()
        gram, target = gram[subset][:, subset], target[subset]
    else:  # the dual problem is smaller
        columns = problem.columns[subset]
        gram, target = columns.T @ columns, problem.target
    shifts = penalties * problem.weight_sum
    subspace = None
    if not with_dof and len(gram) >= _MIN_KRYLOV_SIZE:
        subspace = _run_lanczos(gram, target, shifts.min())
    eigenvalues, eigenvectors = np.linalg.eigh(gram if subspace is None else subspace.tridiagonal)
    if subspace is not None:
        eigenvectors = subspace.lanczos_vectors.T @ eigenvectors
    max_eigenvalue = eigenvalues.max(initial=0.0)
    is_nonzero = eigenvalues > 1e-14 * max_eigenvalue
    eigenvalues, eigenvectors = eigenvalues[is_nonzero, None], eigenvectors[:, is_nonzero]
    solutions = eigenvectors @ ((target @ eigenvectors)[:, None] / (eigenvalues + shifts))
    dof = (eigenvalues / (eigenvalues + shifts)).sum(axis=0)
    coefficients = np.zeros((len(problem.terms.free), len(penalties)))
    coefficients[subset] = solutions if problem.is_tall else columns @ solutions
    return SearchResult(
        coefficients=coefficients,
        labels=format_ridge_labels(penalties),
        dof=dof if subspace is None else np.full(len(penalties), np.nan),
        # A penalty above the largest eigenvalue more than halves every direction.
        n_negligible=int(np.count_nonzero(shifts[:-1] > max_eigenvalue)),
    )


def _run_lanczos(gram: FloatArray, target: FloatArray, shift: float) -> _KrylovSubspace | None:
    """Return a subspace that solves `gram + shift * I`, or None if convergence is slow."""
    max_size, target_norm = len(gram) // 8, np.linalg.norm(target)
    if target_norm == 0:
        return None
    vectors = np.zeros((max_size + 1, len(gram)))
    tridiagonal = np.zeros((max_size + 1, max_size + 1))
    vectors[0] = target / target_norm
    pivot, relative_residual, off_diagonal = 1.0, 1.0, 0.0  # as in conjugate gradients
    for k in range(max_size):
        product = gram @ vectors[k]
        tridiagonal[k, k] = product @ vectors[k]
        for _ in range(2):  # full reorthogonalization
            product -= (vectors[: k + 1] @ product) @ vectors[: k + 1]
        pivot = tridiagonal[k, k] + shift - off_diagonal**2 / pivot
        off_diagonal = float(np.linalg.norm(product))
        relative_residual *= off_diagonal / pivot
        if relative_residual < 1e-12:
            return _KrylovSubspace(vectors[: k + 1], tridiagonal[: k + 1, : k + 1])
        vectors[k + 1] = product / off_diagonal
        tridiagonal[k, k + 1] = tridiagonal[k + 1, k] = off_diagonal
    return None
