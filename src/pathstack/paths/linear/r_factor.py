"""`RFactor`: sufficient statistics for least squares, whose size is independent of the row count.

For Z = [basis columns, y] it holds the weighted means, and a matrix with the same Gram matrix as
the centered, weighted Z. Factors of disjoint rows merge exactly, so one pass over a table yields
every fold, in memory or not.

Cholesky on Z'Z is several times faster than QR but squares the condition number, so its result
is used only if it is well conditioned.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from pathstack.utils.arrays import FloatArray

_MIN_RECIPROCAL_CONDITION = 1e-4  # of the Cholesky factor, with columns of unit norm
_MAX_BLOCKS = 16


@dataclass(frozen=True)
class RFactor:
    """The first and second moments of some rows.

    Attributes
    ----------
    mean : ndarray of shape (width + 1,)
    blocks : tuple of ndarray of shape (any, width + 1)
        Stacked, they have the Gram matrix of the centered, weighted rows.
    gram : ndarray of shape (width + 1, width + 1) or None
        That Gram matrix; None if the table has more columns than rows.
    """

    row_count: int
    weight_sum: float
    mean: FloatArray
    blocks: tuple[FloatArray, ...]
    gram: FloatArray | None

    @staticmethod
    def from_rows(
        columns: FloatArray, y: FloatArray, weights: FloatArray, *, is_tall: bool = True
    ) -> RFactor:
        """`is_tall` states that the whole table has more rows than columns."""
        Z = np.empty_like(columns, shape=(len(y), columns.shape[1] + 1))
        origin = np.append(columns[0], y[0])  # subtracting it makes a constant column exactly 0
        np.subtract(columns, origin[:-1], out=Z[:, :-1])
        Z[:, -1] = y - origin[-1]
        weight_sum = float(weights.sum())
        shift = weights @ Z / weight_sum
        Z -= shift
        if (weights != 1).any():
            Z *= np.sqrt(weights)[:, None]
        return RFactor(len(y), weight_sum, origin + shift, (Z,), Z.T @ Z if is_tall else None)

    @staticmethod
    def merge_factors(factors: Sequence[RFactor]) -> RFactor:
        if len(factors) == 1:
            return factors[0]
        weights = np.array([factor.weight_sum for factor in factors])
        means = np.array([factor.mean - factors[0].mean for factor in factors])
        shift = weights @ means / weights.sum()
        between_block = (means - shift) * np.sqrt(weights)[:, None]
        gram = None
        if all(factor.gram is not None for factor in factors):
            gram = between_block.T @ between_block
            for factor in factors:
                gram += factor.gram
        return RFactor(
            row_count=sum(factor.row_count for factor in factors),
            weight_sum=float(weights.sum()),
            mean=factors[0].mean + shift,
            blocks=(*(block for factor in factors for block in factor.blocks), between_block),
            gram=gram,
        )

    def compute_matrix(self, *, is_exact: bool = True) -> FloatArray:
        """Return one block that replaces all; it is at most square if the table is tall.

        Without `is_exact` it is only as accurate as Z'Z, which suffices for penalized fits.
        """
        if self.gram is None or sum(map(len, self.blocks)) <= len(self.mean):
            return self.blocks[0] if len(self.blocks) == 1 else np.vstack(self.blocks)
        norms = np.sqrt(np.diag(self.gram))
        divisors = np.where(norms > 0, norms, 1.0)
        correlation = self.gram / divisors
        correlation /= divisors[:, None]
        np.fill_diagonal(correlation, 1.0 if is_exact else 1.0 + 1e-14 * len(norms))
        with suppress(np.linalg.LinAlgError):
            upper = np.linalg.cholesky(correlation).T
            if not is_exact or lapack.dtrcon(upper)[0] > _MIN_RECIPROCAL_CONDITION:
                return upper * norms
        return np.asarray(np.linalg.qr(np.vstack(self.blocks), mode="r"))

    def compute_sums_of_squares(self) -> FloatArray:
        if self.gram is not None:
            return np.diag(self.gram)
        return np.sum([np.einsum("ij,ij->j", block, block) for block in self.blocks], axis=0)

    def compute_gram(self, center: FloatArray, contrasts: FloatArray) -> FloatArray:
        """Return the weighted Gram matrix of `(Z - center) @ contrasts`."""
        mean_row = np.sqrt(self.weight_sum) * (self.mean - center) @ contrasts
        rows = np.vstack([mean_row, *(block @ contrasts for block in self.blocks)])
        return rows.T @ rows

    def compact_blocks(self, *, is_exact: bool = True) -> RFactor:
        """Return an equivalent factor in bounded memory."""
        stored_rows = sum(map(len, self.blocks))
        if stored_rows <= 2 * len(self.mean) and len(self.blocks) < _MAX_BLOCKS:
            return self
        return replace(self, blocks=(self.compute_matrix(is_exact=is_exact),))

    def transform_columns(self, transform: FloatArray) -> RFactor:
        """Return the factor of `Z @ transform`."""
        block = np.vstack(self.blocks) @ transform
        return replace(self, mean=self.mean @ transform, blocks=(block,), gram=block.T @ block)

    def scale_weights(self, multiplier: float) -> RFactor:
        return replace(
            self,
            weight_sum=self.weight_sum * multiplier,
            blocks=tuple(block * np.sqrt(multiplier) for block in self.blocks),
            gram=None if self.gram is None else self.gram * multiplier,
        )

    def undo_centering(self) -> RFactor:
        """Return the factor of the moments about zero, for a model without an intercept."""
        mean_row = np.sqrt(self.weight_sum) * self.mean[None]
        return replace(
            self,
            mean=np.zeros(len(self.mean)),
            blocks=(*self.blocks, mean_row),
            gram=None if self.gram is None else self.gram + mean_row.T @ mean_row,
        )
