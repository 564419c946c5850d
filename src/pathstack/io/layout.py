"""Locating the table in a text file or a sheet: its header, and which records are its rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pathstack.io.names import clean_name, normalize_name
from pathstack.utils.messages import format_count, format_names

HEADER_SEARCH_RECORDS = 60


class Record(NamedTuple):
    """The fields that start on a line. They are strings, or the typed cells of a sheet."""

    line: int
    fields: list[Any]


class HeaderMatch(NamedTuple):
    """The index of the header among the records, and how many expected names it contains."""

    record_index: int
    match_count: int


def count_filled(fields: Sequence[Any]) -> int:
    return sum(bool(str(value).strip()) for value in fields)


def format_header_field(value: Any) -> str:
    """Return a header field as text. A sheet stores the name 2024 as the number 2024.0."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def find_header(records: Sequence[Record], expected_names: Sequence[str]) -> HeaderMatch:
    """Find the record with most of `expected_names`.

    Ties go to the first record that fills over half of the columns, which a title does not.
    """
    keys = set(map(normalize_name, expected_names))
    max_width = max((len(record.fields) for record in records), default=0)
    match_counts, filled_counts = [], []
    for index, (_, fields) in enumerate(records):
        names = map(normalize_name, map(format_header_field, fields))
        match_counts.append(len(keys.intersection(names)))
        filled_counts.append(count_filled(fields))
        if match_counts[-1] == len(keys) and 2 * filled_counts[-1] > max_width:
            return HeaderMatch(index, len(keys))  # no later record can score higher
    if not records:
        return HeaderMatch(0, 0)
    is_filled = [2 * count > max(filled_counts) for count in filled_counts]
    index = max(range(len(records)), key=lambda index: (match_counts[index], is_filled[index]))
    return HeaderMatch(index, match_counts[index])


@dataclass
class Layout:
    """The columns of one file, and the rules by which its records become rows.

    Attributes
    ----------
    header : list of str or None
        The header's fields as written, or None if the file has no header.
    skipped_records : int
        The number of records before the first row.
    notes : list of str
        Receives a sentence for the skipped title lines and for each repeated header.
    """

    file: str
    names: tuple[str, ...]
    header: list[str] | None
    skipped_records: int
    notes: list[str]
    unit: str
    _pending_title: Record | None = field(default=None, init=False)

    def iter_rows(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield the records that are rows, each with one field per column."""
        width = len(self.names)
        min_width = max((index + 1 for index, name in enumerate(self.names) if name), default=1)
        for record in records:
            line, fields = record
            if width > 1 and len(fields) < 2 and not count_filled(fields):
                continue
            if self._is_repeated_header(fields):
                self.notes.append(f"Skipped a repeated header, on {self.unit} {line}.")
                self._pending_title = None
                continue
            self.check_pending_title()
            if len(fields) == 1 < min_width:
                self._pending_title = record
            elif len(fields) == width:
                yield record
            elif count_filled(fields[width:]) or (len(fields) < min_width and count_filled(fields)):
                raise self._make_ragged_error(record)
            else:
                yield Record(line, (fields + [""] * width)[:width])

    def check_pending_title(self) -> None:
        """Raise if a record of one field was not the title of a repeated header."""
        if self._pending_title:
            raise self._make_ragged_error(self._pending_title)

    def _is_repeated_header(self, fields: list[Any]) -> bool:
        header = self.header or []
        if len(fields) != len(header) or len(header) < 2 or str(fields[1]).strip() != header[1]:
            return False
        return [str(value).strip().lstrip("\ufeff") for value in fields] == header

    def _make_ragged_error(self, record: Record) -> ValueError:
        field_count, width = len(record.fields), len(self.names)
        if field_count < width:
            consequence = f"{self.names[field_count]!r} has no value"
        else:
            consequence = f"there are values after {self.names[-1]!r}"
        values = format_names([str(value)[:30] for value in record.fields], 30)
        return ValueError(
            f"{self.file}, {self.unit} {record.line}: it has {format_count(field_count, 'field')} "
            f"and the table has {width}, so {consequence}: {values}. Fix that {self.unit}, or "
            "check --delimiter."
        )


def infer_layout(
    file: str,
    head: list[Record],
    expected_names: Sequence[str] | None,
    notes: list[str],
    unit: str = "line",
) -> Layout:
    """Infer the layout from `head`, the first records. `expected_names=None` means no header."""
    if not any(count_filled(record.fields) for record in head):
        raise ValueError(f"{file} is empty.")
    if expected_names is None:
        start = find_header(head, ()).record_index if len(head[0].fields) <= 1 else 0
        names = tuple(f"x{index}" for index in range(len(head[start].fields)))
        return Layout(file, names, None, start, notes, unit)
    index = find_header(head, expected_names).record_index
    if title_count := sum(bool(count_filled(record.fields)) for record in head[:index]):
        notes.append(f"Skipped {format_count(title_count, unit)} above the header.")
    header = [format_header_field(value) for value in head[index].fields]
    names = tuple(map(clean_name, header))
    if _has_unnamed_row_numbers(head[index + 1 :], len(names)):
        names = ("", *names)
    return Layout(file, names, header, index + 1, notes, unit)


def _has_unnamed_row_numbers(body: Sequence[Record], header_width: int) -> bool:
    """Detect R's `write.table`, whose header has no field for the row numbers."""
    rows = [record.fields for record in body if any(record.fields)]
    is_numbered = all(
        len(fields) == header_width + 1 and fields[0].isdigit() and fields[-1].strip()
        for fields in rows
    )
    return is_numbered and len({fields[0] for fields in rows}) == len(rows) > 2
