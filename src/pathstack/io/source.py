"""`Source`: a file or a directory of files, as a sequence of raw chunks."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pathstack.io.chunks import RawChunk
from pathstack.io.delimited import read_delimited
from pathstack.io.directory import list_files, parse_partition_keys
from pathstack.io.formats import WORKBOOK_SUFFIXES, is_parquet_name
from pathstack.io.names import (
    find_repeated_names,
    make_names_unique,
    make_repeated_name_error,
    normalize_name,
)
from pathstack.io.options import ReadOptions
from pathstack.io.parquet import count_row_group_rows, read_parquet
from pathstack.io.workbook import read_workbook
from pathstack.utils.messages import format_count, format_names

_MIN_PARTITION_ROWS = 250_000
_TYPICAL_CELL_BYTES = 8
_MAX_NOTES = 10
_BLANK_CHARACTERS = " ,;\t"


class Partition(NamedTuple):
    """A part that can be read independently: a file, or some row groups of a Parquet file."""

    file: str
    row_groups: range | None = None


class Source:
    """The rows of a file, of the tables in a directory, or of standard input ("-").

    Parameters
    ----------
    path : str
    options : ReadOptions
    expected_names : sequence of str
        Columns that the caller needs. They identify the header, the delimiter and the sheet.
    """

    def __init__(self, path: str, options: ReadOptions, expected_names: Sequence[str]) -> None:
        self.path, self.options, self.expected_names = path, options, expected_names
        self.files, skipped, _ = list_files(path)
        self.notes: list[str] = []
        if skipped:
            self.notes.append(
                f"Skipped {format_count(len(skipped), 'file')} (hidden, already read, or not "
                f"named like a CSV, workbook or Parquet file): {format_names(skipped, 20)}."
            )
        if not self.files:
            message = f"The directory {path} contains no CSV, workbook or Parquet file."
            raise ValueError(" ".join([message, *self.notes]))

    def list_partitions(self) -> list[Partition]:
        partitions = []
        for file in self.files:
            if not is_parquet_name(file):
                partitions.append(Partition(file))
                continue
            row_counts, start = count_row_group_rows(file), 0
            for stop in range(1, len(row_counts) + 1):
                if sum(row_counts[start:stop]) >= _MIN_PARTITION_ROWS or stop == len(row_counts):
                    partitions.append(Partition(file, range(start, stop)))
                    start = stop
        return partitions

    def estimate_row_count(self, first: RawChunk) -> int:
        """Estimate the rows of all files from the first chunk; 0 if the input is a pipe."""
        if len(self.files) == 1:
            return first.expected_rows
        row_bytes: float = _TYPICAL_CELL_BYTES * len(first.names)
        if not first.is_typed:
            row_bytes = os.path.getsize(first.file) / max(first.expected_rows, 1)
        return sum(
            sum(count_row_group_rows(file))
            if is_parquet_name(file)
            else round(os.path.getsize(file) / row_bytes)
            for file in self.files
        )

    def iter_chunks(self, partition: Partition | None = None) -> Iterator[RawChunk]:
        """Yield the non-empty chunks of `partition`, or of all files."""
        has_rows = False
        for file, row_groups in [partition] if partition else map(Partition, self.files):
            keys, is_empty = parse_partition_keys(file, self.path), True
            for chunk in self._drop_trailing_blank_rows(self._read_file(file, row_groups)):
                has_rows, is_empty = True, False
                yield _add_partition_columns(self._rename_repeated_columns(chunk), keys)
            if is_empty:
                self.notes.append(f"{file} has no rows.")
        if not (has_rows or partition):
            name = "The input" if self.path == "-" else self.path
            raise ValueError(f"{name} has a header, but no rows.")

    def get_notes(self) -> list[str]:
        """Return sentences on what has been skipped or renamed so far."""
        notes = list(dict.fromkeys(self.notes))
        if len(notes) > _MAX_NOTES:
            notes[_MAX_NOTES:] = [f"And {format_count(len(notes) - _MAX_NOTES, 'more note')}."]
        return notes

    def _read_file(self, file: str, row_groups: range | None) -> Iterator[RawChunk]:
        expected_names = None if self.options.no_header else self.expected_names
        if is_parquet_name(file):
            return read_parquet(file, row_groups)
        if file.lower().endswith(WORKBOOK_SUFFIXES):
            return read_workbook(file, self.options.sheet, expected_names, self.notes)
        return read_delimited(file, self.options, expected_names, self.notes)

    def _rename_repeated_columns(self, chunk: RawChunk) -> RawChunk:
        repeated_names = find_repeated_names(chunk.names)
        if not repeated_names:
            return chunk
        expected_keys = set(map(normalize_name, self.expected_names))
        for name in repeated_names:
            key = normalize_name(name)
            if key in expected_keys and f"{key}.1" not in expected_keys:
                raise make_repeated_name_error(name, chunk.file)
        self.notes.append(
            f"Added .1, .2 and so on to repeated column names: {format_names(repeated_names)}."
        )
        return replace(chunk, names=make_names_unique(chunk.names))

    def _drop_trailing_blank_rows(self, chunks: Iterator[RawChunk]) -> Iterator[RawChunk]:
        """Drop the empty rows that spreadsheets leave after a table, but keep those within it."""
        blank_chunks: list[RawChunk] = []
        for chunk in chunks:
            stop = chunk.row_count if chunk.is_typed else _find_end_of_values(chunk)
            if stop:
                yield from blank_chunks
                yield chunk if stop == chunk.row_count else chunk.slice_rows(slice(stop))
                blank_chunks = []
            if stop < chunk.row_count:
                blank_chunks.append(chunk.slice_rows(slice(stop, None)))
        if blank_count := sum(chunk.row_count for chunk in blank_chunks):
            self.notes.append(f"Skipped {format_count(blank_count, 'blank row')} at the end.")


def find_filled_cells(column: Any) -> Any:
    """Return a boolean array that is true where a cell holds more than spaces and delimiters."""
    if column.type != pa.string():
        return column.is_valid()
    return pc.not_equal(pc.utf8_trim(column, _BLANK_CHARACTERS), "").fill_null(False)


def _find_end_of_values(chunk: RawChunk) -> int:
    """Return the index after the last row that has a value."""
    if any(find_filled_cells(column[-1:]).true_count for column in chunk.columns):
        return chunk.row_count
    stop = 0
    for column in chunk.columns:
        rows = np.flatnonzero(find_filled_cells(column[stop:]))
        stop += int(rows[-1]) + 1 if len(rows) else 0
    return stop


def _add_partition_columns(chunk: RawChunk, values: dict[str, str | None]) -> RawChunk:
    values = {name: value for name, value in values.items() if name not in chunk.names}
    if not values:
        return chunk
    columns = [
        pa.repeat(pa.scalar(value, pa.string()), chunk.row_count) for value in values.values()
    ]
    return replace(
        chunk,
        names=(*chunk.names, *values),
        columns=[*chunk.columns, *columns],
        partition_names=tuple(values),
    )
