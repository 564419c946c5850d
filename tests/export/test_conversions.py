"""Each engine reads a stored column as the schema encodes it."""

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest

from pathstack.data.calendar_features import make_calendar_columns
from pathstack.data.column import Column, TextFormat
from pathstack.data.schema import Schema, UnseenCounts
from pathstack.export.dialects import DIALECTS, quote_name
from pathstack.export.subqueries import FeatureReader

NUMBER, FLAG, DATE = Column("a"), Column("a", "boolean"), Column("a", "date")
INTEGER = Column("a", is_integer=True, is_nonnegative=True)


def make_categorical(*categories, **fields):
    return Column("a", "categorical", categories, **fields)


def make_formatted(kind="numeric", **fields):
    return Column("a", kind, text_format=TextFormat(**fields))


def read_in_sql(database, schema, cells, sql_type):
    """Return the encoded matrix as the engine computes it, with -1 throughout an unreadable row."""

    def build_query(table, dialect, keep):
        reader = FeatureReader(schema, DIALECTS[dialect])
        names = [reader.copy_column("row", "row"), *map(reader.get_feature, schema.columns)]
        source, is_readable = reader.write_source(quote_name(table))
        return f"SELECT {', '.join(names)}, {is_readable or 'TRUE'} AS ok FROM {source}"

    frame = pd.DataFrame({"a": pd.Series(cells, dtype=object)})
    result = database.run_query(build_query, frame, {"a": sql_type})
    for column in schema.columns:
        if column.categories:
            codes = result[column.name].map(column.codes).fillna(len(column.categories))
            result[column.name] = codes.where(result[column.name].notna())
    is_readable = result.pop("ok").to_numpy(bool)
    return np.where(is_readable[:, None], result.to_numpy(float), -1)


def assert_same_encoding(database, column, sql_type, cells, python_cells=None):
    schema = Schema((column, *make_calendar_columns([column])), has_names=True)
    frame = pd.DataFrame({"a": pd.Series([*(python_cells or cells), None], dtype=object)})
    expected = schema.encode_table(frame, UnseenCounts())
    result = read_in_sql(database, schema, [*cells, None], sql_type)
    np.testing.assert_allclose(result, expected, rtol=1e-13)


CASES = {
    "numerals": (NUMBER, "TEXT", ["1.5", " 2 ", "1e3", "NaN"]),
    "decimal flags": (FLAG, "NUMERIC(5,2)", [1, 0]),
    "boolean flags": (FLAG, "BOOLEAN", [True, False]),
    "text flags": (FLAG, "TEXT", ["TRUE", " false", "1", "0.0"]),
    "booleans for integers": (INTEGER, "BOOLEAN", [True, False]),
    "decimal codes": (make_categorical("1", "10", "2.5"), "NUMERIC(5,2)", [1, 10, 2.5, 100]),
    "padded codes": (make_categorical("02134", "10001", "x"), "INTEGER", [2134, 10001, 5]),
    "booleans for codes": (make_categorical("0", "1"), "BOOLEAN", [True, False]),
    "large codes": (make_categorical(str(2**60), str(2**60 + 1)), "BIGINT", [2**60 + 1, 2**60 + 2]),
    "date categories": (make_categorical("2020-01-02 00:00:00", "x"), "TEXT", ["2020-01-02"]),
    "letters": (
        make_categorical("Stra\u00dfe", "\u00c9t\u00e9", "\u039f\u03b4\u03cc\u03c2", "it's\\"),
        "TEXT",
        [
            "Stra\u00dfe",
            "STRASSE",
            "stra\u00dfe\t",
            "\u00c9T\u00c9",
            "e\u0301te\u0301",
            "\u039f\u0394\u038c\u03a3",
            "IT'S\\",
            "ete",
            "",
        ],
    ),
    "near duplicates": (
        make_categorical("AA", "Aa", " b", "b", "c\t", "1", "01"),
        "TEXT",
        ["AA", "Aa\r\n", "aa", " b", "b ", "B", "c\t", "C", "01", "1.0"],
    ),
    "pooled": (make_categorical("x", "(rare)", pooled_count=9), "TEXT", ["X", "new"]),
    "markers": (Column("a", missing_markers=("-200",)), "DOUBLE PRECISION", [-200.0, 3.0]),
    "decimal commas": (make_formatted(decimal=","), "TEXT", ["1.234.567,5", "2.500", "0,5", "NA"]),
    "typed despite a format": (make_formatted(decimal=","), "DOUBLE PRECISION", [2.125]),
    "units": (make_formatted(decimal=".", unit="EUR"), "TEXT", ["1,200.5 EUR", "-3"]),
    "percentages": (make_formatted(unit="%"), "VARCHAR(9)", ["12%", "7.5 %", "0"]),
    "dates": (DATE, "DATE", ["2020-02-29", "1931-12-31", "2024-12-31"]),
    "timestamps": (DATE, "TIMESTAMP", ["2020-03-01 23:59:59.5", "1969-12-31 23:00:00"]),
    "zoned timestamps": (DATE, "TIMESTAMPTZ", ["2020-03-01 01:00:00+02:00"]),
    "dates as text": (
        DATE,
        "TEXT",
        [
            "2020-03-01",
            "2020/03/02",
            "2020-03",
            "2020-03-01T01:00:00+02:00",
            "2020-03-01 10:30",
            "",
        ],
    ),
    "day first": (
        make_formatted("date", date_format="%d/%m/%Y"),
        "TEXT",
        ["03/04/2021", "3/4/2021 10:30", "25/12/1999"],
    ),
    "typed despite a date format": (
        make_formatted("date", date_format="%d.%m.%Y"),
        "DATE",
        ["2021-04-03"],
    ),
    "two-digit years": (
        make_formatted("date", date_format="%m-%d-%y", first_year=1921),
        "TEXT",
        ["06-15-60", "1-10-20", "12-31-21"],
    ),
    "month names": (
        make_formatted("date", date_format="%d-%b-%y", first_year=1970),
        "TEXT",
        ["03-Apr-21", "9-DEC-99"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_sql_reads_a_column_as_predict_does(database, case):
    assert_same_encoding(database, *CASES[case])


def test_durations_are_read_from_seconds_and_from_intervals(database):
    column = Column("a", is_duration=True)
    assert_same_encoding(database, column, "DOUBLE PRECISION", [90.5])
    if database.dialect != "sqlite":  # which has no interval type
        durations = [pd.Timedelta("1 day 2 hours")]
        assert_same_encoding(database, column, "INTERVAL", ["1 day 2 hours"], durations)


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        (NUMBER, "1,5"),
        (FLAG, "maybe"),
        (make_formatted(unit="%"), "12"),
        (DATE, "03/04/21"),
        (make_formatted("date", date_format="%m/%d/%Y"), "25/04/2021"),
    ],
)
def test_unreadable_text_never_becomes_a_value(database, column, cell):
    schema = Schema((column,), has_names=True)
    if database.dialect == "sqlite":
        result = read_in_sql(database, schema, [cell, "NA"], "TEXT")
        np.testing.assert_array_equal(result, [[-1], [np.nan]])
    else:
        with pytest.raises((duckdb.ConversionException, psycopg.DataError)):
            read_in_sql(database, schema, [cell], "TEXT")
