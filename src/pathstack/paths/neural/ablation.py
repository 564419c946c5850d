"""The effect of replacing a feature by its mean embedding: on the loss, and on the outputs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pathstack.models.knot_encoder import KnotEncoder
from pathstack.models.network import Network
from pathstack.paths.neural.training import Problem, Schedule, train_network
from pathstack.utils.arrays import Float32Array, FloatArray, IntArray, safe_divide

_MIN_COLUMNS = 3
_MIN_ROWS = 100
_HOLDOUT_FRACTION = 0.25
_MAX_HOLDOUT_ROWS = 2_000
_PILOT_STEP_FRACTION = 0.15
_MIN_PILOT_STEPS = 50
_PILOT_WIDTH = 32
_FALSE_DISCOVERY_RATE = 0.3


def select_columns_by_ablation(
    problem: Problem, columns: IntArray, schedule: Schedule, generator: np.random.Generator
) -> IntArray:
    """Train a small pilot network, and keep the columns that lower its loss on a holdout.

    The holdout is part of the training rows. A network uses noise columns to memorise rows, so
    dropping them lowers its error much more than it lowers that of a tree model.
    """
    rows = problem.select_rows(generator)
    if len(columns) < _MIN_COLUMNS or len(rows) < _MIN_ROWS:
        return columns
    holdout = rows[: min(int(len(rows) * _HOLDOUT_FRACTION), _MAX_HOLDOUT_ROWS)]
    weights = problem.weights.copy()
    weights[holdout] = 0
    step_count = max(int(schedule.checkpoints[-1] * _PILOT_STEP_FRACTION), _MIN_PILOT_STEPS)
    pilot_schedule = replace(schedule, checkpoints=[step_count])
    pilot_problem = replace(problem, weights=weights)
    (pilot,) = train_network(pilot_problem, columns, _PILOT_WIDTH, pilot_schedule, generator)
    outputs = _predict_ablated(pilot, problem.encoder, problem.positions[holdout], columns)
    losses = problem.objective.compute_loss(holdout, outputs) * problem.weights[holdout]
    increases = losses[1:] - losses[0]
    scores = safe_divide(increases.mean(axis=1), increases.std(axis=1))
    return columns[scores >= find_score_threshold(scores)]


def find_score_threshold(scores: FloatArray) -> float:
    """Return the least positive threshold with an acceptable false discovery rate, or -inf.

    As in the knockoff filter, the count of scores below -t estimates that of noise scores above t.
    """
    for threshold in np.sort(scores[scores > 0]):
        if (scores <= -threshold).sum() <= _FALSE_DISCOVERY_RATE * (scores >= threshold).sum():
            return float(threshold)
    return -np.inf


def measure_effect_sizes(
    networks: Sequence[Network],
    coef: FloatArray,
    encoder: KnotEncoder,
    positions: Float32Array,
    columns: IntArray,
) -> FloatArray:
    """Return the root mean square change of `sum(coef * networks)` for each of `columns`."""
    outputs = np.sum(
        [
            coefficient * _predict_ablated(network, encoder, positions, columns)
            for coefficient, network in zip(coef, networks)
        ],
        axis=0,
    )
    return np.asarray(np.sqrt(((outputs[1:] - outputs[0]) ** 2).mean(axis=(1, 2))))


def _predict_ablated(
    network: Network, encoder: KnotEncoder, positions: Float32Array, columns: IntArray
) -> Float32Array:
    """Return outputs of shape (1 + n_columns, n_rows, n_outputs); the first ablates nothing."""
    rows, changed = np.arange(len(positions)), positions.copy()
    outputs = np.repeat(network.predict(positions, rows, encoder)[None], 1 + len(columns), axis=0)
    for index in np.flatnonzero(np.isin(columns, network.inputs)):
        column = columns[index]
        changed[:, column] = len(encoder.get_knots(column))  # the row of unseen values
        outputs[1 + index] = network.predict(changed, rows, encoder)
        changed[:, column] = positions[:, column]
    return outputs
