"""The parametrisation of the embedding tables during training.

The table of an input is `scale * (free_rows + basis @ coefficients)`. The cosine basis covers the
knots of numeric features; its amplitudes decay with frequency, so smooth shapes are learned first.
The free rows are trained for categories and missing values, at rates that grow with their counts.
"""

from typing import NamedTuple

import numpy as np

from pathstack.models.knot_encoder import KnotEncoder
from pathstack.models.network import EMBEDDING_SIZE, compute_table_starts
from pathstack.paths.neural.kernels import contract_table_gradient, expand_tables
from pathstack.paths.neural.knots import KNOT_COUNT, compress_deviations
from pathstack.utils.arrays import Float32Array, FloatArray, IntArray
from pathstack.utils.simd_layout import ROW_MULTIPLE, allocate_aligned

_FREQUENCY_COUNT = 48
_AMPLITUDE_EXPONENT = 1.5
_INITIAL_FREQUENCY_COUNT = 4
_INITIAL_COEFFICIENT_SCALE = 0.2
_INITIAL_CATEGORY_SCALE = 0.3
_COEFFICIENT_RATE = 2.0  # the three rates are relative to the base learning rate
_SCALE_RATE = 1.0
_CATEGORY_RATE = 1.0
_HALF_RATE_COUNT = 20  # a category with this many rows learns at half the rate
_FREQUENT_FRACTION = 0.1  # a category with a smaller fraction of the rows learns more slowly


class TableParameters(NamedTuple):
    coefficients: Float32Array
    free_rows: Float32Array
    scales: Float32Array


class EmbeddingTables:
    """The tables of `inputs`, for the training rows whose positions are `sample_positions`."""

    def __init__(
        self, encoder: KnotEncoder, inputs: IntArray, sample_positions: Float32Array, row_count: int
    ) -> None:
        self._encoder, self.inputs = encoder, inputs
        sizes = encoder.row_counts[inputs]
        self.starts = compute_table_starts(sizes)
        sizes[-1] += 1  # the row of padding
        self._slots = np.repeat(np.arange(len(inputs)), sizes)
        knot_indices = np.arange(sizes.sum()) - self.starts[self._slots]
        self._is_smooth = ~encoder.is_nominal[inputs][self._slots] & (knot_indices < KNOT_COUNT)
        nearest_rows = (sample_positions[:, inputs] + 0.5).astype(np.intp) + self.starts
        self._fractions = np.bincount(nearest_rows.ravel(), minlength=sizes.sum()) / len(
            nearest_rows
        )
        self._counts = self._fractions * row_count

        width = len(inputs) * EMBEDDING_SIZE
        self._basis = _create_basis()
        self._smooth_values = allocate_aligned(len(self._basis), width)
        basis_rows = np.where(self._is_smooth, knot_indices, KNOT_COUNT)
        first_entries = basis_rows * width + self._slots * EMBEDDING_SIZE
        entries = first_entries[:, None] + np.arange(EMBEDDING_SIZE)
        self._smooth_indices = entries.ravel().astype(np.uint32)
        self._scale_indices = np.repeat(self._slots, EMBEDDING_SIZE).astype(np.uint32)
        self._unscaled = allocate_aligned(entries.size)
        self.values = allocate_aligned(*entries.shape)
        self.gradient = allocate_aligned(*entries.shape)
        self.shapes = ((_FREQUENCY_COUNT, width), (entries.size,), (len(inputs),))

    def initialize_parameters(
        self, values: TableParameters, rates: TableParameters, generator: np.random.Generator
    ) -> None:
        """Set the initial values, and the learning rates relative to the base rate."""
        low_frequencies = values.coefficients[:_INITIAL_FREQUENCY_COUNT]
        low_frequencies[:] = generator.normal(0, _INITIAL_COEFFICIENT_SCALE, low_frequencies.shape)
        rates.coefficients[:] = _COEFFICIENT_RATE
        frequency = np.where(
            self._is_smooth, 0, np.minimum(self._fractions / _FREQUENT_FRACTION, 1)
        )
        free_rows = values.free_rows.reshape(-1, EMBEDDING_SIZE)
        free_rows[:] = generator.normal(0, _INITIAL_CATEGORY_SCALE, free_rows.shape)
        free_rows *= frequency[:, None]
        for start, column in zip(self.starts, self.inputs):
            if not self._encoder.is_nominal[column]:
                rows = slice(start, start + KNOT_COUNT)
                knots = self._encoder.get_knots(column)
                free_rows[rows, 0] = _standardize_knots(knots, self._fractions[rows])
        reliability = self._counts / (self._counts + _HALF_RATE_COUNT)
        row_rates = _CATEGORY_RATE * reliability * np.sqrt(frequency)
        rates.free_rows[:] = np.repeat(row_rates, EMBEDDING_SIZE)
        values.scales[:], rates.scales[:] = 1, _SCALE_RATE

    def compute_values(self, parameters: TableParameters) -> None:
        """Compute `values` from the parameters."""
        expand_tables(
            self._basis,
            *parameters,
            self._smooth_indices,
            self._scale_indices,
            self._smooth_values,
            self._unscaled,
            self.values.ravel(),
        )

    def contract_gradients(self, parameters: TableParameters, gradients: TableParameters) -> None:
        """Compute the parameters' gradients from `gradient`, after `compute_values(parameters)`."""
        contract_table_gradient(
            self._basis,
            self.gradient.ravel(),
            self._unscaled,
            parameters.scales,
            self._smooth_indices,
            self._scale_indices,
            self._smooth_values,
            *gradients,
        )

    def export_embeddings(self, parameters: TableParameters) -> Float32Array:
        """Return the tables, with the mean embedding for values that no training row had."""
        self.compute_values(parameters)
        tables = self.values.copy()
        means = np.add.reduceat(tables * self._fractions[:, None], self.starts)
        is_unseen = ~self._is_smooth & (self._fractions == 0)
        tables[is_unseen] = means[self._slots[is_unseen]]
        return tables


def _create_basis() -> Float32Array:
    """Return the cosines at the knots, followed by rows of zeros for the other table rows."""
    frequencies = np.arange(_FREQUENCY_COUNT)
    angles = np.pi * np.outer(np.linspace(0, 1, KNOT_COUNT), frequencies)
    basis = allocate_aligned(KNOT_COUNT + ROW_MULTIPLE, _FREQUENCY_COUNT)
    basis[:KNOT_COUNT] = np.cos(angles) / np.maximum(frequencies, 1) ** _AMPLITUDE_EXPONENT
    return basis


def _standardize_knots(knots: FloatArray, fractions: FloatArray) -> FloatArray:
    """Return the knots as bounded standard scores, so that a linear effect is easy to learn."""
    if knots[0] == knots[-1] or not fractions.any():
        return np.zeros(len(knots))
    weights = fractions / fractions.sum()
    median = knots[np.searchsorted(np.cumsum(weights), 0.4999)]
    deviations = (knots - median) / (knots[-1] - knots[0])
    scale = 1.5 * (weights @ np.abs(deviations)) or 1.0
    compressed = compress_deviations(deviations, scale)
    compressed -= weights @ compressed
    scores = compressed / np.maximum(np.sqrt(weights @ compressed**2), np.ptp(compressed) / 8)
    return np.asarray(scores.round(2))  # rounding removes the bits that depend on the units
