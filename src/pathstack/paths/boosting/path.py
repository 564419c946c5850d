"""The path of a boosted ensemble, whose members are checkpoints along its rounds."""

import math
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.losses.tweedie import TweedieLoss
from pathstack.paths.base import ALL_LOSSES, Collapsible, OutOfFold, Path, Plan, predict_from_arrays
from pathstack.paths.boosting.binning import bin_unsupervised_features
from pathstack.paths.boosting.booster import Booster, BoostingConfig, Ensemble
from pathstack.paths.boosting.collapse import AveragedEnsembles, ExponentiatedEnsembles
from pathstack.results import Members
from pathstack.utils.arrays import FloatArray
from pathstack.utils.parallel import WorkerPool

_FIRST_CHECKPOINT_STEP = 0.6  # the total learning rate at the first checkpoint
_CHECKPOINT_GROWTH = 1.45
_MAX_AVERAGED_FOLDS = 10  # more would enlarge the model for no gain
_MIN_TOTAL_STEP = 15.0  # the learning rate times the rounds that a time limit should allow
_MAX_LEARNING_RATE = 0.5
_MIN_IMPROVEMENT = 0.002  # of the test loss, from one checkpoint to the next


@dataclass(frozen=True)
class BoostingPath(Path):
    """Gradient boosting, whose final model is a mean of the fold models or of refits.

    Attributes
    ----------
    is_log_scale : bool
        Fit a non-negative target's mean with a log link, for multiplicative effects. The
        checkpoints are then not additive, so only the best of them is a member.
    max_fold_seconds : float
        A fold stops before a checkpoint that it cannot reach in this time. If few rounds are
        expected to fit in it, they use a higher learning rate.
    refit_count : int
        If positive, the final model is the mean of this many fits on all rows, not of the folds'.
    """

    name: str
    config: BoostingConfig
    is_log_scale: bool = False
    max_fold_seconds: float = math.inf
    refit_count: int = 0

    supported_losses = ALL_LOSSES
    supports_monotonic = True

    def supports(self, dataset: Dataset) -> bool:
        if self.is_log_scale:
            return dataset.loss.is_least_squares and bool(dataset.y.min() >= 0 < dataset.y.max())
        return super().supports(dataset)

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        return _BoostingPlan(dataset, self)


def _adapt_to_time_limit(
    config: BoostingConfig, dataset: Dataset, seconds: float
) -> BoostingConfig:
    n_rows, n_features = dataset.X.shape
    sampled_values = config.row_fraction * n_rows * min(n_features, 100)
    round_seconds = 6e-9 * dataset.target.size + 2e-9 * sampled_values
    rate = min(_MIN_TOTAL_STEP * round_seconds / max(seconds, 1e-9), _MAX_LEARNING_RATE)
    if rate <= config.learning_rate:
        return config
    return replace(config, learning_rate=rate, paired_feature_count=0)


def list_checkpoints(config: BoostingConfig) -> list[int]:
    """Return round counts that grow geometrically, and end at `max_rounds`."""
    checkpoints = [math.ceil(_FIRST_CHECKPOINT_STEP / config.learning_rate)]
    while checkpoints[-1] * math.sqrt(_CHECKPOINT_GROWTH) < config.max_rounds:
        checkpoints.append(max(round(checkpoints[-1] * _CHECKPOINT_GROWTH), 2 * checkpoints[0]))
    return [*checkpoints[:-1], config.max_rounds]


@dataclass
class _FoldRun:
    """A fold's booster, with its test predictions and total test loss at each checkpoint."""

    fold: int
    booster: Booster
    predictions: list[FloatArray] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    is_out_of_time: bool = False


class _BoostingPlan(Plan[int, _FoldRun]):
    """Each fold runs until its test loss stalls, and the median fold sets the common length.

    Shorter folds are then extended to that length, so that no fold's predictions depend on
    where its own test rows would have stopped it.
    """

    def __init__(self, dataset: Dataset, path: BoostingPath) -> None:
        super().__init__(dataset)
        self.path = path
        self.config = _adapt_to_time_limit(path.config, dataset, path.max_fold_seconds)
        self.checkpoints = list_checkpoints(self.config)
        key = f"binned columns with {path.config.max_edges} edges"
        if key not in dataset.cache:
            dataset.cache[key] = bin_unsupervised_features(dataset, path.config.max_edges)
        self.shared_columns = dataset.cache[key]
        self.best_checkpoint = 0

    def _create_booster(self, fold: int | None, run_index: int = 0) -> Booster:
        path = self.path
        loss = TweedieLoss(1.0) if path.is_log_scale else self.dataset.loss
        seed = zlib.crc32(path.name.encode()) + run_index
        return Booster(self.dataset, fold, loss, self.config, self.shared_columns, seed)

    def _advance_run(self, run: _FoldRun) -> None:
        dataset, test = self.dataset, self.dataset.folds.tests[run.fold]
        run.booster.add_stage(dataset, self.checkpoints[len(run.losses)])
        raw = run.booster.get_test_predictions()
        run.predictions.append(np.exp(raw) if self.path.is_log_scale else raw)
        losses = dataset.loss.compute_loss(dataset.target[test], run.predictions[-1])
        run.losses.append(float(dataset.weights[test] @ losses))

    def list_tasks(self) -> range:
        return range(len(self.dataset.folds))

    def run_task(self, task: int) -> _FoldRun:
        stop_time = time.monotonic() + self.path.max_fold_seconds
        run = _FoldRun(task, self._create_booster(task))
        start_time = time.monotonic()
        for checkpoint, following in zip(self.checkpoints, [*self.checkpoints[1:], 0]):
            self._advance_run(run)
            if len(run.losses) > 2 and run.losses[-1] >= (1 - _MIN_IMPROVEMENT) * run.losses[-2]:
                break
            if (
                following
                and start_time + (time.monotonic() - start_time) * following / checkpoint
                > stop_time
            ):
                run.is_out_of_time = True
                break
        return run

    def collect_out_of_fold(self, results: Iterator[_FoldRun]) -> OutOfFold:
        runs, path = list(results), self.path
        count = sorted(len(run.losses) for run in runs)[len(runs) // 2]
        is_out_of_time = any(run.is_out_of_time for run in runs)
        if is_out_of_time:
            count = min(len(run.losses) for run in runs)
        for run in runs:
            while len(run.losses) < count:
                self._advance_run(run)
        self.best_checkpoint = int(np.sum([run.losses[:count] for run in runs], axis=0).argmin())
        kept = (
            slice(self.best_checkpoint, self.best_checkpoint + 1)
            if path.is_log_scale
            else slice(count)
        )
        round_counts = self.checkpoints[kept]
        averaged_folds = (
            () if path.refit_count else self.dataset.folds.averaging_folds[:_MAX_AVERAGED_FOLDS]
        )
        ensembles = [runs[fold].booster.ensemble for fold in averaged_folds]
        note = f"time_limit shortened {path.name} to {self.checkpoints[count - 1]:,} rounds."
        return OutOfFold(
            Members.from_labels(
                path.name, [f"{size} rounds" for size in round_counts], round_counts
            ),
            predict_from_arrays([np.stack(run.predictions[kept], axis=1) for run in runs]),
            self._average_ensembles(ensembles) if ensembles else None,
            (note,) if is_out_of_time or self.config != path.config else (),
        )

    def refit(self, last_member: int) -> Collapsible:
        last_checkpoint = self.best_checkpoint if self.path.is_log_scale else last_member
        ensembles = []
        for run_index in range(max(self.path.refit_count, 1)):
            booster = self._create_booster(None, run_index)
            for checkpoint in self.checkpoints[: last_checkpoint + 1]:
                booster.add_stage(self.dataset, checkpoint)
            ensembles.append(booster.ensemble)
        return self._average_ensembles(ensembles)

    def _average_ensembles(self, ensembles: list[Ensemble]) -> Collapsible:
        average = AveragedEnsembles(ensembles)
        if self.path.is_log_scale:
            return ExponentiatedEnsembles(average, self.best_checkpoint)
        return average
