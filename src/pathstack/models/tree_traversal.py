"""The compiled traversal of a `TreeEnsemble`, whose docstring describes the arrays."""

import numpy as np

from pathstack.utils.arrays import BoolArray, FloatArray, IntArray
from pathstack.utils.jit import compile_kernel


@compile_kernel
def _select_child(node: int, left_child: int, goes_right: bool) -> int:
    """Return the next node without branching. A leaf (`left_child == 0`) maps to itself."""
    leaf_mask = (left_child - 1) >> 31  # all bits set, or none
    return (node & leaf_mask) | ((left_child + goes_right) & ~leaf_mask)


@compile_kernel
def traverse_trees(
    flat_X: FloatArray,
    row_stride: int,
    feature_stride: int,
    roots: IntArray,
    feature: IntArray,
    threshold: FloatArray,
    left: IntArray,
    missing_go_to_left: BoolArray,
    category_offset: IntArray,
    category_scores: FloatArray,
    value: FloatArray,
    first_output: IntArray,
    is_complete_numeric: bool,
    raw: FloatArray,
    leaves: IntArray,
) -> float:
    """Add each tree's leaf values to `raw`, and write the last tree's leaf indices to `leaves`.

    `is_complete_numeric` means that there are neither missing values nor category scores. A block
    of rows advances one level at a time without branches, so that memory reads overlap. Each tree
    is prefetched by summing its arrays; the sum is returned so that the compiler keeps the reads.
    Unsigned indices avoid numba's check for negative indices.
    """
    u = np.uint64
    block_size = min(max(len(left) // len(roots), 2_048), 16_384)  # amortises the prefetch
    rows = np.empty(min(len(raw), block_size), dtype=np.uint32)
    nodes = np.empty(len(rows), dtype=np.uint32)
    prefetch_sum = 0.0
    for start in range(0, len(raw), block_size):
        row_count = min(block_size, len(raw) - start)
        for tree in range(len(roots) - 1):
            root, node_count = roots[tree], roots[tree + 1] - roots[tree]
            for k in range(root, root + node_count if node_count < 50 * row_count else root, 8):
                prefetch_sum += threshold[u(k)] + value[u(k), 0] + (feature[u(k)] + left[u(k)])
            for i in range(row_count):
                rows[i], nodes[i] = start + i, root
            active_count, level_count = row_count, 0
            while node_count >> level_count > 2:  # about the depth of a balanced tree
                level_count += 1
            while active_count:
                for _ in range(level_count if is_complete_numeric else 0):
                    for i in range(active_count):
                        node, row_offset = nodes[u(i)], np.int64(rows[u(i)]) * row_stride
                        x = flat_X[u(row_offset + feature[node] * feature_stride)]
                        nodes[u(i)] = _select_child(node, left[node], x > threshold[node])
                for _ in range(0 if is_complete_numeric else level_count):
                    for i in range(active_count):
                        node, row_offset = nodes[u(i)], np.int64(rows[u(i)]) * row_stride
                        x = flat_X[u(row_offset + feature[node] * feature_stride)]
                        if len(category_scores):
                            is_code = (category_offset[node] >= 0) & (x == x)
                            index = u(category_offset[node] + int(x) if is_code else 0)
                            score = category_scores[index]
                            x = score if is_code else x
                        is_missing_right = (x != x) & (not missing_go_to_left[node])
                        goes_right = (x > threshold[node]) | is_missing_right
                        nodes[u(i)] = _select_child(node, left[node], goes_right)
                remaining_count = u(0)
                for i in range(active_count):
                    row, node = rows[u(i)], nodes[u(i)]
                    rows[remaining_count], nodes[remaining_count], leaves[row] = row, node, node
                    remaining_count += u(left[node] != 0)
                active_count, level_count = int(np.int64(remaining_count)), 2
            for k in range(value.shape[1]):
                output = u(first_output[tree] + k)
                for i in range(start, start + row_count):
                    raw[u(i), output] += value[u(leaves[u(i)]), u(k)]
    return prefetch_sum
