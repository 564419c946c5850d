"""Finding the total and subtotal rows of a report, which are not observations."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pathstack.io.chunks import MIXED_TYPE, RawChunk
from pathstack.utils.arrays import BoolArray, FloatArray

_LABEL = (
    r"(?i)(^|\PL)((sub-?|zwischen|gesamt)?(total[es]?|totaal|summe|sum|summa|suma|somme|somma)"
    r"|(ins)?gesamt(ergebnis)?|totaux|итого|всего)(\PL|$)|[合小总總][计計]"
)
_LABELLED_TOLERANCE = 1e-3  # relative; the rows of a report are often rounded
_UNLABELLED_TOLERANCE = 1e-6
_MAX_AGGREGATION_LEVELS = 8


def find_labelled_rows(chunk: RawChunk) -> BoolArray:
    """Return a mask of the rows with a word such as "Total" in the first or a text column."""
    mask = np.zeros(chunk.row_count, dtype=bool)
    for index, column in enumerate(chunk.columns):
        text = column.field("text") if column.type == MIXED_TYPE else column
        if text.type not in (pa.string(), pa.large_string()):
            continue
        if index == 0 or text is not column or _starts_with_words(text):
            values = text.unique()
            labels = values.filter(pc.match_substring_regex(values, _LABEL))
            if len(labels):
                mask |= pc.is_in(text, labels).to_numpy(zero_copy_only=False)
    return mask


def _starts_with_words(text: Any) -> bool:
    return any(value and value.lstrip()[:1].isalpha() for value in text[:20].to_pylist())


def find_total_rows(
    values: FloatArray, is_labelled: BoolArray, previous_sums: FloatArray
) -> BoolArray:
    """Return a mask of the rows that equal a sum of other rows.

    Parameters
    ----------
    values : ndarray of shape (n_rows, n_columns)
        Numeric columns, with NaN for a missing value. The first is the target.
    is_labelled : ndarray of shape (n_rows,)
        The result of `find_labelled_rows`. An unlabelled row needs stronger evidence.
    previous_sums : ndarray of shape (n_columns,)
        The column sums over the file's earlier chunks.
    """
    values = np.where(np.isinf(values), np.nan, values)
    mask = np.zeros(len(values), dtype=bool)
    if is_labelled.any():
        mask[is_labelled] = _match_labelled_rows(np.nan_to_num(values), is_labelled, previous_sums)
    for step in (1, -1):  # totals below their rows, then above them
        rows = np.flatnonzero(~mask)[::step]
        mask[
            rows[
                _match_running_sums(values[rows], previous_sums if step == 1 else 0 * previous_sums)
            ]
        ] = True
    return mask


def _is_sum(values: FloatArray, sums: FloatArray, tolerance: float) -> BoolArray:
    return (np.abs(values - sums) <= tolerance * np.abs(sums)) & (sums != 0)


def _match_labelled_rows(
    values: FloatArray, is_labelled: BoolArray, previous_sums: FloatArray
) -> BoolArray:
    """Return, for each labelled row, whether it is a total rather than a category named Total."""
    candidates = values[is_labelled]
    cumulative = np.cumsum(np.where(is_labelled[:, None], 0.0, values), axis=0)
    grand_total = cumulative[-1] + previous_sums
    # Complete levels of subtotals add up to a multiple of the grand total, wherever they stand.
    levels = np.arange(1, min(len(candidates), _MAX_AGGREGATION_LEVELS) + 1)[:, None]
    is_multiple = _is_sum(candidates.sum(axis=0), levels * grand_total, _LABELLED_TOLERANCE)
    # A labelled row can also sum the run of unlabelled rows above it or below it.
    bounds = np.vstack([-previous_sums, cumulative[is_labelled], cumulative[-1]])
    run_sums = np.diff(bounds, axis=0)
    is_long_run = np.diff([-1, *np.flatnonzero(is_labelled), len(values)])[:, None] > 2
    is_grand_total = _is_sum(candidates, grand_total, _LABELLED_TOLERANCE)
    match_fractions = [
        np.mean(
            is_grand_total
            | (_is_sum(candidates, run_sums[side], _LABELLED_TOLERANCE) & is_long_run[side]),
            axis=0,
        )
        for side in (slice(-1), slice(1, None))
    ]
    filled_count = int(np.count_nonzero(candidates.any(axis=0)))
    if np.max(match_fractions) > 0.5 or 2 * is_multiple.sum(axis=1).max() >= max(filled_count, 1):
        return np.ones(len(candidates), dtype=bool)
    return is_grand_total[:, 0]


def _match_running_sums(values: FloatArray, previous_sums: FloatArray) -> list[int]:
    """Return the rows that sum all rows above them, or those since the previous such row.

    The target must match, and so must a second column if the row has one. The row must also be
    over twice as large as each summed row, which rules out coincidences among small integers.
    """
    target = np.nan_to_num(values[:, 0])
    sums_above = np.cumsum(target) - target
    total_rows: list[int] = []
    start, earlier_sums = 0, previous_sums
    while start < len(values):
        run_sums = sums_above[start:] - sums_above[start]
        is_match = _is_sum(target[start:], run_sums, _UNLABELLED_TOLERANCE)
        is_match |= _is_sum(target[start:], run_sums + earlier_sums[0], _UNLABELLED_TOLERANCE)
        for row in start + np.flatnonzero(is_match)[:100]:
            run = np.nan_to_num(values[start:row])
            sums = run.sum(axis=0)
            is_equal = _is_sum(values[row], sums, _UNLABELLED_TOLERANCE)
            is_equal |= _is_sum(values[row], sums + earlier_sums, _UNLABELLED_TOLERANCE)
            is_large = np.abs(values[row]) > 2 * np.abs(run).max(axis=0, initial=0.0)
            min_matches = min(2, np.count_nonzero(~np.isnan(values[row])))
            if (is_equal & is_large).sum() >= min_matches:
                total_rows.append(int(row))
                start, earlier_sums = int(row) + 1, earlier_sums + sums
                break
        else:
            break
    return total_rows
