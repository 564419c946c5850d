"""Distillation: a tree grown on a teacher's predictions for real and synthetic rows.

Each fold has its own teacher, which does not see the fold's test rows. The distilled tree replaces
the ordinary one only if its out-of-fold loss is lower.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pathstack.data.dataset import SAMPLE_ROWS, Dataset
from pathstack.data.folds import Folds
from pathstack.data.splitters import make_shuffled_folds
from pathstack.data.table import take_rows
from pathstack.losses.base import Loss
from pathstack.losses.squared_error import SquaredError
from pathstack.models.base import Model
from pathstack.paths.base import FoldPlan, OutOfFold, Path, Plan
from pathstack.paths.tree.grower import Grower
from pathstack.paths.tree.node_statistics import TreeTarget
from pathstack.paths.tree.path import MIN_REPORTED_ROWS, TreePath, TreePlan
from pathstack.paths.tree.pruning import GrownTree
from pathstack.paths.tree.synthetic_rows import synthesize_rows
from pathstack.solvers.base import WeightConstraint
from pathstack.solvers.weights import combine_members, fit_stack_weights
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.parallel import WorkerPool

_SYNTHETIC_ROWS_PER_ROW = 20
_MAX_SYNTHETIC_ROWS = 200_000
_MAX_SYNTHETIC_VALUES = 20_000_000
_TEACHER_FOLDS = 5
_MIN_STANDARD_ERRORS = 0.5  # by which the distilled tree must win


@dataclass(frozen=True)
class DistilledTreePath(Path):
    """`fit_teacher` returns a model whose raw predictions are on the dataset's link scale."""

    tree_path: TreePath
    fit_teacher: Callable[[Dataset], Model]

    def supports(self, dataset: Dataset) -> bool:
        return True

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        return _DistillationPlan(dataset, self, workers)


def _take_training_rows(dataset: Dataset, rows: IntArray) -> Dataset:
    """Return a dataset of `rows`, with folds of its own that keep dependent rows together."""
    group_ids = dataset.group_ids
    if dataset.dependence and dataset.dependence.group_ids is not None:
        group_ids = dataset.dependence.group_ids
    group_ids = None if group_ids is None or np.ptp(group_ids[rows]) == 0 else group_ids[rows]
    y, weights = dataset.y[rows], dataset.weights[rows]
    classes = y.astype(np.int64) if dataset.loss.is_classification else None
    return replace(
        dataset,
        X=dataset.X[rows],
        y=y,
        weights=weights / weights.mean(),
        weight_scale=dataset.weight_scale * weights.mean(),
        folds=make_shuffled_folds(len(y), _TEACHER_FOLDS, dataset.seed, group_ids, None, classes),
        n_rows=len(rows),
        group_ids=group_ids,
        has_duplicates=dataset.has_duplicates and group_ids is not None,
        table=None if dataset.table is None else take_rows(dataset.table, rows),
        source_rows=None,
        exposure=None if dataset.exposure is None else dataset.exposure[rows],
        dependence=None,
        cache={},
    )


class _TreePair(NamedTuple):
    ordinary: GrownTree
    distilled: GrownTree


class _DistillationPlan(FoldPlan[_TreePair]):
    def __init__(self, dataset: Dataset, path: DistilledTreePath, workers: WorkerPool) -> None:
        super().__init__(dataset)
        self.path, self.ordinary = path, TreePlan(dataset, path.tree_path, workers)
        # A teacher's quantiles are averaged like any other prediction.
        self.student_loss: Loss = (
            SquaredError() if dataset.loss.name == "quantile" else dataset.loss
        )

    def list_tasks(self) -> Sequence[int | None]:
        return self.ordinary.list_tasks()

    def run_task(self, task: int | None) -> _TreePair:
        ordinary, rows = self.ordinary.run_task(task), self.dataset.folds.get_train_rows(task)
        if len(rows) < 2:  # too few for a teacher; the tree has no split, and suits either loss
            return _TreePair(ordinary, ordinary)
        distilled = self._distill_tree(_take_training_rows(self.dataset, rows))
        # The unsplit tree is the stack's baseline, so it takes its value from the real rows.
        root = ordinary.tree.value[0] + ordinary.tree.intercept
        distilled.statistics[0] = root - distilled.tree.intercept
        return _TreePair(ordinary, distilled)

    def _distill_tree(self, real: Dataset) -> GrownTree:
        (n_rows, n_features), rng = real.X.shape, np.random.default_rng(real.seed)
        max_count = min(_MAX_SYNTHETIC_ROWS, _MAX_SYNTHETIC_VALUES // n_features)
        count = min(_SYNTHETIC_ROWS_PER_ROW * n_rows, max_count)
        synthetic, sources = synthesize_rows(real.schema, real.X, count, rng)
        X, weights = np.vstack([real.X, synthetic]), np.append(real.weights, real.weights[sources])
        means = real.loss.apply_inverse_link(self.path.fit_teacher(real).predict(X))
        y, target = means[:, 0].copy(), None
        if real.loss.n_outputs > 1:  # splits need one class per row, so it is drawn
            y = (means.cumsum(axis=1)[:, :-1] < rng.random((len(X), 1))).sum(axis=1, dtype=float)
            target = TreeTarget(y, means)
        augmented = Dataset(
            real.schema, X, y, weights, Folds(len(X), ()), real.seed, len(X),
            loss=self.student_loss, monotonic=real.monotonic,
        )  # fmt: skip
        config = self.path.tree_path.config
        if config.min_samples_leaf > MIN_REPORTED_ROWS:  # the student stores no real target
            scaled = round(config.min_samples_leaf * len(X) / n_rows)
            config = replace(config, min_samples_leaf=scaled)
        return Grower(augmented, WorkerPool()).grow_tree(weights, config, target=target)

    def collect_out_of_fold(self, results: Iterator[_TreePair]) -> OutOfFold:
        ordinary_trees, distilled_trees = zip(*results)
        ordinary = self.ordinary.build_out_of_fold(ordinary_trees, self.dataset.loss)
        distilled = self.ordinary.build_out_of_fold(distilled_trees, self.student_loss)
        ordinary_losses, distilled_losses = map(self._compute_row_losses, (ordinary, distilled))
        gains = ordinary_losses - distilled_losses
        if gains.sum() <= _MIN_STANDARD_ERRORS * gains.std() * np.sqrt(len(gains)):
            note = "The distilled tree was no better out of fold, so this is the ordinary tree."
            return replace(ordinary, notes=(note,))
        first, *others = distilled.members.label
        labels = (first, *(f"{label}, distilled" for label in others))
        note = (
            "The tree is distilled from the teacher. Its out-of-fold loss is "
            f"{gains.sum() / ordinary_losses.sum():.1%} below the ordinary tree's."
        )
        return replace(distilled, members=replace(distilled.members, label=labels), notes=(note,))

    def _compute_row_losses(self, candidate: OutOfFold) -> FloatArray:
        """Return the weighted loss of the stacked members on a sample of the out-of-fold rows."""
        dataset, tests = self.dataset, self.dataset.folds.tests[: self.dataset.folds.n_primary]
        index = slice(None, None, sum(map(len, tests)) // SAMPLE_ROWS + 1)
        predictions = np.concatenate(
            [candidate.predict(k, index, dataset.X[test[index]]) for k, test in enumerate(tests)]
        )
        rows = np.concatenate([test[index] for test in tests])
        target, weights = dataset.target[rows], dataset.weights[rows]
        constraint = WeightConstraint("simplex")
        solution = fit_stack_weights(predictions, target, weights, dataset.loss, constraint)
        return weights * dataset.loss.compute_loss(target, combine_members(predictions, solution))
