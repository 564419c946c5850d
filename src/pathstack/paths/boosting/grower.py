"""Compiled boosting rounds on a quadratic approximation of the loss.

A row's gradient and Hessian are rounded to integers and packed into the high and low halves of
one int64, so that one addition accumulates both and histogram subtraction is exact. Histograms
are cumulative over each feature's bins. Indices are unsigned where numba would otherwise test
for negative ones in an inner loop.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pathstack.models.boosted_traversal import assign_leaves
from pathstack.utils.arrays import ByteArray, Float32Array, FloatArray, IntArray
from pathstack.utils.jit import compile_stage, compile_without_allocation

_PACKED_TOTAL = 2.0**30  # the sum over all rows of the absolute values in either half
_MAX_BIN_COUNT = 256
# Columns of `Workspace.nodes` and `Workspace.node_values`.
_START, _STOP, _HISTOGRAM, _TOTAL, _BEST_BIN = range(5)
_BEST_GAIN, _LOWER_BOUND, _UPPER_BOUND = range(3)


class GrowthParameters(NamedTuple):
    """`l2_penalty` and `min_hessian` are in units of the Hessian, `max_step` of the raw scale."""

    learning_rate: float
    row_fraction: float
    l2_penalty: float
    min_hessian: float
    max_step: float
    gain_noise: float
    threshold_draw_count: int
    is_symmetric: bool


class Rounds(NamedTuple):
    """The inputs and results of consecutive rounds, each with one entry per round.

    A round splits on its `features` to fit one of the `outputs`, and then fits a leaf value for
    every output. `gains` receives the sum of the split gains of each of its features.
    """

    features: IntArray
    outputs: IntArray
    split_counts: IntArray
    splits: IntArray
    leaf_values: Float32Array
    gains: FloatArray


class Workspace(NamedTuple):
    """Arrays that the kernels overwrite. The bins of a round's features are concatenated."""

    random_state: IntArray
    packed: IntArray
    rows: IntArray
    right_rows: IntArray
    leaves: ByteArray
    bin_offsets: IntArray
    bin_slots: IntArray
    bin_signs: Float32Array
    bin_gains: Float32Array
    bin_gain_bits: IntArray
    histograms: IntArray
    nodes: IntArray
    node_values: FloatArray
    penalties: Float32Array  # `l2_penalty` and `min_hessian` in packed units


def allocate_workspace(
    n_train: int, n_rows: int, n_features: int, max_leaves: int, seed: int
) -> Workspace:
    """Allocate for trees that split on `n_features` features each."""
    n_bins = n_features * _MAX_BIN_COUNT
    bin_gains = np.empty(n_bins, dtype=np.float32)
    return Workspace(
        random_state=np.array([seed | 1], dtype=np.uint64),
        packed=np.empty(n_train, dtype=np.int64),
        rows=np.empty(n_train + 1, dtype=np.uint32),
        right_rows=np.empty(n_train + 1, dtype=np.uint32),
        leaves=np.empty(n_rows, dtype=np.uint8),
        bin_offsets=np.zeros(n_features + 1, dtype=np.int64),
        bin_slots=np.empty(n_bins, dtype=np.int32),
        bin_signs=np.empty(n_bins, dtype=np.float32),
        bin_gains=bin_gains,
        bin_gain_bits=bin_gains.view(np.int32),
        histograms=np.empty((max_leaves, n_bins), dtype=np.int64),
        nodes=np.zeros((max_leaves, 5), dtype=np.int64),
        node_values=np.zeros((max_leaves, 3)),
        penalties=np.empty(2, dtype=np.float32),
    )


_compile_stage = partial(compile_stage, fastmath={"reassoc"})


@_compile_stage
def _advance_xorshift(state: np.uint64) -> np.uint64:
    state ^= state << np.uint64(13)
    state ^= state >> np.uint64(7)
    return state ^ (state << np.uint64(17))


@_compile_stage
def _draw_uniform(random_state: IntArray) -> float:
    random_state[0] = _advance_xorshift(random_state[0])
    return (random_state[0] >> np.uint64(40)) * 2.0**-24


@_compile_stage
def _pack_gradients(
    gradient: Float32Array, hessian: Float32Array, packed: IntArray
) -> tuple[float, float]:
    """Return the multipliers that were applied to `gradient` and `hessian`."""
    gradient_sum, hessian_sum = np.float32(1e-20), np.float32(1e-20)
    for row in range(np.uint64(len(packed))):
        gradient_sum += abs(gradient[row])
        hessian_sum += hessian[row]
    gradient_scale = np.float32(_PACKED_TOTAL / gradient_sum)
    hessian_scale = np.float32(_PACKED_TOTAL / hessian_sum)
    for row in range(np.uint64(len(packed))):
        high = np.int64(np.int32(gradient[row] * gradient_scale))
        packed[row] = (high << 32) + np.int32(hessian[row] * hessian_scale)
    return np.float64(gradient_scale), np.float64(hessian_scale)


@_compile_stage
def _compute_newton_step(total: int, l2_penalty: float) -> float:
    return -(total >> 32) / (np.int32(total) + l2_penalty)


@_compile_stage
def _build_histogram(
    bins: ByteArray, features: IntArray, rows: IntArray, histogram: IntArray, work: Workspace
) -> None:
    offsets, packed = work.bin_offsets, work.packed
    for index in range(np.uint64(offsets[-1])):
        histogram[index] = 0
    # Four features per pass share the loads of the row, and their additions overlap.
    for slot in range(0, len(features) - 3, 4):
        bins0, sums0 = bins[features[slot]], histogram[offsets[slot] :]
        bins1, sums1 = bins[features[slot + 1]], histogram[offsets[slot + 1] :]
        bins2, sums2 = bins[features[slot + 2]], histogram[offsets[slot + 2] :]
        bins3, sums3 = bins[features[slot + 3]], histogram[offsets[slot + 3] :]
        for index in range(np.uint64(len(rows))):
            row = rows[index]
            value = packed[row]
            sums0[bins0[row]] += value
            sums1[bins1[row]] += value
            sums2[bins2[row]] += value
            sums3[bins3[row]] += value
    for slot in range(len(features)):
        if slot >= len(features) // 4 * 4:
            bins0, sums0 = bins[features[slot]], histogram[offsets[slot] :]
            for index in range(np.uint64(len(rows))):
                sums0[bins0[rows[index]]] += packed[rows[index]]
        total = 0
        for index in range(np.uint64(offsets[slot]), np.uint64(offsets[slot + 1])):
            total += histogram[index]
            histogram[index] = total


@_compile_stage
def _compute_gain(left: int, total: int, sign: float, l2: float, min_hessian: float) -> Any:
    """Return the gain of a split, or 0 if it violates `min_hessian` or the monotonic `sign`."""
    gradient, hessian = np.float32(np.int32(total >> 32)), np.float32(np.int32(total))
    left_gradient, left_hessian = np.float32(np.int32(left >> 32)), np.float32(np.int32(left))
    right_gradient, right_hessian = gradient - left_gradient, hessian - left_hessian
    left_term = left_gradient * (right_hessian + l2)
    right_term = right_gradient * (left_hessian + l2)
    gain = (left_gradient * left_term + right_gradient * right_term) / (
        (left_hessian + l2) * (right_hessian + l2)
    ) - gradient * gradient / (hessian + l2)
    is_valid = (left_hessian >= min_hessian) & (right_hessian >= min_hessian)
    is_valid &= sign * (left_term - right_term) >= np.float32(0)
    return gain if is_valid & (gain > np.float32(0)) else np.float32(0)


@_compile_stage
def _find_split(
    first_leaf: int, stop_leaf: int, parameters: GrowthParameters, work: Workspace
) -> tuple[float, int]:
    """Return the gain and the concatenated bin of the best split common to a range of leaves."""
    gains, bits, offsets = work.bin_gains, work.bin_gain_bits, work.bin_offsets
    signs, l2, min_hessian = work.bin_signs, work.penalties[0], work.penalties[1]
    for index in range(np.uint64(offsets[-1])):
        gains[index] = 0
    for leaf in range(first_leaf, stop_leaf):
        histogram, total = work.histograms[work.nodes[leaf, _HISTOGRAM]], work.nodes[leaf, _TOTAL]
        if np.int32(total) >= 2 * min_hessian:
            for index in range(np.uint64(offsets[-1])):
                gains[index] += _compute_gain(
                    histogram[index], total, signs[index], l2, min_hessian
                )
    best_gain, best_bin = 0.0, 0
    for slot in range(len(offsets) - 1):
        # Non-negative floats order like their bits. With the bin in the low byte, an integer
        # maximum, which vectorises, finds the bin of the greatest gain.
        candidates, key = bits[offsets[slot] : offsets[slot + 1]], np.int32(0)
        if 0 < parameters.threshold_draw_count < len(candidates) - 2:
            low, high = 0, len(candidates) - 1
            while low < high and candidates[np.uint64(low)] == 0:
                low += 1
            while low < high and candidates[np.uint64(high)] == 0:
                high -= 1
            for _ in range(parameters.threshold_draw_count):
                drawn = low + int(_draw_uniform(work.random_state) * (high - low + 1))
                key = max(key, np.int32(candidates[drawn] & -256 | drawn))
        else:
            for index in range(np.uint64(len(candidates))):
                key = max(key, np.int32(candidates[index] & np.int32(-256) | np.int32(index)))
        candidate = offsets[slot] + (key & 255)
        gain = gains[candidate] * (1 - parameters.gain_noise * _draw_uniform(work.random_state))
        if gain > best_gain:
            best_gain, best_bin = gain, candidate
    return best_gain, best_bin


@_compile_stage
def _divide_totals(leaf: int, new_leaf: int, split_bin: int, work: Workspace) -> None:
    """Divide a leaf's sums, and under a monotonic constraint also its range of values."""
    nodes, values, sign = work.nodes, work.node_values, work.bin_signs[split_bin]
    left = work.histograms[nodes[leaf, _HISTOGRAM], split_bin]
    right = nodes[leaf, _TOTAL] - left
    nodes[leaf, _TOTAL], nodes[new_leaf, _TOTAL] = left, right
    lower, upper = values[leaf, _LOWER_BOUND], values[leaf, _UPPER_BOUND]
    values[new_leaf, _LOWER_BOUND], values[new_leaf, _UPPER_BOUND] = lower, upper
    if sign != 0:
        l2 = np.float64(work.penalties[0])
        middle = (_compute_newton_step(left, l2) + _compute_newton_step(right, l2)) / 2
        middle = min(max(middle, lower), upper)
        values[leaf if sign > 0 else new_leaf, _UPPER_BOUND] = middle
        values[new_leaf if sign > 0 else leaf, _LOWER_BOUND] = middle


@_compile_stage
def _divide_rows(
    bins: ByteArray, features: IntArray, split: IntArray, new_leaf: int, work: Workspace
) -> None:
    """Partition a leaf's rows. The larger child's histogram is found by subtraction."""
    nodes, rows, right_rows = work.nodes, work.rows, work.right_rows
    leaf, column, threshold = np.int64(split[0]), bins[split[1]], split[2]
    start, stop = nodes[leaf, _START], nodes[leaf, _STOP]
    left_stop, right_count = np.uint64(start), np.uint64(0)
    for index in range(np.uint64(start), np.uint64(stop)):
        row = rows[index]
        goes_right = np.uint64(column[row] > threshold)
        rows[left_stop], right_rows[right_count] = row, row
        left_stop += np.uint64(1) - goes_right
        right_count += goes_right
    for index in range(right_count):
        rows[left_stop + index] = right_rows[index]
    middle = np.int64(left_stop)
    nodes[leaf, _STOP], nodes[new_leaf, _START], nodes[new_leaf, _STOP] = middle, middle, stop
    small, large = (leaf, new_leaf) if middle - start < stop - middle else (new_leaf, leaf)
    nodes[large, _HISTOGRAM] = nodes[leaf, _HISTOGRAM]
    nodes[small, _HISTOGRAM] = new_leaf
    remainder, histogram = work.histograms[nodes[large, _HISTOGRAM]], work.histograms[new_leaf]
    small_rows = rows[nodes[small, _START] : nodes[small, _STOP]]
    _build_histogram(bins, features, small_rows, histogram, work)
    for index in range(np.uint64(work.bin_offsets[-1])):
        remainder[index] -= histogram[index]


@_compile_stage
def _start_tree(bins: ByteArray, features: IntArray, row_fraction: float, work: Workspace) -> None:
    """Sample the rows of the root, and build its histogram."""
    state, row_count = work.random_state[0], np.uint64(0)
    limit = np.uint64(row_fraction * 2.0**16)
    for row in range(len(work.packed)):
        if row & 3 == 0:  # one random number serves four rows
            state = _advance_xorshift(state)
        work.rows[row_count] = row
        row_count += np.uint64((state >> np.uint64(16 * (row & 3))) & np.uint64(65535) < limit)
    work.random_state[0] = state
    _build_histogram(bins, features, work.rows[: np.int64(row_count)], work.histograms[0], work)
    root, values = work.nodes[0], work.node_values[0]
    root[_START], root[_STOP], root[_HISTOGRAM] = 0, row_count, 0
    root[_TOTAL] = work.histograms[0, work.bin_offsets[1] - 1]
    values[_LOWER_BOUND], values[_UPPER_BOUND] = -np.inf, np.inf


@_compile_stage
def _grow_tree(
    bins: ByteArray,
    features: IntArray,
    parameters: GrowthParameters,
    splits: IntArray,
    gains: FloatArray,
    work: Workspace,
) -> int:
    """Grow best-first, or with one split per level if symmetric. Return the number of splits."""
    nodes, values, max_leaves = work.nodes, work.node_values, len(work.nodes)
    # With integer literals here, numba would compile each callee once more for them.
    leaf_count: Any = np.int64(1)
    level_capacity, first_leaf = leaf_count, leaf_count - 1
    # The next split applies to the leaves from here to `stop_leaf`
    while True:
        # Search the whole level, or else each child of the last split.
        for child in range(1 if parameters.is_symmetric or leaf_count == 1 else 2):
            leaf = leaf_count - 1 if child else first_leaf
            stop_leaf = leaf_count if parameters.is_symmetric else leaf + 1
            best = _find_split(leaf, stop_leaf, parameters, work)
            values[leaf, _BEST_GAIN], nodes[leaf, _BEST_BIN] = best
        if not parameters.is_symmetric:
            for leaf in range(leaf_count):
                if values[leaf, _BEST_GAIN] > values[first_leaf, _BEST_GAIN]:
                    first_leaf = leaf
        if values[first_leaf, _BEST_GAIN] <= 0:
            return leaf_count - 1
        previous_count = leaf_count
        stop_leaf = leaf_count if parameters.is_symmetric else first_leaf + 1
        split_bin = nodes[first_leaf, _BEST_BIN]
        slot, level_capacity = work.bin_slots[split_bin], 2 * min(level_capacity, max_leaves)
        is_last = (level_capacity if parameters.is_symmetric else leaf_count + 1) >= max_leaves
        for leaf in range(first_leaf, stop_leaf):
            gain = _compute_gain(
                work.histograms[nodes[leaf, _HISTOGRAM], split_bin],
                nodes[leaf, _TOTAL],
                work.bin_signs[split_bin],
                work.penalties[0],
                work.penalties[1],
            )
            if gain > 0 and leaf_count < max_leaves:
                gains[slot] += gain
                split = splits[leaf_count - 1]
                split[0], split[1] = leaf, features[slot]
                split[2] = split_bin - work.bin_offsets[slot]
                _divide_totals(leaf, leaf_count, split_bin, work)
                if not is_last:
                    _divide_rows(bins, features, split, leaf_count, work)
                leaf_count += 1
        if is_last or leaf_count == previous_count:
            return leaf_count - 1


@_compile_stage
def _fit_leaf_values(
    scales: tuple[float, float],
    parameters: GrowthParameters,
    leaf_values: Float32Array,
    work: Workspace,
) -> None:
    """Take a Newton step in each leaf, from all training rows and not only the sampled ones."""
    sums, leaves, packed = work.histograms[0], work.leaves, work.packed
    gradient_scale, hessian_scale = scales
    for leaf in range(len(leaf_values)):
        sums[leaf] = 0
    for row in range(np.uint64(len(packed))):
        sums[leaves[row]] += packed[row]
    for leaf in range(len(leaf_values)):
        bounds = work.node_values[leaf]
        step = _compute_newton_step(sums[leaf], parameters.l2_penalty * hessian_scale + 1)
        step = min(max(step, bounds[_LOWER_BOUND]), bounds[_UPPER_BOUND])
        step *= hessian_scale / gradient_scale
        step = min(max(step, -parameters.max_step), parameters.max_step)
        leaf_values[leaf] = parameters.learning_rate * step


@compile_without_allocation
def run_rounds(
    bins: ByteArray,
    bin_counts: IntArray,
    monotonic: IntArray,
    gradient: Float32Array,
    hessian: Float32Array,
    raw: Float32Array,
    parameters: GrowthParameters,
    rounds: Rounds,
    work: Workspace,
) -> None:
    """Add one tree per round to `raw`, and update `gradient` as if `hessian` were constant.

    Parameters
    ----------
    bins : ndarray of shape (n_features, n_rows)
        The training rows come first.
    bin_counts, monotonic : ndarray of shape (n_features,)
    gradient, hessian : ndarray of shape (n_outputs, n_train)
    raw : ndarray of shape (n_outputs, n_rows)
    """
    leaves, offsets = work.leaves, work.bin_offsets
    for tree in range(len(rounds.outputs)):
        features, split_output = rounds.features[tree], rounds.outputs[tree]
        for slot in range(len(features)):
            offsets[slot + 1] = offsets[slot] + bin_counts[features[slot]]
            sign = np.float32(monotonic[features[slot]])
            for index in range(np.uint64(offsets[slot]), np.uint64(offsets[slot + 1])):
                work.bin_slots[index], work.bin_signs[index] = slot, sign
        scales = _pack_gradients(gradient[split_output], hessian[split_output], work.packed)
        work.penalties[0] = parameters.l2_penalty * scales[1] + 1
        work.penalties[1] = parameters.min_hessian * scales[1] + 1
        _start_tree(bins, features, parameters.row_fraction, work)
        splits, gains = rounds.splits[tree], rounds.gains[tree]
        split_count = _grow_tree(bins, features, parameters, splits, gains, work)
        rounds.split_counts[tree] = split_count
        for slot in range(len(features)):
            gains[slot] *= scales[1] / (scales[0] * scales[0])
        assign_leaves(bins, splits[:split_count], leaves)
        for step in range(len(raw)):
            output = (split_output + step) % len(raw)
            gradients, hessians, totals = gradient[output], hessian[output], raw[output]
            if step:
                scales = _pack_gradients(gradients, hessians, work.packed)
            values = rounds.leaf_values[tree, output][: split_count + 1]
            _fit_leaf_values(scales, parameters, values, work)
            for row in range(np.uint64(len(gradients))):
                value = values[leaves[row]]
                totals[row] += value
                gradients[row] += hessians[row] * value
            for row in range(np.uint64(len(gradients)), np.uint64(len(totals))):
                totals[row] += values[leaves[row]]
