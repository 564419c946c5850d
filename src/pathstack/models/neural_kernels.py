"""The compiled parts of a neural model's prediction, imported only when one predicts."""

import numpy as np

from pathstack.models.network import LAYER_COUNT, Matrices
from pathstack.utils.arrays import BoolArray, Float32Array, FloatArray, IntArray
from pathstack.utils.jit import compile_kernel
from pathstack.utils.simd import interpolate_rows, multiply

RESOLUTION = 128  # positions between two knots; rounding makes them independent of the units
_ROUNDING_POINT = 0.4871  # not 0.5, on which regularly spaced values would fall
GATE_RADIUS = 3.0  # the activation is 0 below -GATE_RADIUS, and the identity above GATE_RADIUS

_ONE, _HALF, _QUARTER = np.float32(1), np.float32(0.5), np.float32(0.25)
_GATE_SLOPE = np.float32(1 / GATE_RADIUS)


@compile_kernel
def compute_positions(
    X: FloatArray,
    knots: FloatArray,
    offsets: IntArray,
    is_nominal: BoolArray,
    indices: IntArray,
    out: Float32Array,
) -> None:
    """Search the knots for all rows in step, so that the searches overlap in the processor."""
    for feature in range(X.shape[1]):
        first, last = offsets[feature], offsets[feature + 1] - 1
        for row in range(len(X)):
            indices[row] = first
        remaining = last - first + 1
        while remaining > 1:  # a branch-free search for the last knot <= value
            half = remaining >> 1
            for row in range(len(X)):
                indices[row] += half * (knots[np.uint64(indices[row] + half)] <= X[row, feature])
            remaining -= half
        for row in range(len(X)):
            value, index = X[row, feature], indices[row]
            position, low = np.float64(index - first), knots[np.uint64(index)]
            if value != value:
                position = last - first + 2
            elif is_nominal[feature]:
                if value != low:
                    position = last - first + 1
            elif index < last and value > low:
                fraction = (value - low) / (knots[np.uint64(index + 1)] - low)
                position += np.floor(fraction * RESOLUTION + _ROUNDING_POINT) / RESOLUTION
            out[row, feature] = position


@compile_kernel
def run_forward_pass(
    positions: Float32Array,
    rows: IntArray,
    inputs: IntArray,
    table_starts: IntArray,
    embeddings: Float32Array,
    weights: Matrices,
    activations: Matrices,
    slopes: Matrices,
    out: Float32Array,
) -> None:
    """Write the outputs for `positions[rows]` to `out`, one batch of `activations` at a time.

    The activation is x * smoothstep(x), a polynomial that is close to SiLU. `activations[k]` is
    the input of layer k, and `slopes[k]` its derivative; both are left as the last batch set them.
    """
    embedded, batch_size = activations[0], len(activations[0])
    for batch in range(len(out)):
        for index in range(batch_size):
            source = batch * batch_size + index
            row = np.uint64(rows[source if source < len(rows) else 0])
            for slot in range(len(inputs)):
                position = positions[row, np.uint64(inputs[slot])]
                knot = np.int32(position)
                fraction = position - np.float32(knot)
                table_row, entry = table_starts[slot] + knot, index * len(inputs) + slot
                interpolate_rows(embeddings, table_row, fraction, embedded, entry)
        for layer in range(1, LAYER_COUNT):
            values, derivatives = activations[layer], slopes[layer]
            multiply(activations[layer - 1], weights[layer - 1], values)
            flat_values, flat_derivatives = values.flat, derivatives.flat
            for index in range(values.size):
                value = flat_values[index]
                scaled = value * _GATE_SLOPE
                scaled = scaled if scaled < _ONE else _ONE
                scaled = scaled if scaled > -_ONE else -_ONE
                cube = scaled * scaled * scaled
                gate = _HALF + (_HALF + _QUARTER) * scaled - _QUARTER * cube
                flat_values[index] = value * gate
                flat_derivatives[index] = gate + (_HALF + _QUARTER) * (scaled - cube)
            for index in range(batch_size):  # unit 0 is constant, so its weights are the biases
                values[index, 0], derivatives[index, 0] = _ONE, 0
        multiply(activations[LAYER_COUNT - 1], weights[LAYER_COUNT - 1], out[batch])
