"""One view of the table that the user passed: NumPy, pandas, polars, Arrow or nested lists."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import narwhals as nw

from pathstack.data.values import ColumnValues, fill_masked, read_column, read_narwhals_column
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.messages import format_names


def is_pandas(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def is_dask(value: Any) -> bool:
    return hasattr(type(value), "__dask_graph__")


def is_sparse(value: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


def describe_row(source: Any, index: int) -> str:
    """Return a row's location for a message: its index, and its pandas label if that differs."""
    if not is_pandas(source):
        return f"row {index}"
    label = source.index[index]
    if source.index.name in ("line", "file row"):  # a table that the command line read
        return f"{source.index.name.removeprefix('file ')} {label}"
    return f"row {index}" if str(label) == str(index) else f"row {index} (index {label})"


def take_rows(table: Any, rows: IntArray) -> Any:
    """Return the rows at the indices `rows`, in the type of `table`."""
    if is_pandas(table):
        return table.iloc[rows]
    if is_sparse(table):
        return table.tocsr()[rows]
    if isinstance(table, list | tuple):
        return [table[row] for row in rows]
    frame = _to_narwhals(table)
    return _to_array(table)[rows] if frame is None else frame[rows].to_native()


def take_columns(table: Any, indices: Sequence[int]) -> Any:
    """Return the columns of a data frame at `indices`, in the type of `table`."""
    if is_pandas(table):
        return table.iloc[:, list(indices)]
    return _to_narwhals(table)[:, list(indices)].to_native()


def get_column_names(table: Any) -> tuple[str, ...] | None:
    """Return a data frame's column names, or None if no column label is a string."""
    if not is_pandas(table):
        frame = _to_narwhals(table)
        return None if frame is None else tuple(frame.columns)
    labels = table.columns.tolist() if table.ndim == 2 else []
    return tuple(map(str, labels)) if any(isinstance(label, str) for label in labels) else None


class Table:
    """The columns of a two-dimensional table. `names` is as `get_column_names` returns it."""

    def __init__(self, source: Any) -> None:
        if is_sparse(source):
            raise TypeError("Sparse matrices are not supported here. Pass X.toarray().")
        self.source = source
        self._is_pandas = is_pandas(source)
        frame = None if self._is_pandas else _to_narwhals(source)
        self.names = get_column_names(source) if frame is None else tuple(frame.columns)
        self._cells = source if self._is_pandas else _to_array(source) if frame is None else frame
        if self.names is not None and len(set(self.names)) < len(self.names):
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise ValueError(
                f"More than one column is named {format_names(repeated)}. Rename them."
            )
        if len(self._cells.shape) != 2:
            raise ValueError(
                f"X must be a table of rows and columns, but has shape {self._cells.shape}. "
                "Reshape your data with X.reshape(-1, 1) for one column or X.reshape(1, -1) for "
                "one row."
            )
        self.n_rows, self.n_columns = self._cells.shape

    def read_numeric_matrix(self) -> FloatArray | None:
        """Return all columns at once, uncopied where possible; None unless all are numbers."""
        cells = self._cells
        if isinstance(cells, np.ndarray):
            return cells.astype(np.float64, copy=False) if cells.dtype.kind in "fiu" else None
        if self._is_pandas:
            dtypes = set(cells.dtypes.tolist())
            if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes):
                return np.asarray(cells.to_numpy(dtype=np.float64))
        elif all(map(_has_numpy_equivalent, cells.collect_schema().values())):
            return np.asarray(cells.to_numpy(), dtype=np.float64)
        return None

    def read_values(self, index: int) -> ColumnValues:
        """Return the column at `index`."""
        cells = self._cells
        if isinstance(cells, np.ndarray):
            return read_column(cells[:, index])
        if self.names and not self._is_pandas:
            return read_narwhals_column(cells.get_column(self.names[index]))
        # Look-up by label is faster, but only names are known to be distinct.
        return read_column(cells[cells.columns[index]] if self.names else cells.iloc[:, index])


def _has_numpy_equivalent(dtype: Any) -> bool:
    return dtype.is_float() or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128))


def _to_narwhals(table: Any) -> Any:
    """Return a narwhals data frame, or None if `table` is not a data frame."""
    if isinstance(table, np.ndarray | list | tuple):
        return None
    if is_dask(table) or isinstance(
        frame := nw.from_native(table, pass_through=True), nw.LazyFrame
    ):
        raise TypeError(
            "X is a lazy table, which this estimator cannot read in parts. Load it first, with "
            ".compute() or .collect()."
        )
    return frame if isinstance(frame, nw.DataFrame) else None


def _to_array(source: Any) -> np.ndarray:
    if isinstance(source, np.ma.MaskedArray):
        return fill_masked(source)
    array = np.asarray(source)
    if array.dtype.kind == "U" and not isinstance(source, np.ndarray):
        return np.array(source, dtype=object)  # nested lists of numbers and text keep both types
    return array
