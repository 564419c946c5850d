"""Minimal cost-complexity pruning in O(n log n).

A split is pruned once the penalty per leaf reaches its *critical value*. Bottom up, a split
absorbs its best group of descendants while that group gains more per split than it does. The
groups are kept in skew heaps, which merge in logarithmic time.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pathstack.models.trees import TreeEnsemble
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.jit import compile_kernel


@compile_kernel
def _merge_heaps(first: Any, second: Any, keys: FloatArray, children: IntArray) -> int:
    """Merge two max skew heaps; -1 is the empty heap. The last row of `children` is scratch."""
    tail = len(children) - 1
    while first >= 0 and second >= 0:
        if keys[first] < keys[second]:
            first, second = second, first
        children[tail, 0], tail = first, first
        first, children[tail, 1] = children[tail, 1], children[tail, 0]
    children[tail, 0] = max(first, second)
    return children[len(children) - 1, 0]


@compile_kernel
def _compute_critical_values(left: IntArray, gain: FloatArray, values: FloatArray) -> None:
    group_sizes = np.empty(len(left))
    heap = np.empty((len(left) + 1, 2), dtype=np.int32)
    for node in range(len(left) - 1, -1, -1):
        if left[node] == 0:
            continue
        first, second = left[node], left[node] + 1  # a split is the top of its subtree's heap
        top = _merge_heaps(
            first if left[first] else -1, second if left[second] else -1, values, heap
        )
        total_gain, size = gain[node], 1.0
        while top >= 0 and values[top] * size >= total_gain:
            total_gain += values[top] * group_sizes[top]
            size += group_sizes[top]
            top = _merge_heaps(np.int64(heap[top, 0]), np.int64(heap[top, 1]), values, heap)
        values[node], group_sizes[node] = total_gain / size, size
        heap[node, 0], heap[node, 1] = top, -1
    for node in range(len(left)):
        if left[node]:
            for child in range(left[node], left[node] + 2):
                values[child] = min(values[child], values[node])


@dataclass(frozen=True)
class PruningPath:
    """Nested subtrees, smallest first. Subtree k has the critical values above `penalties[k]`."""

    penalties: FloatArray
    leaf_counts: IntArray
    rss: FloatArray


@dataclass(frozen=True)
class GrownTree:
    """A tree before shrinkage.

    Attributes
    ----------
    tree : TreeEnsemble
        Its values are the first node statistic.
    statistics : ndarray of shape (n_nodes, n_statistics * n_outputs)
        On the response scale.
    critical_values : ndarray of shape (n_nodes,)
        0 at leaves.
    root_rss : float
    ordered_pairs : ndarray of shape (n_pairs, 2), or None
        Under a monotonic constraint, the pairs of leaves whose values must not decrease.
    """

    tree: TreeEnsemble
    statistics: FloatArray
    critical_values: FloatArray
    root_rss: float
    ordered_pairs: IntArray | None = None

    @property
    def total_weight(self) -> float:
        return float(self.tree.node_weight[0])

    def compute_pruning_path(self) -> PruningPath:
        values = np.sort(self.critical_values[self.critical_values > 0])[::-1]
        lasts = np.flatnonzero(values > np.append(values[1:], 0.0) * (1 + 1e-9))
        # As in CART, the geometric mean of two critical values represents the subtree between.
        penalties = np.sqrt(values[lasts]) * np.sqrt(np.append(values, 0.0)[lasts + 1])
        rss = np.maximum(self.root_rss - np.cumsum(values)[lasts], 0.0)
        return PruningPath(
            np.append(np.inf, penalties), np.append(1, lasts + 2), np.append(self.root_rss, rss)
        )


def prune_tree(
    tree: TreeEnsemble, gain: FloatArray, max_leaf_nodes: int | None = None
) -> tuple[TreeEnsemble, FloatArray]:
    """Remove subtrees without gain and prune to `max_leaf_nodes`; also return critical values."""
    critical_values = np.zeros(len(gain))
    _compute_critical_values(tree.left, gain, critical_values)
    is_kept = critical_values > 0
    if max_leaf_nodes is not None and np.count_nonzero(is_kept) >= max_leaf_nodes:
        values = critical_values.astype(np.float32)
        max_pruned = np.partition(values, -max_leaf_nodes)[-max_leaf_nodes]
        is_larger = values > max_pruned
        # Ties are kept in the order of the nodes, in which a parent precedes its children.
        tied = np.flatnonzero(values == max_pruned)[: max_leaf_nodes - 1 - is_larger.sum()]
        is_larger[tied] = True
        is_kept &= is_larger
    if np.count_nonzero(is_kept) == tree.n_leaves - 1:
        return tree, critical_values
    pruned, nodes = tree.keep_splits(is_kept)
    return prune_tree(pruned, np.where(is_kept, gain, 0.0)[nodes])
