"""Reading a file as training data: column roles, type conversion, and the rows to exclude."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from pathstack.cli.options import RoleOptions
from pathstack.io.chunks import RawChunk
from pathstack.io.names import find_column, normalize_name, select_columns, split_names
from pathstack.io.options import ReadOptions
from pathstack.io.source import Partition, Source, find_filled_cells
from pathstack.io.totals import find_labelled_rows, find_total_rows
from pathstack.io.type_inference import TypeInference
from pathstack.utils.arrays import BoolArray, FloatArray, IntArray
from pathstack.utils.messages import format_count, format_names

_MAX_SUMMED_COLUMNS = 8  # the numeric columns that are examined for total rows
_MAX_REPORT_ROWS = 100_000  # a longer Parquet file is not searched for them


@dataclass(frozen=True)
class Batch:
    """Typed rows that have a target.

    `lines` are their positions in `file`, or None if they come from several files. `row_indices`
    count from 0 over all input rows, the excluded ones too.
    """

    table: Any
    lines: IntArray | None
    row_indices: IntArray
    file: str
    unit: str


class TrainingReader:
    """Reads the header on construction. `iter_batches()` then yields all rows, once.

    The target is read as numbers, unless `infer_target` allows text and booleans too.

    Attributes
    ----------
    target, groups, weights, exposure, time : str or None
        The header's spelling of the column in each role.
    features : list of str
    expected_rows : int
        An estimate for the whole source, or 0 for a pipe.
    has_class_target : bool
        Set by the caller once the task is known.
    row_counts : Counter
        The rows read so far: "all", and those excluded as "total" or for "no target".
    """

    def __init__(
        self,
        path: str,
        roles: RoleOptions,
        options: ReadOptions,
        time: str | None = None,
        *,
        infer_target: bool = False,
    ) -> None:
        self.source = Source(path, options, [roles.target])
        chunks = self.source.iter_chunks()
        first = next(chunks)
        self._unread_chunks: Iterator[RawChunk] = chain([first], chunks)
        self.file, self.header = first.file, first.names
        self.expected_rows = self.source.estimate_row_count(first)
        self.has_class_target = False
        self.target = self._resolve_name(roles.target)
        other_roles = [
            None if name is None else self._resolve_name(name)
            for name in (roles.groups, roles.weights, roles.exposure, time)
        ]
        self.groups, self.weights, self.exposure, self.time = other_roles
        self._roles = [self.target, *filter(None, other_roles)]
        if len(set(self._roles)) < len(self._roles):
            raise ValueError(
                "--target, --groups, --weights, --exposure and --time must name different columns."
            )
        dropped = self.resolve_names(roles.drop)
        index_names = [name for name in first.index_names if name not in self._roles]
        excluded = {"", *self._roles, *dropped, *index_names}
        if self.time not in dropped:
            excluded -= {self.time}
        self.features = [name for name in first.names if name not in excluded]
        if not self.features:
            raise ValueError(f"{first.file} has no feature column. Check --delimiter and --drop.")

        text_names = [*self.resolve_names(options.categorical), *filter(None, [self.groups])]
        numeric_roles = [self.weights, self.exposure, None if infer_target else self.target]
        numeric_names = frozenset(filter(None, numeric_roles))
        kinds = dict.fromkeys(text_names, "text") | dict.fromkeys(numeric_names, "numeric")
        self.inference = TypeInference(options, kinds=kinds, fixed_type_names=numeric_names)
        self.row_counts = Counter[str]()
        self._column_notes = _describe_excluded_columns(first, dropped, index_names)

    def __getstate__(self) -> dict[str, Any]:
        """Omit the open file. A copy, on a cluster's worker for example, reads partitions."""
        return vars(self) | {"_unread_chunks": iter(())}

    def _resolve_name(self, name: str) -> str:
        if self.source.options.no_header and name in ("-1", "last"):
            return self.header[-1]
        return self.header[find_column(name, self.header, self.file)]

    def resolve_names(self, arguments: Iterable[str] | None) -> list[str]:
        """Return the header's spelling of each column that the arguments name."""
        return [self._resolve_name(name) for name in split_names(arguments, self.header)]

    def iter_batches(self, partition: Partition | None = None) -> Iterator[Batch]:
        """Yield the training rows of `partition`, or of the whole source."""
        chunks = self._unread_chunks if partition is None else self.source.iter_chunks(partition)
        sums_by_file: dict[str, FloatArray] = {}
        for chunk in chunks:
            self._check_header(chunk)
            carry = sums_by_file.setdefault(chunk.file, np.zeros(_MAX_SUMMED_COLUMNS))
            table, is_kept = self._convert_without_totals(chunk, carry)
            rows = np.flatnonzero(is_kept)
            self.row_counts["total"] += chunk.row_count - len(rows)
            is_missing = table[self.target].is_null(nan_is_null=True).to_numpy()
            if is_missing.any():
                table, rows = table.filter(~is_missing), rows[~is_missing]
                self.row_counts["no target"] += int(is_missing.sum())
            for name in self._roles[1:]:
                if table[name].null_count:
                    row = rows[np.argmax(table[name].is_null().to_numpy())]
                    raise ValueError(
                        f"{chunk.format_location(row)}: column {name!r} has a missing value. "
                        "Fill it in, or remove the row."
                    )
            row_indices = self.row_counts["all"] + rows
            self.row_counts["all"] += chunk.row_count
            if len(rows):
                yield Batch(table, chunk.lines[rows], row_indices, chunk.file, chunk.unit)

    def _check_header(self, chunk: RawChunk) -> None:
        if chunk.names == self.header:
            return
        known_keys = set(map(normalize_name, ("", *self.header, *chunk.index_names)))
        if extra := [name for name in chunk.names if normalize_name(name) not in known_keys]:
            raise ValueError(f"{chunk.file} has {format_names(extra)}, which {self.file} lacks.")

    def _convert_chunk(self, chunk: RawChunk, inference: TypeInference) -> Any:
        names = list(dict.fromkeys([*self._roles, *self.features]))
        return pa.table(inference.convert_columns(chunk, select_columns(chunk, names)))

    def _convert_without_totals(self, chunk: RawChunk, carry: FloatArray) -> tuple[Any, BoolArray]:
        """Return the typed rows that are not totals, and their mask. Adds their sums to `carry`."""
        if chunk.is_typed and chunk.expected_rows > _MAX_REPORT_ROWS:
            return self._convert_chunk(chunk, self.inference), np.ones(chunk.row_count, dtype=bool)
        is_labelled = find_labelled_rows(chunk)
        if is_labelled.all() or not is_labelled.any():
            table = self._convert_chunk(chunk, self.inference)
            is_kept = ~_mark_totals(_extract_numbers(table), np.zeros_like(is_labelled), carry)
            return table if is_kept.all() else table.filter(is_kept), is_kept
        # "Total" may stand in a numeric column, so a trial conversion takes such rows apart.
        trial = copy.deepcopy(self.inference)
        unlabelled = _extract_numbers(self._convert_chunk(chunk.filter_rows(~is_labelled), trial))
        labelled, numbers = chunk.filter_rows(is_labelled), {}
        for name, values in unlabelled.items():
            numbers[name] = np.full(chunk.row_count, np.nan)
            numbers[name][~is_labelled] = values
            with suppress(ValueError):
                column = trial.convert_columns(labelled, select_columns(labelled, [name]))[name]
                numbers[name][is_labelled] = column.cast(pa.float64())
        is_kept = ~_mark_totals(numbers, is_labelled, carry)
        return self._convert_chunk(chunk.filter_rows(is_kept), self.inference), is_kept

    def make_no_rows_error(self) -> ValueError:
        weight = " and a positive weight" if self.weights else ""
        return ValueError(f"No row of {self.source.path} has a value for {self.target!r}{weight}.")

    def get_notes(self) -> list[str]:
        """Return sentences on the rows and columns that were excluded, and on formats."""
        notes = []
        if count := self.row_counts["no target"]:
            notes.append(f"Left out {format_count(count, 'row')} with no target.")
        if count := self.row_counts["total"]:
            notes.append(f"Left out {format_count(count, 'row')} with totals of other rows.")
        return [*notes, *self._column_notes, *self.inference.get_notes(), *self.source.get_notes()]


def _extract_numbers(table: Any) -> dict[str, FloatArray]:
    names = [field.name for field in table.schema if pa.types.is_floating(field.type)]
    return {name: table[name].to_numpy() for name in names[:_MAX_SUMMED_COLUMNS]}


def _mark_totals(
    numbers: dict[str, FloatArray], is_labelled: BoolArray, carry: FloatArray
) -> BoolArray:
    if not numbers:
        return np.zeros_like(is_labelled)
    values, sums = np.array(list(numbers.values())).T, carry[: len(numbers)]
    is_total = find_total_rows(values, is_labelled, sums)
    sums += np.sum(values, axis=0, where=np.isfinite(values) & ~is_total[:, None])
    return is_total


def _describe_excluded_columns(
    chunk: RawChunk, dropped: list[str], index_names: list[str]
) -> list[str]:
    notes = [f"Left out {format_names(dropped, 20)}, as asked."] if dropped else []
    if index_names:
        notes.append(f"Left out {format_names(index_names)}, which the file declares as its index.")
    for index, (name, column) in enumerate(zip(chunk.names, chunk.columns)):
        if not name and find_filled_cells(column[:1000]).true_count:
            notes.append(f"Left out column {index + 1}, which has no name, like an index.")
    return notes
