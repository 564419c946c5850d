"""Fitting the default library in stages, each chosen by the weights after the one before."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.paths.base import OutOfFold, Path, Plan
from pathstack.paths.candidate import Candidate, Family
from pathstack.solvers.base import WeightConstraint
from pathstack.solvers.weights import fit_stack_weights
from pathstack.stacking.scheduling import FittedFolds, run_all_paths
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.messages import emit_warning
from pathstack.utils.parallel import WorkerPool

_SAMPLE_VALUE_COUNT = 8_000  # rows times outputs on which the stages are weighed
# What a time limit keeps back for weighing and collapsing the stack, and for refits.
_RESERVED_FRACTION = 0.05
_RESERVED_SECONDS = 0.2
_RESERVED_SECONDS_PER_VALUE = 1e-6  # per out-of-fold row and output
_NEWTON_SECONDS_PER_VALUE = 1e-5
_MAX_NEWTON_SECONDS = 1.5  # the weights are fitted on a bounded sample
_REFIT_FRACTION = 0.35
_BOOSTER_FRACTION = 0.6  # of the remaining time, at most


@dataclass(frozen=True)
class AdaptiveScheduler:
    """Fits those `Candidate` paths that are likely to get weight, and all other paths.

    Attributes
    ----------
    deadline : float or None
        A value of `time.monotonic()` by which the whole fit should return. Without one, the
        choice of paths depends only on the data and the seed.
    """

    deadline: float | None = None

    def __call__(self, paths: Sequence[Path], dataset: Dataset, workers: WorkerPool) -> FittedFolds:
        stages: defaultdict[int, list[Candidate]] = defaultdict(list)
        for path in paths:
            if isinstance(path, Candidate):
                stages[path.stage].append(path)
        fits = _Fits(dataset)
        required = [path for path in paths if not isinstance(path, Candidate)]
        fits.add_paths(run_all_paths(required, dataset, workers), [None] * len(required))
        stop_time = self._compute_stop_time(dataset)
        omitted: list[Candidate] = []
        for _, candidates in sorted(stages.items()):
            if time.monotonic() < stop_time and any(each.min_weight for each in candidates):
                family_weights = fits.compute_family_weights()
                candidates = [each for each in candidates if each.is_promising(family_weights)]
            if self.deadline is None:
                families = [candidate.family for candidate in candidates]
                fits.add_paths(run_all_paths(candidates, dataset, workers), families)
                continue
            for candidate in candidates:
                if fitted := _run_until(stop_time, candidate, dataset, workers):
                    fits.add_paths(fitted, [candidate.family])
                else:
                    omitted.append(candidate)
        if omitted and not any(fits.families):
            cheapest = min(omitted, key=lambda candidate: candidate.cpu_seconds)
            omitted.remove(cheapest)
            emit_warning(
                f"time_limit is too short for any path, so only {cheapest.name!r} was fitted, "
                "after the limit. Increase time_limit."
            )
            fitted = run_all_paths([cheapest.limit_fold_time(0.0)], dataset, workers)
            fits.add_paths(fitted, [cheapest.family])
        names = "; ".join(candidate.name for candidate in omitted)
        notes = (f"time_limit left out: {names}.",) if omitted else ()
        return FittedFolds(dataset, fits.plans, fits.out_of_fold, notes)

    def _compute_stop_time(self, dataset: Dataset) -> float:
        if self.deadline is None:
            return math.inf
        fraction = _RESERVED_FRACTION if len(dataset.folds.averaging_folds) else _REFIT_FRACTION
        value_count = sum(map(len, dataset.folds.tests)) * dataset.loss.n_outputs
        reserved = _RESERVED_SECONDS + _RESERVED_SECONDS_PER_VALUE * value_count
        if not dataset.loss.is_least_squares:
            reserved += min(_NEWTON_SECONDS_PER_VALUE * value_count, _MAX_NEWTON_SECONDS)
        return self.deadline - reserved - fraction * max(self.deadline - time.monotonic(), 0.0)


def _run_until(
    stop_time: float, candidate: Candidate, dataset: Dataset, workers: WorkerPool
) -> FittedFolds | None:
    """Return None if the candidate is not expected to end by `stop_time`, or does not."""
    remaining, fold_count = stop_time - time.monotonic(), len(dataset.folds)
    serial_fold_count = math.ceil(fold_count / workers.thread_count)
    if candidate.cpu_seconds * serial_fold_count / fold_count >= remaining:
        return None
    path = candidate.limit_fold_time(_BOOSTER_FRACTION * remaining / serial_fold_count)
    cancellation_flag = np.zeros(1, dtype=bool)
    timer = threading.Timer(min(remaining, threading.TIMEOUT_MAX), cancellation_flag.fill, [True])
    timer.start()
    try:
        return run_all_paths([path], dataset, workers, cancellation_flag)
    except InterruptedError:
        if not cancellation_flag[0]:
            raise
        return None
    finally:
        timer.cancel()
        cancellation_flag[0] = True  # stops the remaining tasks after any exception


@dataclass
class _Fits:
    """The paths fitted so far. The baseline and other required paths have the family None."""

    dataset: Dataset
    plans: list[Plan] = field(default_factory=list)
    out_of_fold: list[OutOfFold] = field(default_factory=list)
    families: list[Family | None] = field(default_factory=list)
    sample_predictions: list[FloatArray] = field(default_factory=list)

    def add_paths(self, fitted: FittedFolds, families: Sequence[Family | None]) -> None:
        self.plans += fitted.plans
        self.out_of_fold += fitted.out_of_fold
        self.families += families

    def compute_family_weights(self) -> dict[Family, float]:
        """Return each family's fraction of the stack's weight, the baseline's aside."""
        dataset, tests = self.dataset, self.dataset.folds.tests
        stride = sum(map(len, tests)) * dataset.loss.n_outputs // _SAMPLE_VALUE_COUNT + 1
        indices = [np.arange(0, len(test), stride) for test in tests]
        for path in self.out_of_fold[len(self.sample_predictions) :]:
            self.sample_predictions.append(self._predict_sample(path, indices))
        rows = np.concatenate([test[index] for test, index in zip(tests, indices)])
        predictions = np.concatenate(self.sample_predictions, axis=1)
        weights = fit_stack_weights(
            predictions,
            dataset.target[rows],
            dataset.weights[rows],
            dataset.loss,
            WeightConstraint(),
        ).weights
        member_counts = [len(path.members) for path in self.out_of_fold]
        totals: defaultdict[Family, float] = defaultdict(float)
        for family, part in zip(self.families, np.split(weights, np.cumsum(member_counts))):
            if family is not None:
                totals[family] += float(part.sum())
        total = sum(totals.values()) or 1.0
        return {family: weight / total for family, weight in totals.items()}

    def _predict_sample(self, path: OutOfFold, indices: Sequence[IntArray]) -> FloatArray:
        X, tests = self.dataset.X, self.dataset.folds.tests
        return np.concatenate(
            [path.predict(fold, index, X[tests[fold][index]]) for fold, index in enumerate(indices)]
        )
