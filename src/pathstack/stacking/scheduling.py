"""Running the paths' tasks on the workers."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import islice

from pathstack.data.dataset import Dataset
from pathstack.paths.base import OutOfFold, Path, Plan
from pathstack.utils.arrays import BoolArray
from pathstack.utils.parallel import WorkerPool, use_cancellation_flag


@dataclass(frozen=True)
class FittedFolds:
    """The paths that were run, with the dataset whose folds their predictions refer to."""

    dataset: Dataset
    plans: list[Plan]
    out_of_fold: list[OutOfFold]
    notes: tuple[str, ...] = ()


type Scheduler = Callable[[Sequence[Path], Dataset, WorkerPool], FittedFolds]


def run_all_paths(
    paths: Sequence[Path],
    dataset: Dataset,
    workers: WorkerPool,
    cancellation_flag: BoolArray | None = None,
) -> FittedFolds:
    """Submit the tasks of all paths together, so that no worker waits for one path to end.

    If `cancellation_flag` is given, the tasks raise InterruptedError once it is set.
    """
    plans = [path.create_plan(dataset, workers) for path in paths]
    if any(plan.holds_gil for plan in plans):
        workers.prefer_processes()
    plan_tasks = [plan.list_tasks() for plan in plans]
    tasks = [(index, task) for index, group in enumerate(plan_tasks) for task in group]
    results = workers.map_tasks("Fitting the folds", _run_task, (plans, cancellation_flag), tasks)
    with _use_optional_flag(cancellation_flag):
        out_of_fold = [
            plan.collect_out_of_fold(islice(results, len(group)))
            for plan, group in zip(plans, plan_tasks)
        ]
    next(results, None)  # exhausts the generator, which releases the workers
    return FittedFolds(dataset, plans, out_of_fold)


def _run_task(shared: tuple[Sequence[Plan], BoolArray | None], task: tuple[int, object]) -> object:
    (plans, cancellation_flag), (index, plan_task) = shared, task
    if cancellation_flag is not None and cancellation_flag[0]:
        raise InterruptedError
    with _use_optional_flag(cancellation_flag):
        return plans[index].run_task(plan_task)


def _use_optional_flag(flag: BoolArray | None) -> AbstractContextManager[None]:
    return nullcontext() if flag is None else use_cancellation_flag(flag)
