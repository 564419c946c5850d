"""`LinearMembers`: the members of a linear path, fitted on one training set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from pathstack.models.base import Model
from pathstack.models.linear import LinearModel
from pathstack.paths.base import Collapsible, OutOfFold, predict_from_fits
from pathstack.paths.least_squares import GramOutOfFold
from pathstack.paths.linear.basis import Basis
from pathstack.paths.linear.constraints import SignConstraints
from pathstack.paths.linear.fold_factors import FoldFactors
from pathstack.paths.linear.r_factor import RFactor
from pathstack.results import Members
from pathstack.utils.arrays import FloatArray


@dataclass(frozen=True)
class LinearMembers:
    """Members that predict `intercepts + (basis.expand_features(X) - center) @ coefficients`.

    Attributes
    ----------
    center : ndarray of shape (width,)
    intercepts : ndarray of shape (n_members, n_outputs)
    coefficients : ndarray of shape (width, n_members, n_outputs)
    factor : RFactor
        The moments of the basis columns on all rows, for `Basis.build_model`.
    compute_shrinkage : callable or None
        Maps the members' weights to `LinearModel.shrinkage`, if that is defined.
    """

    basis: Basis
    center: FloatArray
    intercepts: FloatArray
    coefficients: FloatArray
    factor: RFactor
    constraints: SignConstraints | None = None
    compute_shrinkage: Callable[[FloatArray], FloatArray] | None = None

    @staticmethod
    def from_least_squares(
        basis: Basis, center: FloatArray, coefficients: FloatArray, factor: RFactor
    ) -> LinearMembers:
        """`center` is that of [basis columns, y]; `coefficients` has shape (width, n_members)."""
        intercepts = np.full((coefficients.shape[1], 1), center[-1])
        return LinearMembers(basis, center[:-1], intercepts, coefficients[:, :, None], factor)

    def predict(self, X: FloatArray) -> FloatArray:
        flat = self.coefficients.reshape(len(self.center), self.intercepts.size)
        raw = (self.basis.expand_features(X) - self.center) @ flat
        return raw.reshape(len(X), *self.intercepts.shape) + self.intercepts

    def compute_gram(self, factor: RFactor) -> FloatArray:
        """Return the Gram matrix of [members - baseline, y - baseline] on the rows of `factor`.

        It applies to least-squares members, which share one intercept.
        """
        coefficients = self.coefficients[:, :, 0]
        contrasts = np.zeros(np.add(coefficients.shape, 1))
        contrasts[:-1, :-1], contrasts[-1, -1] = coefficients, 1.0
        contrasts[:-1] -= coefficients[:, :1]
        return factor.compute_gram(np.append(self.center, self.intercepts[0]), contrasts)

    def collapse(self, weights: FloatArray) -> Model:
        coefficients = weights @ self.coefficients
        if self.constraints:  # a baseline with forced terms may have a negative weight
            coefficients = self.constraints.clip_coefficients(coefficients)
        intercept = weights @ self.intercepts - self.center @ coefficients
        model = self.basis.build_model(intercept, coefficients, self.factor)
        if self.compute_shrinkage is None:
            return model
        return replace(cast(LinearModel, model), shrinkage=self.compute_shrinkage(weights))


def build_gram_out_of_fold(
    members: Members,
    fold_fits: Sequence[LinearMembers],
    fitted: Collapsible,
    factors: FoldFactors,
    notes: tuple[str, ...] = (),
) -> OutOfFold:
    """Return out-of-fold results whose Gram matrices need no second pass over the rows."""
    return GramOutOfFold(
        members,
        predict_from_fits(fold_fits),
        fitted,
        compute_gram=lambda fold: fold_fits[fold].compute_gram(factors.tests[fold]),
        weight_sums=np.array([factor.weight_sum for factor in factors.tests]),
        notes=notes,
    )
