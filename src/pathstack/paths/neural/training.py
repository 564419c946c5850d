"""Training of one network on the rows of one fold."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pathstack.data.dataset import SAMPLE_ROWS
from pathstack.models.knot_encoder import KnotEncoder
from pathstack.models.network import (
    EMBEDDING_SIZE,
    LAYER_COUNT,
    Network,
    allocate_layer_inputs,
    list_layer_shapes,
)
from pathstack.models.neural_kernels import run_forward_pass
from pathstack.paths.neural.kernels import run_backward_pass
from pathstack.paths.neural.objective import Objective
from pathstack.paths.neural.optimizer import Optimizer
from pathstack.paths.neural.tables import EmbeddingTables, TableParameters
from pathstack.utils.arrays import Float32Array, FloatArray, IntArray
from pathstack.utils.parallel import get_cancellation_flag
from pathstack.utils.simd_layout import COLUMN_MULTIPLE, allocate_aligned, round_up

_MIN_INPUTS = 12
_WARMUP_FRACTION = 0.05
_OUTPUT_RATE = 0.08  # relative to that of the hidden layers
_BIAS_SCALE = 0.3
_NORM_DECAY = 0.9  # of the moving average at which the norm of the loss gradient is clipped


@dataclass(frozen=True)
class Schedule:
    """`checkpoints` are increasing step counts; the last ends the training."""

    checkpoints: Sequence[int]
    batch_size: int
    learning_rate: float
    weight_decay: float

    def get_rate_multiplier(self, step: int) -> float:
        """Return a linear warm-up from 0 to 1, followed by a linear decay to 0."""
        progress = step / (self.checkpoints[-1] + 1)
        return min(progress / _WARMUP_FRACTION, (1 - progress) / (1 - _WARMUP_FRACTION))


@dataclass(frozen=True)
class Problem:
    """The encoded table, with `weights` that are 0 outside the training rows."""

    encoder: KnotEncoder
    positions: Float32Array
    objective: Objective
    weights: FloatArray

    def select_rows(self, generator: np.random.Generator) -> IntArray:
        """Return a shuffled sample of the training rows, which is large enough for statistics."""
        rows = np.flatnonzero(self.weights)
        return generator.choice(rows, min(len(rows), SAMPLE_ROWS), replace=False)


class Trainer:
    """The parameters and buffers of one network."""

    def __init__(
        self,
        positions: Float32Array,
        tables: EmbeddingTables,
        width: int,
        n_outputs: int,
        schedule: Schedule,
        generator: np.random.Generator,
    ) -> None:
        self._positions, self._tables, self._n_outputs = positions, tables, n_outputs
        shapes = list_layer_shapes(len(tables.inputs), width, round_up(n_outputs, COLUMN_MULTIPLE))
        self.optimizer = Optimizer([*shapes, *tables.shapes], LAYER_COUNT)
        self._weights = self.optimizer.values[:LAYER_COUNT]
        self._weight_gradients = self.optimizer.gradients[:LAYER_COUNT]
        self._table_parameters = TableParameters(*self.optimizer.values[LAYER_COUNT:])
        self._table_gradients = TableParameters(*self.optimizer.gradients[LAYER_COUNT:])
        batch_size = schedule.batch_size
        self._activations = allocate_layer_inputs(self._weights, batch_size)
        self._slopes = allocate_layer_inputs(self._weights, batch_size)
        self._outputs = allocate_aligned(1, batch_size, shapes[-1][1])
        output_deltas = allocate_aligned(batch_size, shapes[-1][1])
        self._deltas = (*allocate_layer_inputs(self._weights, batch_size), output_deltas)
        transposed_shapes = [shape[::-1] for shape in shapes[:-1]] + [(n_outputs, width)]
        self._transposed_weights = tuple(allocate_aligned(*shape) for shape in transposed_shapes)
        self._initialize_layers(schedule, generator)

    def _initialize_layers(self, schedule: Schedule, generator: np.random.Generator) -> None:
        """Draw the hidden layers. The output layer starts at zero, and so at the intercept."""
        rates = self.optimizer.rates
        for layer, matrix in enumerate(self._weights):
            fan_in = len(matrix) if layer else len(matrix) / 2
            rates[layer][:] = 8 / math.sqrt(fan_in)
            if layer < LAYER_COUNT - 1:
                matrix[:] = generator.normal(0, math.sqrt(2 / len(matrix)), matrix.shape)
                if layer:
                    matrix[0] = generator.normal(0, _BIAS_SCALE, matrix.shape[1])
        rates[LAYER_COUNT - 1][:] *= _OUTPUT_RATE
        table_rates = TableParameters(*rates[LAYER_COUNT:])
        self._tables.initialize_parameters(self._table_parameters, table_rates, generator)
        for rate, decay in zip(rates, self.optimizer.decays):
            decay[rate > 0] = schedule.weight_decay
            rate *= schedule.learning_rate

    def compute_outputs(self, rows: IntArray) -> Float32Array:
        """Return outputs of shape (batch_size, n_outputs), valid until the next call."""
        tables = self._tables
        tables.compute_values(self._table_parameters)
        run_forward_pass(
            self._positions,
            rows,
            tables.inputs,
            tables.starts,
            tables.values,
            self._weights,
            self._activations,
            self._slopes,
            self._outputs,
        )
        return self._outputs[0, :, : self._n_outputs]

    def compute_gradients(self, rows: IntArray, output_gradient: FloatArray) -> None:
        """Fill `optimizer.gradients`, after `compute_outputs(rows)`."""
        tables = self._tables
        self._deltas[-1][:, : self._n_outputs] = output_gradient
        run_backward_pass(
            self._positions,
            rows,
            tables.inputs,
            tables.starts,
            self._weights,
            self._activations,
            self._slopes,
            self._deltas,
            self._transposed_weights,
            self._weight_gradients,
            tables.gradient,
        )
        tables.contract_gradients(self._table_parameters, self._table_gradients)

    def export_network(self) -> Network:
        """Return a copy of the network with the moving averages of its parameters."""
        averages = self.optimizer.averages
        *hidden_weights, output_weights = averages[:LAYER_COUNT]
        weights = [*hidden_weights, output_weights[:, : self._n_outputs]]
        embeddings = self._tables.export_embeddings(TableParameters(*averages[LAYER_COUNT:]))
        return Network(self._tables.inputs, embeddings, tuple(matrix.copy() for matrix in weights))


def train_network(
    problem: Problem,
    columns: IntArray,
    width: int,
    schedule: Schedule,
    generator: np.random.Generator,
) -> list[Network]:
    """Train on `columns` of the positions, and return the network at each checkpoint.

    Raises
    ------
    InterruptedError
        If the fit is cancelled.
    """
    objective, positions = problem.objective, problem.positions
    sample_positions = positions[problem.select_rows(generator)]
    row_count = int(np.count_nonzero(problem.weights))
    input_count = round_up(max(len(columns), _MIN_INPUTS), COLUMN_MULTIPLE // EMBEDDING_SIZE)
    inputs = np.resize(columns, input_count)  # a repeated column gets a larger embedding
    tables = EmbeddingTables(problem.encoder, inputs, sample_positions, row_count)
    width = round_up(width, COLUMN_MULTIPLE)
    trainer = Trainer(positions, tables, width, objective.loss.n_outputs, schedule, generator)
    # Half of each weight acts through sampling and half through the gradient, which keeps the
    # gradient's variance low both for frequency weights and for precision weights.
    root_weights = np.sqrt(problem.weights).astype(np.float32).astype(np.float64)
    batches = iter_batches(root_weights, schedule.batch_size, generator)
    cancellation_flag = get_cancellation_flag()
    networks, typical_norm = [], 0.0
    for step, rows in zip(range(1, schedule.checkpoints[-1] + 1), batches):
        if cancellation_flag[0]:
            raise InterruptedError("The fit was cancelled.")
        gradient = objective.compute_gradient(rows, trainer.compute_outputs(rows))
        gradient *= root_weights[rows, None]
        norm = math.sqrt(np.vdot(gradient, gradient))
        typical_norm = typical_norm or norm
        if norm > typical_norm:
            gradient *= typical_norm / norm
        typical_norm += (1 - _NORM_DECAY) * (min(norm, 2 * typical_norm) - typical_norm)
        trainer.compute_gradients(rows, gradient)
        trainer.optimizer.update_parameters(schedule.get_rate_multiplier(step))
        if step in schedule.checkpoints:
            networks.append(trainer.export_network())
    return networks


def sample_rows(weights: FloatArray, count: int, generator: np.random.Generator) -> IntArray:
    """Return `count` shuffled indices, by systematic sampling in proportion to `weights`.

    With equal weights and `count == len(weights)`, the result is a permutation.
    """
    totals = np.cumsum(weights)
    points = (np.arange(count) + generator.uniform(0.01, 0.99)) * (totals[-1] / count)
    return generator.permutation(np.searchsorted(totals, points))


def iter_batches(
    weights: FloatArray, batch_size: int, generator: np.random.Generator
) -> Iterator[IntArray]:
    """Yield batches without end, with rows drawn in proportion to `weights`."""
    epoch_size = round_up(max(int(np.count_nonzero(weights)), 8 * batch_size), batch_size)
    while True:
        yield from sample_rows(weights, epoch_size, generator).reshape(-1, batch_size)
