"""Row-aligned partitions of Dask collections, and lazy prediction on them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
lazy import dask
lazy import dask.array as da

from pathstack.data.dataset import count_rows
from pathstack.data.table import is_dask, is_pandas
from pathstack.utils.arrays import FloatArray

_VECTORS = "y, sample_weight, groups or exposure"


def get_known_lengths(X: Any) -> list[int]:
    """Return the row count of each partition, or an empty list if it must be computed."""
    return list(X.chunks[0]) if _is_array(X) and not np.isnan(X.shape[0]) else []


def split_partitions(X: Any, *vectors: Any) -> list[Any]:
    """Return one delayed tuple `(X, *vectors)` per partition of the Dask collection `X`.

    A vector is None, a Dask collection or an in-memory array.
    """
    if X.ndim != 2:
        raise ValueError(f"X must be a table of rows and columns, but has {X.ndim} dimension(s).")
    tables = _to_delayed(X.rechunk({1: -1}) if _is_array(X) else X)
    lengths = get_known_lengths(X)
    columns = [tables]
    for vector in vectors:
        if isinstance(vector, str):
            raise ValueError(f"Pass the column itself, as in table[{vector!r}], not its name.")
        if vector is None or np.isscalar(vector):
            columns.append([vector] * len(tables))
        elif is_dask(vector) and _has_same_partitions(X, vector):
            columns.append(_to_delayed(vector))
        else:
            lengths = lengths or list(dask.compute(*map(dask.delayed(count_rows), tables)))
            columns.append(_repartition_vector(vector, lengths))
    return [dask.delayed(_check_alignment)(*partition) for partition in zip(*columns)]


def _is_array(collection: Any) -> bool:
    return hasattr(collection, "chunks")


def _to_delayed(collection: Any) -> list[Any]:
    """Split without optimisation, so that X and y keep the tasks that they have in common.

    Optimised separately, each would get its own shuffle, and their rows would no longer match.
    """
    partitions = collection.to_delayed(optimize_graph=False)
    return list(partitions.ravel() if _is_array(collection) else partitions)


def _has_same_partitions(X: Any, vector: Any) -> bool:
    """If the lengths are unknown, a partition of the wrong length is refused when it is read."""
    if _is_array(X) != _is_array(vector):
        return False
    if not _is_array(X):
        return bool(X.npartitions == vector.npartitions)
    if get_known_lengths(X):
        return bool(X.chunks[0] == vector.chunks[0])
    return bool(X.numblocks[0] == vector.numblocks[0])


def _repartition_vector(vector: Any, lengths: Sequence[int]) -> list[Any]:
    """Split `vector` by position into partitions of the given lengths."""
    pieces = _to_delayed(vector) if is_dask(vector) else [np.asanyarray(vector)]
    offsets = np.cumsum([0, *dask.compute(*map(dask.delayed(len, pure=False), pieces))])
    if offsets[-1] != sum(lengths):
        raise ValueError(f"X has {sum(lengths):,} rows, but {_VECTORS} has {offsets[-1]:,}.")
    partitions, stop = [], 0
    for length in lengths:
        start, stop = stop, stop + length
        slices = [
            dask.delayed(_slice_rows)(piece, max(start - first, 0), stop - first)
            if is_dask(piece)
            else dask.delayed(piece[start:stop], traverse=False)
            for piece, first, last in zip(pieces, offsets, offsets[1:])
            if first <= stop and start <= last
        ]
        partitions.append(slices[0] if len(slices) == 1 else dask.delayed(np.concatenate)(slices))
    return partitions


def _slice_rows(vector: Any, start: int, stop: int) -> np.ndarray:
    return np.asanyarray(vector)[start:stop]


def _check_alignment(X: Any, *vectors: Any) -> tuple[Any, ...]:
    for vector in vectors:
        if is_pandas(X) and is_pandas(vector) and not X.index.equals(vector.index):
            raise ValueError(
                f"The partitions of X and of {_VECTORS} have different indexes, so their rows may "
                "not match. Select both from the same Dask data frame, after any shuffle or merge."
            )
    return X, *vectors


def predict_partitions(
    predict: Callable[..., FloatArray], row_shape: tuple[int, ...], X: Any, *vectors: Any
) -> Any:
    """Return a Dask array of `predict(X, *vectors)`, with shape (n_rows, *row_shape)."""
    partitions = split_partitions(X, *vectors)
    unknown_lengths = [np.nan] * len(partitions)
    shared = dask.delayed(predict, traverse=False)  # one copy of the model in the task graph
    blocks = [
        da.from_delayed(
            dask.delayed(_call_with_arguments)(shared, partition), (length, *row_shape), np.float64
        )
        for partition, length in zip(partitions, get_known_lengths(X) or unknown_lengths)
    ]
    return da.concatenate(blocks, allow_unknown_chunksizes=True)


def map_partitions(function: Callable[..., Any], X: Any, *vectors: Any) -> tuple[Any, ...]:
    """Compute `function(X, *vectors)` for each partition, in one task graph."""
    shared = dask.delayed(function, traverse=False)
    tasks = [
        dask.delayed(_call_with_arguments)(shared, partition)
        for partition in split_partitions(X, *vectors)
    ]
    return tuple(dask.compute(*tasks))


def _call_with_arguments(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return function(*arguments)
