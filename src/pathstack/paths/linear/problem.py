"""`LeastSquaresProblem`: one training set, with the baseline partialled out.

The baseline is the intercept and the forced terms. The scaled free columns and the target are
both residuals from it, so a search only has to fit `columns.T @ coefficients` to `target`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pathstack.paths.linear.basis import Basis
from pathstack.paths.linear.r_factor import RFactor
from pathstack.paths.linear.terms import Terms
from pathstack.utils.arrays import FloatArray, safe_divide

_COLLINEARITY_TOLERANCE = 1e-12  # relative to a column's standard deviation


@dataclass(frozen=True)
class SearchResult:
    """The members that a search yields, after the baseline.

    Attributes
    ----------
    coefficients : ndarray of shape (n_free_columns, n_members)
    dof : ndarray of shape (n_members,)
        Degrees of freedom, not counting the baseline's.
    rss_reductions : ndarray of shape (n_members,) or None
        Of each step, if the members are nested.
    n_negligible : int
        This many leading members are so close to the baseline that they would need huge weights.
    """

    coefficients: FloatArray
    labels: list[str]
    dof: FloatArray
    rss_reductions: FloatArray | None = None
    n_negligible: int = 0


def compute_rounding_errors(standard_deviations: FloatArray, means: FloatArray) -> FloatArray:
    """Return the rounding error of each column, which grows with its size before centering."""
    return _COLLINEARITY_TOLERANCE * standard_deviations + 1e-15 * np.abs(means)


def compute_inverse_scales(
    basis: Basis, standard_deviations: FloatArray, means: FloatArray
) -> FloatArray:
    """Return the multiplier that scales each basis column; 0 for a constant column."""
    is_varying = standard_deviations > 4 * compute_rounding_errors(standard_deviations, means)
    return safe_divide(is_varying, basis.compute_scales(standard_deviations))


class LeastSquaresProblem:
    """A least-squares problem in the free columns.

    Attributes
    ----------
    rank_tolerances : ndarray of shape (n_free_columns,)
        A column whose residual norm is at most its tolerance is collinear with those removed.
    """

    def __init__(
        self, factor: RFactor, basis: Basis, terms: Terms, *, intercept: bool, is_exact: bool
    ) -> None:
        self._factor = factor = factor if intercept else factor.undo_centering()
        self._is_exact = is_exact or len(terms.forced) > 0
        self.terms, self.row_count, self.weight_sum = terms, factor.row_count, factor.weight_sum
        self.center = factor.mean

        deviations = np.sqrt(factor.compute_sums_of_squares()[:-1] / factor.weight_sum)
        self._inverse_scales = compute_inverse_scales(basis, deviations, self.center[:-1])
        errors = compute_rounding_errors(deviations, self.center[:-1])
        self.rank_tolerances = (np.sqrt(self.weight_sum) * errors * self._inverse_scales)[
            terms.free
        ]

        self.baseline_dof = int(intercept)
        # The regression of [free columns, y] on the forced columns.
        self._forced_coefficients: FloatArray = np.zeros((0, len(terms.free) + 1))
        if len(terms.forced):
            self._partial_out_forced_terms()

    def _partial_out_forced_terms(self) -> None:
        scaled = self._compute_scaled_matrix()
        forced, others = scaled[:, self.terms.forced], scaled[:, np.append(self.terms.free, -1)]
        solution, _, rank, _ = np.linalg.lstsq(forced, others, rcond=_COLLINEARITY_TOLERANCE)
        self._forced_coefficients = np.asarray(solution, dtype=np.float64)
        residuals = (others - forced @ solution).T.copy()
        residuals[:-1][np.linalg.norm(residuals[:-1], axis=1) <= self.rank_tolerances] = 0.0
        self._residuals = residuals
        self.baseline_dof += int(rank)

    def _compute_scaled_matrix(self) -> FloatArray:
        matrix = self._factor.compute_matrix(is_exact=self._is_exact)
        return matrix * np.append(self._inverse_scales, 1.0)

    @cached_property
    def _residuals(self) -> FloatArray:
        return np.ascontiguousarray(self._compute_scaled_matrix().T[np.append(self.terms.free, -1)])

    @property
    def columns(self) -> FloatArray:
        """The free columns in the order of the terms, each stored as a contiguous row."""
        return self._residuals[:-1]

    @property
    def target(self) -> FloatArray:
        return self._residuals[-1]

    @property
    def baseline_rss(self) -> float:
        gram = self._factor.gram
        if gram is None or len(self.terms.forced):
            return float(self.target @ self.target)
        return float(gram[-1, -1])

    @property
    def is_tall(self) -> bool:
        return self._factor.gram is not None

    def compute_normal_equations(self) -> tuple[FloatArray, FloatArray]:
        """Return `columns @ columns.T` and `columns @ target`."""
        full_gram, free = self._factor.gram, self.terms.free
        if full_gram is None or len(self.terms.forced):
            return self.columns @ self.columns.T, self.columns @ self.target
        gram = full_gram[:-1, :-1] * self._inverse_scales
        gram *= self._inverse_scales[:, None]
        if (np.diff(free) != 1).any():
            gram = gram[np.ix_(free, free)]
        return gram, (full_gram[-1, :-1] * self._inverse_scales)[free]

    def unscale_coefficients(self, coefficients: FloatArray) -> FloatArray:
        """Return the coefficients of all basis columns, for the baseline and then each member."""
        free = np.hstack([np.zeros((len(coefficients), 1)), coefficients])
        scaled = np.zeros((len(self._inverse_scales), free.shape[1]))
        scaled[self.terms.free] = free
        forced = self._forced_coefficients
        scaled[self.terms.forced] = forced[:, -1:] - forced[:, :-1] @ free
        return scaled * self._inverse_scales[:, None]
