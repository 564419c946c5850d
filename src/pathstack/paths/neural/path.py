"""`NeuralPath`: the checkpoints of one network per fold, averaged over the folds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.models.base import Model
from pathstack.models.knot_encoder import KnotEncoder
from pathstack.models.network import Network
from pathstack.models.neural import NeuralModel
from pathstack.paths.base import ALL_LOSSES, FoldPlan, OutOfFold, Path, predict_from_arrays
from pathstack.paths.neural.ablation import measure_effect_sizes, select_columns_by_ablation
from pathstack.paths.neural.knots import fit_encoder
from pathstack.paths.neural.objective import Objective
from pathstack.paths.neural.screening import rank_columns
from pathstack.paths.neural.training import Problem, Schedule, sample_rows, train_network
from pathstack.results import Members
from pathstack.utils.arrays import Float32Array, FloatArray, to_contiguous
from pathstack.utils.parallel import WorkerPool
from pathstack.utils.simd_layout import round_up

_EFFECT_SIZE_ROWS = 128
_PEAK_LEARNING_RATE = 0.04
_MAX_INPUTS = 64  # the features that screening keeps


@dataclass(frozen=True)
class NeuralConfig:
    """The size and the training effort of a network.

    Attributes
    ----------
    width : int
        Units per hidden layer; it is rounded up to a multiple of 16.
    step_multiplier : float
        Scales the number of steps, which grows with the square root of the row count.
    checkpoint_fractions : tuple of float
        The fractions of the steps after which a member is saved.
    weight_decay : float
        The relative decay of the weights per step, at the peak learning rate.
    seed : int
        Combined with the dataset's seed, so that two paths train different networks.
    """

    width: int = 64
    step_multiplier: float = 1.0
    checkpoint_fractions: tuple[float, ...] = (0.1, 0.25, 0.5, 1.0)
    weight_decay: float = 0.0015
    seed: int = 0

    def create_schedule(self, row_count: int) -> Schedule:
        """Return the schedule for a table of `row_count` rows."""
        step_count = self.step_multiplier * max(6 * math.sqrt(row_count), 300)
        checkpoints = {math.ceil(step_count * fraction) for fraction in self.checkpoint_fractions}
        batch_size = round_up(int(np.clip(2.7 * math.sqrt(row_count), 32, 512)), 32)
        return Schedule(sorted(checkpoints), batch_size, _PEAK_LEARNING_RATE, self.weight_decay)


@dataclass(frozen=True)
class NeuralPath(Path):
    """A small neural network whose members are checkpoints; early ones suit noisy targets.

    Parameters
    ----------
    config : NeuralConfig
    name : str
        The name of the path in summaries.
    refit_count : int
        If positive, the final model is the mean of this many fits on all rows, not of the folds'.

    Examples
    --------
    >>> NeuralPath(NeuralConfig(width=128, step_multiplier=2.0), "wide network").name
    'wide network'
    """

    supported_losses = ALL_LOSSES

    config: NeuralConfig = NeuralConfig()
    name: str = "neural network"
    refit_count: int = 0

    def supports(self, dataset: Dataset) -> bool:
        return super().supports(dataset) and dataset.X.shape[1] > 0

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> NeuralPlan:
        return NeuralPlan(dataset, self)


@dataclass(frozen=True)
class FoldFit:
    """Member k predicts `intercept + scale * networks[k]`.

    `predictions` are raw, for the fold's test rows, with shape (n_rows, n_members, n_outputs).
    """

    intercept: FloatArray
    scale: float
    networks: Sequence[Network]
    predictions: FloatArray


@dataclass(frozen=True)
class AveragedFits:
    """Fits whose mean is the path's fit on all rows. `sample_positions` are of training rows."""

    fits: Sequence[FoldFit]
    encoder: KnotEncoder
    sample_positions: Float32Array

    def collapse(self, weights: FloatArray) -> Model:
        members = np.flatnonzero(weights).tolist()
        scales = np.array([fit.scale for fit in self.fits]) / len(self.fits)
        dominant_networks = [fit.networks[int(weights.argmax())] for fit in self.fits]
        columns = np.unique(np.concatenate([network.inputs for network in dominant_networks]))
        effect_sizes = measure_effect_sizes(
            dominant_networks, weights.sum() * scales, self.encoder, self.sample_positions, columns
        )
        networks = [fit.networks[member] for member in members for fit in self.fits]
        return NeuralModel(
            weights.sum() * np.mean([fit.intercept for fit in self.fits], axis=0),
            self.encoder.select_columns(columns),
            tuple(replace(item, inputs=np.searchsorted(columns, item.inputs)) for item in networks),
            np.outer(weights[members], scales).ravel(),
            effect_sizes,
        )


class NeuralPlan(FoldPlan[FoldFit]):
    def __init__(self, dataset: Dataset, path: NeuralPath) -> None:
        super().__init__(dataset)
        self._path = path
        self._schedule = path.config.create_schedule(len(dataset.y))
        if "neural_encoding" not in dataset.cache:
            encoder = fit_encoder(dataset)
            dataset.cache["neural_encoding"] = encoder, encoder.transform(dataset.X)
        self._encoder, self._positions = dataset.cache["neural_encoding"]

    def run_task(self, task: int | None) -> FoldFit:
        return self._fit_network(task, 0 if task is None else task + 1)

    def _fit_network(self, task: int | None, run_seed: int) -> FoldFit:
        dataset, config, schedule = self.dataset, self._path.config, self._schedule
        generator = np.random.default_rng([dataset.seed, config.seed, run_seed])
        weights = dataset.get_fold_weights(task)
        objective = Objective.from_rows(dataset.loss, dataset.target, weights)
        problem = Problem(self._encoder, self._positions, objective, weights)
        rows = problem.select_rows(generator)
        columns = rank_columns(self._positions[rows], objective.target[rows], self._encoder)
        columns = select_columns_by_ablation(problem, columns[:_MAX_INPUTS], schedule, generator)
        networks = train_network(problem, columns, config.width, schedule, generator)
        test_rows = to_contiguous([] if task is None else dataset.folds.tests[task], np.int64)
        outputs = [
            network.predict(self._positions, test_rows, self._encoder) for network in networks
        ]
        predictions = objective.intercept + objective.scale * np.stack(outputs, 1, dtype=np.float64)
        return FoldFit(objective.intercept, objective.scale, networks, predictions)

    def collect_out_of_fold(self, results: Iterator[FoldFit]) -> OutOfFold:
        fits, steps = list(results), self._schedule.checkpoints
        members = Members.from_labels(self._path.name, [f"{step:,} steps" for step in steps], steps)
        averaged_folds = () if self._path.refit_count else self.dataset.folds.averaging_folds
        averaged = [fits[fold] for fold in averaged_folds]
        predict = predict_from_arrays([fit.predictions for fit in fits])
        return OutOfFold(members, predict, self._average_fits(averaged) if averaged else None)

    def refit(self, last_member: int) -> AveragedFits:
        run_seeds = range(max(self._path.refit_count, 1))
        return self._average_fits([self._fit_network(None, seed) for seed in run_seeds])

    def _average_fits(self, fits: Sequence[FoldFit]) -> AveragedFits:
        generator = np.random.default_rng(self.dataset.seed)
        sample = sample_rows(self.dataset.weights, _EFFECT_SIZE_ROWS, generator)
        return AveragedFits(fits, self._encoder, self._positions[sample])
