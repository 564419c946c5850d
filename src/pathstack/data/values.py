"""The cells of one column, from any array library, as numbers or as coded labels."""

import datetime
import decimal
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import narwhals as nw
lazy import pandas as pd
lazy import pyarrow as pa

from pathstack.data.labels import format_label
from pathstack.utils.arrays import FloatArray, IntArray

_MAX_EXACT_INTEGER = 2**53
_MAX_CELLS_WITHOUT_HASHING = 16  # fewer cells are coded faster in Python than by pandas


@dataclass(frozen=True)
class NumericValues:
    """Cells as float64, with NaN for a missing value.

    `kind` is "numeric", "boolean", "duration" (seconds) or "date" (seconds since 1970, UTC).
    `get_cells` returns the original cells, whose labels float64 cannot always reproduce.
    """

    kind: str
    values: FloatArray
    get_cells: Callable[[], Any] | None = None


@dataclass(frozen=True)
class CategoricalValues:
    """Cells as indices into `labels`, with -1 for a missing value.

    `kind` is "categorical" or "ordered" if the dtype declares categories, and otherwise "text".
    """

    codes: IntArray
    labels: Sequence[Any]
    kind: str = "text"

    def count_rows(self) -> IntArray:
        """Return the number of rows with each label."""
        return np.bincount(self.codes.astype(np.int64) + 1, minlength=len(self.labels) + 1)[1:]

    def map_labels(self, label_values: Any) -> FloatArray:
        """Return each row's value, given one for each label. Missing values stay NaN."""
        return np.append(np.asarray(label_values, dtype=float), np.nan).take(self.codes)


type ColumnValues = NumericValues | CategoricalValues


def read_column(cells: Any) -> ColumnValues:
    """Read a one-dimensional NumPy array, which may be masked, or a pandas series."""
    if isinstance(cells, np.ma.MaskedArray):
        cells = fill_masked(cells)
    dtype = cells.dtype
    is_numpy = isinstance(dtype, np.dtype)
    if dtype.kind == "c":
        raise ValueError("Complex data not supported. Pass real and imaginary parts separately.")
    if dtype.kind in "fiub":
        values = np.asarray(cells if is_numpy else cells.to_numpy(float, na_value=np.nan), float)
        return NumericValues("boolean" if dtype.kind == "b" else "numeric", values, lambda: cells)
    if dtype.kind in "Mm":
        if dtype.kind == "M" and not is_numpy:
            cells = pd.to_datetime(cells, utc=True).dt.tz_localize(None)
        return _read_times(np.asarray(cells))
    if isinstance(dtype, pd.CategoricalDtype):
        kind = "ordered" if dtype.ordered else "categorical"
        return _read_objects(CategoricalValues(cells.array.codes, dtype.categories.tolist(), kind))
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype):
        return read_column(pa.array(cells.array).to_pandas())
    return _read_objects(_factorize_cells(np.asarray(cells) if is_numpy else cells.array))


def read_narwhals_column(series: Any) -> ColumnValues:
    """Read a column of a polars or Arrow table."""
    dtype = series.dtype

    def get_cells() -> np.ndarray:
        return np.fromiter(series.to_list(), dtype=object)

    if dtype.is_numeric() or dtype == nw.Boolean:
        values = np.asarray(series.cast(nw.Float64).to_numpy(), dtype=float)
        return NumericValues("boolean" if dtype == nw.Boolean else "numeric", values, get_cells)
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        return _read_times(series.to_numpy())
    if dtype not in (nw.String, nw.Categorical, nw.Enum):
        return read_column(get_cells())
    encoded = series.to_arrow().dictionary_encode()
    codes = encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
    kind = "text" if dtype == nw.String else "ordered" if encoded.type.ordered else "categorical"
    return _read_objects(CategoricalValues(codes, encoded.dictionary.to_pylist(), kind))


def fill_masked(array: np.ma.MaskedArray) -> np.ndarray:
    """Return a plain array with a missing value in place of each masked cell."""
    if not np.ma.is_masked(array):
        return np.asarray(array.data)
    kind = array.dtype.kind
    if kind in "Mm":
        return array.filled(array.dtype.type("NaT", "s"))
    missing: Any = np.nan if kind in "fiu" else None
    return np.where(array.mask, missing, array.data)


def to_categorical(column: ColumnValues) -> CategoricalValues:
    """Return any column with text labels."""
    if isinstance(column, NumericValues):
        values = column.values
        is_exact = column.kind == "numeric" and not (np.abs(values) >= _MAX_EXACT_INTEGER).any()
        column = _factorize_cells(
            values if is_exact or not column.get_cells else column.get_cells()
        )
    return CategoricalValues(column.codes, list(map(format_label, column.labels)), column.kind)


def get_cell_kind(cell: Any) -> str:
    """Return the kind of `NumericValues` that can hold a Python object, or else "text"."""
    if isinstance(cell, str):
        return "text"
    if isinstance(cell, bool | np.bool_):
        return "boolean"
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        return "duration"
    if isinstance(cell, numbers.Real | decimal.Decimal):
        return "numeric"
    return "date" if isinstance(cell, datetime.date | np.datetime64 | pd.Period) else "text"


def convert_cells(cells: Sequence[Any], kind: str) -> FloatArray:
    """Return the values of Python objects for which `get_cell_kind` gives `kind`."""
    if kind == "duration":
        return convert_to_seconds(pd.to_timedelta(list(cells)).to_numpy())
    if kind == "date":
        starts = [cell.start_time if isinstance(cell, pd.Period) else cell for cell in cells]
        return convert_to_seconds(pd.to_datetime(starts, utc=True).tz_localize(None).to_numpy())
    return np.array(cells, dtype=float)


def convert_to_seconds(times: np.ndarray) -> FloatArray:
    """Return datetime64 or timedelta64 values in seconds, with NaN for NaT."""
    microseconds = times.astype(f"{times.dtype.kind}8[us]", copy=False)
    return np.where(np.isnat(microseconds), np.nan, microseconds.view(np.int64) / 1e6)


def _read_times(times: np.ndarray) -> NumericValues:
    kind = "date" if times.dtype.kind == "M" else "duration"
    return NumericValues(kind, convert_to_seconds(times), lambda: pd.Index(times))


def _factorize_cells(cells: Any) -> CategoricalValues:
    if len(cells) <= _MAX_CELLS_WITHOUT_HASHING:
        objects = cells.tolist()
        if all(type(cell) is str for cell in objects):
            labels = list(dict.fromkeys(objects))
            return CategoricalValues(np.array(list(map(labels.index, objects)), int), labels)
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise TypeError(
            f"Each cell of this argument must be a string, a number or a date ({error})."
        ) from None
    return CategoricalValues(codes, distinct.tolist())


def _read_objects(column: CategoricalValues) -> ColumnValues:
    """Convert Python objects that all have one type. Declared categories stay, unless boolean."""
    kind = get_cell_kind(column.labels[0]) if column.labels else "text"
    if kind == "text" or (kind != "boolean" and column.kind != "text"):
        return column
    if any(get_cell_kind(label) != kind for label in column.labels):
        return column
    values = column.map_labels(convert_cells(column.labels, kind))
    return NumericValues(kind, values, lambda: np.array([*column.labels, None])[column.codes])
