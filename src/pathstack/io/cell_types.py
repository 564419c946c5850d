"""What the raw cells of a chunk show about their column's type and missing values."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pathstack.data.type_inference import infer_kind
from pathstack.io.chunks import MIXED_TYPE, format_as_text

MIXED_FIELDS = frozendict({"numeric": "number", "date": "date", "boolean": "boolean"})


def get_majority_kind(cells: Any, text: Any) -> str:
    """Return the kind of the typed cells that are half of a mixed column or more, or else ""."""
    if cells.type == MIXED_TYPE:
        for kind, field_name in MIXED_FIELDS.items():
            typed_count = len(cells) - cells.field(field_name).null_count
            if 2 * typed_count >= len(text) - text.null_count:
                return kind
    return ""


def get_text(cells: Any) -> Any:
    """Return the cells that are text, as a string array; None if the type has none."""
    if cells.type == MIXED_TYPE:
        return cells.field("text")
    is_text = "string" in str(cells.type) or pa.types.is_time(cells.type)
    return cells.cast(pa.string()) if is_text else None


def is_na_category(name: str, text: Any, columns: Mapping[str, Any]) -> bool:
    """Whether NA, which `text` has as null, is a category of the column `name`.

    It is if the column also has empty cells. Otherwise it is not if NA occurs among numbers, and
    is if the file has empty cells or if the other categories are two-letter codes.
    """
    cells = {key: format_as_text(column) for key, column in columns.items()}

    def has_empty_cells(column: Any) -> bool:
        return bool(column.null_count or pc.equal(column, "").true_count)

    def has_na_among_numbers(column: Any) -> bool:
        return bool(pc.equal(column, "NA").true_count) and infer_kind(column) != "text"

    if has_empty_cells(cells[name]):
        return True
    if any(map(has_na_among_numbers, cells.values())):
        return False
    is_codes = pc.match_substring_regex(text, "^[A-Z]{2}$").false_count == 0
    return is_codes or any(map(has_empty_cells, cells.values()))
