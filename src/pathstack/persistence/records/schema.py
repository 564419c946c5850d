"""The fields of the schema."""

from pathstack.data.column import Column, TextFormat
from pathstack.data.schema import Schema
from pathstack.persistence.serialization import (
    BOOLEAN,
    INTEGER,
    STRING,
    Field,
    ListOf,
    Nullable,
    Record,
)

TEXT_FORMAT = Record(
    TextFormat,
    Field("decimal", STRING),
    Field("unit", STRING),
    Field("date_format", STRING),
    Field("first_year", INTEGER),
)
COLUMN = Record(
    Column,
    Field("name", STRING),
    Field("kind", STRING),
    Field("categories", ListOf(STRING)),
    Field("missing_count", INTEGER),
    Field("is_integer", BOOLEAN, is_optional=True),
    Field("is_nonnegative", BOOLEAN, is_optional=True),
    Field("is_duration", BOOLEAN, is_optional=True),
    Field("pooled_count", INTEGER, is_optional=True),
    Field("text_format", Nullable(TEXT_FORMAT), is_optional=True),
    Field("missing_markers", ListOf(STRING), is_optional=True),
    Field("calendar_field", STRING, is_optional=True),
    Field("source_index", INTEGER, is_optional=True),
)
SCHEMA = Record(
    Schema,
    Field("columns", ListOf(COLUMN)),
    Field("has_names", BOOLEAN),
)
