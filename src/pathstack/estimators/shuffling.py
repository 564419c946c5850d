"""Shuffling a partitioned table into shards that each fit in one process's memory.

A row's shard depends only on the seed and on its index in its partition (or on its group), so the
shards do not depend on the workers or on the task schedule.
"""

import math
import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from pathstack.data.constraints import TargetRange
from pathstack.data.preparation import read_training_rows
from pathstack.data.table import is_pandas, take_rows
from pathstack.data.targets import read_classes
from pathstack.estimators.streaming import Chunk, ChunkReader, prefix_errors
from pathstack.losses.base import Loss
from pathstack.losses.log_loss import MAX_CLASSES
from pathstack.utils.arrays import IntArray, hash_keys

MAX_SHARD_VALUES = 2**24
_MIN_SHARD_ROWS, _MAX_SHARD_ROWS = 50_000, 1_000_000
_MAX_VALIDATION_ROWS, _MAX_VALIDATION_FRACTION = 100_000, 0.05
_PARTITION_BITS = 40  # a row's key is its partition's index, followed by its own in these bits

type Piece = list[Chunk] | Path  # the rows that one partition gives to one shard


def count_shards(row_count: int, column_count: int) -> int:
    """Return 1, or an even number so that two workers share the shards equally."""
    max_rows = min(max(MAX_SHARD_VALUES // max(column_count, 1), _MIN_SHARD_ROWS), _MAX_SHARD_ROWS)
    return 1 if row_count <= max_rows else 2 * math.ceil(row_count / max_rows / 2)


class TargetSummary(NamedTuple):
    """The row count, and the distinct labels or else enough values to give the `TargetRange`."""

    row_count: int
    values: np.ndarray


@dataclass(frozen=True)
class Shuffler:
    """Splits partitions into `shard_count` shards, followed by the validation rows.

    With a `directory`, the pieces are written to files in it and not held in memory.
    """

    shard_count: int
    row_count: int
    seed: int
    loss: Loss | str
    directory: Path | None = None

    def split_partition(
        self, reader: ChunkReader, index: int
    ) -> tuple[list[Piece], list[TargetSummary]]:
        shards = range(self.shard_count + 1)
        pieces: list[Piece] = [
            [] if self.directory is None else self.directory / f"{index}-{shard}"
            for shard in shards
        ]
        summaries, offset = [], index << _PARTITION_BITS
        for chunk in reader():
            with prefix_errors(chunk.location):
                rows, keys, summary = self._validate_chunk(chunk, offset)
            labels = self._assign_shards(keys)
            for shard in np.unique(labels).tolist():
                _append_chunk(pieces[shard], _select_rows(chunk, rows[labels == shard]))
            summaries.append(summary)
            offset += len(chunk.y)
        return pieces, summaries

    def _validate_chunk(
        self, chunk: Chunk, offset: int
    ) -> tuple[IntArray, IntArray, TargetSummary]:
        """Return the indices, shuffle keys and target summary of the rows with weight."""
        is_classification = isinstance(self.loss, str)
        if is_classification and np.any(pd.isna(chunk.y)):
            read_classes(chunk.y, np.ones(len(chunk.y)))  # raises the error that names the row
        rows = read_training_rows(
            chunk.X, np.zeros(len(chunk.y)) if is_classification else chunk.y,
            chunk.sample_weight, chunk.groups,
            loss=None if is_classification else self.loss, exposure=chunk.exposure,
        )  # fmt: skip
        indices, values = rows.source_rows, rows.y
        if is_classification:
            values = pd.unique(np.asarray(chunk.y)[indices])[: MAX_CLASSES + 1]
        elif len(values):
            low, high, is_binary = TargetRange.from_values(values)
            is_other = (values != 0) & (values != 1)
            values = np.array([low, high, low if is_binary else values[is_other.argmax()]])
        keys = offset + indices if rows.group_ids is None else rows.group_ids
        return indices, keys, TargetSummary(len(indices), values)

    def _assign_shards(self, keys: IntArray) -> IntArray:
        fraction = min(_MAX_VALIDATION_ROWS / self.row_count, _MAX_VALIDATION_FRACTION)
        hashes = hash_keys(keys, self.seed + 2)  # folds and row samples use the lower seeds
        shards = (hashes % np.uint64(self.shard_count)).astype(np.int64)
        return np.where(hashes < fraction * 2.0**64, self.shard_count, shards)


def _select_rows(chunk: Chunk, rows: IntArray) -> Chunk:
    def take_selected(values: Any) -> Any:
        return values if values is None or np.isscalar(values) else take_rows(values, rows)

    X, y, weights, groups, exposure = map(take_selected, (*chunk[:4], chunk.exposure))
    return Chunk(X, y, weights, groups, exposure=exposure)


def _append_chunk(piece: Piece, chunk: Chunk) -> None:
    if isinstance(piece, list):
        piece.append(chunk)
    else:
        with piece.open("ab") as file:
            pickle.dump(chunk, file, pickle.HIGHEST_PROTOCOL)


def _read_piece(piece: Piece) -> Iterator[Chunk]:
    if isinstance(piece, list):
        yield from piece
    elif piece.exists():
        with piece.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def concatenate_pieces(pieces: Iterable[Piece]) -> Chunk:
    chunks = [chunk for piece in pieces for chunk in _read_piece(piece)]
    chunks = [chunk for chunk in chunks if len(chunk.y)] or chunks[:1]
    if not chunks:
        raise ValueError("A shard has no rows, because groups has too few labels for this table.")
    return Chunk._make(map(_concatenate_parts, zip(*chunks)))._replace(location="")


def _concatenate_parts(parts: Sequence[Any]) -> Any:
    """Concatenate tables or vectors. A categorical column stays one, with all its categories."""
    if parts[0] is None or np.isscalar(parts[0]):
        return parts[0]
    if not is_pandas(parts[0]):
        return (np.ma if np.ma.isMaskedArray(parts[0]) else np).concatenate(parts)
    result = pd.concat(parts)
    for index, dtype in enumerate(parts[0].dtypes if result.ndim == 2 else ()):
        if dtype == "category" and result.dtypes.iloc[index] != "category":
            columns = [part.iloc[:, index].astype("category") for part in parts]
            result.isetitem(index, pd.api.types.union_categoricals(columns, ignore_order=True))
    return result
