"""Keeping identifiers out of a model: id columns are left out, and rare categories lose names."""

import re
from dataclasses import replace

import numpy as np

from pathstack.data.column import POOLED_CATEGORY, Column
from pathstack.utils.arrays import FloatArray

MIN_IDENTIFIER_VALUES = 20  # fewer distinct values do not show that a column is an identifier

_MIN_CATEGORY_ROWS = 2
_MIN_NEAR_UNIQUE_CATEGORY_ROWS = 5  # there, a value that repeats is one record entered again
_ID_NAME = re.compile(
    r"(.* )?(id|uid|idx)|id .*|index|level 0|unnamed 0|obs|no|serial"
    r"|(row|record|case|obs|serial|s) ?(id|no|num|number)|row ?(names?|index)?"
)


def is_near_unique(distinct_count: int, row_count: int) -> bool:
    return distinct_count >= MIN_IDENTIFIER_VALUES and 2 * distinct_count >= row_count


def is_named_like_id(name: str) -> bool:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)
    return bool(_ID_NAME.fullmatch(" ".join(words).lower()))


def is_integer_identifier(column: Column, values: FloatArray) -> bool:
    """Whether a column of integers is named like an id and is distinct in every row."""
    if not column.is_integer or column.is_duration or len(values) < MIN_IDENTIFIER_VALUES:
        return False
    if not is_named_like_id(column.name):
        return False
    values = values[~np.isnan(values)]
    is_rounded = bool((np.abs(values) >= 2**53).any())  # float64 merges ids of this size
    return len(values) >= MIN_IDENTIFIER_VALUES and (
        is_rounded or len(np.unique(values)) == len(values)
    )


def pool_rare_categories(column: Column) -> Column:
    """Return a column with `category_row_counts` as a model may hold it.

    Rare categories become one, and the others are sorted. If all are rare, the column is an
    identifier. Ordered categories are a declared scale, and stay unless they are near-unique.
    """
    counts = np.array(column.category_row_counts)
    row_count = int(counts.sum())
    is_id_like = is_near_unique(int(np.count_nonzero(counts)), row_count)
    if column.kind == "ordered" and not is_id_like:
        return replace(column, category_row_counts=())
    is_named = counts >= (_MIN_NEAR_UNIQUE_CATEGORY_ROWS if is_id_like else _MIN_CATEGORY_ROWS)
    if not is_named.any():
        return Column(column.name, "identifier")
    if not is_named.all() and POOLED_CATEGORY in column.categories:
        is_named[column.categories.index(POOLED_CATEGORY)] = False
    named = sorted(column.categories[code] for code in np.flatnonzero(is_named).tolist())
    pooled_count = row_count - int(counts[is_named].sum())
    categories = (*named, POOLED_CATEGORY) if pooled_count else tuple(named)
    return Column(
        column.name, "categorical", categories, column.missing_count, pooled_count=pooled_count
    )


def map_category_codes(old: Column, new: Column) -> list[int]:
    """Return the code in `new` of each category of `old`: its own, or else the pooled one's."""
    pooled_code = len(new.categories) - 1
    return [new.codes.get(category, pooled_code) for category in old.categories]
