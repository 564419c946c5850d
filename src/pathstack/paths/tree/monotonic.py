"""Monotonic constraints on the leaf values of one tree.

A tree is monotone in a feature exactly when its values are ordered on every pair of leaves that
are adjacent along that feature. Constraining only those pairs avoids the bias of the usual
method, which separates all values on one side of a split from all values on the other.
"""

import numpy as np

from pathstack.models.trees import TreeEnsemble
from pathstack.utils.arrays import BoolArray, Float32Array, FloatArray, IntArray
from pathstack.utils.jit import compile_kernel

MAX_MONOTONIC_LEAVES = 2_048  # the number of adjacent pairs can be quadratic in the leaves
_POOLING_PASSES = 12


@compile_kernel
def _compute_boxes(
    left: IntArray, feature: IntArray, threshold: FloatArray, missing_go_to_left: BoolArray
) -> FloatArray:
    """Return each node's lower bound, upper bound and missing-value flag for each feature."""
    boxes = np.empty((len(left), feature.max() + 1, 3))
    boxes[0, :, 0], boxes[0, :, 1], boxes[0, :, 2] = -np.inf, np.inf, 1.0
    for node in range(len(left)):
        child, j = left[node], feature[node]
        if child:
            for k in range(boxes.shape[1]):
                for field in range(3):
                    boxes[child, k, field] = boxes[child + 1, k, field] = boxes[node, k, field]
            boxes[child, j, 1] = min(boxes[node, j, 1], threshold[node])
            boxes[child + 1, j, 0] = max(boxes[node, j, 0], threshold[node])
            boxes[child + 1 if missing_go_to_left[node] else child, j, 2] = 0.0
    return boxes


@compile_kernel
def _list_adjacent_leaves(
    left: IntArray,
    feature: IntArray,
    threshold: FloatArray,
    boxes: FloatArray,
    splits: IntArray,
    is_reversed: BoolArray,
    pairs: IntArray,
) -> int:
    """Count the leaf pairs that touch across `splits`, and store those that fit."""
    pair_count, stack = 0, np.empty((len(left) + 1, 2), dtype=np.int32)
    for split in splits:
        stack[0, 0], stack[0, 1], stack_size = left[split], left[split] + 1, 1
        while stack_size:
            stack_size -= 1
            side = 0 if left[stack[stack_size, 0]] else 1  # the side to descend
            node, other = stack[stack_size, side], stack[stack_size, 1 - side]
            if not left[node]:
                if pair_count < len(pairs):
                    pairs[pair_count, 0] = node if is_reversed[split] else other
                    pairs[pair_count, 1] = other if is_reversed[split] else node
                pair_count += 1
                continue
            j = feature[node]
            for child in range(left[node], left[node] + 2):
                lower, upper = boxes[child, j, 0], boxes[child, j, 1]
                if j == feature[split]:
                    is_adjacent = lower < upper and threshold[split] == (lower if side else upper)
                else:
                    is_adjacent = max(lower, boxes[other, j, 0]) < min(upper, boxes[other, j, 1])
                    is_adjacent |= boxes[child, j, 2] * boxes[other, j, 2] > 0
                if is_adjacent:
                    stack[stack_size, side], stack[stack_size, 1 - side] = child, other
                    stack_size += 1
    return pair_count


def _list_splits_in_order(left: list[int], is_reversed: list[bool]) -> IntArray:
    """Return the splits in order of traversal, with the side of the lower values first."""
    splits, stack, node = [], list[int](), 0
    while stack or left[node]:
        if left[node]:
            stack.append(node)
            node = left[node] + is_reversed[node]
        else:
            splits.append(stack.pop())
            node = left[splits[-1]] + (not is_reversed[splits[-1]])
    return np.array(splits, dtype=np.int64)


def find_ordered_pairs(tree: TreeEnsemble, directions: IntArray) -> IntArray:
    """Return the leaf pairs (a, b) that require value[a] <= value[b], in topological order.

    `directions` holds -1, 0 or 1 for each feature. The result has shape (n_pairs, 2).
    """
    node_directions = directions[tree.feature]
    splits = _list_splits_in_order(tree.left.tolist(), (node_directions < 0).tolist())
    # A split on missingness alone has an infinite threshold, and orders nothing.
    splits = splits[(node_directions[splits] != 0) & np.isfinite(tree.threshold[splits])]
    feature = np.unique(tree.feature, return_inverse=True)[1]  # boxes omit unused features
    boxes = _compute_boxes(tree.left, feature, tree.threshold, tree.missing_go_to_left)
    arguments = tree.left, feature, tree.threshold, boxes, splits, node_directions < 0
    pairs = np.empty((0, 2), dtype=np.int32)
    pairs = np.empty((_list_adjacent_leaves(*arguments, pairs), 2), dtype=np.int32)
    _list_adjacent_leaves(*arguments, pairs)
    return pairs


@compile_kernel
def project_monotonic(
    left: IntArray,
    node_weight: Float32Array,
    is_kept: BoolArray,
    pairs: IntArray,
    values: FloatArray,
) -> None:
    """Make the leaf `values` of the subtree with the splits `is_kept` monotone, in place.

    Pooling violating pairs approximates isotonic regression. The mean of the running maximum
    and the running minimum along `pairs` then removes any remaining violation exactly.
    """
    leaves = np.arange(len(left))  # the leaf of the subtree that contains each node
    for node in range(len(left)):
        if left[node] and not is_kept[node]:
            leaves[left[node]] = leaves[left[node] + 1] = leaves[node]
    for _ in range(_POOLING_PASSES):
        is_monotone = True
        for k in range(len(pairs)):
            low, high = leaves[pairs[k, 0]], leaves[pairs[k, 1]]
            if values[low] > values[high]:
                fraction = node_weight[low] / (node_weight[low] + node_weight[high] + 1e-300)
                values[low] = values[high] = values[high] + fraction * (values[low] - values[high])
                is_monotone = False
        if is_monotone:
            break
    maxima, minima = values.copy(), values.copy()
    for k in range(len(pairs)):
        low, high = leaves[pairs[k, 0]], leaves[pairs[k, 1]]
        maxima[high] = max(maxima[high], maxima[low])
        low, high = leaves[pairs[-1 - k, 0]], leaves[pairs[-1 - k, 1]]
        minima[low] = min(minima[low], minima[high])
    for node in range(len(left)):
        values[node] = (maxima[leaves[node]] + minima[leaves[node]]) / 2
