"""The path whose only member is the best constant: the baseline for paths that have none."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Never

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.models.sum import SumModel
from pathstack.paths.base import OutOfFold, Path, Plan, predict_from_fits
from pathstack.paths.taskless import TasklessPlan
from pathstack.results import Members
from pathstack.utils.arrays import FloatArray
from pathstack.utils.parallel import WorkerPool


class BaselinePath(Path):
    def supports(self, dataset: Dataset) -> bool:
        return True

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        return _BaselinePlan(dataset)


@dataclass(frozen=True)
class _Constant:
    value: FloatArray

    def predict(self, X: FloatArray) -> FloatArray:
        return np.full((len(X), 1, len(self.value)), self.value)

    def collapse(self, weights: FloatArray) -> SumModel:
        return SumModel(weights[0] * self.value)


class _BaselinePlan(TasklessPlan):
    def collect_out_of_fold(self, results: Iterator[Never]) -> OutOfFold:
        folds = [None, *range(len(self.dataset.folds))]
        full, *fits = (_Constant(self.dataset.fit_intercept_only(fold)) for fold in folds)
        return OutOfFold(describe_mean_member(), predict_from_fits(fits), full)


def describe_mean_member() -> Members:
    return Members.from_labels("base", ["mean"], 1)
