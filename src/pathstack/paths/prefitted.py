"""The path whose only member is a model that was fitted on other rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Never

from pathstack.data.dataset import Dataset
from pathstack.models.base import Model
from pathstack.paths.base import OutOfFold, Path, Plan, predict_from_arrays
from pathstack.paths.taskless import TasklessPlan
from pathstack.results import Members
from pathstack.utils.arrays import FloatArray
from pathstack.utils.parallel import WorkerPool


@dataclass(frozen=True)
class PrefittedPath(Path):
    """`predictions` are the model's raw predictions for the dataset's rows."""

    name: str
    model: Model
    predictions: FloatArray

    def supports(self, dataset: Dataset) -> bool:
        return True

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        return _PrefittedPlan(dataset, self)

    def collapse(self, weights: FloatArray) -> Model:
        return self.model.scale_output(float(weights[0]))


class _PrefittedPlan(TasklessPlan):
    def __init__(self, dataset: Dataset, path: PrefittedPath) -> None:
        super().__init__(dataset)
        self.path = path

    def collect_out_of_fold(self, results: Iterator[Never]) -> OutOfFold:
        path = self.path
        predictions = [path.predictions[test, None] for test in self.dataset.folds.tests]
        members = Members.from_labels(path.name, [path.name])
        return OutOfFold(members, predict_from_arrays(predictions), path)
