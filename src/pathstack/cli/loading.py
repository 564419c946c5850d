"""Loading all training rows into memory."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pathstack.cli.console import print_notes
from pathstack.cli.description import describe_input
from pathstack.cli.memory import check_memory
from pathstack.cli.training import Batch, TrainingReader
from pathstack.data.schema import infer_schema
from pathstack.io.frames import convert_to_frame
from pathstack.utils.arrays import IntArray
from pathstack.utils.progress import Progress


class TrainingTable(NamedTuple):
    """The arguments of `fit` as pandas objects, and each row's index among all input rows."""

    X: Any
    y: Any
    sample_weight: Any
    groups: Any
    exposure: Any
    times: Any
    row_indices: IntArray

    def get_fit_arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `fit` that have a column."""
        vectors = {name: getattr(self, name) for name in ("sample_weight", "groups", "exposure")}
        return {name: vector for name, vector in vectors.items() if vector is not None}


def split_roles(reader: TrainingReader, batch: Batch) -> TrainingTable:
    def extract_frame(names: list[str]) -> Any:
        return convert_to_frame(batch.table.select(names), batch.lines, batch.unit)

    y, sample_weight, groups, exposure, times = (
        None if name is None else extract_frame([name])[name]
        for name in (reader.target, reader.weights, reader.groups, reader.exposure, reader.time)
    )
    if reader.has_class_target:
        y = _convert_to_labels(y)
    X = extract_frame(reader.features)
    return TrainingTable(X, y, sample_weight, groups, exposure, times, batch.row_indices)


def load_table(reader: TrainingReader, batches: Iterable[Batch]) -> tuple[TrainingTable, list[str]]:
    """Return all rows, in time order if there is a time column, and the notes that it prints."""
    batch = _concatenate_batches(reader, _collect_batches(reader, batches))
    if reader.time:
        batch = _sort_by_time(batch, reader.time)
    table = split_roles(reader, batch)
    notes = describe_input(reader, infer_schema(table.X)[0], len(table.y))
    print_notes(notes)
    return table, notes


def _convert_to_labels(y: Any) -> Any:
    """Return class labels as Python would pass them: strings, booleans or integers."""
    if y.dtype.name == "category":
        return y.astype(y.dtype.categories.dtype)
    if y.dtype.kind == "f" and (y % 1 == 0).all():
        return y.astype("int64")
    return y


def _collect_batches(reader: TrainingReader, batches: Iterable[Batch]) -> list[Batch]:
    path, column_count = reader.source.path, len(reader.features)
    check_memory(path, reader.expected_rows, column_count)
    collected, row_count = [], 0
    with Progress() as progress:
        for batch in batches:
            collected.append(batch)
            row_count += batch.table.num_rows
            check_memory(path, row_count, column_count)
            progress.update(f"Read {row_count:,} rows", 0, None)
    return collected


def _concatenate_batches(reader: TrainingReader, batches: list[Batch]) -> Batch:
    if not batches:
        raise reader.make_no_rows_error()
    try:
        table = pa.concat_tables([batch.table for batch in batches], promote_options="permissive")
    except pa.ArrowException as error:
        raise ValueError(
            f"The files of {reader.source.path} differ in their column types: {error}"
        ) from None
    is_one_file = len({batch.file for batch in batches}) == 1
    lines = np.concatenate([np.asarray(batch.lines) for batch in batches]) if is_one_file else None
    row_indices = np.concatenate([batch.row_indices for batch in batches])
    return replace(batches[0], table=table, lines=lines, row_indices=row_indices)


def _sort_by_time(batch: Batch, name: str) -> Batch:
    times = batch.table[name]
    if not (pa.types.is_floating(times.type) or pa.types.is_temporal(times.type)):
        raise ValueError(f"--time needs dates or numbers, and {name!r} is text. See --date-format.")
    order = np.argsort(times.to_numpy(), kind="stable")
    return replace(
        batch,
        table=batch.table.take(order),
        lines=None if batch.lines is None else batch.lines[order],
        row_indices=batch.row_indices[order],
    )
