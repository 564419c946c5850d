"""Encoding of one input column as float64: at fit, which also describes it, and at prediction."""

from collections import Counter
from dataclasses import replace

import numpy as np

from pathstack.data.column import Column
from pathstack.data.identifiers import map_category_codes, pool_rare_categories
from pathstack.data.table import Table
from pathstack.data.text_conversion import convert_text, infer_text_kind
from pathstack.data.values import CategoricalValues, NumericValues, to_categorical
from pathstack.utils.arrays import FloatArray

UNSEEN_CATEGORY = "unseen category"
RARE_OR_UNSEEN_CATEGORY = "rare or unseen category"
MISSING_VALUE = "missing value"

UnseenCounts = Counter[tuple[str, str]]  # the rows, by column name and by what training lacked


def fit_column(name: str, table: Table, index: int, *, is_chunk: bool) -> tuple[Column, FloatArray]:
    """Return the description of a training column, and its encoded values."""
    values = table.read_values(index)
    if isinstance(values, NumericValues):
        if values.kind == "duration":
            return Column(name, is_duration=True), values.values
        return Column(name, values.kind), values.values
    if not (values.codes >= 0).any():
        if is_chunk:  # a later chunk may show the type
            return Column(name), np.full(table.n_rows, np.nan)
        return Column(name, "empty"), np.zeros(table.n_rows)
    if values.kind == "text" and (kind := infer_text_kind(values, name)) != "text":
        encoded, text_format = convert_text(values, Column(name, kind), table, is_training=True)
        return Column(name, kind, text_format=text_format), encoded
    return _fit_categories(name, to_categorical(values), is_chunk)


def _fit_categories(
    name: str, values: CategoricalValues, is_chunk: bool
) -> tuple[Column, FloatArray]:
    counts: Counter[str] = Counter()
    for label, count in zip(values.labels, values.count_rows().tolist()):
        if count or values.kind == "ordered":
            counts[label] += count  # labels that differed only in type or in Unicode form merge
    kind = "ordered" if values.kind == "ordered" else "categorical"
    categories = tuple(sorted(counts) if is_chunk and kind == "categorical" else counts)
    column = Column(
        name, kind, categories, category_row_counts=tuple(counts[c] for c in categories)
    )
    if not is_chunk:
        column = pool_rare_categories(column)
    if not column.is_used:
        return column, np.zeros(len(values.codes))
    labelled = replace(column, categories=tuple(values.labels))
    return column, values.map_labels(map_category_codes(labelled, column))


def encode_column(
    column: Column, table: Table, index: int, unseen_counts: UnseenCounts
) -> FloatArray:
    """Return the encoded values of new rows, and count their unseen categories."""
    values = table.read_values(index)
    if column.categories:
        return _encode_categories(column, to_categorical(values), unseen_counts)
    if isinstance(values, CategoricalValues):
        encoded = convert_text(values, column, table)[0]
    else:
        encoded = _check_numbers(column, values)
    if column.missing_numbers:
        return np.where(np.isin(encoded, column.missing_numbers), np.nan, encoded)
    return encoded


def _check_numbers(column: Column, values: NumericValues) -> FloatArray:
    if (values.kind == "date") != (column.kind == "date") and not np.isnan(values.values).all():
        raise ValueError(
            f"Column {column.name!r} was {column.kind} in training but is {values.kind} here. "
            "Convert it to the type that it had."
        )
    if column.is_percentage:
        check_fractions(column.name, values.values)
    return values.values


def check_fractions(name: str, values: FloatArray) -> None:
    """Refuse numbers that look like percentage points, for a column that had text such as 12%."""
    magnitudes = np.abs(values[~np.isnan(values)])
    if 2 * np.count_nonzero(magnitudes > 1) > len(magnitudes):
        raise ValueError(
            f"Column {name!r} had percentages in training, where 12% is 0.12, but contains the "
            f"number {magnitudes.max():g}. Pass fractions, or text with a % sign."
        )


def _encode_categories(
    column: Column, values: CategoricalValues, unseen_counts: UnseenCounts
) -> FloatArray:
    unseen_code = len(column.categories)
    codes = [
        np.nan if label.strip() in column.missing_markers else column.get_code(label)
        for label in values.labels
    ]
    encoded = values.map_labels(codes)
    if unseen_code not in codes:
        return encoded
    is_unseen = encoded == unseen_code
    unseen_count = int(np.count_nonzero(is_unseen))
    description = RARE_OR_UNSEEN_CATEGORY if column.pooled_count else UNSEEN_CATEGORY
    unseen_counts[column.name, description] += unseen_count
    if column.pools_unseen:
        encoded[is_unseen] = unseen_code - 1
    elif column.kind == "ordered":
        encoded[is_unseen] = np.nan
        if not column.missing_count:  # these rows must not be counted again as missing
            unseen_counts[column.name, MISSING_VALUE] -= unseen_count
    return encoded
