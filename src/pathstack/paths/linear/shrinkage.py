"""The multiplier by which a linear stack shrinks each feature's effect."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache

from pathstack.paths.linear.design import Design
from pathstack.paths.linear.members import LinearMembers
from pathstack.utils.arrays import FloatArray, safe_divide

_SUBSET_SEARCHES = frozenset({"ordered", "forward", "backward"})


def record_shrinkage(
    fitted: LinearMembers,
    design: Design | None,
    searches: Collection[str],
    n_rows: int,
    fit_unpenalized: Callable[[], FloatArray],
) -> LinearMembers:
    """Make members that were fitted on all rows record their multipliers when they collapse.

    For subset searches a multiplier is the weight of the members that contain the feature.
    Otherwise it is the regression of the stack's effect on that of the full unpenalized model,
    whose coefficients `fit_unpenalized` returns; it is undefined without more rows than columns.
    """
    if design is None:
        return fitted
    if set(searches) <= _SUBSET_SEARCHES:
        is_used = design.sum_by_feature(abs(fitted.coefficients).sum(axis=2)) > 0
        return replace(fitted, compute_shrinkage=lambda weights: is_used @ weights)
    if n_rows <= design.width:
        return fitted

    @cache
    def get_reference() -> tuple[FloatArray, FloatArray]:
        reference = fit_unpenalized()
        return reference, design.compute_effect_covariances(reference, reference, fitted.factor)

    def compute_ratios(weights: FloatArray) -> FloatArray:
        reference, variances = get_reference()
        stacked = weights @ fitted.coefficients
        covariances = design.compute_effect_covariances(stacked, reference, fitted.factor)
        return safe_divide(covariances, variances)

    return replace(fitted, compute_shrinkage=compute_ratios)
