"""The schema: how a user's table becomes one float64 matrix. It never depends on the target.

Numbers are unchanged, booleans are 0 and 1, dates are seconds since 1970, and a category is its
index in `Column.categories`. A missing value is NaN. An unseen category is the pooled category if
`Column.pools_unseen`, NaN if the categories are ordered, and otherwise `len(categories)`.
Calendar features follow the input columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pathstack.data.calendar_features import (
    CALENDAR_FIELDS,
    compute_calendar_features,
    make_calendar_columns,
    select_calendar_fields,
)
from pathstack.data.column import KINDS
from pathstack.data.column import Column as Column
from pathstack.data.encoding import MISSING_VALUE, encode_column, fit_column
from pathstack.data.encoding import UnseenCounts as UnseenCounts
from pathstack.data.identifiers import is_integer_identifier
from pathstack.data.matrix_scans import count_missing, find_integer_columns, replace_with_zeros
from pathstack.data.table import Table, get_column_names, is_pandas, take_columns
from pathstack.utils.arrays import BoolArray, FloatArray, IntArray
from pathstack.utils.messages import emit_warning, format_count, format_names

MAX_CELLS = 2**31


@dataclass(frozen=True)
class Schema:
    """The columns of a training table.

    Attributes
    ----------
    columns : tuple of Column
        The encoded features: the input columns, and then the calendar features.
    has_names : bool
        Whether the input columns had names. If not, they are called x0, x1, ...
    is_opaque : bool
        Whether only external estimators can read the table, which then encodes to no features.
    """

    columns: tuple[Column, ...]
    has_names: bool
    is_opaque: bool = False

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def input_columns(self) -> tuple[Column, ...]:
        """The columns that the user passes: the first entries of `columns`."""
        return tuple(column for column in self.columns if not column.calendar_field)

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return self.names[: len(self.input_columns)]

    @cached_property
    def source_indices(self) -> IntArray:
        """For each encoded feature, the index of the input column that it comes from."""
        indices = np.array([column.source_index for column in self.columns], dtype=np.int64)
        return np.where(indices < 0, np.arange(len(indices)), indices)

    @cached_property
    def is_all_numeric(self) -> bool:
        return all(column.kind == "numeric" for column in self.columns)

    @cached_property
    def category_counts(self) -> IntArray:
        """The number of categories of each feature; 0 for a feature without."""
        return np.array([len(column.categories) for column in self.columns], dtype=np.int64)

    @property
    def is_date(self) -> BoolArray:
        """Whether each feature is a date, with shape (n_features,)."""
        return np.array([column.kind == "date" for column in self.columns], dtype=bool)

    @cached_property
    def nominal_indices(self) -> IntArray:
        """The indices of the features whose categories have no order."""
        return np.flatnonzero([column.kind == "categorical" for column in self.columns])

    @cached_property
    def _calendar_fields(self) -> dict[int, dict[int, str]]:
        """For the index of each date column, the field of each of its features, by index."""
        fields: dict[int, dict[int, str]] = {}
        for index, column in enumerate(self.columns):
            if column.calendar_field:
                fields.setdefault(column.source_index, {})[index] = column.calendar_field
        return fields

    @cached_property
    def _unused_indices(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if not column.is_used]

    @cached_property
    def _accepts_matrix(self) -> bool:
        """Whether a table of numbers needs no conversion or check of single columns."""
        return all(
            column.kind in ("numeric", "identifier")
            and not (column.is_percentage or column.missing_numbers)
            for column in self.columns
        )

    def select_inputs(self, X: Any, owner: str = "the model") -> Any:
        """Return the user's table with only the input columns, in their training order."""
        names = get_column_names(X) if self.has_names else None
        if names is None and self.has_names and is_pandas(X) and X.ndim == 2:
            labels = tuple(map(str, X.columns))  # the model's names may be numerals
            names = labels if set(labels) >= set(self.input_names) else None
        if names is None:
            self._check_unnamed_columns(X, owner)
            return X
        if names == self.input_names:
            return X
        present = set(names)
        if absent := [name for name in self.input_names if name not in present]:
            raise ValueError(
                f"The table lacks {format_names(absent)}, which the model was fitted on."
            )
        order = {name: index for index, name in enumerate(self.input_names)}
        indices = [index for index, name in enumerate(names) if name in order]
        return take_columns(X, sorted(indices, key=lambda index: order[names[index]]))

    def _check_unnamed_columns(self, X: Any, owner: str) -> None:
        shape = getattr(X, "shape", None) or np.shape(np.asarray(X, dtype=object))
        if len(shape) == 2 and self.columns and shape[1] != len(self.input_names):
            raise ValueError(
                f"X has {shape[1]} features, but {owner} is expecting {len(self.input_names)} "
                "features as input."
            )
        if self.has_names:
            emit_warning(
                f"X does not have valid feature names, but {owner} was fitted with feature "
                "names. Its columns are taken in the training order."
            )

    def encode_table(
        self, X: Any, unseen_counts: UnseenCounts, owner: str = "the model"
    ) -> FloatArray:
        """Return the matrix of new rows, with shape (n_rows, n_features).

        Unseen categories, and missing values in columns that had none, go to `unseen_counts`.
        """
        matrix: FloatArray | None = X
        if not (
            type(X) is np.ndarray
            and X.dtype == np.float64
            and X.shape[1:] == (len(self.columns),)
            and self._accepts_matrix
            and not self.has_names
        ):
            table = Table(X)
            if table.names != self.input_names:
                table = Table(self.select_inputs(X, owner))
            X = table.source
            matrix = table.read_numeric_matrix() if self._accepts_matrix else None
        if matrix is None:
            matrix = np.zeros((table.n_rows, len(self.columns)), order="F")
            for index, column in enumerate(self.input_columns):
                if column.is_used:
                    matrix[:, index] = encode_column(column, table, index, unseen_counts)
            self.fill_calendar_features(matrix)
        elif self._unused_indices:
            matrix = replace_with_zeros(matrix, self._unused_indices)
        missing_counts = count_missing(matrix, self.names, X)
        if missing_counts is not None:
            for column, count in zip(self.input_columns, missing_counts.tolist()):
                if count and not column.missing_count:
                    unseen_counts[column.name, MISSING_VALUE] += count
        return matrix

    def fill_calendar_features(self, X: FloatArray) -> None:
        """Compute the calendar features of an encoded matrix from its dates, in place."""
        for source, fields in self._calendar_fields.items():
            for index, values in zip(
                fields, compute_calendar_features(X[:, source], fields.values())
            ):
                X[:, index] = values

    def remove_text_formats(self) -> Schema:
        """Return the schema for a table whose text has already been converted."""
        columns = tuple(replace(column, text_format=None) for column in self.columns)
        return replace(self, columns=columns)

    def validate_fields(self) -> None:
        """Raise ValueError unless the columns are consistent, as they must be in a loaded file."""
        inputs = self.input_columns
        is_valid = 0 < len(self.names) == len(set(self.names)) and not self.is_opaque
        for index, column in enumerate(self.columns):
            is_valid &= column.kind in KINDS
            is_valid &= (column.kind in ("categorical", "ordered")) == bool(column.categories)
            is_valid &= not column.pooled_count or column.kind == "categorical"
            if column.text_format:
                is_valid &= column.text_format.decimal in ("", ".", ",")
                is_valid &= (column.kind == "date") == bool(column.text_format.date_format)
            if index < len(inputs):
                is_valid &= column.source_index == -1 and not column.calendar_field
            else:
                is_valid &= (
                    CALENDAR_FIELDS.get(column.calendar_field) == (column.kind, column.categories)
                    and 0 <= column.source_index < len(inputs)
                    and inputs[column.source_index].kind == "date"
                )
        if not is_valid:
            raise ValueError("inconsistent columns")


def infer_schema(X: Any, *, is_chunk: bool = False) -> tuple[Schema, FloatArray]:
    """Return the schema of a training table, and its matrix of shape (n_rows, n_features).

    Parameters
    ----------
    X : array-like or data frame of shape (n_rows, n_columns)
    is_chunk : bool
        Whether X is part of a longer table. The schema then keeps every column, category and
        calendar feature, for `schema_merging.finalize_schema` to choose among.
    """
    table = Table(X)
    columns, matrix = _fit_input_columns(table, is_chunk)
    identifier_indices = [
        index
        for index, column in enumerate(columns)
        if not is_chunk and is_integer_identifier(column, matrix[:, index])
    ]
    if identifier_indices:
        matrix = replace_with_zeros(matrix, identifier_indices)
        for index in identifier_indices:
            columns[index] = Column(columns[index].name, "identifier")
    calendar = make_calendar_columns(columns)
    if not is_chunk:
        calendar = select_calendar_columns(calendar, matrix)
    schema = Schema((*columns, *calendar), table.names is not None)
    if calendar:
        inputs, matrix = matrix, np.empty((len(matrix), len(schema.columns)), order="F")
        matrix[:, : len(columns)] = inputs
        schema.fill_calendar_features(matrix)
    return schema, matrix


def select_calendar_columns(candidates: Sequence[Column], X: FloatArray) -> list[Column]:
    """Return the calendar features that the dates in an encoded matrix support."""
    sources = {column.source_index for column in candidates}
    fields = {index: select_calendar_fields(X[:, index]) for index in sources}
    return [column for column in candidates if column.calendar_field in fields[column.source_index]]


def _fit_input_columns(table: Table, is_chunk: bool) -> tuple[list[Column], FloatArray]:
    shape = (table.n_rows, table.n_columns)
    if table.n_columns == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if table.n_rows * table.n_columns > MAX_CELLS:
        raise ValueError(
            f"A table of {shape[0]:,} x {shape[1]:,} exceeds the limit of {MAX_CELLS:,} cells. "
            "Fit a sample, or pass chunks to StackedLinearRegressor.partial_fit."
        )
    names = table.names or tuple(f"x{index}" for index in range(table.n_columns))
    matrix = table.read_numeric_matrix()
    if matrix is None:
        matrix, columns = np.empty(shape, order="F"), []
        for index, name in enumerate(names):
            column, matrix[:, index] = fit_column(name, table, index, is_chunk=is_chunk)
            columns.append(column)
    else:
        columns = [Column(name) for name in names]
    missing_counts = count_missing(matrix, names, table.source)
    if missing_counts is not None:
        for index in np.flatnonzero(missing_counts).tolist():
            columns[index] = replace(columns[index], missing_count=int(missing_counts[index]))
    is_numeric = np.array([column.kind == "numeric" for column in columns])
    for index, is_nonnegative in find_integer_columns(matrix, is_numeric).items():
        columns[index] = replace(columns[index], is_integer=True, is_nonnegative=is_nonnegative)
    return columns, matrix


def describe_unseen_counts(unseen_counts: UnseenCounts) -> str:
    """Return one message for all that new rows have and training rows lacked, or ""."""
    clauses = [
        f"{name!r} has {format_count(count, 'cell')} with "
        f"{'an' if problem[0] in 'aeiou' else 'a'} {problem}"
        for (name, problem), count in unseen_counts.items()
        if count > 0
    ]
    if not clauses:
        return ""
    more = f"; and {len(clauses) - 10:,} more" if len(clauses) > 10 else ""
    return f"Unlike the training rows: {'; '.join(clauses[:10])}{more}. All rows were predicted."
