"""Conversion of new rows to the container type and dtypes that an external estimator was fitted on.

Other libraries read a date column as integer ticks and a categorical column as codes, so the same
values in another dtype would give other predictions.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import narwhals as nw
lazy import pandas as pd
lazy import pyarrow as pa

from pathstack.data.dataset import Dataset
from pathstack.data.schema import Column, Schema
from pathstack.data.table import is_pandas, take_rows
from pathstack.utils.arrays import FloatArray, compute_column_means, fill_missing


@dataclass(frozen=True)
class TableFormat:
    """The format of a training table.

    Attributes
    ----------
    template : array or data frame
        The training table without its rows.
    fill_values : ndarray of shape (n_features,)
        The mean of each encoded feature, or the code of its most frequent category.
    """

    schema: Schema
    template: Any
    fill_values: FloatArray

    @staticmethod
    def from_dataset(dataset: Dataset) -> TableFormat:
        schema, template = dataset.schema, take_rows(dataset.table, np.arange(0))
        if is_pandas(template):
            template = template.reset_index(drop=True)
            for index, column in enumerate(schema.input_columns):
                if not column.is_used and template.dtypes.iloc[index] == "category":
                    template.isetitem(index, np.empty(0, object))  # its dtype lists identifiers
        fill_values = compute_column_means(dataset.X, dataset.weights)
        for index in np.flatnonzero(schema.category_counts).tolist():
            codes = dataset.X[:, index]
            codes = codes[codes < schema.category_counts[index]].astype(np.int64)
            fill_values[index] = np.bincount(codes, minlength=1).argmax()
        return TableFormat(schema, template, fill_values)

    def convert_table(self, table: Any) -> Any:
        """Return `table`, whose columns are in the training order, in the training format."""
        if isinstance(self.template, np.ndarray | list):
            return table if isinstance(table, np.ndarray | list) else to_pandas(table).to_numpy()
        if not is_pandas(self.template):
            return _convert_to_arrow_frame(table, nw.from_native(self.template, eager_only=True))
        frame = to_pandas(table).set_axis(self.template.columns, axis=1)
        for index, (actual, expected) in enumerate(zip(frame.dtypes, self.template.dtypes)):
            if actual != expected or expected == "category":  # equality ignores category order
                frame.isetitem(index, _cast_column(frame.iloc[:, index], expected))
        return frame

    def decode_features(self, X: FloatArray) -> pd.DataFrame:
        """Invert the schema's encoding. Identifiers and pooled categories cannot be recovered."""
        columns = self.schema.input_columns
        return pd.DataFrame({index: self._decode_column(X, index) for index in range(len(columns))})

    def impute_unseen_missing(self, X: FloatArray, table: Any) -> pd.DataFrame | None:
        """Fill the missing values of columns that had none in training; None if there are none."""
        has_missing = np.isnan(X).any(axis=0)
        indices = [
            index
            for index, column in enumerate(self.schema.input_columns)
            if has_missing[index] and not column.missing_count
        ]
        frame, filled = to_pandas(table).copy(), fill_missing(X, self.fill_values)
        for index in indices:
            frame.isetitem(index, self._decode_column(filled, index))
        return frame if indices else None

    def _decode_column(self, X: FloatArray, index: int) -> Any:
        column, values = self.schema.input_columns[index], X[:, index]
        dtype = self.template.dtypes.iloc[index] if is_pandas(self.template) else np.dtype(object)
        if column.categories:
            codes = np.where(values >= len(column.categories), self.fill_values[index], values)
            return _get_labels(column, dtype)[np.nan_to_num(codes, nan=-1).astype(np.int64)]
        if column.kind == "date":
            return pd.to_datetime(values, unit="s").round("us").array
        if dtype.kind == "m":
            return pd.to_timedelta(values, unit="s").round("us").array
        return values if column.is_used or dtype.kind in "fiu" else np.full(len(X), "", object)


def to_pandas(table: Any) -> pd.DataFrame:
    if is_pandas(table):
        return table
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return frame.to_pandas()
    return pd.DataFrame(table if isinstance(table, list) else np.asarray(table))


def _get_labels(column: Column, dtype: Any) -> np.ndarray:
    """Return the label of each code in its original type, followed by NaN for code -1."""
    originals = {str(label): label for label in getattr(dtype, "categories", ())}
    return np.array([*(originals.get(text, text) for text in column.categories), np.nan], object)


def _cast_column(values: pd.Series, dtype: Any) -> Any:
    if dtype == "category":  # unseen categories get the codes after the known ones
        labels = values.astype(object)
        unseen = labels[labels.notna() & ~labels.isin(dtype.categories)].unique().tolist()
        categories = [*dtype.categories, *unseen] if unseen else dtype.categories
        return pd.Categorical(labels, categories, dtype.ordered)
    if dtype.kind == "M":
        times = pd.to_datetime(values, utc=True, format="ISO8601")
        return times.dt.tz_convert(getattr(dtype, "tz", None)).astype(dtype)
    if dtype.kind in "iub":
        numbers = values.astype("Float64").astype(float)
        low, high = (0, 1) if dtype.kind == "b" else _get_integer_range(dtype)
        is_exact = (numbers % 1 == 0) & numbers.between(low, high)
        if not isinstance(dtype, np.dtype):
            is_exact |= numbers.isna()
        return numbers.astype(dtype) if is_exact.all() else numbers
    return values.astype(dtype)


def _get_integer_range(dtype: Any) -> tuple[int, int]:
    limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
    return limits.min, limits.max


def _convert_to_arrow_frame(table: Any, template: Any) -> Any:
    """Convert to polars or PyArrow. Numeric columns keep their dtype, as a cast could round."""
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if getattr(frame, "implementation", None) != template.implementation:
        renamed = to_pandas(table).set_axis(template.columns, axis=1)
        arrow_table = pa.Table.from_pandas(renamed, preserve_index=False)
        frame = nw.from_arrow(arrow_table, backend=template.implementation)
    actual = frame.schema
    casts = [
        nw.col(name).cast(dtype)
        for name, dtype in template.schema.items()
        if actual[name] != dtype and not (dtype.is_numeric() and actual[name].is_numeric())
    ]
    return frame.with_columns(casts).to_native()
