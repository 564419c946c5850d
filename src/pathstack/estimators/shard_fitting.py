"""Fitting one shard, and weighing the shards' stacks on the validation rows."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import clone
lazy import pandas as pd

from pathstack.data.constraints import TargetRange
from pathstack.data.dataset import Dataset
from pathstack.data.preparation import prepare_dataset
from pathstack.data.schema import Schema
from pathstack.data.targets import read_classes
from pathstack.estimators.shuffling import (
    Piece,
    Shuffler,
    TargetSummary,
    concatenate_pieces,
)
from pathstack.estimators.streaming import Chunk, prefix_errors
from pathstack.fitted_stack import FittedStack
from pathstack.losses.log_loss import LogLoss
from pathstack.paths.baseline import BaselinePath
from pathstack.paths.prefitted import PrefittedPath
from pathstack.stacking.loop import StackConfig, StackResult, fit_stack
from pathstack.utils.arrays import FloatArray
from pathstack.utils.parallel import WorkerPool

if TYPE_CHECKING:
    from pathstack.estimators.stack import BaseGeneralStack


@dataclass(frozen=True)
class ShardResult:
    stack: FittedStack
    validation_predictions: FloatArray
    is_dependent: bool


@dataclass(frozen=True)
class ShardFitter:
    """What every shard's task needs. `validation` holds the schema and the classes of all rows."""

    estimator: BaseGeneralStack
    validation: Dataset
    time_limit: float | None

    def fit_shard(self, pieces: Sequence[Piece], index: int, n_jobs: int | None) -> ShardResult:
        estimator = clone(self.estimator).set_params(time_limit=self.time_limit)
        scheduler, validation = estimator._build_scheduler(time.monotonic()), self.validation
        with WorkerPool(n_jobs) as workers, prefix_errors(f"Shard {index}"):
            dataset = _prepare_rows(
                estimator,
                concatenate_pieces(pieces),
                validation.classes,
                cv=estimator.cv,
                seed=(validation.seed + index) % 2**32,
                infer=self._encode_table,
            )
            dataset = replace(dataset, table=None)  # only the encoded copy stays in memory
            config = estimator._build_config(dataset)
            stack = fit_stack(replace(config, scheduler=scheduler), dataset, workers).stack
            return ShardResult(
                stack, stack.model.predict(validation.X), dataset.dependence is not None
            )

    def _encode_table(self, table: Any) -> tuple[Schema, FloatArray]:
        """Encode with the shared schema. Values that are too rare to be in it are imputed."""
        schema = self.validation.schema
        X = np.require(schema.encode_table(table, Counter()), requirements="W")
        for index, column in enumerate(schema.columns):
            is_unseen = X[:, index] >= (len(column.categories) or np.inf)
            if not column.missing_count:
                is_unseen |= np.isnan(X[:, index])
            if is_unseen.any():
                known = self.validation.X[:, index]
                X[is_unseen, index] = np.nanquantile(known, 0.5, method="lower")
        return schema, X


def _prepare_rows(
    estimator: BaseGeneralStack, rows: Chunk, classes: np.ndarray | None, **options: Any
) -> Dataset:
    y, loss = rows.y, estimator._build_loss()
    if classes is not None:  # a shard may lack a class, so the codes are assigned here
        codes = pd.Index(classes).get_indexer(np.asarray(y))
        y, loss = pd.Series(codes, name=getattr(y, "name", None)), LogLoss(len(classes))
    dataset = prepare_dataset(
        rows.X, y, rows.sample_weight, rows.groups,
        loss=loss,
        exposure=rows.exposure,
        bounds=getattr(estimator, "bounds", None),
        monotonic_cst=estimator.monotonic_cst,
        **options,
    )  # fmt: skip
    return replace(dataset, classes=classes)


def prepare_validation(
    estimator: BaseGeneralStack,
    shuffler: Shuffler,
    pieces: Sequence[Piece],
    summaries: Sequence[list[TargetSummary]],
) -> Dataset:
    targets = [summary for group in summaries for summary in group if summary.row_count]
    values, classes = np.concatenate([summary.values for summary in targets]), None
    if isinstance(shuffler.loss, str):
        classes = read_classes(values, np.ones(len(values)))[0]
    rows = concatenate_pieces(pieces)
    dataset = _prepare_rows(estimator, rows, classes, cv=5, seed=shuffler.seed)
    return replace(
        dataset,
        table=None,
        n_rows=sum(summary.row_count for summary in targets),
        target_range=TargetRange.from_values(values) if classes is None else None,
    )


def combine_shards(
    estimator: BaseGeneralStack,
    validation: Dataset,
    shards: Sequence[ShardResult],
    shard_count: int,
    workers: WorkerPool,
) -> StackResult:
    """Weigh `shards`, which are fewer than `shard_count` if the time limit was reached."""
    stacks = [shard.stack for shard in shards]
    paths = [
        PrefittedPath(f"shard {index}", shard.stack.model, shard.validation_predictions)
        for index, shard in enumerate(shards)
    ]
    bounds = getattr(estimator, "bounds", None)
    config = StackConfig(
        stacks[0].title,
        [BaselinePath(), *paths],
        None,
        estimator._build_constraint(),
        bounds=bounds,
    )
    result = fit_stack(config, validation, workers)
    limits = np.array([stack.input_limits for stack in stacks])
    best_index, row_count = max(result.stack.best_member - 1, 0), len(validation.y)
    stack = replace(
        result.stack,
        input_limits=np.array([limits[:, 0].min(axis=0), limits[:, 1].max(axis=0)]),
        scores=replace(result.stack.scores, method=f"{row_count:,} held-out rows"),
        validation=stacks[best_index].validation,  # only the shards test for dependence
    )
    notes = [
        f"The rows were shuffled into {shard_count} shards. Each member is one shard's stack, "
        f"weighted on {row_count:,} validation rows that no shard contains."
    ]
    if len(shards) < shard_count:
        notes.append(f"time_limit left out {shard_count - len(shards)} of the shards.")
    if shards[best_index].is_dependent:
        stack = _use_shard_diagnostics(stack, stacks, best_index)
        notes.append(
            "The rows are dependent, so each member's error is from its own folds. The stack's "
            f"error and intervals are those of shard {best_index} alone."
        )
    notes += [*stack.notes, *stacks[best_index].notes]
    return replace(result, stack=replace(stack, notes=tuple(dict.fromkeys(notes))))


def _use_shard_diagnostics(
    stack: FittedStack, shard_stacks: Sequence[FittedStack], index: int
) -> FittedStack:
    """Replace all that was measured on random validation rows, which understate the error.

    No fold tests the combination, so its difference from the best member is unknown.
    """
    source = shard_stacks[index]
    errors = np.array([source.scores.base, *(each.scores.stack for each in shard_stacks)])
    return replace(
        stack,
        errors=errors,
        margins=np.full(len(errors), np.nan),
        scores=replace(source.scores, best=float(errors[stack.best_member]), stack_vs_best=np.inf),
        reference=None,
        metrics=source.metrics,
        intervals=source.intervals,
        histogram=source.histogram,
        classification=source.classification,
    )
