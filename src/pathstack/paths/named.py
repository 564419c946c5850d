"""A path whose members are labelled with the name of the estimator that contributed it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pathstack.data.dataset import Dataset
from pathstack.paths.base import Collapsible, OutOfFold, Path, Plan
from pathstack.utils.parallel import WorkerPool


@dataclass(frozen=True)
class NamedPath(Path):
    name: str
    path: Path

    def supports(self, dataset: Dataset) -> bool:
        return self.path.supports(dataset)

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        return _NamedPlan(self.name, self.path.create_plan(dataset, workers))


class _NamedPlan[Task, Result](Plan[Task, Result]):
    def __init__(self, name: str, plan: Plan[Task, Result]) -> None:
        super().__init__(plan.dataset)
        self.name, self.plan, self.holds_gil = name, plan, plan.holds_gil

    def list_tasks(self) -> Sequence[Task]:
        return self.plan.list_tasks()

    def run_task(self, task: Task) -> Result:
        return self.plan.run_task(task)

    def refit(self, last_member: int) -> Collapsible:
        return self.plan.refit(last_member)

    def collect_out_of_fold(self, results: Iterator[Result]) -> OutOfFold:
        out_of_fold = self.plan.collect_out_of_fold(results)
        paths = tuple(f"{self.name}: {path}" for path in out_of_fold.members.path)
        return replace(out_of_fold, members=replace(out_of_fold.members, path=paths))
