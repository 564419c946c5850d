"""Exact least-squares split search on presorted features.

A node owns the same segment, from `start` up to `stop`, of each feature's entries (see `ranks`).
A split partitions every segment in place, which keeps it sorted. A feature that is constant in
a node is not partitioned: its segments still show that it is constant in both children.

For more than two classes the targets are one-hot vectors, whose squared error is the Gini
impurity. `class_sums` is then scratch of shape (2, n_classes), for a node's class proportions
and the class weights on the left side. Otherwise it is None, and numba omits those branches.

Indices are cast to unsigned in inner loops, which avoids numba's check for negative indices.
"""

from typing import Any, NamedTuple

import numpy as np

from pathstack.paths.tree.nodes import (
    TIE_TOLERANCE,
    Node,
    SplitParameters,
    compile_inline_stage,
    draw_integer,
)
from pathstack.paths.tree.ranks import MISSING_RANK, ROW_MASK
from pathstack.utils.arrays import BoolArray, FloatArray, IntArray
from pathstack.utils.jit import compile_without_allocation


class Workspace(NamedTuple):
    """The inputs and scratch arrays of one tree. Its rows are those of positive weight."""

    entries: IntArray  # (n_features, n_rows + 1)
    original_rows: IntArray  # (n_rows,): the index of each row in the dataset
    samples: FloatArray  # (n_rows, 2): weight, and target or class code
    directions: FloatArray  # (n_features,): the monotonic constraint
    leaves: IntArray  # the output: the leaf of each original row
    residuals: FloatArray  # (n_rows, 2): weight, and weighted residual or class code
    goes_left: IntArray  # (n_rows,)
    right_entries: IntArray  # (n_rows + 1,)
    feature_order: IntArray  # (n_features,)
    feature_gains: FloatArray  # (n_features,)
    random_state: IntArray  # (1,): 0 disables feature sampling


class _Split(NamedTuple):
    """`score` is the penalised gain divided by the node's weight, plus the tie margin."""

    score: float
    order_index: int  # into feature_order; -1 if there is no split
    last_left: int
    missing_start: int
    missing_go_to_left: int


@compile_inline_stage
def _compute_residuals(node: Node, workspace: Workspace) -> None:
    """Set the node's mean, weight and RSS, and the residuals of its rows."""
    samples, residuals = workspace.samples, workspace.residuals
    entries = workspace.entries[node.source_feature, node.start : node.stop]
    origin, weight, total = samples[entries[0] & ROW_MASK, 1], 0.0, 0.0
    for entry in entries:
        row = entry & ROW_MASK
        weight += samples[row, 0]
        total += samples[row, 0] * (samples[row, 1] - origin)
    shift, rss = total / weight, 0.0  # the shift is exactly 0 for a constant target
    for entry in entries:
        row = entry & ROW_MASK
        row_weight, residual = samples[row, 0], samples[row, 1] - origin - shift
        residuals[row, 0], residuals[row, 1] = row_weight, row_weight * residual
        rss += row_weight * residual * residual
    node.mean, node.weight, node.rss = origin + shift, weight, rss


@compile_inline_stage
def _compute_class_proportions(node: Node, workspace: Workspace, class_sums: FloatArray) -> None:
    """Set the node's weight, its Gini impurity as `rss`, and `class_sums[0]`."""
    weight, purity = 0.0, 0.0
    for code in range(class_sums.shape[1]):
        class_sums[0, code] = 0.0
    for entry in workspace.entries[node.source_feature, node.start : node.stop]:
        row = entry & ROW_MASK
        row_weight, label = workspace.samples[row, 0], workspace.samples[row, 1]
        workspace.residuals[row, 0], workspace.residuals[row, 1] = row_weight, label
        weight += row_weight
        class_sums[0, int(label)] += row_weight
    for code in range(class_sums.shape[1]):
        class_sums[0, code] /= weight
        purity += class_sums[0, code] ** 2
    node.weight, node.rss = weight, weight * (1 - purity)
    node.mean = purity  # the squared norm of the mean vector


@compile_inline_stage
def _reset_left_side(class_sums: FloatArray | None) -> tuple[float, float, float]:
    """Return the sums of an empty side: its weight, and two totals (see `_add_row`)."""
    if class_sums is not None:
        for code in range(class_sums.shape[1]):
            class_sums[1, code] = 0.0
    return 0.0, 0.0, 0.0


@compile_inline_stage
def _add_row(
    side: tuple[float, float, float], entry: int, residuals: FloatArray, class_sums: Any
) -> tuple[float, float, float]:
    """Add a row to the left side, in constant time for any number of classes.

    The total is the sum of residuals. With class weights L and node proportions p it is L . p,
    and `square` is L . L.
    """
    weight, total, square = side
    row_weight, value = residuals[entry & ROW_MASK, 0], residuals[entry & ROW_MASK, 1]
    if class_sums is not None:
        code = np.uint64(value)
        square += row_weight * (2 * class_sums[1, code] + row_weight)
        class_sums[1, code] += row_weight
        value = row_weight * class_sums[0, code]
    return weight + row_weight, total + value, square


@compile_inline_stage
def _compute_squared_sum(side: tuple[float, float, float], node: Node, class_sums: Any) -> float:
    """Return the squared norm s^2 of the side's residual sum. A split gains s^2 W / (W_l W_r)."""
    weight, total, square = side
    if class_sums is not None:
        return square - weight * (2 * total - weight * node.mean)
    return total * total


@compile_inline_stage
def _scan_feature(
    node: Node,
    order_index: int,
    best: _Split,
    workspace: Workspace,
    parameters: SplitParameters,
    class_sums: FloatArray | None,
) -> _Split:
    """Return the better of `best` and the best split on one feature."""
    u, feature = np.uint64, workspace.feature_order[order_index]
    entries, residuals = workspace.entries[feature], workspace.residuals
    start, stop, weight = int(np.int64(node.start)), int(np.int64(node.stop)), node.weight
    min_rows, direction = parameters.min_samples_leaf, workspace.directions[feature]
    penalty = parameters.l2_penalty * (weight + parameters.l2_penalty)
    min_product, margin = penalty + 1e-14 * weight * weight, TIE_TOLERANCE * node.rss / weight
    missing_start, max_left_rank = stop, -1
    while entries[u(missing_start - 1)] >> 32 == MISSING_RANK:
        missing_start -= 1
    if parameters.has_random_thresholds:
        min_rank, max_rank = entries[u(start)] >> 32, entries[u(missing_start - 1)] >> 32
        max_left_rank = min_rank + draw_integer(workspace.random_state, max_rank - min_rank)

    best_score, last_left, best_missing_go_to_left = best.score, -1, 0
    for missing_go_to_left in range(2 if missing_start < stop else 1):
        side = _reset_left_side(class_sums)
        first, last = start + min_rows - 1, min(stop - min_rows, missing_start)
        if missing_go_to_left:
            for i in range(missing_start, stop):
                side = _add_row(side, entries[u(i)], residuals, class_sums)
            first, last = first - (stop - missing_start), missing_start - min_rows
        position = start
        while position < last and (
            position < first or entries[u(position + 1)] >> 32 <= max_left_rank
        ):
            side = _add_row(side, entries[u(position)], residuals, class_sums)
            position += 1
        if parameters.has_random_thresholds:
            last = min(last, position + 1)
        for i in range(position, last):
            entry = entries[u(i)]
            side = _add_row(side, entry, residuals, class_sums)
            squared_sum = _compute_squared_sum(side, node, class_sums)
            product = side[0] * (weight - side[0]) + penalty
            is_boundary = (entries[u(i + 1)] ^ entry) > ROW_MASK
            if (squared_sum > best_score * product) & is_boundary & (product > min_product):
                if direction * side[1] > 0 and i + 1 < missing_start:
                    continue  # the children's means would violate the monotonic constraint
                best_score = squared_sum / product + margin
                last_left, best_missing_go_to_left = i, missing_go_to_left
    if last_left < 0:
        return best
    return _Split(best_score, order_index, last_left, missing_start, best_missing_go_to_left)


@compile_inline_stage
def _find_best_split(
    node: Node, workspace: Workspace, parameters: SplitParameters, class_sums: FloatArray | None
) -> _Split:
    """Scan `max_features` features that vary in the node. The first of equal gains wins."""
    entries, order = workspace.entries, workspace.feature_order
    best, scanned_count = _Split(-1.0, -1, 0, 0, 0), 0
    # Two rows have only one partition, and no split gains more than the node's RSS.
    max_score = 0.0 if node.stop - node.start == 2 else node.rss / node.weight
    for k in range(len(order)):
        if scanned_count == parameters.max_features or best.score >= max_score:
            break
        if workspace.random_state[0]:
            other = k + draw_integer(workspace.random_state, len(order) - k)
            order[k], order[other] = order[other], order[k]
        if entries[order[k], node.start] >> 32 != entries[order[k], node.stop - 1] >> 32:
            scanned_count += 1
            best = _scan_feature(node, k, best, workspace, parameters, class_sums)
    return best


@compile_inline_stage
def _apply_split(
    node: Node, split: _Split, workspace: Workspace, class_sums: FloatArray | None
) -> int:
    """Record `split` in the node and in `goes_left`. Return the row count of the left child."""
    node.feature = workspace.feature_order[split.order_index]
    entries, side, left_count = workspace.entries[node.feature], _reset_left_side(class_sums), 0
    for i in range(node.start, node.stop):
        entry = entries[np.uint64(i)]
        goes_left = i <= split.last_left or (i >= split.missing_start and split.missing_go_to_left)
        workspace.goes_left[entry & ROW_MASK] = goes_left
        if goes_left:
            side = _add_row(side, entry, workspace.residuals, class_sums)
            left_count += 1
    product = max(side[0] * (node.weight - side[0]), 1e-14 * node.weight**2)
    gain = _compute_squared_sum(side, node, class_sums) * node.weight / product
    node.gain = gain if gain > 1e-14 * node.rss else 0.0
    node.missing_go_to_left = split.missing_go_to_left
    if split.missing_start == node.stop:  # no missing value in training: follow the majority
        node.missing_go_to_left = side[0] >= (0.5 - TIE_TOLERANCE) * node.weight
    node.row_below, node.row_above = (
        workspace.original_rows[entries[split.last_left] & ROW_MASK],
        -1,
    )
    if split.last_left + 1 < split.missing_start:
        node.row_above = workspace.original_rows[entries[split.last_left + 1] & ROW_MASK]
    return left_count


@compile_inline_stage
def _promote_feature(order_index: int, gain: float, workspace: Workspace) -> None:
    """Keep `feature_order` sorted by total gain, so that ties go to the strongest feature."""
    order, gains = workspace.feature_order, workspace.feature_gains
    feature = order[order_index]
    gains[feature] += gain
    while order_index and gains[order[order_index - 1]] < gains[feature] * (1 - 1e-6):
        order[order_index], order[order_index - 1] = order[order_index - 1], feature
        order_index -= 1


@compile_inline_stage
def _partition_entries(entries: IntArray, workspace: Workspace) -> None:
    """Stably partition one segment by `goes_left`, without branches."""
    if entries[0] >> 32 == entries[len(entries) - 1] >> 32:
        return
    left_count = right_count = np.uint64(0)
    for i in range(len(entries)):
        entry = entries[np.uint64(i)]
        entries[left_count] = workspace.right_entries[right_count] = entry
        goes_left = np.uint64(workspace.goes_left[entry & ROW_MASK])
        left_count += goes_left
        right_count += np.uint64(1) - goes_left
    for k in range(right_count):
        entries[left_count + k] = workspace.right_entries[k]


@compile_without_allocation
def grow_subtrees(
    nodes: Node,
    node_count: int,
    stack: IntArray,
    stack_size: int,
    workspace: Workspace,
    parameters: SplitParameters,
    class_sums: FloatArray | None,
    is_cancelled: BoolArray,
) -> int:
    """Grow, depth first, the subtrees of the nodes on `stack`. Return the new `node_count`."""
    min_split_rows = 2 * parameters.min_samples_leaf
    while stack_size and not is_cancelled[0]:
        stack_size -= 1
        index = stack[stack_size]
        node = nodes[index]
        if class_sums is None:
            _compute_residuals(node, workspace)
        else:
            _compute_class_proportions(node, workspace, class_sums)
        row_count, split = node.stop - node.start, _Split(-1.0, -1, 0, 0, 0)
        if row_count >= min_split_rows and node.depth < parameters.max_depth and node.rss > 0:
            split = _find_best_split(node, workspace, parameters, class_sums)
        if split.order_index < 0:
            for entry in workspace.entries[node.source_feature, node.start : node.stop]:
                workspace.leaves[workspace.original_rows[entry & ROW_MASK]] = index
            continue

        left_count = _apply_split(node, split, workspace, class_sums)
        if not workspace.random_state[0]:
            _promote_feature(split.order_index, node.gain, workspace)
        is_last_split = (
            max(left_count, row_count - left_count) < min_split_rows
            or node.depth + 1 >= parameters.max_depth
        )
        for feature in range(len(workspace.entries)):
            if not is_last_split or feature == node.feature:
                _partition_entries(workspace.entries[feature, node.start : node.stop], workspace)
        node.left = node_count
        left, right = nodes[node_count], nodes[node_count + 1]
        left.start, right.stop = node.start, node.stop
        left.stop = right.start = node.start + left_count
        left.depth = right.depth = node.depth + 1
        left.source_feature = right.source_feature = node.feature
        stack[stack_size], stack[stack_size + 1] = node_count + 1, node_count
        stack_size += 2
        node_count += 2
    return node_count
