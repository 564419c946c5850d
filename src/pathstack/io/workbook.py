"""Reading Excel and OpenDocument workbooks. A typed cell keeps its type."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
lazy import python_calamine as calamine

from pathstack.io.chunks import MAX_CHUNK_CELLS, MIXED_TYPE, RawChunk
from pathstack.io.layout import (
    HEADER_SEARCH_RECORDS,
    Record,
    find_header,
    format_header_field,
    infer_layout,
)
from pathstack.io.names import normalize_name
from pathstack.utils.arrays import iter_slices
from pathstack.utils.messages import format_count, format_names, suggest_names

_FIELD_BY_CELL_TYPE = frozendict(
    {
        float: "number",
        int: "number",
        datetime.date: "date",
        datetime.datetime: "date",
        bool: "boolean",
        str: "text",
    }
)
_MAX_EXACT_INTEGER = 2**53


def read_workbook(
    file: str, sheet_name: str | None, expected_names: Sequence[str] | None, notes: list[str]
) -> Iterator[RawChunk]:
    """Yield the rows of the sheet `sheet_name`, or of the one whose header matches best."""
    try:
        with open(file, "rb") as stream:
            workbook = calamine.CalamineWorkbook.from_filelike(stream)
        if sheet_name is None:
            sheet_name = _select_sheet(workbook, file, expected_names or (), notes)
        elif sheet_name not in workbook.sheet_names:
            hint = suggest_names(sheet_name, workbook.sheet_names)
            raise ValueError(f"{file} has no sheet {sheet_name!r}. {hint}")
        has_merged_ranges = not file.lower().endswith(".ods")
        sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=has_merged_ranges)
        records = _read_records(sheet)
    except calamine.CalamineError as error:
        raise ValueError(f"{file} is not a readable workbook ({error}). Save it again.") from None
    if has_merged_ranges and records:
        _fill_merged_cells(records, sheet, expected_names)
    layout = infer_layout(file, records[:HEADER_SEARCH_RECORDS], expected_names, notes, "row")
    rows = list(layout.iter_rows(records[layout.skipped_records :]))
    columns = []
    for name, cells in zip(layout.names, zip(*(row.fields for row in rows))):
        if note := _describe_error_cells(name, cells):
            notes.append(note)
        columns.append(_build_column(cells))
    lines = np.array([row.line for row in rows], dtype=np.int64)
    table = RawChunk(file, layout.names, columns, lines, "row", expected_rows=len(rows))
    yield from map(table.slice_rows, iter_slices(len(rows), MAX_CHUNK_CELLS // len(layout.names)))


def _read_records(sheet: Any, max_rows: int | None = None) -> list[Record]:
    first_row = sheet.start[0] + 1 if sheet.start else 1
    rows = sheet.to_python(nrows=max_rows, preserve_errors=True)
    return [Record(line, cells) for line, cells in enumerate(rows, first_row)]


def _select_sheet(workbook: Any, file: str, expected_names: Sequence[str], notes: list[str]) -> str:
    """Return the sheet with most expected names. A visible sheet wins a tie with a hidden one."""
    visibility = calamine.SheetVisibleEnum
    sheets = [
        sheet
        for sheet in workbook.sheets_metadata
        if sheet.visible != visibility.VeryHidden and sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    if len(sheets) == 1:
        return str(sheets[0].name)
    scores = {}
    for sheet in sheets:
        cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        if head := _read_records(cells, HEADER_SEARCH_RECORDS):
            index, match_count = find_header(head, expected_names)
            has_data = _has_data_below(head[index:], expected_names)
            scores[sheet.name] = match_count, has_data, sheet.visible == visibility.Visible
    if not scores:
        raise ValueError(f"{file} is empty.")
    names = [name for name, score in scores.items() if score == max(scores.values())]
    if len(names) > 1:
        raise ValueError(f"{file} has the sheets {format_names(names)}. Choose one with --sheet.")
    notes.append(f"Used the sheet {names[0]!r}.")
    return str(names[0])


def _has_data_below(records: Sequence[Record], expected_names: Sequence[str]) -> bool:
    """Tell a header from a row of a data dictionary, where only more names follow a name."""
    keys = set(map(normalize_name, expected_names))
    for name, *cells in zip(*(record.fields for record in records)):
        if normalize_name(format_header_field(name)) in keys:
            values = [cell for cell in cells if cell != ""]
            if len({value for value in values if isinstance(value, str)}) < len(values):
                return True
    return False


def _fill_merged_cells(
    records: list[Record], sheet: Any, expected_names: Sequence[str] | None
) -> None:
    """Copy the value of each merged range to its cells, in the header and below it."""
    (top, left), width = sheet.start, len(records[0].fields)
    ranges = []
    for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges:
        rows = range(first_row - top, min(last_row - top + 1, len(records)))
        columns = range(first_column - left, min(last_column - left + 1, width))
        if rows and columns and min(rows[0], columns[0]) >= 0:
            fields = records[rows[0]].fields
            value, fields[columns[0]] = fields[columns[0]], ""
            # A name merged down a two-row header belongs to the lower row.
            records[rows[-1]].fields[columns[0]] = value
            ranges.append((rows, columns, value))
    start = 0
    if expected_names is not None:
        start = find_header(records[:HEADER_SEARCH_RECORDS], expected_names).record_index
    for rows, columns, value in ranges:
        if len(columns) < width:  # a range across the whole table is a title or a footnote
            for row in range(max(rows.start, start), rows.stop):
                records[row].fields[columns.start : columns.stop] = [value] * len(columns)


def _describe_error_cells(name: str, cells: Sequence[Any]) -> str:
    errors = Counter(cell.value for cell in cells if type(cell) is calamine.CellError)
    if not errors:
        return ""
    return (
        f"Column {name!r} has {format_count(errors.total(), 'error cell')} "
        f"({', '.join(sorted(errors))}), read as missing."
    )


def _convert_cell(cell: Any) -> Any:
    """Return a value of a type in `_FIELD_BY_CELL_TYPE`, or None for an empty or error cell."""
    match cell:
        case "" | calamine.CellError():
            return None
        case datetime.timedelta():
            return cell.total_seconds()
        case datetime.time():
            return cell.isoformat()
    return cell


def _build_column(cells: Sequence[Any]) -> Any:
    values = [cell if type(cell) is float else _convert_cell(cell) for cell in cells]
    cell_types = set(map(type, values)) - {type(None)}
    if cell_types == {datetime.date}:
        return pa.array(values, pa.date32())
    if datetime.date in cell_types:
        values = [_add_midnight(value) for value in values]
    fields = {_FIELD_BY_CELL_TYPE[cell_type] for cell_type in cell_types} or {"text"}
    if len(fields) > 1:
        rows = [
            None if value is None else {_FIELD_BY_CELL_TYPE[type(value)]: value} for value in values
        ]
        return pa.array(rows, MIXED_TYPE)
    if fields == {"number"} and all(value is None or _is_exact_integer(value) for value in values):
        return pa.array([None if value is None else int(value) for value in values], pa.int64())
    return pa.array(values, MIXED_TYPE.field(fields.pop()).type)


def _add_midnight(value: Any) -> Any:
    if type(value) is datetime.date:
        return datetime.datetime.combine(value, datetime.time.min)
    return value


def _is_exact_integer(value: float) -> bool:
    return value.is_integer() and abs(value) <= _MAX_EXACT_INTEGER
