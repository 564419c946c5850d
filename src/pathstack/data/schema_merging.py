"""The schema of a table that comes in chunks, each of which shows only some of its values."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pathstack.data.calendar_features import make_calendar_columns
from pathstack.data.column import Column, TextFormat
from pathstack.data.identifiers import (
    is_integer_identifier,
    is_near_unique,
    map_category_codes,
    pool_rare_categories,
)
from pathstack.data.schema import Schema, select_calendar_columns
from pathstack.utils.arrays import FloatArray
from pathstack.utils.messages import format_names


def merge_schemas(first: Schema, second: Schema, row_counts: tuple[int, int]) -> Schema:
    """Return the schema of two chunks, which have `row_counts` rows."""
    if first.input_names != second.input_names:
        names = sorted(set(first.input_names) ^ set(second.input_names))
        raise ValueError(f"The chunks' columns differ, in {format_names(names) or 'their order'}.")
    pairs = zip(first.input_columns, second.input_columns)
    columns = [_merge_columns(left, right, row_counts) for left, right in pairs]
    return Schema((*columns, *make_calendar_columns(columns)), first.has_names)


def _merge_columns(first: Column, second: Column, row_counts: tuple[int, int]) -> Column:
    if "identifier" in (first.kind, second.kind):
        return Column(first.name, "identifier")
    missing_count = first.missing_count + second.missing_count
    for column, other, row_count in zip((first, second), (second, first), row_counts):
        if column.missing_count == row_count:  # that chunk does not show the type
            return replace(other, missing_count=missing_count)
    if first.kind != second.kind or (
        first.kind == "ordered" and first.categories != second.categories
    ):
        raise ValueError(
            f"Column {first.name!r} is {first.kind} in one chunk and {second.kind} in another, or "
            "its order differs. Give it the same type in every chunk, or drop it."
        )
    counts = Counter(dict(zip(first.categories, first.category_row_counts)))
    counts.update(dict(zip(second.categories, second.category_row_counts)))
    categories = tuple(sorted(counts) if first.kind == "categorical" else counts)
    return replace(
        first,
        categories=categories,
        category_row_counts=tuple(counts[category] for category in categories),
        missing_count=missing_count,
        is_integer=first.is_integer and second.is_integer,
        is_nonnegative=first.is_nonnegative and second.is_nonnegative,
        text_format=_merge_formats(first.name, first.text_format, second.text_format),
    )


def _merge_formats(
    name: str, first: TextFormat | None, second: TextFormat | None
) -> TextFormat | None:
    if first is None or second is None:
        return first or second
    decimal = first.decimal or second.decimal
    is_same = (first.unit, first.date_format) == (second.unit, second.date_format)
    # Windows of 100 years that overlap by less than half put two-digit years in other centuries.
    if not is_same or second.decimal not in ("", decimal) or (
        abs(first.first_year - second.first_year) > 50
    ):  # fmt: skip
        raise ValueError(
            f"The text of column {name!r} has another format in one chunk than in another. "
            "Convert the column to numbers or dates first."
        )
    return replace(first, decimal=decimal)


def drop_identifiers(schema: Schema, n_rows: int, min_categories: int) -> Schema:
    """Leave out each near-unique column that has at least `min_categories` categories so far."""

    def is_identifier(column: Column) -> bool:
        count = len(column.category_row_counts)
        return count >= min_categories and is_near_unique(count, n_rows - column.missing_count)

    columns = (Column(c.name, "identifier") if is_identifier(c) else c for c in schema.columns)
    return replace(schema, columns=tuple(columns))


def finalize_schema(schema: Schema, sample: FloatArray) -> Schema:
    """Return the schema that a model may hold, from the merged schema of all chunks.

    Rare categories are pooled by their exact counts. Integer ids and calendar features are
    judged on `sample`, which holds some or all of the rows, encoded by `schema`.
    """
    columns = []
    for index, column in enumerate(schema.input_columns):
        if is_integer_identifier(column, sample[:, index]):
            column = Column(column.name, "identifier")
        columns.append(pool_rare_categories(column) if column.categories else column)
    calendar = select_calendar_columns(schema.columns[len(columns) :], sample)
    return Schema((*columns, *calendar), schema.has_names)


def remove_calendar_features(
    schema: Schema, X: FloatArray, source_indices: Collection[int]
) -> tuple[Schema, FloatArray]:
    """Return a schema and its matrix without the calendar features of some input columns."""
    columns = tuple(c for c in schema.columns if c.source_index not in source_indices)
    reduced = replace(schema, columns=columns)
    return reduced, recode_matrix(X, schema, reduced)


def match_features(old: Schema, new: Schema) -> dict[int, int]:
    """Map the index of each used feature of `new` to that of the feature of `old` that holds it.

    A chunk without any date has no calendar features; its date column, all missing, stands in.
    """
    indices = {name: index for index, name in enumerate(old.names)}
    return {
        index: indices.get(column.name, column.source_index)
        for index, column in enumerate(new.columns)
        if column.is_used
    }


def recode_matrix(X: FloatArray, old: Schema, new: Schema) -> FloatArray:
    """Return a matrix encoded by `old` as `new`, which was merged or finalized from it, would."""
    if old.names == new.names and all(
        (before.categories, before.is_used) == (after.categories, after.is_used)
        for before, after in zip(old.columns, new.columns)
    ):
        return X
    recoded = np.zeros((len(X), len(new.columns)), order="F")
    for index, old_index in match_features(old, new).items():
        values, column = X[:, old_index], new.columns[index]
        if column.categories:
            codes = np.array([*map_category_codes(old.columns[old_index], column), np.nan])
            values = codes[np.nan_to_num(values, nan=-1).astype(np.int64)]
        recoded[:, index] = values
    return recoded
