"""Statistics of the rows in each node of one tree, from the leaf of each row."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
lazy from scipy import special

from pathstack.data.dataset import Dataset
from pathstack.models.trees import TreeEnsemble
from pathstack.utils.arrays import Float32Array, FloatArray, IntArray, safe_divide, to_contiguous
from pathstack.utils.jit import compile_kernel


@compile_kernel
def _sum_by_node(
    left: IntArray, leaves: IntArray, weights: FloatArray, values: FloatArray, sums: FloatArray
) -> None:
    """Fill `sums` with each node's weighted sums of `values`, followed by its total weight."""
    n_values = values.shape[1]
    for row in range(len(leaves)):
        if weights[row] > 0:
            sums[leaves[row], n_values] += weights[row]
            for k in range(n_values):
                sums[leaves[row], k] += weights[row] * values[row, k]
    for node in range(len(left) - 1, -1, -1):
        if left[node]:
            for k in range(n_values + 1):
                sums[node, k] = sums[left[node], k] + sums[left[node] + 1, k]


def _compute_node_means(
    left: IntArray, leaves: IntArray, weights: FloatArray, values: FloatArray
) -> FloatArray:
    """Return each node's weighted mean of `values`, (n_rows, n_values); 0 for an empty node."""
    sums = np.zeros((len(left), values.shape[1] + 1))
    _sum_by_node(left, leaves, weights, to_contiguous(values), sums)
    return safe_divide(sums[:, :-1], sums[:, -1:])


@compile_kernel
def _compute_node_quantiles(
    left: IntArray,
    node_weight: Float32Array,
    leaves: IntArray,
    weights: FloatArray,
    y: FloatArray,
    sorted_rows: IntArray,
    quantile: float,
) -> FloatArray:
    """Return each node's order statistic of `y` that new rows fall below with that probability."""
    parents, quantiles = np.empty(len(left), dtype=np.int32), np.empty(len(left))
    remaining = np.empty(len(left))  # the weight that is still to come before the statistic
    parents[0] = -1
    for node in range(len(left)):
        remaining[node] = max(quantile * (node_weight[node] + 1.0) - 0.5, 1e-300)
        if left[node]:
            parents[left[node]] = parents[left[node] + 1] = node
    for row in sorted_rows:
        node = leaves[row] if weights[row] > 0 else -1
        while node >= 0:
            if remaining[node] > 0:
                quantiles[node] = y[row]
                remaining[node] -= weights[row]
            node = parents[node]
    return quantiles


def compute_normal_scores(y: FloatArray) -> FloatArray:
    """Return the standard normal quantile of each value's mid-rank."""
    _, indices, counts = np.unique(y, return_inverse=True, return_counts=True)
    return special.ndtri((np.cumsum(counts) - counts / 2) / len(y))[indices]


@dataclass(frozen=True)
class TreeTarget:
    """What a tree's splits fit, and which statistics its nodes hold.

    Attributes
    ----------
    split_values : ndarray of shape (n_rows,)
        Numbers, or the codes of more than two classes. Without other fields, nodes hold their mean.
    mean_values : ndarray of shape (n_rows, n_columns), or None
        The nodes hold the means of these columns, after any quantiles.
    quantile_values : ndarray of shape (n_rows,), or None
        The nodes hold each of the `quantiles` of these values.
    """

    split_values: FloatArray
    mean_values: FloatArray | None = None
    quantile_values: FloatArray | None = None
    quantiles: tuple[float, ...] = ()

    @cached_property
    def _sorted_rows(self) -> IntArray:
        return np.argsort(to_contiguous(self.quantile_values))

    def set_node_statistics(
        self, tree: TreeEnsemble, leaves: IntArray, weights: FloatArray
    ) -> TreeEnsemble:
        """Return `tree` with the statistics as its values, given the leaf of each row."""
        columns = []
        for quantile in self.quantiles:
            y, rows = to_contiguous(self.quantile_values), self._sorted_rows
            columns.append(
                _compute_node_quantiles(
                    tree.left, tree.node_weight, leaves, weights, y, rows, quantile
                )
            )
        if self.mean_values is not None:
            columns.append(_compute_node_means(tree.left, leaves, weights, self.mean_values))
        return replace(tree, value=np.column_stack(columns)) if columns else tree


def add_observed_statistics(tree: TreeEnsemble, dataset: Dataset, min_rows: int) -> TreeEnsemble:
    """Return `tree` with the row count and mean target of the training rows in each node.

    The mean of a leaf with fewer than `min_rows` rows would disclose their targets. It is
    withheld, as are the means of its ancestors, from which it could be recovered.
    """
    leaves = tree.find_leaves(dataset.X)
    means = _compute_node_means(tree.left, leaves, dataset.weights, dataset.target)
    is_disclosive = np.bincount(leaves)[leaves, None] < min_rows
    counts = np.zeros((len(tree.left), 2))
    _sum_by_node(tree.left, leaves, np.ones(len(leaves)), is_disclosive.astype(float), counts)
    disclosive_count, row_count = counts.T
    means[(disclosive_count > 0) | (row_count == 0)] = np.nan
    return replace(tree, observed_mean=means, row_count=row_count.astype(np.int64))
