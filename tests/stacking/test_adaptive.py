import time
from dataclasses import dataclass

import numpy as np
import pytest

from pathstack.data.preparation import prepare_dataset
from pathstack.paths.base import FoldPlan, OutOfFold, Path, predict_from_arrays
from pathstack.paths.baseline import BaselinePath
from pathstack.paths.candidate import Candidate
from pathstack.results import Members
from pathstack.stacking.adaptive import AdaptiveScheduler
from pathstack.utils.parallel import WorkerPool, get_cancellation_flag


@dataclass(frozen=True)
class FeaturePath(Path):
    """Its one member is a feature. With `feature` None, its tasks run until they are cancelled."""

    name: str
    feature: int | None

    def create_plan(self, dataset, workers):
        return FeaturePlan(dataset, self)


class FeaturePlan(FoldPlan):
    def __init__(self, dataset, path):
        super().__init__(dataset)
        self.path = path

    def run_task(self, task):
        while self.path.feature is None:
            if get_cancellation_flag()[0]:
                raise InterruptedError
            time.sleep(0.01)
        return self.dataset.X[self.dataset.folds.tests[task], self.path.feature, None, None]

    def collect_out_of_fold(self, results):
        members = Members.from_labels(self.path.name, ["feature"])
        return OutOfFold(members, predict_from_arrays(list(results)))


def create_candidate(name, feature, family="linear", cpu_seconds=0.0, **options):
    return Candidate(name, FeaturePath(name, feature), family, cpu_seconds, **options)


def run_scheduler(candidates, deadline=None, n_jobs=1):
    """Return the fitted paths' names and the notes, for a target that follows feature 0."""
    X = np.random.default_rng(0).normal(size=(300, 3))
    dataset = prepare_dataset(X[:, :2], X[:, 0] + 0.3 * X[:, 2])
    with WorkerPool(n_jobs) as workers:
        fitted = AdaptiveScheduler(deadline)([BaselinePath(), *candidates], dataset, workers)
    return [path.members.path[0] for path in fitted.out_of_fold[1:]], fitted.notes


@pytest.mark.parametrize("time_limit", [None, 1e6])
def test_later_stages_follow_the_families_that_got_weight(time_limit):
    candidates = [
        create_candidate("more noise", 1, "kernel", stage=1, evidence=("kernel",), min_weight=0.3),
        create_candidate("more signal", 0, stage=1, evidence=("linear",), min_weight=0.3),
        create_candidate("signal", 0),
        create_candidate("noise", 1, "kernel"),
    ]
    deadline = None if time_limit is None else time.monotonic() + time_limit
    assert run_scheduler(candidates, deadline) == (["signal", "noise", "more signal"], ())


def test_a_candidate_that_would_exceed_the_time_limit_is_skipped_and_named():
    candidates = [create_candidate("slow", 0, cpu_seconds=1e9), create_candidate("quick", 0)]
    names, notes = run_scheduler(candidates, time.monotonic() + 1e6)
    assert (names, notes) == (["quick"], ("time_limit left out: slow.",))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_running_candidate_is_cancelled_at_the_deadline(n_jobs):
    candidates = [create_candidate("endless", None), create_candidate("late", 0, cpu_seconds=1.0)]
    deadline = time.monotonic() + 1.0
    names, notes = run_scheduler([create_candidate("quick", 0), *candidates], deadline, n_jobs)
    assert (names, notes) == (["quick"], ("time_limit left out: endless; late.",))


def test_a_deadline_that_has_passed_still_fits_the_cheapest_candidate():
    candidates = [create_candidate("slow", 0, cpu_seconds=1.0), create_candidate("quick", 0)]
    with pytest.warns(UserWarning, match="too short for any path, so only 'quick'"):
        assert run_scheduler(candidates, 0.0) == (["quick"], ("time_limit left out: slow.",))
