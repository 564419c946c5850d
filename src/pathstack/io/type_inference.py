"""Conversion of a file's chunks to typed columns. What one chunk settles holds for later ones."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pathstack.data.column import TextFormat
from pathstack.data.date_parsing import ISO_8601
from pathstack.data.encoding import check_fractions
from pathstack.data.labels import format_label
from pathstack.data.number_parsing import (
    THOUSANDS_SEPARATORS,
    cast_plain_numbers,
    detect_decimal_mark,
    parse_numbers,
)
from pathstack.data.schema import Schema
from pathstack.data.type_inference import (
    MISSING_MARKERS,
    AmbiguousTextError,
    describe_invalid_cells,
    detect_decimal_marks,
    detect_unit,
    find_first,
    infer_kind,
    mask_missing,
    mask_values,
    parse_text,
    resolve_date_format,
    resolve_decimal_mark,
)
from pathstack.io.cell_types import MIXED_FIELDS, get_majority_kind, get_text, is_na_category
from pathstack.io.chunks import MIXED_TYPE, RawChunk, format_as_text
from pathstack.io.options import ReadOptions
from pathstack.utils.messages import format_count


@dataclass
class TypeInference:
    """Settles each column's type and format, and converts chunks. Instances can be pickled.

    Attributes
    ----------
    options : ReadOptions
    kinds : dict of str to {"numeric", "boolean", "date", "text"}
        The known types. `convert_columns` adds the others.
    categories : mapping of str to tuple of str
        A model's categories, which are never missing-value markers.
    fixed_type_names : frozenset of str
        The columns that --categorical cannot apply to.
    stored_formats : mapping of str to TextFormat
        The formats that a model's training file had.
    invalid_counts : Counter
        The invalid cells of each column that were read as missing.
    """

    options: ReadOptions
    kinds: dict[str, str] = field(default_factory=dict)
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    fixed_type_names: frozenset[str] = frozenset()
    stored_formats: Mapping[str, TextFormat] = field(default_factory=dict)
    _formats: dict[str, TextFormat] = field(default_factory=dict, init=False)
    _is_na_category: dict[str, bool] = field(default_factory=dict, init=False)
    invalid_counts: Counter[str] = field(default_factory=Counter, init=False)

    def __post_init__(self) -> None:
        decimal, thousands = self.options.decimal, self.options.thousands
        if decimal not in (None, *THOUSANDS_SEPARATORS) or (decimal and decimal == thousands):
            raise ValueError("--decimal must be '.' or ',', and differ from --thousands.")
        if thousands not in (None, " ", "'", *THOUSANDS_SEPARATORS):
            raise ValueError("--thousands must be a comma, a point, a space or an apostrophe.")
        self._decimal_option = decimal or THOUSANDS_SEPARATORS.get(thousands or "", "")

    @classmethod
    def from_schema(cls, options: ReadOptions, schema: Schema) -> TypeInference:
        """Return an instance that reads a model's used input columns as its fit did."""
        used = [column for column in schema.input_columns if column.is_used]
        stored = (marker for column in used for marker in column.missing_markers)
        return cls(
            replace(options, missing=list(dict.fromkeys([*(options.missing or ()), *stored]))),
            {column.name: "text" if column.categories else column.kind for column in used},
            {column.name: column.categories for column in used},
            frozenset(schema.input_names),
            {column.name: column.text_format for column in used if column.text_format},
        )

    def attach_formats(self, schema: Schema) -> Schema:
        """Return the schema of the converted rows, with their formats and --missing markers."""
        marks = self._get_decimal_marks()
        table_mark = min(marks) if len(marks) == 1 else ""
        numerals = map(format_label, self._parse_sentinels().to_pylist())
        markers = tuple(dict.fromkeys([*self._get_markers(), *numerals]))
        columns = list(schema.columns)
        for index, column in enumerate(schema.input_columns):
            text_format = self._formats.get(column.name)
            if text_format and column.kind == "numeric":  # integers show no mark of their own
                text_format = replace(text_format, decimal=text_format.decimal or table_mark)
            if column.is_used:
                columns[index] = replace(column, text_format=text_format, missing_markers=markers)
        return replace(schema, columns=tuple(columns))

    def get_notes(self) -> list[str]:
        """Return sentences on the non-default formats, and on the invalid cells."""
        notes = ["Numbers have decimal commas."] if "," in self._get_decimal_marks() else []
        for name, text_format in self._formats.items():
            if text_format.date_format not in ("", ISO_8601):
                first = text_format.first_year
                years = f", from {first} to {first + 99}" if first else ""
                notes.append(f"Dates in {name!r} are {text_format.date_format}{years}.")
            if text_format.unit:
                meaning = ", so 12% is 0.12" if text_format.unit == "%" else ""
                notes.append(f"Numbers in {name!r} are in {text_format.unit}{meaning}.")
        return notes + [
            f"Read {format_count(count, 'invalid cell')} of {name!r} as missing."
            for name, count in self.invalid_counts.items()
        ]

    def convert_columns(self, chunk: RawChunk, columns: Mapping[str, Any]) -> dict[str, Any]:
        """Return arrays of float64, boolean, timestamp, duration, dictionary or null type."""
        for name, cells in columns.items():
            is_nested = pa.types.is_nested(cells.type) and cells.type != MIXED_TYPE
            if is_nested or "binary" in str(cells.type):
                raise ValueError(
                    f"{chunk.file}: column {name!r} has the type {cells.type}, not single values. "
                    "Use --drop."
                )
        converted = {name: self._convert_column(name, columns, chunk) for name in columns}
        sentinels = self._parse_sentinels()
        for name, column in converted.items():
            if len(sentinels) and pa.types.is_floating(column.type):  # -200 matches -200.0 too
                converted[name] = pc.if_else(pc.is_in(column, sentinels), None, column)
        return converted

    def _convert_column(self, name: str, columns: Mapping[str, Any], chunk: RawChunk) -> Any:
        cells = columns[name]
        if name in chunk.partition_names:  # directory names are text in any file format
            chunk = replace(chunk, is_typed=False)
        if pa.types.is_dictionary(cells.type):
            if cells.type.ordered:
                return cells
            self.kinds.setdefault(name, "text")
        if cells.null_count == len(cells):
            return pa.nulls(len(cells))
        if self.kinds.get(name) != "text" and get_text(cells) is None:
            return self._convert_typed(name, cells)

        text = self._clean_text(name, format_as_text(cells), chunk)
        if name not in self.kinds and text.null_count < len(text):
            self.kinds[name] = get_majority_kind(cells, text) or infer_kind(
                text, name, is_typed=chunk.is_typed, date_format=self.options.date_format
            )
        if self.kinds.get(name) == "text" and not chunk.is_typed:
            text = self._restore_na_category(name, text, columns)
        if text.null_count == len(text):
            return pa.nulls(len(text))
        if self.kinds[name] == "text":
            return text.dictionary_encode()
        return self._parse_column(name, text, columns, chunk)

    def _convert_typed(self, name: str, cells: Any) -> Any:
        if pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type):
            self.kinds.setdefault(name, "date")
            return cells.cast(pa.timestamp("us"), safe=False)
        if pa.types.is_boolean(cells.type):
            self.kinds.setdefault(name, "boolean")
            return cells
        self.kinds.setdefault(name, "numeric")
        if pa.types.is_duration(cells.type):
            return cells.cast(pa.duration("us"), safe=False)
        cells = cells.cast(pa.float64(), safe=False)
        if name in self.stored_formats and self.stored_formats[name].unit == "%":
            check_fractions(name, cells.to_numpy(zero_copy_only=False))
        return cells

    def _clean_text(self, name: str, text: Any, chunk: RawChunk) -> Any:
        """Trim the cells of a text file, and replace missing-value markers by null."""
        known = self.categories.get(name, ())
        markers = self._get_markers()
        if chunk.is_typed:
            return mask_values(text, markers)
        if all(category == category.strip() for category in known):
            text = pc.utf8_trim_whitespace(text)
        return mask_values(text, [*markers, *(m for m in MISSING_MARKERS if m not in known)])

    def _restore_na_category(self, name: str, text: Any, columns: Mapping[str, Any]) -> Any:
        """Keep NA as a category in a training file that writes missing values otherwise."""
        if not text.null_count or name in self.categories or "NA" in self._get_markers():
            return text
        is_na = pc.equal(pc.utf8_trim_whitespace(format_as_text(columns[name])), "NA")
        if is_na.true_count and name not in self._is_na_category:
            self._is_na_category[name] = is_na_category(name, text, columns)
        is_category = is_na.true_count and self._is_na_category[name]
        return pc.if_else(is_na, "NA", text) if is_category else text

    def _parse_column(
        self, name: str, text: Any, columns: Mapping[str, Any], chunk: RawChunk
    ) -> Any:
        kind, cells, all_cells = self.kinds[name], columns[name], text
        if cells.type == MIXED_TYPE:  # typed cells keep their values
            text = pc.if_else(cells.field("text").is_valid(), text, None)
        if chunk.is_typed:
            text = pc.utf8_trim_whitespace(text)
        plain = cast_plain_numbers(text) if kind == "numeric" else None
        known = self._formats.get(name) or self.stored_formats.get(name)
        unit = known.unit if known else "" if plain is not None else detect_unit(mask_missing(text))
        text = mask_missing(text, unit) if plain is None else text
        text_format = self._resolve_format(name, text, unit, columns, chunk)
        if plain is not None and text_format.decimal != "," and not unit:
            values = plain
        else:
            values = parse_text(text, kind, text_format)
        if cells.type == MIXED_TYPE:
            typed = pc.if_else(all_cells.is_valid(), cells.field(MIXED_FIELDS[kind]), None)
            values, text = pc.coalesce(typed, values), mask_missing(all_cells, unit)

        invalid_count = values.null_count - text.null_count
        if invalid_count and not self.options.invalid_as_missing:
            row = find_first(pc.and_(values.is_null(), text.is_valid()))
            problem = describe_invalid_cells(kind, text_format, text[row].as_py(), invalid_count)
            fixes = "Correct such cells, or read them as missing with --invalid-as-missing"
            if name not in self.fixed_type_names:
                fixes += ", or read the column as categories with --categorical"
            if name in self.stored_formats and (
                option := _suggest_format_option(kind, text_format, text[row : row + 1])
            ):
                fixes += f". A format other than that of the training file needs {option}"
            raise ValueError(f"{chunk.format_location(row)}: column {name!r} {problem}. {fixes}.")
        if invalid_count:
            self.invalid_counts[name] += invalid_count
        return values

    def _resolve_format(
        self, name: str, text: Any, unit: str, columns: Mapping[str, Any], chunk: RawChunk
    ) -> TextFormat:
        kind, settled = self.kinds[name], self._formats.get(name)
        if settled and (settled.decimal or settled.date_format):
            return settled
        if kind == "boolean" or text.null_count == len(text):
            return TextFormat(unit=unit, date_format=ISO_8601 if kind == "date" else "")

        def get_table_marks() -> set[str]:
            numeric = (c for n, c in columns.items() if self.kinds.get(n, "numeric") == "numeric")
            texts = (text[:5000] for text in map(get_text, numeric) if text is not None)
            cleaned = (mask_missing(pc.utf8_trim_whitespace(text)) for text in texts)
            return self._get_decimal_marks() or detect_decimal_marks(cleaned)

        stored = self.stored_formats.get(name)
        try:
            if kind == "date":
                self._formats[name] = resolve_date_format(text, stored, self.options.date_format)
            else:
                default = "" if chunk.delimiter == ";" else "."
                decimal = self._decimal_option or resolve_decimal_mark(
                    text, unit, stored.decimal if stored else "", get_table_marks, default
                )
                self._formats[name] = TextFormat(decimal, unit)
        except AmbiguousTextError as error:
            first, last = error.formats[0], error.formats[-1]
            options = f"--decimal '{first}' or --thousands '{first}'"
            if kind == "date":
                options = f"--date-format {first} or --date-format {last}"
            raise ValueError(
                f"{chunk.format_location(error.index)}: {text[error.index].as_py()!r} in column "
                f"{name!r} has two readings. Pass {options}."
            ) from None
        return self._formats[name]

    def _get_markers(self) -> list[str]:
        return [marker.strip() for marker in self.options.missing or ()]

    def _parse_sentinels(self) -> Any:
        """Return the values of the --missing markers that are numbers."""
        markers = pa.array(self._get_markers(), pa.string())
        decimal = self._decimal_option or detect_decimal_mark(markers) or "."
        return parse_numbers(markers, decimal).drop_null()

    def _get_decimal_marks(self) -> set[str]:
        return {text_format.decimal for text_format in self._formats.values()} - {""}


def _suggest_format_option(kind: str, text_format: TextFormat, cell: Any) -> str:
    """Return the option that could make the invalid `cell`, an array of one string, valid."""
    if kind == "numeric":
        readings = (parse_numbers(cell, mark, text_format.unit) for mark in THOUSANDS_SEPARATORS)
        return "--decimal" if any(not reading.null_count for reading in readings) else ""
    return "--date-format" if kind == "date" else ""
