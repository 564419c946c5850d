"""`TreeEnsemble`: one tree, a forest or boosted trees, as flat arrays."""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import Model, check_array_field, check_consistent
from pathstack.utils.arrays import (
    BoolArray,
    Float32Array,
    FloatArray,
    IntArray,
    iter_slices,
    safe_divide,
)
from pathstack.utils.messages import format_count
lazy from pathstack.models.tree_traversal import traverse_trees

_NUMBA_IMPORT_COST = 2_500_000  # in NumPy traversals of one tree by one row
_NUMPY_CALL_COST = 2_000  # in the same unit
_NODE_FIELDS = ("feature", "threshold", "missing_go_to_left", "value", "node_weight")


@dataclass(frozen=True)
class TreeEnsemble(Model):
    """A sum of binary trees, whose nodes share flat arrays.

    Attributes
    ----------
    roots : ndarray of shape (n_trees + 1,)
        Tree t consists of the nodes from `roots[t]` up to `roots[t + 1]`.
    feature, threshold : ndarray of shape (n_nodes,)
        A row goes left if its value of `feature` is at most `threshold`.
    left : ndarray of shape (n_nodes,)
        The children are `left` and `left + 1`, and follow their parent. 0 marks a leaf.
    missing_go_to_left : ndarray of shape (n_nodes,)
        Whether a missing value goes left.
    category_offset : ndarray of shape (n_nodes,)
        For a categorical feature, the value that is compared with `threshold` is
        `category_scores[category_offset + code]`. -1 for other features.
    category_scores : ndarray of shape (n_scores,)
        For each categorical feature, one score per category and a last one for unseen
        categories. Splits share these tables, which keeps large forests small.
    value : ndarray of shape (n_nodes, n_values)
        The raw value of each node, internal nodes included.
    node_weight : ndarray of shape (n_nodes,)
        The training weight in each node.
    redundancy : ndarray of shape (n_trees,)
        Approximately how many trees fit the same effect as tree t; it scales effect sizes.
    first_output : ndarray of shape (n_trees,)
        Tree t adds its `n_values` values to the outputs from `first_output[t]` on.
    observed_mean : ndarray of shape (n_nodes, n_outputs), or None
        Single trees only: the weighted mean target of the training rows in each node, on the
        response scale. NaN where it is withheld because too few rows reach a leaf.
    row_count : ndarray of shape (n_nodes,), or None
        Single trees only: the number of training rows in each node.
    """

    intercept: FloatArray
    roots: IntArray
    feature: IntArray
    threshold: FloatArray
    left: IntArray
    missing_go_to_left: BoolArray
    category_offset: IntArray
    category_scores: FloatArray
    value: FloatArray
    node_weight: Float32Array
    redundancy: FloatArray
    first_output: IntArray
    observed_mean: FloatArray | None = None
    row_count: IntArray | None = None

    @property
    def prediction_cost(self) -> float:
        return self.n_trees

    @property
    def merge_key(self) -> Hashable:
        return TreeEnsemble, self.value.shape[1]

    @property
    def n_trees(self) -> int:
        return len(self.roots) - 1

    @property
    def n_leaves(self) -> int:
        return (len(self.left) + self.n_trees) // 2

    def predict(self, X: FloatArray) -> FloatArray:
        return self._traverse_trees(X)[0] + self.intercept

    def find_leaves(self, X: FloatArray) -> IntArray:
        """Return the index of the leaf that each row of `X` reaches in the last tree."""
        return self._traverse_trees(X)[1]

    @cached_property
    def _numpy_cost(self) -> IntArray:
        """A one-element counter of this model's traversals in NumPy."""
        return np.zeros(1, dtype=np.int64)

    def _traverse_trees(self, X: FloatArray) -> tuple[FloatArray, IntArray]:
        """Use NumPy, which is ten times slower, until that has cost as much as importing numba."""
        if "numba" not in sys.modules:
            self._numpy_cost[0] += len(X) * self.n_trees + _NUMPY_CALL_COST
            if self._numpy_cost[0] <= _NUMBA_IMPORT_COST:
                return self._traverse_in_numpy(X)
        n_rows, n_features = X.shape
        X = X if X.flags.forc else X.copy("K")
        row_stride, feature_stride = (n_features, 1) if X.flags.c_contiguous else (1, n_rows)
        flat_X = X.ravel("K")
        flat_X.setflags(write=False)  # one compiled signature for writable and read-only input
        is_complete_numeric = (
            self.n_trees > 1 and not len(self.category_scores) and not np.isnan(flat_X.sum())
        )
        raw, leaves = np.zeros((n_rows, self.n_outputs)), np.empty(n_rows, dtype=np.int32)
        traverse_trees(
            flat_X, row_stride, feature_stride, self.roots, self.feature, self.threshold,
            self.left, self.missing_go_to_left, self.category_offset, self.category_scores,
            self.value, self.first_output, is_complete_numeric, raw, leaves,
        )  # fmt: skip
        return raw, leaves

    def _traverse_in_numpy(self, X: FloatArray) -> tuple[FloatArray, IntArray]:
        n_rows, n_values = len(X), self.value.shape[1]
        raw, leaves = np.zeros((n_rows, self.n_outputs)), np.zeros(n_rows, dtype=np.int64)
        for trees in iter_slices(self.n_trees, 2**16 // max(n_rows, 1)):
            roots = self.roots[trees].astype(np.int64)
            leaves, rows = np.repeat(roots, n_rows), np.tile(np.arange(n_rows), len(roots))
            active = np.flatnonzero(self.left[leaves])
            while len(active):
                nodes = leaves[active]
                x = X[rows[active], self.feature[nodes]]
                missing, offsets = np.flatnonzero(np.isnan(x)), self.category_offset[nodes]
                offsets[missing] = -1
                coded = np.flatnonzero(offsets >= 0)
                x[coded] = self.category_scores[offsets[coded] + x[coded].astype(np.int64)]
                goes_right = x > self.threshold[nodes]
                goes_right[missing] = ~self.missing_go_to_left[nodes[missing]]
                leaves[active] = nodes = self.left[nodes] + goes_right
                active = active[self.left[nodes] > 0]
            values = self.value[leaves].reshape(len(roots), n_rows, n_values)
            for tree_values, output in zip(values, self.first_output[trees]):  # the kernel's order
                raw[:, output : output + n_values] += tree_values
        return raw, leaves[len(leaves) - n_rows :]

    def get_left_categories(self, node: int, n_categories: int) -> BoolArray:
        """Return whether `node` sends each category left, with unseen categories last."""
        offset, threshold = self.category_offset[node], self.threshold[node]
        if offset >= 0:
            return self.category_scores[offset : offset + n_categories + 1] <= threshold
        return np.append(np.arange(n_categories) <= threshold, self.missing_go_to_left[node])

    def keep_splits(self, is_kept: BoolArray) -> tuple[TreeEnsemble, IntArray]:
        """Return the pruned trees, and the original index of each of their nodes.

        `is_kept` has shape (n_nodes,), and must include every ancestor of a kept split.
        """
        is_kept = is_kept & (self.left > 0)
        left_children = self.left[is_kept]
        is_reachable = np.zeros(len(is_kept) + 1, dtype=bool)
        is_reachable[self.roots] = True
        is_reachable[left_children] = is_reachable[left_children + 1] = True
        new_indices = (np.cumsum(is_reachable) - 1).astype(np.int32)
        nodes = np.flatnonzero(is_reachable[:-1])
        left = np.where(is_kept[nodes], new_indices[self.left[nodes]], 0)
        names = (*_NODE_FIELDS, "category_offset", "observed_mean", "row_count")
        arrays = {name: getattr(self, name) for name in names}
        arrays = {name: array[nodes] for name, array in arrays.items() if array is not None}
        return replace(self, roots=new_indices[self.roots], left=left, **arrays), nodes

    @classmethod
    def merge_models(cls, models: Sequence[Self]) -> Self:
        node_starts = np.cumsum([0, *(len(model.left) for model in models)]).tolist()
        score_starts = np.cumsum([0, *(len(model.category_scores) for model in models)]).tolist()
        roots, left, offsets = [], [], []
        for model, node_start, score_start in zip(models, node_starts, score_starts):
            roots.append(model.roots[:-1] + node_start)
            left.append(np.where(model.left > 0, model.left + node_start, 0))
            is_categorical = model.category_offset >= 0
            offsets.append(np.where(is_categorical, model.category_offset + score_start, -1))
        names = (*_NODE_FIELDS, "category_scores", "redundancy", "first_output")
        return cls(
            intercept=np.sum([model.intercept for model in models], axis=0),
            roots=np.concatenate([*roots, [node_starts[-1]]], dtype=np.int32),
            left=np.concatenate(left),
            category_offset=np.concatenate(offsets),
            **{name: np.concatenate([getattr(model, name) for model in models]) for name in names},
        )

    def scale_output(self, factor: float) -> Self:
        return replace(self, intercept=factor * self.intercept, value=factor * self.value)

    def describe_size(self) -> str:
        leaves = "1 leaf" if self.n_leaves == 1 else f"{self.n_leaves:,} leaves"
        if self.n_trees == 1:
            return f"a tree of {leaves}"
        return f"{format_count(self.n_trees, 'tree')} with {leaves}"

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        variance = np.zeros(n_features)
        for start, stop, redundancy in zip(self.roots[:-1], self.roots[1:], self.redundancy):
            splits = start + np.flatnonzero(self.left[start:stop])
            left, right = self.left[splits], self.left[splits] + 1
            left_weight, right_weight = self.node_weight[[left, right]].astype(float)
            gain = ((self.value[left] - self.value[right]) ** 2).sum(axis=1)
            gain *= safe_divide(left_weight * right_weight, left_weight + right_weight)
            scale = redundancy / max(float(self.node_weight[start]), 1e-300)
            variance += scale * np.bincount(self.feature[splits], gain, n_features)
        return np.sqrt(variance)

    def validate_fields(self, schema: Schema) -> None:
        self._validate_arrays()
        splits = np.flatnonzero(self.left)
        left = self.left[splits]
        tree_stops = self.roots[np.searchsorted(self.roots, splits, side="right")]
        check_consistent((left > splits) & (left < tree_stops - 1), "tree children")
        references = np.concatenate([left, left + 1, self.roots[:-1]])
        check_consistent(np.bincount(references, minlength=len(self.left)) == 1, "tree children")

        feature, offset = self.feature, self.category_offset  # the kernel reads these at leaves too
        check_consistent((feature >= 0) & (feature < len(schema.columns)), "split features")
        is_date = schema.is_date
        date_thresholds = self.threshold[is_date[feature]]
        check_consistent(
            (np.abs(date_thresholds) < 1e13) | np.isinf(date_thresholds), "date thresholds"
        )
        check_consistent(
            (offset >= 0) == np.isin(feature, schema.nominal_indices), "category offsets"
        )
        last_score = offset + schema.category_counts[feature]
        check_consistent(
            (offset < 0) | (last_score < len(self.category_scores)), "category offsets"
        )

    def _validate_arrays(self) -> None:
        """Check each array's dtype, shape and range."""
        n_nodes, n_values, scores = self.left.size, self.value.shape[-1], self.category_scores
        check_array_field(self.roots, np.int32, (self.roots.size,), "tree roots")
        check_consistent(
            self.n_trees > 0 and self.roots[0] == 0 and self.roots[-1] == n_nodes, "tree roots"
        )
        check_consistent(self.roots[1:] > self.roots[:-1], "tree roots")
        for array in (self.feature, self.left, self.category_offset):
            check_array_field(array, np.int32, (n_nodes,), "tree nodes")
        check_array_field(self.missing_go_to_left, np.bool_, (n_nodes,), "tree nodes")
        check_array_field(np.minimum(self.threshold, 0), np.float64, (n_nodes,), "tree thresholds")
        check_array_field(scores, np.float64, (scores.size,), "category scores")
        check_array_field(self.value, np.float64, (n_nodes, n_values), "tree values")
        check_consistent(n_values > 0, "tree values")
        check_array_field(self.node_weight, np.float32, (n_nodes,), "node weights")
        check_consistent(self.node_weight >= 0, "node weights")
        check_array_field(self.redundancy, np.float64, (self.n_trees,), "tree redundancy")
        check_consistent(self.redundancy >= 0, "tree redundancy")
        check_array_field(self.first_output, np.int32, (self.n_trees,), "tree outputs")
        outputs = self.first_output
        check_consistent((outputs >= 0) & (outputs <= self.n_outputs - n_values), "tree outputs")
        if self.observed_mean is not None:
            means = np.where(np.isnan(self.observed_mean), 0, self.observed_mean)
            check_array_field(means, np.float64, (n_nodes, self.n_outputs), "observed means")
        if self.row_count is not None:
            check_array_field(self.row_count, np.int64, (n_nodes,), "row counts")
