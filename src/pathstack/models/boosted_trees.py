"""Gradient-boosted trees on binned features."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import Model, check_array_field, check_consistent, validate_model
from pathstack.models.binned_features import BinnedFeature
from pathstack.utils.arrays import Float32Array, FloatArray, IntArray, iter_slices, to_contiguous
from pathstack.utils.messages import format_count
lazy from pathstack.models.boosted_traversal import add_tree_values

MAX_LEAF_COUNT = 256  # a leaf index fits in a byte
_BLOCK_ROW_COUNT = 4_096


@dataclass(frozen=True)
class BoostedTrees(Model):
    """A weighted sum of small trees.

    A tree starts with all rows in leaf 0. Its split s moves the rows of one leaf whose bin
    exceeds a threshold to the new leaf s + 1.

    Attributes
    ----------
    features : tuple of BinnedFeature
    splits : ndarray of shape (n_splits, 3)
        The leaf, the index into `features` and the threshold of each split, tree by tree.
    split_offsets : ndarray of shape (n_trees + 1,)
        The index of each tree's first split.
    leaf_values : ndarray of shape (n_outputs, n_splits + n_trees)
        The leaves of tree t start at `split_offsets[t] + t`.
    tree_weights : ndarray of shape (n_trees,)
        The multiplier of each tree's leaf values.
    effect_sizes : ndarray of shape (n_features,)
        The standard deviation of each encoded feature's effect, estimated from split gains.
    """

    intercept: FloatArray
    features: tuple[BinnedFeature, ...]
    splits: IntArray
    split_offsets: IntArray
    leaf_values: Float32Array
    tree_weights: FloatArray
    effect_sizes: FloatArray

    @property
    def prediction_cost(self) -> float:
        return 0.2 * len(self.tree_weights)

    def predict(self, X: FloatArray) -> FloatArray:
        raw = np.empty((len(X), self.n_outputs))
        splits, offsets = (to_contiguous(a, np.int32) for a in (self.splits, self.split_offsets))
        leaf_values = to_contiguous(self.leaf_values, np.float32)
        tree_weights = to_contiguous(self.tree_weights)
        for rows in iter_slices(len(X), _BLOCK_ROW_COUNT):
            block = X[rows]
            bins = np.empty((len(self.features), len(block)), dtype=np.uint8)
            for index, feature in enumerate(self.features):
                bins[index] = feature.assign_bins(feature.compute_values(block))
            totals, leaves = np.zeros((self.n_outputs, len(block))), np.empty(len(block), np.uint8)
            add_tree_values(bins, splits, offsets, leaf_values, tree_weights, leaves, totals)
            raw[rows] = totals.T
        return raw + self.intercept

    def scale_output(self, factor: float) -> Self:
        return replace(
            self,
            intercept=factor * self.intercept,
            tree_weights=factor * self.tree_weights,
            effect_sizes=abs(factor) * self.effect_sizes,
        )

    def describe_size(self) -> str:
        return format_count(*self.count_components())

    def count_components(self) -> tuple[int, str]:
        return len(self.tree_weights), "boosted tree"

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        return self.effect_sizes

    def validate_fields(self, schema: Schema) -> None:
        n_trees, n_splits = self.tree_weights.size, self.splits.size // 3
        check_array_field(self.tree_weights, np.float64, (n_trees,), "tree weights")
        check_array_field(self.splits, np.int32, (n_splits, 3), "splits")
        check_array_field(self.split_offsets, np.int32, (n_trees + 1,), "split offsets")
        leaf_shape = (self.n_outputs, n_splits + n_trees)
        check_array_field(self.leaf_values, np.float32, leaf_shape, "leaf values")
        check_array_field(self.effect_sizes, np.float64, (len(schema.columns),), "effect sizes")
        split_counts = np.diff(self.split_offsets.astype(np.int64))
        check_consistent(self.split_offsets[[0, -1]] == [0, n_splits], "split offsets")
        check_consistent((split_counts >= 0) & (split_counts < MAX_LEAF_COUNT), "split offsets")
        check_consistent(self.splits >= 0, "splits")
        check_consistent(self.splits < [MAX_LEAF_COUNT, len(self.features), 256], "splits")
        for feature in self.features:
            feature.validate_fields(schema)


@dataclass(frozen=True)
class ExponentiatedTrees(Model):
    """`intercept + multiplier * exp(trees)`: boosted trees that were fitted with a log link."""

    intercept: FloatArray
    multiplier: float
    trees: BoostedTrees

    @property
    def prediction_cost(self) -> float:
        return self.trees.prediction_cost

    def predict(self, X: FloatArray) -> FloatArray:
        return self.intercept + self.multiplier * np.exp(self.trees.predict(X))

    def scale_output(self, factor: float) -> Self:
        return replace(self, intercept=factor * self.intercept, multiplier=factor * self.multiplier)

    def describe_size(self) -> str:
        return format_count(*self.count_components())

    def count_components(self) -> tuple[int, str]:
        return len(self.trees.tree_weights), "log-scale boosted tree"

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        return abs(self.multiplier) * np.exp(self.trees.intercept[0]) * self.trees.effect_sizes

    def validate_fields(self, schema: Schema) -> None:
        check_consistent(np.isfinite(self.multiplier), "multiplier")
        validate_model(self.trees, schema, self.n_outputs)
