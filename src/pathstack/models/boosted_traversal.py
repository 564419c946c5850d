"""Compiled evaluation of boosted trees. `boosted_trees` describes the arrays."""

import numpy as np

from pathstack.utils.arrays import ByteArray, Float32Array, FloatArray, IntArray
from pathstack.utils.jit import compile_without_allocation

_BLOCK_ROW_COUNT = 4_096


@compile_without_allocation
def search_bins(values: FloatArray, edges: FloatArray, missing_bin: int, bins: ByteArray) -> None:
    """Write 1 plus the number of `edges` below each value; `edges` is padded to 256 entries.

    The binary search takes one step for a whole block of values at a time. Their loads then
    overlap and nothing branches, which makes it several times faster than `np.searchsorted`.
    """
    for start in range(0, len(bins), _BLOCK_ROW_COUNT):
        block, block_values = bins[start : start + _BLOCK_ROW_COUNT], values[start:]
        for row in range(np.uint64(len(block))):
            block[row] = 0
        for level in range(7, -1, -1):
            probes = edges[(1 << level) - 1 :]
            for row in range(np.uint64(len(block))):
                block[row] += np.uint8(probes[block[row]] < block_values[row]) << level
        for row in range(np.uint64(len(block))):
            block[row] = missing_bin if np.isnan(block_values[row]) else block[row] + 1


@compile_without_allocation
def assign_leaves(bins: ByteArray, splits: IntArray, leaves: ByteArray) -> None:
    """Write to `leaves` the leaf of each row in the tree of `splits`.

    Every split is applied to every row. That has no branches and compares 32 rows or more in one
    instruction, so for small trees it is about ten times faster than following each row's path.
    """
    for start in range(0, len(leaves), _BLOCK_ROW_COUNT):
        block = leaves[start : start + _BLOCK_ROW_COUNT]
        for row in range(np.uint64(len(block))):
            block[row] = 0
        first = 0
        while first < len(splits):
            parent, feature, threshold = splits[first, 0], splits[first, 1], splits[first, 2]
            # Consecutive leaves that share a split, as in a symmetric tree, take one pass.
            stop = first + 1
            while (
                stop < len(splits)
                and splits[stop, 0] == parent + stop - first <= first
                and splits[stop, 1] == feature
                and splits[stop, 2] == threshold
            ):
                stop += 1
            column, limit = bins[feature][start:], np.uint8(threshold)
            low, count = np.uint8(parent), np.uint8(stop - first)
            shift = np.uint8(first + 1 - parent)
            for row in range(np.uint64(len(block))):
                goes_right = (np.uint8(block[row] - low) < count) & (column[row] > limit)
                block[row] = np.uint8(block[row] + (shift if goes_right else np.uint8(0)))
            first = stop


@compile_without_allocation
def add_tree_values(
    bins: ByteArray,
    splits: IntArray,
    split_offsets: IntArray,
    leaf_values: Float32Array,
    tree_weights: FloatArray,
    leaves: ByteArray,
    raw: FloatArray,
) -> None:
    """Add the weighted trees to `raw`, of shape (n_outputs, n_rows). `leaves` is work space."""
    for tree in range(len(tree_weights)):
        first_split, weight = split_offsets[tree], tree_weights[tree]
        assign_leaves(bins, splits[first_split : split_offsets[tree + 1]], leaves)
        for output in range(len(raw)):
            values, totals = leaf_values[output][first_split + tree :], raw[output]
            for row in range(np.uint64(len(leaves))):
                totals[row] += weight * values[leaves[row]]
