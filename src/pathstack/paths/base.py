"""The interface between a family of members and the stacking loop.

    Path.create_plan          ->  Plan: work that all folds share, such as the sort order
    Plan.list_tasks, run_task ->  units of work for any thread or machine
    Plan.collect_out_of_fold  ->  OutOfFold: each member's predictions for rows it did not see
    Plan.refit                ->  the fit on all rows, which collapses any weights to one model

Predictions are on the link scale. The first member of the first path is the stack's baseline.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.models.base import Model
from pathstack.results import Members
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.parallel import WorkerPool

type RowIndex = slice | IntArray
type FoldPredictor = Callable[[int, RowIndex, FloatArray], FloatArray]

ALL_LOSSES = frozenset({"squared_error", "log_loss", "poisson", "gamma", "tweedie", "quantile"})


class Collapsible(Protocol):
    def collapse(self, weights: FloatArray) -> Model:
        """Return the model that equals `sum(weights * members)`. Weights need not sum to 1."""


class FittedPath(Protocol):
    def predict(self, X: FloatArray) -> FloatArray:
        """Return raw predictions of shape (n_rows, n_members, n_outputs)."""


@dataclass(frozen=True)
class OutOfFold:
    """A path's out-of-fold predictions.

    Attributes
    ----------
    predict : callable
        `predict(fold, index, X)` returns raw predictions of shape (n_rows, n_members, n_outputs)
        for the rows `folds.tests[fold][index]`, whose features are `X`.
    fitted : Collapsible or None
        The fit on all rows, if the tasks produced it. Otherwise the loop calls `Plan.refit`.
    """

    members: Members
    predict: FoldPredictor
    fitted: Collapsible | None = None
    notes: tuple[str, ...] = ()


class Plan[Task, Result](ABC):
    """A path bound to a dataset. Each `Task` yields one `Result`."""

    holds_gil = False  # if true, long tasks run in processes, not in threads

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @abstractmethod
    def list_tasks(self) -> Sequence[Task]: ...

    @abstractmethod
    def run_task(self, task: Task) -> Result:
        """Run one task. The result must not depend on the thread or the machine."""

    @abstractmethod
    def collect_out_of_fold(self, results: Iterator[Result]) -> OutOfFold:
        """Combine the results of `list_tasks`, which arrive in order."""

    def refit(self, last_member: int) -> Collapsible:
        """Fit all rows, unless `OutOfFold.fitted` has. No member after `last_member` has weight."""
        raise TypeError(f"{type(self).__name__} must set OutOfFold.fitted or override refit.")


class FoldPlan[Result](Plan[int | None, Result]):
    """A plan whose task k fits the training rows of fold k, and whose task None fits all rows."""

    def list_tasks(self) -> Sequence[int | None]:
        return range(len(self.dataset.folds))


class Path(ABC):
    """A family of members, with the losses and constraints that it supports."""

    supported_losses: ClassVar[frozenset[str]] = frozenset({"squared_error"})
    supports_monotonic: ClassVar[bool] = False

    @abstractmethod
    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan: ...

    def supports(self, dataset: Dataset) -> bool:
        is_allowed = dataset.monotonic is None or self.supports_monotonic
        return is_allowed and dataset.loss.name in self.supported_losses


def predict_from_fits(fits: Sequence[FittedPath]) -> FoldPredictor:
    """Return `OutOfFold.predict` for one fit per fold."""
    return lambda fold, index, X: fits[fold].predict(X)


def predict_from_arrays(predictions: Sequence[FloatArray]) -> FoldPredictor:
    """Return `OutOfFold.predict` for stored predictions, one array per fold."""
    return lambda fold, index, X: predictions[fold][index]


def pad_members(array: FloatArray, n_members: int) -> FloatArray:
    """Give axis 1 exactly `n_members` entries: a shorter path repeats its last member."""
    return array[:, np.minimum(np.arange(n_members), array.shape[1] - 1)]
