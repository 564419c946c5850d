"""The members of one tree: other values on the same nodes, so that any stack is still one tree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pathstack.losses.base import Loss
from pathstack.models.trees import TreeEnsemble
from pathstack.paths.tree.monotonic import project_monotonic
from pathstack.paths.tree.pruning import GrownTree
from pathstack.utils.arrays import (
    BoolArray,
    Float32Array,
    FloatArray,
    IntArray,
    iter_slices,
    to_contiguous,
)
from pathstack.utils.jit import compile_kernel

_MIN_BLOCK_SIZE = 10  # members whose node values are computed together


class Shrinkage(NamedTuple):
    """One member.

    Attributes
    ----------
    ccp_alpha : float
        Prunes the splits whose critical value per unit of weight is at most this.
    strength : float
        Hierarchical shrinkage: the step from a node to its children is divided by
        `1 + strength / node_weight`.
    precision, decay : float
        If `precision` is positive, the values are instead the posterior means under a Gaussian
        random walk from the root. The step below a node with a fraction f of the total weight
        has variance `f**decay / precision`, in units of the noise variance.
    statistic : int
        The index of the node statistic that is shrunk, if the tree has several.
    """

    ccp_alpha: float = 0.0
    strength: float = 0.0
    precision: float = 0.0
    decay: float = 0.0
    statistic: int = 0


@compile_kernel
def _shrink_hierarchically(
    left: IntArray,
    means: FloatArray,
    node_weight: Float32Array,
    critical_values: FloatArray,
    ccp_alphas: FloatArray,
    strengths: FloatArray,
    values: FloatArray,
) -> None:
    for m in range(len(strengths)):
        values[0, m] = means[0]
    for node in range(len(left)):
        first, second = np.uint64(left[node]), np.uint64(left[node] + 1)
        if first:
            critical_alpha, weight = critical_values[node] / node_weight[0], node_weight[node]
            first_step, second_step = means[first] - means[node], means[second] - means[node]
            for m in range(len(strengths)):
                scale = weight / (weight + strengths[m]) if critical_alpha > ccp_alphas[m] else 0.0
                values[first, m] = values[node, m] + scale * first_step
                values[second, m] = values[node, m] + scale * second_step


@compile_kernel
def _compute_posterior_means(
    left: IntArray,
    means: FloatArray,
    node_weight: Float32Array,
    node_scales: FloatArray,
    member_scales: FloatArray,
    variances: FloatArray,
    values: FloatArray,
) -> None:
    """Belief propagation. The step below a node has variance `node_scale * member_scale`."""
    for node in range(len(left) - 1, -1, -1):  # each subtree's estimate of its own root
        first, second, scale = np.uint64(left[node]), np.uint64(left[node] + 1), node_scales[node]
        if first:
            for m in range(len(member_scales)):
                first_variance = variances[first, m] + scale * member_scales[m]
                second_variance = variances[second, m] + scale * member_scales[m]
                share = first_variance / (first_variance + second_variance)
                values[node, m] = values[first, m] + share * (values[second, m] - values[first, m])
                variances[node, m] = share * second_variance
        else:
            mean, variance = means[node], 1 / max(node_weight[node], 1e-30)
            for m in range(len(member_scales)):
                values[node, m], variances[node, m] = mean, variance
    for node in range(len(left)):  # combine that estimate with the parent's posterior mean
        if left[node]:
            scale = node_scales[node]
            for child in range(np.uint64(left[node]), np.uint64(left[node] + 2)):
                for m in range(len(member_scales)):
                    step_variance = scale * member_scales[m]
                    share = step_variance / (step_variance + variances[child, m])
                    step = values[child, m] - values[node, m]
                    values[child, m] = values[node, m] + share * step


@compile_kernel
def _average_children(left: IntArray, node_weight: Float32Array, values: FloatArray) -> None:
    """Set each internal node's values to the mean prediction for its rows."""
    for node in range(len(left) - 1, -1, -1):
        first, second = left[node], left[node] + 1
        if first:
            weight = max(np.float64(node_weight[first]) + node_weight[second], 1e-300)
            for k in range(values.shape[1]):
                step = values[second, k] - values[first, k]
                values[node, k] = values[first, k] + node_weight[second] / weight * step


def compute_member_values(
    grown: GrownTree, members: Sequence[Shrinkage], nodes: IntArray | slice = slice(None)
) -> FloatArray:
    """Return the response-scale values of `nodes`, of shape (n_nodes, n_members, n_outputs).

    The tree's intercept is not included. Under a monotonic constraint only leaves are valid.
    """
    tree, n_nodes, n_outputs = grown.tree, len(grown.tree.left), grown.tree.n_outputs
    result = np.empty((len(tree.left[nodes]), len(members), n_outputs))
    block_size = min(max(_MIN_BLOCK_SIZE, 2**19 // n_nodes), len(members))
    scratch, start = np.empty((2, n_nodes * block_size)), 0
    groups = groupby(members, lambda member: (member.precision > 0, member.decay, member.statistic))
    for (has_prior, decay, statistic), group in groups:
        parameters = np.array(list(group))
        estimates = grown.statistics[:, statistic * n_outputs : (statistic + 1) * n_outputs]
        if has_prior:
            fractions = tree.node_weight.astype(np.float64) / grown.total_weight
            node_scales = np.maximum(fractions, 1e-30) ** decay
        for block in iter_slices(len(parameters), block_size):
            ccp_alphas, strengths, precisions = to_contiguous(parameters[block, :3].T)
            values, variances = scratch[:, : n_nodes * len(strengths)].reshape(2, n_nodes, -1)
            for output, means in enumerate(to_contiguous(estimates.T)):
                arrays = tree.left, means, tree.node_weight
                if has_prior:
                    _compute_posterior_means(
                        *arrays, node_scales, 1 / precisions, variances, values
                    )
                else:
                    _shrink_hierarchically(
                        *arrays, grown.critical_values, ccp_alphas, strengths, values
                    )
                if grown.ordered_pairs is not None:
                    for m, ccp_alpha in enumerate(ccp_alphas):
                        is_kept = grown.critical_values / grown.total_weight > ccp_alpha
                        values[:, m] = enforce_monotonic(grown, values[:, m], is_kept)
                result[:, start : start + len(strengths), output] = values[nodes]
            start += len(strengths)
    return result


def enforce_monotonic(grown: GrownTree, values: FloatArray, is_kept: BoolArray) -> FloatArray:
    """Return one output's `values` for the subtree `is_kept`, made monotone if `grown` must be."""
    if grown.ordered_pairs is not None:
        tree, values = grown.tree, values.copy()
        project_monotonic(tree.left, tree.node_weight, is_kept, grown.ordered_pairs, values)
    return values


def build_subtree(
    tree: TreeEnsemble, values: FloatArray, is_kept: BoolArray, intercept: FloatArray
) -> TreeEnsemble:
    """Return the subtree with the splits `is_kept`, given the `values` of the leaves of `tree`."""
    _average_children(tree.left, tree.node_weight, values)
    tree = replace(tree, value=values, intercept=intercept)
    return tree if is_kept[tree.left > 0].all() else tree.keep_splits(is_kept)[0]


@dataclass(frozen=True)
class ShrunkenTree:
    """A tree and its members, whose values go through the link of `loss`."""

    grown: GrownTree
    members: Sequence[Shrinkage]
    loss: Loss

    def predict(self, X: FloatArray) -> FloatArray:
        values = compute_member_values(self.grown, self.members, self.grown.tree.find_leaves(X))
        values += self.grown.tree.intercept
        return self.loss.apply_link(values)

    def collapse(self, weights: FloatArray) -> TreeEnsemble:
        """Return the weighted sum of the members, without the splits that none of them uses."""
        grown, used = self.grown, np.flatnonzero(weights)
        values = np.zeros((len(grown.tree.left), grown.tree.n_outputs))
        for block in iter_slices(len(used), _MIN_BLOCK_SIZE // values.shape[1]):
            members = [self.members[k] for k in used[block].tolist()]
            raw = self.loss.apply_link(compute_member_values(grown, members))
            for m, weight in enumerate(weights[used[block]]):
                values += weight * raw[:, m]  # unlike BLAS, this rounds every node alike
        ccp_alpha = min(self.members[k].ccp_alpha for k in used.tolist())
        is_kept = grown.critical_values / grown.total_weight > ccp_alpha
        return build_subtree(grown.tree, values, is_kept, grown.tree.intercept * weights.sum())
