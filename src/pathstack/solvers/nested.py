"""The closed form for nested members (Chen, Klusowski and Tan, 2023), in O(M).

With steps k = 1..M between members 0..M,

    gamma_k = sigma^2 min_{i >= k} max_{j < k} (d_i - d_j) / (RSS_j - RSS_i)
    c_k     = (1 - tau gamma_k) [gamma_k < min(1/tau, 1/lambda)]
    alpha_k = c_k - c_{k+1},  with c_0 = 1

sigma^2 / gamma is minus the slope of the lower convex hull of the points (d_k, RSS_k). The hull
is found by cross-multiplying, so steps with no gain or no dimensions need no special case.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pathstack.utils.arrays import FloatArray, IntArray, to_contiguous
from pathstack.utils.jit import compile_kernel
from pathstack.utils.validation import check_number


@dataclass(frozen=True)
class NestedWeights:
    """The stack of nested members, beside the best single.

    Attributes
    ----------
    weights : one per member, summing to 1. Of tied members, the first takes the weight.
    gamma : one per step, non-decreasing; infinite where the rest of the path gains nothing.
    best : the index of the best single, the minimiser of RSS + lambda sigma^2 d.
    dimension : the dimension of the largest member with weight.
    dof : the stack's degrees of freedom, `weights @ dof`.
    rss : the stack's residual sum of squares.
    error : the estimated sum of squared errors on fresh responses at the same inputs, corrected
        for the fitting of the weights. Subtract n sigma^2 for the error against the true mean.
        It is unbiased when `criterion <= shrinkage`, and somewhat optimistic otherwise.
    """

    weights: FloatArray
    gamma: FloatArray
    best: int
    dimension: float
    dof: float
    rss: float
    error: float


@compile_kernel
def _compute_convexity(rss: FloatArray, dof: FloatArray, i: int, j: int, k: int) -> float:
    """Positive where member j lies below the line from member i to member k."""
    return (rss[i] - rss[j]) * (dof[k] - dof[j]) - (rss[j] - rss[k]) * (dof[j] - dof[i])


@compile_kernel
def _drop_concave_members(rss: FloatArray, dof: FloatArray, members: IntArray) -> IntArray:
    """Drop the members above the line between their neighbors, while that drops a quarter.

    These passes have no branch to mispredict, so on a noisy path they cost less than they save.
    """
    while len(members) > 2:
        kept, previous = 1, members[0]
        for index in range(1, len(members) - 1):
            members[kept] = member = members[index]
            kept += _compute_convexity(rss, dof, previous, member, members[index + 1]) >= 0
            previous = member
        members[kept] = members[-1]
        if 4 * kept > 3 * len(members) or kept + 1 == len(members):
            return members[: kept + 1]
        members = members[: kept + 1]
    return members


@compile_kernel
def _compute_lower_hull(rss: FloatArray, dof: FloatArray, members: IntArray) -> IntArray:
    """Keep, in place, the members on the falling part of the lower hull."""
    top = 0
    for k in members[1:]:
        if rss[k] >= rss[members[top]]:
            continue
        while top > 0 and _compute_convexity(rss, dof, members[top - 1], members[top], k) <= 0:
            top -= 1
        top += 1
        members[top] = k
    return members[: top + 1]


@compile_kernel
def _fill_weights(
    rss: FloatArray, dof: FloatArray, vertices: IntArray, noise: float, criterion: float,
    tau: float, weights: FloatArray, gamma: FloatArray,
) -> tuple[int, float, float, float, float]:  # fmt: skip
    """Fill `weights` and `gamma` along the hull; return the other fields of `NestedWeights`."""
    best = last = 0
    step_shrinkage = shrinkage_sum = rss_increase = dof_decrease = 0.0  # step_shrinkage is 1 - c
    for edge in range(1, len(vertices)):
        i, j = vertices[edge - 1], vertices[edge]
        gain, added_dof = rss[i] - rss[j], dof[j] - dof[i]
        ratio = noise * added_dof / gain
        for step in range(i, j):
            gamma[step] = ratio
        if best == i and criterion * ratio < 1:
            best = j
        if last == i and max(criterion, tau) * ratio < 1:
            weights[i] = max(tau * ratio - step_shrinkage, 0.0)
            step_shrinkage, last = tau * ratio, j
            shrinkage_sum += step_shrinkage
            rss_increase += step_shrinkage * step_shrinkage * gain
            dof_decrease += step_shrinkage * added_dof
    weights[last] = 1 - step_shrinkage
    stack_rss, stack_dof = rss[last] + rss_increase, dof[last] - dof_decrease
    # By Stein's lemma, fitting each kept edge's factor adds 2 tau gamma degrees of freedom.
    return (
        best,
        dof[last],
        stack_dof,
        stack_rss,
        stack_rss + 2 * noise * (stack_dof + 2 * shrinkage_sum),
    )


def nested_weights(
    rss: Any, dof: Any, noise_variance: float, *, criterion: float = 2.0, shrinkage: float = 1.0
) -> NestedWeights:
    """Stack least-squares fits on nested spaces.

    Parameters
    ----------
    rss, dof : array-like of shape (n_members,)
        The residual sum of squares and the dimension of each member, smallest member first.
        Entry 0 is the baseline, which is never shrunk.
    noise_variance : float
        The variance of the noise, sigma^2.
    criterion : float, default=2.0
        Lambda, the penalty per dimension in the selection rule to improve on: 2 for AIC, and
        log(n) for BIC.
    shrinkage : float, default=1.0
        Tau, the strength of the shrinkage.

    Returns
    -------
    NestedWeights
        With `weights` of shape (n_members,) and `gamma` of shape (n_members - 1,).

    Examples
    --------
    >>> from pathstack import nested_weights
    >>> nested_weights([100, 60, 44, 42], [1, 5, 9, 13], 1.0).weights.round(2).tolist()
    [0.1, 0.15, 0.75, 0.0]
    """
    noise = check_number("noise_variance", noise_variance)
    criterion, tau = check_number("criterion", criterion), check_number("shrinkage", shrinkage)
    rss, dof = to_contiguous(rss), to_contiguous(dof)
    _check_path(rss, dof)

    vertices = _compute_lower_hull(
        rss, dof, _drop_concave_members(rss, dof, np.arange(len(rss), dtype=np.int64))
    )
    weights, gamma = np.zeros(len(rss)), np.full(len(rss) - 1, np.inf)
    best, *statistics = _fill_weights(rss, dof, vertices, noise, criterion, tau, weights, gamma)
    return NestedWeights(weights, gamma, int(best), *map(float, statistics))


def estimate_guaranteed_gain(
    rss: FloatArray, dof: FloatArray, noise_variance: float, criterion: float
) -> float:
    """An unbiased estimate of the lower bound on (best single's error - stack's), summed over rows.

    It holds for tau = 1 and steps of at least four dimensions.
    """
    gain, added_dof = rss[0] - rss[1:], dof[1:] - dof[0]
    if not np.any(gain > criterion * noise_variance * added_dof):  # the baseline is the best single
        return 0.0
    excess_dof = added_dof - 4 * np.arange(1, len(rss))
    return float(noise_variance**2 * np.min(excess_dof[gain > 0] ** 2 / gain[gain > 0]))


def _check_path(rss: FloatArray, dof: FloatArray) -> None:
    if rss.ndim != 1 or rss.shape != dof.shape or len(rss) == 0:
        raise ValueError(
            f"rss and dof need one entry per member each; got shapes {rss.shape} and {dof.shape}."
        )
    if not (np.isfinite(rss).all() and np.isfinite(dof).all()):
        raise ValueError("rss and dof must be finite, without NaN.")
    rounding = 1e-9 * abs(rss[0])
    if rss.min() < -rounding or dof[0] < 0:
        raise ValueError("rss and dof cannot be negative.")
    is_out_of_order = dof[1:] < dof[:-1]
    if (rss[1:] > rss[:-1]).any():
        is_out_of_order |= rss[1:] > rss[:-1] + rounding
    if is_out_of_order.any():
        raise ValueError(
            f"Member {np.argmax(is_out_of_order) + 1} has a smaller dof or a larger rss than "
            "the one before, so the members are not nested. Put the smallest first, or use "
            "blend()."
        )
