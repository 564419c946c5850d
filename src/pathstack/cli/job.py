"""The steps that `fit` and `assess` share: from options to an estimator and its training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa

from pathstack.cli.loading import TrainingTable, load_table
from pathstack.cli.model_options import LossOptions, ModelOptions, build_estimator
from pathstack.cli.options import RoleOptions
from pathstack.cli.training import Batch, TrainingReader
from pathstack.data.splitters import TimeOrderedSplitter
from pathstack.io.options import ReadOptions
from pathstack.utils.validation import check_choice

TIME_FOLD_COUNT, _TREE_TIME_FOLD_COUNT = 5, 10
_MIN_UNIQUE_LABELS = 20  # for a text target to count as misread numbers rather than as classes


@dataclass
class TrainingJob:
    """An unfitted estimator, and the unread rows to fit it on."""

    estimator: Any
    options: ModelOptions
    reader: TrainingReader
    batches: Iterator[Batch]

    def load_rows(self) -> tuple[TrainingTable, list[str]]:
        """Load all rows, and return them with the notes. `--time` sets the estimator's folds."""
        table, notes = load_table(self.reader, self.batches)
        if self.reader.time:
            fold_count = self.estimator.cv
            if fold_count == "auto":
                is_tree = self.options.model == "tree"
                fold_count = _TREE_TIME_FOLD_COUNT if is_tree else TIME_FOLD_COUNT
            self.estimator.set_params(cv=TimeOrderedSplitter(table.times, fold_count))
        return table, notes


def prepare_job(
    path: str,
    roles: RoleOptions,
    options: ModelOptions,
    loss_options: LossOptions,
    read_options: ReadOptions,
) -> TrainingJob:
    """Read the first rows of `path`, resolve `--task`, and build the estimator."""
    task = options.task
    check_choice("--task", task, ("auto", "regression", "classification"))
    if task == "classification" and roles.exposure:
        raise ValueError("--exposure does not apply to classification.")
    if task == "auto" and (loss_options.get_parameters() or roles.exposure):
        task = "regression"
    reader = TrainingReader(
        path, roles, read_options, options.time, infer_target=task != "regression"
    )
    batches = reader.iter_batches()
    if task == "auto":
        first, batches = peek_first(batches)
        task = "regression" if first is None else infer_task(first, reader.target)
    estimator = build_estimator(options, loss_options, task, reader.resolve_names)
    reader.has_class_target = task == "classification"
    return TrainingJob(estimator, options, reader, batches)


def peek_first(batches: Iterator[Batch]) -> tuple[Batch | None, Iterator[Batch]]:
    """Return the first batch, if any, and an iterator over all batches."""
    first = next(batches, None)
    return first, chain(filter(None, [first]), batches)


def infer_task(batch: Batch, name: str) -> str:
    """Return the task that suits the type of the target column `name`."""
    target = batch.table[name]
    if pa.types.is_timestamp(target.type):
        raise ValueError(f"The target {name!r} holds dates. Convert them to numbers.")
    if not (pa.types.is_dictionary(target.type) or pa.types.is_boolean(target.type)):
        return "regression"
    labels = target.unique()
    if len(labels) > max(len(target) / 2, _MIN_UNIQUE_LABELS):
        raise ValueError(
            f"The target {name!r} is text with {len(labels):,} different values in "
            f"{len(target):,} rows, such as {labels[0].as_py()!r}, so it holds neither numbers nor "
            "classes. fit --task regression locates the values that are not numbers."
        )
    return "classification"
