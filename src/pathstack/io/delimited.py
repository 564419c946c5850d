"""Reading delimited text. The csv module defines the result; Arrow reads regular blocks faster."""

import codecs
import csv
import gzip
import io
import os
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pathstack.io.chunks import RawChunk
from pathstack.io.layout import (
    HEADER_SEARCH_RECORDS,
    Layout,
    Record,
    count_filled,
    find_header,
    infer_layout,
)
from pathstack.io.options import ReadOptions

BLOCK_CHARACTERS = 2**24
_MAX_FIELD_CHARACTERS = 2**22
_WHITESPACE = " "  # as a delimiter: any run of spaces and tabs
_DELIMITERS = ("\t", ";", ",", "|", _WHITESPACE)  # ties go to the earlier one
_DELIMITER_ALIASES = frozendict({"tab": "\t", "\\t": "\t", "space": _WHITESPACE})


def read_delimited(
    file: str, options: ReadOptions, expected_names: Sequence[str] | None, notes: list[str]
) -> Iterator[RawChunk]:
    """Yield the rows of a text file, a gzipped one or standard input ("-"), as strings."""
    delimiter, encoding = _resolve_delimiter(options.delimiter), _resolve_encoding(options.encoding)
    name = "standard input" if file == "-" else file
    try:
        with sys.stdin.buffer if file == "-" else open(file, "rb") as raw:
            binary: Any = gzip.open(raw) if file.lower().endswith(".gz") else raw  # noqa: SIM115
            with io.TextIOWrapper(binary, encoding) as stream:
                text = _read_block(stream)
                # The first block's share of the file gives an estimate of the row count.
                is_sized = file != "-" and raw.seekable()
                scale = os.path.getsize(file) / max(raw.tell(), 1) if is_sized else 0
                expected_rows = round(scale * text.count("\n"))
                for chunk in _parse_blocks(text, stream, name, delimiter, expected_names, notes):
                    yield replace(chunk, expected_rows=expected_rows)
    except UnicodeError:
        raise ValueError(
            f"{name} is not {options.encoding} text. Name its encoding with --encoding, such as "
            "cp1252 (Excel's CSV on Windows) or utf-16."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{name} is corrupt or truncated ({error}). Copy it again.") from None


def _resolve_delimiter(option: str | None) -> str | None:
    if option is None:
        return None
    delimiter = _DELIMITER_ALIASES.get(option, option)
    if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
        raise ValueError(f"--delimiter must be one ASCII character, tab or space; got {option!r}.")
    return delimiter


def _resolve_encoding(option: str) -> str:
    try:
        "".encode(option)  # unlike `lookup`, it refuses codecs that are not for text, such as hex
        encoding = codecs.lookup(option).name
    except LookupError:
        raise ValueError(f"--encoding {option} is not known. Try cp1252 or utf-16.") from None
    return "utf-8-sig" if encoding == "utf-8" else encoding


def _read_block(stream: IO[str]) -> str:
    return stream.read(BLOCK_CHARACTERS) + stream.readline()


def _parse_blocks(
    text: str,
    stream: IO[str],
    file: str,
    delimiter: str | None,
    expected_names: Sequence[str] | None,
    notes: list[str],
) -> Iterator[RawChunk]:
    """Yield one chunk for the first block, `text`, and one for each further block of `stream`."""
    if "\0" in text[:4]:  # UTF-16 without a byte order mark decodes as UTF-8
        raise UnicodeError
    if delimiter is None:
        lines = list(islice(io.StringIO(text[: BLOCK_CHARACTERS // 4]), HEADER_SEARCH_RECORDS))
        delimiter = _infer_delimiter(lines, expected_names or ())
    head = list(_parse_records(io.StringIO(text), delimiter, HEADER_SEARCH_RECORDS, file))
    layout = infer_layout(file, head, expected_names, notes)
    body = head[layout.skipped_records :]
    line_offset = body[0].line - 1 if body else text.count("\n") + 1
    text = "".join(text.split("\n", line_offset)[line_offset:])

    while text:
        line_count = text.count("\n") + (not text.endswith("\n"))
        columns = _parse_regular_block(text, line_count, layout, delimiter)
        if columns is None:
            overflow = _LineCounter(stream)  # the last record may extend past the block
            block = chain(io.StringIO(text), overflow)
            records = _parse_records(block, delimiter, line_count, file, line_offset)
            rows = list(layout.iter_rows(records))
            values = list(zip(*(row.fields for row in rows))) or [()] * len(layout.names)
            columns = [pa.array(column, pa.string()) for column in values]
            line_numbers = np.array([row.line for row in rows], dtype=np.int64)
            line_count += overflow.line_count
        else:
            layout.check_pending_title()
            line_numbers = line_offset + 1 + np.arange(line_count)
        yield RawChunk(file, layout.names, columns, line_numbers, "line", delimiter)
        line_offset += line_count
        text = _read_block(stream)
    layout.check_pending_title()


@dataclass
class _LineCounter:
    stream: IO[str]
    line_count: int = 0

    def __iter__(self) -> Iterator[str]:
        while line := self.stream.readline():
            self.line_count += 1
            yield line


def _parse_records(
    lines: Iterable[str], delimiter: str, min_lines: int, file: str, line_offset: int = 0
) -> Iterator[Record]:
    """Yield whole records until `min_lines` lines have been read."""
    csv.field_size_limit(_MAX_FIELD_CHARACTERS)
    if delimiter == _WHITESPACE:
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    try:
        while start < min_lines and (fields := next(reader, None)) is not None:
            if reader.line_num > start + 1 and _contains_table_rows(fields, delimiter):
                raise csv.Error
            yield Record(line_offset + start + 1, fields)
            start = reader.line_num
    except csv.Error:
        raise ValueError(
            f"{file}, line {line_offset + start + 1}: a quotation mark opens a field and is not "
            "closed. Close it or remove it."
        ) from None


def _contains_table_rows(fields: list[str], delimiter: str) -> bool:
    """Return whether a multi-line field contains lines with as many fields as the table's rows."""
    lines = max(fields, key=lambda value: value.count("\n")).split("\n")
    delimiter_counts = {line.count(delimiter) for line in lines[1:-1]}
    return len(delimiter_counts) == 1 and delimiter_counts.pop() >= max(len(fields) - 1, 1)


def _infer_delimiter(lines: list[str], expected_names: Sequence[str]) -> str:
    def score_delimiter(delimiter: str) -> tuple[float, ...]:
        records: list[Record] = []
        with suppress(ValueError):
            records.extend(_parse_records(lines, delimiter, len(lines), ""))
        index, match_count = find_header(records, expected_names)
        widths = Counter(len(record.fields) for record in records[index:] if record.fields)
        width = max(widths, key=lambda width: (widths[width], width), default=1)
        header = records[index].fields if records else []
        does_split = width > 1 and len(header) > 1
        fills_header = does_split and width >= count_filled(header)
        return (
            match_count,
            fills_header and delimiter != _WHITESPACE,
            fills_header and len(widths) == 1 and width == len(header),
            does_split and delimiter != _WHITESPACE,
            does_split or delimiter == ",",  # a single column counts as comma-separated
            round(widths[width] / max(widths.total(), 1), 1),
        )

    return max(_DELIMITERS, key=score_delimiter)


def _parse_regular_block(
    text: str, line_count: int, layout: Layout, delimiter: str
) -> list[pa.Array] | None:
    """Return the columns if each line is exactly one row, and otherwise None."""
    has_quotes = '"' in text
    has_padded_quotes = has_quotes and (f'{delimiter} "' in text or '\n "' in text)
    if delimiter == _WHITESPACE or has_padded_quotes or len(layout.names) < 2:
        return None
    names = [str(index) for index in range(len(layout.names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            # After a ragged row, Arrow's threaded reader can deadlock at exit.
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=BLOCK_CHARACTERS // 4, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != line_count or table[-1][-1].as_py().endswith("\n"):
        return None
    if layout.header and len(layout.header) > 1:
        repeats_header = pc.equal(pc.utf8_trim_whitespace(table[1]), layout.header[1])
        if pc.any(repeats_header).as_py():
            return None
    return [column.combine_chunks() for column in table.columns]
