"""Conversion of the text in a user's table to numbers, dates or booleans."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from pathstack.data.column import Column, TextFormat
from pathstack.data.labels import format_label
from pathstack.data.table import Table, describe_row
from pathstack.data.type_inference import (
    MIN_TYPED_SHARE,
    SAMPLE_CELLS,
    AmbiguousTextError,
    describe_invalid_cells,
    detect_decimal_marks,
    detect_unit,
    infer_kind,
    mask_missing,
    mask_values,
    may_be_typed,
    parse_text,
    resolve_date_format,
    resolve_decimal_mark,
)
from pathstack.data.values import (
    CategoricalValues,
    convert_cells,
    convert_to_seconds,
    get_cell_kind,
)
from pathstack.utils.arrays import FloatArray


def infer_text_kind(values: CategoricalValues, name: str) -> str:
    """Return "numeric", "boolean", "date" or "text" for strings, or for objects of mixed types."""
    if not may_be_typed(list(map(format_label, values.labels[:200]))):
        return "text"
    codes = values.codes[values.codes >= 0]
    sample = [values.labels[code] for code in codes[:: len(codes) // SAMPLE_CELLS + 1].tolist()]
    text = _to_arrow(list(map(format_label, sample)))
    if all(get_cell_kind(cell) == "text" for cell in sample):
        return infer_kind(text, name, is_typed=True)
    kind = infer_kind(text, name)  # some cells are typed, so the digits among them are not codes
    if kind == "numeric":
        text = mask_missing(text).drop_null()
        invalid_count = pc.match_substring_regex(text, r"\d").false_count
        return kind if len(text) - invalid_count >= MIN_TYPED_SHARE * len(text) else "text"
    return kind


def convert_text(
    values: CategoricalValues, column: Column, table: Table, *, is_training: bool = False
) -> tuple[FloatArray, TextFormat | None]:
    """Return the cells as values of `column.kind`, and the format that their text has.

    Only strings are parsed. Other objects keep their own value.
    """
    labels, kind = values.labels, column.kind
    text = _to_arrow([label if isinstance(label, str) else None for label in labels])
    stored = column.text_format
    unit = detect_unit(text) if is_training and kind == "numeric" else stored.unit if stored else ""
    text = mask_missing(text, unit)
    if column.missing_markers:
        text = mask_values(text, column.missing_markers)
    try:
        text_format = _resolve_format(text, column, unit, table)
    except AmbiguousTextError as error:
        row = int(np.argmax(values.codes == error.index))
        converter = "to_numeric"
        if kind == "date":
            converter = f"to_datetime and format={error.formats[0]!r} or {error.formats[1]!r}"
        raise ValueError(
            f"{labels[error.index]!r} in column {column.name!r}, {describe_row(table.source, row)}"
            f", has two readings. Convert the column first, for example with pandas.{converter}."
        ) from None

    parsed = parse_text(text, kind, text_format)
    if kind == "date":
        result = convert_to_seconds(parsed.to_numpy(zero_copy_only=False))
    else:
        result = parsed.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    is_invalid = np.isnan(result) & text.is_valid().to_numpy(zero_copy_only=False)
    for index, label in enumerate(labels):
        if not isinstance(label, str):
            cell_kind = get_cell_kind(label)
            is_invalid[index] = cell_kind == "text" or (cell_kind == "date") != (kind == "date")
            result[index] = np.nan if is_invalid[index] else convert_cells([label], cell_kind)[0]

    if is_invalid.any() and len(rows := np.flatnonzero(values.map_labels(is_invalid) == 1)):
        problem = describe_invalid_cells(
            kind, text_format, labels[values.codes[rows[0]]], len(rows)
        )
        alternative = ", or give the column a categorical dtype" if is_training else ""
        raise ValueError(
            f"In {describe_row(table.source, int(rows[0]))}, column {column.name!r} {problem}. "
            f"Correct such cells or replace them with None{alternative}."
        )
    return values.map_labels(result), None if kind == "boolean" else text_format


def _resolve_format(text: Any, column: Column, unit: str, table: Table) -> TextFormat:
    if column.kind == "date":
        return resolve_date_format(text, column.text_format, None)
    if column.kind == "boolean":
        return TextFormat()

    def get_table_marks() -> set[str]:
        columns = map(table.read_values, range(table.n_columns))
        return detect_decimal_marks(
            _to_arrow([label for label in values.labels if isinstance(label, str)])
            for values in columns
            if isinstance(values, CategoricalValues)
        )

    stored = column.text_format.decimal if column.text_format else ""
    return TextFormat(resolve_decimal_mark(text, unit, stored, get_table_marks, "."), unit)


def _to_arrow(labels: Sequence[str | None]) -> Any:
    return pa.array([label and label.strip() for label in labels], pa.string())
