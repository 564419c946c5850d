"""Writing tables as CSV, Parquet or xlsx. Text stays text: no cell becomes a formula."""

import csv
import gzip
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
lazy import openpyxl
lazy import pyarrow.parquet as pq

from pathstack.io.chunks import format_as_text
from pathstack.io.formats import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES, is_parquet_name

_UNSUPPORTED_SUFFIXES = (
    *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, ".arrow", ".avro", ".bz2", ".dta", ".feather", ".h5",
    ".html", ".json", ".jsonl", ".ndjson", ".orc", ".pkl", ".rds", ".sav", ".xz", ".zip", ".zst",
)  # fmt: skip
MAX_SHEET_ROWS = 2**20
_MAX_SHEET_COLUMNS = 2**14
_MAX_CELL_CHARACTERS = 32_767
_MAX_CELL_DIGITS = 15
_PLAIN_NUMBER = r"^-?(0|[1-9]\d*)(\.\d+)?$"
_TRAILING_ZERO_GROUP = r"^-?[1-9]\d{0,2}\.\d\d0$"  # 2.500 must not become 2.5
# What XML cannot hold, and an underscore that would be read as the start of an escape.
_NEEDS_XLSX_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^\s*[-+]?[\d.,]*([eE][-+]?\d+)?\s*$"

type TableWriter = Callable[[Iterable[Any], IO[bytes]], None]


def select_writer(file: str | None) -> TableWriter:
    """Return the writer for the extension of `file`. The default format is CSV.

    A writer takes one or more Arrow tables with the same column names, and a binary stream.
    """
    name = (file or "").lower()
    if is_parquet_name(name):
        return write_parquet
    if name.endswith(".xlsx"):
        return write_xlsx
    if name.removesuffix(".gz").endswith(_UNSUPPORTED_SUFFIXES):
        raise ValueError(
            f"Cannot write {file} in the format that its name implies. Use .csv, .tsv, .csv.gz, "
            ".parquet or .xlsx."
        )
    delimiter = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
    return partial(write_delimited, delimiter=delimiter, compress=name.endswith(".gz"))


def _peek_schema(tables: Iterable[Any]) -> tuple[Any, Iterator[Any]]:
    first = next(iterator := iter(tables))
    return first.schema, chain([first], iterator)


def _decode_binary_columns(table: Any) -> Any:
    """Return `table` with strings in place of bytes, which only Parquet can store."""
    for index, field in enumerate(table.schema):
        if "binary" in str(field.type):
            try:
                table = table.set_column(index, field.name, format_as_text(table[index]))
            except pa.ArrowInvalid:
                raise ValueError(
                    f"Column {field.name!r} contains bytes that are not UTF-8 text. Write a "
                    ".parquet file instead."
                ) from None
    return table


def _escape_formulas(text: Any) -> Any:
    """Prefix an apostrophe to text that a spreadsheet would evaluate."""
    is_formula = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER)
    )
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)


def write_delimited(
    tables: Iterable[Any], stream: IO[bytes], *, delimiter: str, compress: bool
) -> None:
    schema, tables = _peek_schema(tables)
    header = io.StringIO()
    names = _escape_formulas(pa.array(schema.names)).to_pylist()
    csv.writer(header, delimiter=delimiter, lineterminator="\n").writerow(names)
    sink: Any
    with gzip.GzipFile("", "wb", 6, stream, 0) if compress else nullcontext(stream) as sink:
        sink.write(header.getvalue().encode())
        for table in map(_decode_binary_columns, tables):
            columns, needs_quotes = table.columns, False
            for index, column in enumerate(columns):
                if pa.types.is_duration(column.type):  # as seconds, not in the file's own unit
                    microseconds = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
                    columns[index] = pc.divide(microseconds.cast(pa.float64(), safe=False), 1e6)
                elif not pa.types.is_floating(column.type):
                    columns[index] = text = _escape_formulas(format_as_text(column))
                    has_special = pc.match_substring_regex(text, f'[{delimiter}"\r\n]')
                    needs_quotes |= bool(pc.any(has_special).as_py())
            options = pyarrow.csv.WriteOptions(
                include_header=False,
                delimiter=delimiter,
                quoting_style="needed" if needs_quotes else "none",
            )
            buffer = pa.BufferOutputStream()
            pyarrow.csv.write_csv(pa.table(columns, schema.names), buffer, options)
            sink.write(buffer.getvalue())


def write_parquet(tables: Iterable[Any], stream: IO[bytes]) -> None:
    schema, tables = _peek_schema(tables)
    with pq.ParquetWriter(stream, schema) as writer:
        for table in tables:
            try:
                table = table.cast(schema)
            except pa.ArrowException as error:
                raise ValueError(
                    f"A copied column changes its type between input files ({error}). A Parquet "
                    "file cannot hold that: write CSV instead."
                ) from None
            writer.write_table(table)


def write_xlsx(tables: Iterable[Any], stream: IO[bytes]) -> None:
    schema, tables = _peek_schema(tables)
    collected, row_count = [], 1
    for table in tables:  # all rows first, so that too many are refused before the slow part
        collected.append(_decode_binary_columns(table))
        row_count += table.num_rows
        if row_count > MAX_SHEET_ROWS or len(schema) > _MAX_SHEET_COLUMNS:
            raise ValueError(
                f"A sheet holds at most {MAX_SHEET_ROWS:,} rows and {_MAX_SHEET_COLUMNS:,} "
                "columns. Write a .parquet or .csv file instead."
            )
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("predictions")
    try:
        sheet.append([_make_cell(sheet, name) for name in schema.names])
        for table in collected:
            for row in zip(*map(_list_cell_values, table.columns)):
                sheet.append([_make_cell(sheet, value) for value in row])
    finally:
        sheet.close()
    workbook.save(stream)


def parse_plain_numbers(text: Any) -> Any:
    """Return strings as numbers if a sheet would lose nothing by that, and otherwise unchanged."""
    values = pc.if_else(pc.equal(text, ""), None, text)
    is_plain = pc.and_(
        pc.match_substring_regex(values, _PLAIN_NUMBER),
        pc.less_equal(pc.count_substring_regex(values, r"\d"), _MAX_CELL_DIGITS),
    )
    if not pc.all(is_plain).as_py():
        return text
    numbers = values.cast(pa.float64())
    may_be_thousands = pc.any(pc.match_substring_regex(values, _TRAILING_ZERO_GROUP)).as_py()
    is_lossy = may_be_thousands or len(numbers.unique()) < len(values.unique())  # 1.1 and 1.10
    return text if is_lossy else numbers


def _list_cell_values(column: Any) -> list[Any]:
    if pa.types.is_timestamp(column.type):  # a sheet has no time zones, so times are in UTC
        column = column.cast(pa.timestamp("us"), safe=False)
    return list(column.to_pylist())


def _make_cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, int) and abs(value) >= 10**_MAX_CELL_DIGITS:
        value = str(value)
    if not isinstance(value, str):
        return value
    text = _NEEDS_XLSX_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    if len(text) > _MAX_CELL_CHARACTERS:
        raise ValueError(
            f"A cell holds at most {_MAX_CELL_CHARACTERS:,} characters, and {value[:30]!r}... has "
            f"{len(text):,}. Write a .parquet or .csv file instead."
        )
    cell = openpyxl.cell.WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # openpyxl would take "=1+1" for a formula and "#REF!" for an error
    return cell
