"""The compiled parts of a training step. No kernel allocates memory or checks shapes."""

import numpy as np

from pathstack.models.network import LAYER_COUNT, Matrices
from pathstack.utils.arrays import Float32Array, IntArray
from pathstack.utils.jit import compile_kernel
from pathstack.utils.simd import distribute_to_rows, multiply, multiply_transposed

_ONE = np.float32(1)
_EPSILON = np.float32(1e-9)
_DENORMAL_GUARD = np.float32(1e-24)  # keeps decaying moments in the fast range of float32


@compile_kernel
def run_backward_pass(
    positions: Float32Array,
    rows: IntArray,
    inputs: IntArray,
    table_starts: IntArray,
    weights: Matrices,
    activations: Matrices,
    slopes: Matrices,
    deltas: Matrices,
    transposed_weights: Matrices,
    weight_gradients: Matrices,
    table_gradient: Float32Array,
) -> None:
    """Propagate `deltas[-1]`, the gradient of the outputs, back to the weights and the tables.

    `deltas[k]` receives the gradient of the input of layer k, before its activation.
    """
    for layer in range(LAYER_COUNT - 1, -1, -1):
        multiply_transposed(activations[layer], deltas[layer + 1], weight_gradients[layer])
        matrix, transposed = weights[layer], transposed_weights[layer]
        for column in range(len(transposed)):
            for row in range(len(matrix)):
                transposed[column, row] = matrix[row, column]
        multiply(deltas[layer + 1], transposed, deltas[layer])
        if layer > 0:
            flat_deltas, flat_slopes = deltas[layer].flat, slopes[layer].flat
            for index in range(deltas[layer].size):
                flat_deltas[index] *= flat_slopes[index]
    flat_gradient, embedded = table_gradient.flat, deltas[0]
    for index in range(table_gradient.size):
        flat_gradient[index] = 0
    for index in range(len(rows)):
        for slot in range(len(inputs)):
            position = positions[np.uint64(rows[index]), np.uint64(inputs[slot])]
            knot = np.int32(position)
            fraction = position - np.float32(knot)
            table_row, entry = table_starts[slot] + knot, index * len(inputs) + slot
            distribute_to_rows(table_gradient, table_row, fraction, embedded, entry)


@compile_kernel
def expand_tables(
    basis: Float32Array,
    coefficients: Float32Array,
    free_rows: Float32Array,
    scales: Float32Array,
    smooth_indices: IntArray,
    scale_indices: IntArray,
    smooth_values: Float32Array,
    unscaled: Float32Array,
    tables: Float32Array,
) -> None:
    """Set the flat `tables` to `scales * (free_rows + basis @ coefficients)`.

    The index arrays give each table entry's element of the product and of `scales`.
    """
    multiply(basis, coefficients, smooth_values)
    flat_values = smooth_values.flat
    for index in range(len(tables)):
        unscaled[index] = free_rows[index] + flat_values[smooth_indices[index]]
        tables[index] = unscaled[index] * scales[scale_indices[index]]


@compile_kernel
def contract_table_gradient(
    basis: Float32Array,
    table_gradient: Float32Array,
    unscaled: Float32Array,
    scales: Float32Array,
    smooth_indices: IntArray,
    scale_indices: IntArray,
    smooth_gradient: Float32Array,
    coefficient_gradient: Float32Array,
    free_gradient: Float32Array,
    scale_gradient: Float32Array,
) -> None:
    """Apply the chain rule through `expand_tables`."""
    flat_gradient = smooth_gradient.flat
    for index in range(smooth_gradient.size):
        flat_gradient[index] = 0
    for index in range(len(scale_gradient)):
        scale_gradient[index] = 0
    for index in range(len(table_gradient)):
        free_gradient[index] = table_gradient[index] * scales[scale_indices[index]]
        flat_gradient[smooth_indices[index]] = free_gradient[index]
        scale_gradient[scale_indices[index]] += table_gradient[index] * unscaled[index]
    multiply_transposed(basis, smooth_gradient, coefficient_gradient)


@compile_kernel
def apply_update(
    state: Float32Array,
    gradients: Matrices,
    scratch: Matrices,
    left_bases: Matrices,
    right_bases: Matrices,
    transposed_right_bases: Matrices,
    momentum: float,
    variance_decay: float,
    step_size: float,
    decay_step_size: float,
    averaging_rate: float,
) -> None:
    """Take one Adam step, in the coordinates of the bases for each weight matrix.

    `gradients` are views of row 1 of `state`, which is overwritten.
    """
    values, gradient, mean, variance = state[0], state[1], state[2], state[3]
    average, rates, decays = state[4], state[5], state[6]
    for index in range(len(gradients)):
        multiply_transposed(left_bases[index], gradients[index], scratch[index])
        multiply(scratch[index], right_bases[index], gradients[index])
    beta1, beta2 = np.float32(momentum), np.float32(variance_decay)
    for index in range(len(values)):
        entry = gradient[index]
        first = beta1 * mean[index] + (_ONE - beta1) * entry + _DENORMAL_GUARD
        second = beta2 * variance[index] + (_ONE - beta2) * entry * entry + _DENORMAL_GUARD
        mean[index], variance[index] = first, second
        gradient[index] = first / (np.sqrt(second) + _EPSILON)
    for index in range(len(gradients)):
        multiply(left_bases[index], gradients[index], scratch[index])
        multiply(scratch[index], transposed_right_bases[index], gradients[index])
    step, decay_step = np.float32(step_size), np.float32(decay_step_size)
    for index in range(len(values)):
        value = values[index]
        values[index] = (
            value - step * rates[index] * gradient[index] - decay_step * decays[index] * value
        )
    for index in range(len(values)):
        average[index] += np.float32(averaging_rate) * (values[index] - average[index])
