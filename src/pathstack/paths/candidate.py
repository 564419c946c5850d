"""A path of the default library, with the conditions under which it is worth fitting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from pathstack.data.dataset import Dataset
from pathstack.paths.base import Path, Plan
from pathstack.paths.boosting.path import BoostingPath
from pathstack.paths.neural.path import NeuralPath
from pathstack.utils.parallel import WorkerPool

type Family = Literal["linear", "kernel", "forest", "boosting", "neural"]


@dataclass(frozen=True)
class Candidate(Path):
    """A path that `AdaptiveScheduler` may leave out.

    Attributes
    ----------
    cpu_seconds : float
        A rough estimate of the least useful fit of all folds. Only a time limit consults it.
    stage : int
        Stages are fitted in ascending order, and the stack is weighed between them.
    evidence : tuple of str
        The candidate is fitted only if, after the earlier stages, the members of these families
        have at least the fraction `min_weight` of the stack's weight.
    """

    name: str
    path: Path
    family: Family
    cpu_seconds: float
    stage: int = 0
    evidence: tuple[Family, ...] = ()
    min_weight: float = 0.0

    def supports(self, dataset: Dataset) -> bool:
        return self.path.supports(dataset)

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        return self.path.create_plan(dataset, workers)

    def is_promising(self, family_weights: Mapping[Family, float]) -> bool:
        return sum(family_weights.get(family, 0.0) for family in self.evidence) >= self.min_weight

    def limit_fold_time(self, seconds: float) -> Path:
        """Return the path, told to stop each fold after `seconds` if it has members by then.

        Its fold models are averaged, since refits would run after the clock was last consulted.
        """
        if isinstance(self.path, BoostingPath):
            return replace(self.path, max_fold_seconds=seconds, refit_count=0)
        if isinstance(self.path, NeuralPath):
            return replace(self.path, refit_count=0)
        return self.path
