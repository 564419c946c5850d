"""What a path may provide in addition under squared error: Gram matrices and in-sample fits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from pathstack.paths.base import Collapsible, OutOfFold
from pathstack.results import Members
from pathstack.utils.arrays import FloatArray


@dataclass(frozen=True, kw_only=True)
class GramOutOfFold(OutOfFold):
    """Out-of-fold results that need no pass over the rows if the path is the only one.

    Attributes
    ----------
    compute_gram : callable
        Returns the weighted Gram matrix of [members - baseline, y - baseline] on a test fold.
    weight_sums : ndarray of shape (n_folds,)
        The total sample weight of each test fold.
    """

    compute_gram: Callable[[int], FloatArray]
    weight_sums: FloatArray


@dataclass(frozen=True)
class InSampleFit:
    """The input to stacking without folds. The members are nested unless `gram` is given.

    `compute_leverage(weights, X)` returns the leverage of each training row in the stack.
    Without it, all rows are assumed to have the same leverage.
    """

    members: Members
    fitted: Collapsible
    rss: FloatArray
    dof: FloatArray
    noise_variance: float
    noise_source: str
    is_target_dependent: bool
    gram: FloatArray | None = None
    notes: tuple[str, ...] = ()
    compute_leverage: Callable[[FloatArray, FloatArray], FloatArray] | None = None


@runtime_checkable
class InSamplePlan(Protocol):
    """A plan whose members have degrees of freedom."""

    def fit_in_sample(self) -> InSampleFit: ...
