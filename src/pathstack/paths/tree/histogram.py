"""Split search on histograms, for the large nodes of a tree with one output.

A histogram holds the weight (real part) and the weighted target (imaginary part) in each bin of
each feature. Only the smaller child's is built; the larger child's is the parent's minus that.
The best threshold between bins is then refined by exact search in the two adjacent bins. Nodes
that are small, or that the bins no longer resolve, are left to `splitting`.
"""

from typing import Any, NamedTuple

import numpy as np

from pathstack.paths.tree.binning import BinnedFeatures
from pathstack.paths.tree.nodes import (
    TIE_TOLERANCE,
    Node,
    SplitParameters,
    compile_inline_stage,
    draw_integer,
)
from pathstack.paths.tree.ranks import ROW_MASK
from pathstack.utils.arrays import BoolArray, FloatArray, IntArray
from pathstack.utils.jit import compile_without_allocation
from pathstack.utils.prefetch import prefetch_element

_MIN_OCCUPIED_BINS = 4  # of the parent's feature, if they hold several values each
_PREFETCH_DISTANCE = 12  # in rows


class HistogramWorkspace(NamedTuple):
    """The inputs and scratch arrays of one tree. Other fields are as in `splitting.Workspace`."""

    binned: BinnedFeatures
    bin_offsets: IntArray  # (n_features + 1,): where each feature starts in a histogram
    entries: tuple[IntArray, IntArray]  # of the dataset's features, and of the category scores
    entry_indices: IntArray  # (n_features, 2): which of those arrays, and which row of it
    samples: Any  # (n_rows,) of complex: weight and target
    directions: FloatArray
    rows: IntArray  # (n_samples,): a node's rows are a segment
    row_samples: Any  # `samples[rows]`, partitioned with them so that it is read in sequence
    right_rows: IntArray  # (n_samples,)
    right_samples: Any  # (n_samples,)
    node_bits: IntArray  # a bit set of the rows of one node, which is small enough for the cache
    histograms: Any  # (max_stack_size, n_bins) of complex
    feature_order: IntArray
    random_state: IntArray
    empty_weight: float  # subtraction leaves less than this in an empty bin


class _Split(NamedTuple):
    """The threshold lies after `left_bin`. `left_sum` covers the bins before that one."""

    score: float
    feature: int
    left_bin: int
    right_bin: int
    missing_go_to_left: bool
    left_sum: complex


@compile_inline_stage
def _has_one_value(entries: IntArray, starts: IntArray, index: int) -> bool:
    return entries[starts[index]] >> 32 == entries[starts[index + 1] - 1] >> 32


@compile_inline_stage
def _build_histogram(node: Node, histogram: Any, workspace: HistogramWorkspace) -> None:
    u, bins, offsets = np.uint64, workspace.binned.bins, workspace.bin_offsets
    for index in range(len(histogram)):
        histogram[index] = 0
    rows = workspace.rows
    for index in range(node.start, node.stop):
        upcoming = rows[u(min(index + _PREFETCH_DISTANCE, len(rows) - 1))]
        prefetch_element(bins, (upcoming + 1) * bins.shape[1] - 1)
        prefetch_element(bins, upcoming * bins.shape[1])
        row, sample = rows[u(index)], workspace.row_samples[u(index)]
        term = complex(sample.real, sample.real * sample.imag)
        for feature in range(bins.shape[1]):
            histogram[u(offsets[u(feature)] + bins[u(row), u(feature)])] += term


@compile_inline_stage
def _summarize_node(node: Node, workspace: HistogramWorkspace) -> None:
    """Set the node's mean, weight and RSS."""
    origin = workspace.row_samples[node.start].imag
    weight, total, squares = 0.0, 0.0, 0.0
    for sample in workspace.row_samples[node.start : node.stop]:
        weight += sample.real
        total += sample.real * (sample.imag - origin)
        squares += sample.real * (sample.imag - origin) ** 2
    node.mean, node.weight = origin + total / weight, weight
    node.rss = max(squares - total * total / weight, 0.0)


@compile_inline_stage
def _is_unresolved(feature: int, histogram: Any, workspace: HistogramWorkspace) -> bool:
    """Return whether the node's values of `feature` vary within too few bins."""
    source, row = workspace.entry_indices[feature]
    entries, starts = workspace.entries[source][row], workspace.binned.starts[feature]
    occupied_count, is_coarse = 0, False
    for index in range(workspace.binned.counts[feature] - 1):
        if histogram[workspace.bin_offsets[feature] + index].real > workspace.empty_weight:
            occupied_count += 1
            if occupied_count == _MIN_OCCUPIED_BINS:
                return False
            is_coarse |= not _has_one_value(entries, starts, index)
    return is_coarse


@compile_inline_stage
def _score_split(
    node: Node, left_sum: complex, direction: float, best_score: float, parameters: SplitParameters
) -> float:
    """Return the score as in `splitting`, or -1 if the split is invalid or no better."""
    left_weight, right_weight = left_sum.real, node.weight - left_sum.real
    residual = left_sum.imag - left_weight * node.mean
    product = left_weight * right_weight
    product += parameters.l2_penalty * (node.weight + parameters.l2_penalty)
    if residual * residual <= best_score * product or direction * residual > 0:
        return -1.0
    # Weights stand in for row counts here; the caller checks the counts after partitioning.
    min_weight = (parameters.min_samples_leaf - 0.5) * node.weight / (node.stop - node.start)
    if min(left_weight, right_weight) < min_weight:
        return -1.0
    return residual * residual / product + TIE_TOLERANCE * node.rss / node.weight


@compile_inline_stage
def _scan_bins(
    node: Node,
    feature: int,
    sums: Any,
    best: _Split,
    workspace: HistogramWorkspace,
    parameters: SplitParameters,
) -> tuple[_Split, bool]:
    """Return the better of `best` and the feature's best split, and whether the feature varies."""
    missing_bin, empty_weight = len(sums) - 1, workspace.empty_weight
    first, last, has_missing = 0, missing_bin - 1, sums[missing_bin].real > empty_weight
    while first <= last and sums[first].real <= empty_weight:
        first += 1
    while first < last and sums[last].real <= empty_weight:
        last -= 1
    if first > last or (first == last and not has_missing):
        return best, False
    drawn_bin = -1
    if parameters.has_random_thresholds:
        drawn_bin = first + draw_integer(workspace.random_state, last - first)
    for missing_go_to_left in range(2 if has_missing else 1):
        before = sums[missing_bin] if missing_go_to_left else 0j
        left_bin, stop = (
            first,
            missing_bin + 1 if has_missing and not missing_go_to_left else last + 1,
        )
        for right_bin in range(first + 1, stop):
            if sums[np.uint64(right_bin)].real <= empty_weight:
                continue
            left_sum = before + sums[np.uint64(left_bin)]
            if right_bin > drawn_bin:
                direction = workspace.directions[feature] if right_bin < missing_bin else 0.0
                score = _score_split(node, left_sum, direction, best.score, parameters)
                if score >= 0:
                    best = _Split(
                        score, feature, left_bin, right_bin, missing_go_to_left > 0, before
                    )
                if drawn_bin >= 0:
                    break
            before, left_bin = left_sum, right_bin
    return best, True


@compile_inline_stage
def _find_best_split(
    node: Node, histogram: Any, workspace: HistogramWorkspace, parameters: SplitParameters
) -> _Split:
    order, offsets = workspace.feature_order, workspace.bin_offsets
    best, scanned_count = _Split(-1.0, -1, 0, 0, False, 0j), 0
    for k in range(len(order)):
        if scanned_count == parameters.max_features:
            break
        if workspace.random_state[0]:
            other = k + draw_integer(workspace.random_state, len(order) - k)
            order[k], order[other] = order[other], order[k]
        sums = histogram[offsets[order[k]] : offsets[order[k] + 1]]
        best, is_varying = _scan_bins(node, order[k], sums, best, workspace, parameters)
        scanned_count += is_varying
    return best


@compile_inline_stage
def _has_bit(bits: IntArray, row: int) -> int:
    return bits[np.uint64(row >> 6)] >> (row & 63) & 1


@compile_inline_stage
def _refine_split(
    node: Node,
    split: _Split,
    sums: Any,
    workspace: HistogramWorkspace,
    parameters: SplitParameters,
) -> int:
    """Record the best threshold within the split's two bins.

    Return the last bin that goes left entirely. Other rows that go left leave `node_bits`.
    """
    source, row = workspace.entry_indices[split.feature]
    entries, starts = workspace.entries[source][row], workspace.binned.starts[split.feature]
    node.feature, node.row_above = split.feature, -1
    node.row_below = entries[starts[split.left_bin + 1] - 1] & ROW_MASK
    if split.right_bin == len(sums) - 1:
        return split.left_bin
    node.row_above = entries[starts[split.right_bin]] & ROW_MASK
    left_sum, direction = split.left_sum, workspace.directions[split.feature]
    best_score, previous, best_bin, best_position = -1.0, -1, split.left_bin + 1, 0
    for current_bin in (split.left_bin, split.right_bin):
        has_one_value = _has_one_value(entries, starts, current_bin)
        start = starts[current_bin]
        for position in range(start, start + 1 if has_one_value else starts[current_bin + 1]):
            entry = entries[np.uint64(position)]
            if not has_one_value and not _has_bit(workspace.node_bits, entry & ROW_MASK):
                continue
            if previous >= 0 and entry >> 32 != previous >> 32:
                score = _score_split(node, left_sum, direction, best_score, parameters)
                if score >= 0:
                    best_score, best_bin, best_position = score, current_bin, position
                    node.row_below, node.row_above = previous & ROW_MASK, entry & ROW_MASK
            sample, previous = workspace.samples[entry & ROW_MASK], entry
            term = complex(sample.real, sample.real * sample.imag)
            left_sum += sums[current_bin] if has_one_value else term
    for position in range(starts[best_bin], best_position):
        left_row = entries[np.uint64(position)] & ROW_MASK
        workspace.node_bits[np.uint64(left_row >> 6)] &= ~(1 << (left_row & 63))
    return best_bin - 1


@compile_inline_stage
def _partition_rows(
    node: Node, last_left_bin: int, missing_go_to_left: bool, workspace: HistogramWorkspace
) -> int:
    """Stably partition the node's rows, and return the number that go left."""
    u, rows = np.uint64, workspace.rows[node.start : node.stop]
    samples = workspace.row_samples[node.start : node.stop]
    column = workspace.binned.columns[node.feature]
    left_missing_bin = workspace.binned.counts[node.feature] - 1 if missing_go_to_left else -1
    left_count = right_count = u(0)
    for i in range(len(rows)):
        row, sample = rows[u(i)], samples[u(i)]
        rows[left_count] = workspace.right_rows[right_count] = row
        samples[left_count] = workspace.right_samples[right_count] = sample
        row_bin, is_marked = column[u(row)], _has_bit(workspace.node_bits, row) == 0
        goes_left = u((row_bin <= last_left_bin) | (row_bin == left_missing_bin) | is_marked)
        left_count += goes_left
        right_count += u(1) - goes_left
    for k in range(right_count):
        rows[left_count + k] = workspace.right_rows[k]
        samples[left_count + k] = workspace.right_samples[k]
    return int(np.int64(left_count))


@compile_without_allocation
def split_large_nodes(
    nodes: Node,
    stack: IntArray,
    max_exact_rows: int,
    workspace: HistogramWorkspace,
    parameters: SplitParameters,
    is_cancelled: BoolArray,
) -> int:
    """Split the root and its large descendants, and return the number of nodes.

    `histograms[k]` belongs to `stack[k]`. The smaller child goes on top, so the stack's size is
    logarithmic.
    """
    histograms, offsets, node_count, top = workspace.histograms, workspace.bin_offsets, 1, 0
    _summarize_node(nodes[0], workspace)
    stack[0], has_histogram = 0, False
    while top >= 0 and not is_cancelled[0]:
        index, histogram = stack[top], histograms[top]
        node = nodes[index]
        if not has_histogram:
            _build_histogram(node, histogram, workspace)
            for k in range(len(histogram) if top else 0):
                histograms[top - 1, k] -= histogram[k]
        has_histogram, row_count, top = True, node.stop - node.start, top - 1
        if row_count <= max_exact_rows or node.depth >= parameters.max_depth or node.rss == 0:
            continue
        if index and _is_unresolved(node.source_feature, histogram, workspace):
            continue
        split = _find_best_split(node, histogram, workspace, parameters)
        if split.feature < 0:
            continue
        sums = histogram[offsets[split.feature] : offsets[split.feature + 1]]
        for row in workspace.rows[node.start : node.stop]:
            workspace.node_bits[np.uint64(row >> 6)] |= 1 << (row & 63)
        last_left_bin = _refine_split(node, split, sums, workspace, parameters)
        left_count = _partition_rows(node, last_left_bin, split.missing_go_to_left, workspace)
        for row in workspace.rows[node.start : node.stop]:
            workspace.node_bits[np.uint64(row >> 6)] = 0
        if min(left_count, row_count - left_count) < parameters.min_samples_leaf:
            continue

        left, right = nodes[node_count], nodes[node_count + 1]
        left.start, right.stop = node.start, node.stop
        left.stop = right.start = node.start + left_count
        for child in range(node_count, node_count + 2):
            nodes[child].depth, nodes[child].source_feature = node.depth + 1, node.feature
            _summarize_node(nodes[child], workspace)
        gain = left.weight * right.weight / node.weight * (left.mean - right.mean) ** 2
        node.left, node.gain = node_count, gain if gain > 1e-14 * node.rss else 0.0
        node.missing_go_to_left = split.missing_go_to_left
        if sums[len(sums) - 1].real <= workspace.empty_weight:
            node.missing_go_to_left = left.weight >= (0.5 - TIE_TOLERANCE) * node.weight
        if max(left_count, row_count - left_count) > max_exact_rows:
            is_left_smaller = 2 * left_count < row_count
            stack[top + 1], stack[top + 2] = (
                node_count + is_left_smaller,
                node_count + 1 - is_left_smaller,
            )
            has_histogram, top = False, top + 2
        node_count += 2
    return node_count
