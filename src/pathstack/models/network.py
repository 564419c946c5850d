"""`Network`: one multilayer perceptron on embedded features, and its forward pass."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pathstack.models.base import check_array_field, check_consistent
from pathstack.models.knot_encoder import KnotEncoder
from pathstack.utils.arrays import Float32Array, IntArray
from pathstack.utils.simd_layout import COLUMN_MULTIPLE, TABLE_WIDTH, allocate_aligned, round_up
lazy from pathstack.models.neural_kernels import run_forward_pass

type Matrices = tuple[Float32Array, ...]

EMBEDDING_SIZE = TABLE_WIDTH
LAYER_COUNT = 4  # three hidden layers and the output layer


def allocate_layer_inputs(weights: Matrices, batch_size: int) -> Matrices:
    """Return one buffer of shape (batch_size, fan_in) per layer."""
    return tuple(allocate_aligned(batch_size, len(matrix)) for matrix in weights)


def compute_table_starts(row_counts: IntArray) -> IntArray:
    """Return the first row of each table when the tables are concatenated."""
    return np.cumsum(row_counts) - row_counts


@dataclass(frozen=True)
class Network:
    """A perceptron whose inputs are interpolated rows of one embedding table per input.

    Attributes
    ----------
    inputs : ndarray of shape (n_inputs,)
        The encoder's column for each input. A column may repeat.
    embeddings : ndarray of shape (n_table_rows + 1, 4)
        The tables of the inputs, concatenated, and a row of padding.
    weights : tuple of 4 ndarrays of shape (fan_in, fan_out)
        Unit 0 of each hidden layer is the constant 1. The last matrix has a column per output.
    """

    inputs: IntArray
    embeddings: Float32Array
    weights: Matrices

    def predict(
        self, positions: Float32Array, rows: IntArray, encoder: KnotEncoder
    ) -> Float32Array:
        """Return outputs of shape (n_rows, n_outputs) for `positions[rows]`."""
        batch_size = 32  # the buffers of one layer fit in the L1 cache
        weights = tuple(map(_copy_padded, self.weights))
        batch_count, padded_count = -(-len(rows) // batch_size), weights[-1].shape[1]
        out = np.empty((batch_count, batch_size, padded_count), np.float32)
        run_forward_pass(
            positions,
            rows,
            self.inputs,
            compute_table_starts(encoder.row_counts[self.inputs]),
            self.embeddings,
            weights,
            allocate_layer_inputs(weights, batch_size),
            allocate_layer_inputs(weights, batch_size),
            out,
        )
        return out.reshape(-1, padded_count)[: len(rows), : self.weights[-1].shape[1]]

    def validate_fields(self, encoder: KnotEncoder, n_outputs: int) -> None:
        check_array_field(self.inputs, np.int64, (self.inputs.size,), "network inputs")
        check_consistent(
            (self.inputs >= 0) & (self.inputs < len(encoder.features)), "network inputs"
        )
        row_count = encoder.row_counts[self.inputs].sum() + 1
        check_array_field(self.embeddings, np.float32, (row_count, EMBEDDING_SIZE), "embeddings")
        check_consistent(
            len(self.weights) == LAYER_COUNT and self.weights[1].ndim == 2, "network layers"
        )
        width = len(self.weights[1])
        check_consistent(width > 0 and width % COLUMN_MULTIPLE == 0, "network layers")
        shapes = list_layer_shapes(len(self.inputs), width, n_outputs)
        for matrix, shape in zip(self.weights, shapes):
            check_array_field(matrix, np.float32, shape, "network layers")


def list_layer_shapes(input_count: int, width: int, n_outputs: int) -> list[tuple[int, int]]:
    return list(pairwise([input_count * EMBEDDING_SIZE, *[width] * (LAYER_COUNT - 1), n_outputs]))


def _copy_padded(matrix: Float32Array) -> Float32Array:
    """Return an aligned copy, with columns of zeros up to the multiple that `multiply` needs."""
    padded = allocate_aligned(len(matrix), round_up(matrix.shape[1], COLUMN_MULTIPLE))
    padded[:, : matrix.shape[1]] = matrix
    return padded
