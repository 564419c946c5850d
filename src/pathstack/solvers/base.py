"""The constraint that the weight solvers take, and the solution that they return.

Weights have one entry per member and sum to 1. Member 0 is the baseline, and its weight is the
remainder, which may be negative.
"""

from dataclasses import dataclass

import numpy as np

from pathstack.utils.arrays import BoolArray, FloatArray

_MIN_DISTANCE = 1e-8  # a member's squared distance from the baseline, over the target's


@dataclass(frozen=True)
class WeightConstraint:
    """The feasible weights.

    Attributes
    ----------
    bound : float or None
        The limit on the sum of squares under "ridge". None chooses it by cross-validation.
    shrink_to_baseline : bool
        Whether to shrink a stack that barely beats the baseline towards it.
    includes_baseline : bool
        If false, "simplex" weights sum to 1 over the other members.
    excluded_members : tuple of int
        Members whose weight is fixed at 0.
    """

    constraint: str = "nonnegative"
    bound: float | None = None
    shrink_to_baseline: bool = True
    includes_baseline: bool = True
    excluded_members: tuple[int, ...] = ()

    @property
    def first_member(self) -> int:
        return 0 if self.includes_baseline else 1

    def select_members(self, distances: FloatArray, target_distance: float) -> BoolArray:
        """Return which members are variables, given their squared distances from the baseline.

        One that almost equals the baseline would need a huge weight to matter.
        """
        is_simplex = self.constraint == "simplex"
        is_variable = is_simplex | (distances > _MIN_DISTANCE * target_distance)
        is_variable[list(self.excluded_members)] = False
        is_variable[0] = is_simplex and self.includes_baseline
        return is_variable

    def finalize_weights(self, optimum: FloatArray, gain: float, dispersion: float) -> FloatArray:
        """Apply the shrinkage, and give the baseline the remaining weight.

        `gain` is the stack's reduction in deviance. On small noisy tables it is mostly chance.
        """
        weights = optimum.copy()
        if self.shrink_to_baseline:
            weights *= max(1 - 4 * dispersion / gain, 0.0) if gain > 0 else 0.0
        weights[np.abs(weights) < 1e-12] = 0.0
        remainder = 1.0 - weights[1:].sum()
        weights[0] = remainder if abs(remainder) > 1e-12 else 0.0
        return weights


@dataclass(frozen=True)
class WeightSolution:
    """The raw prediction is `weights @ members + intercept`. `optimum` is before shrinkage."""

    weights: FloatArray
    optimum: FloatArray
    intercept: FloatArray
