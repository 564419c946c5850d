import pyarrow as pa
import pytest

from pathstack.data.number_parsing import count_units, detect_decimal_mark, parse_numbers


@pytest.mark.parametrize(
    ("decimal", "unit", "expected"),
    [
        (".", "", {"1,234.5": 1234.5, "1,23,456": 123456, "1'000": 1000, "1,5": None, "2%": None}),
        (",", "", {"1.234,5": 1234.5, "2.500": 2500, "1\u00a0000,5": 1000.5, "2.5": None}),
        (".", "", {"(12.5)": -12.5, "\u22123": -3, "$5": 5, "+1e3": 1000, "1.2.3": None}),
        (".", "$", {"-$1,200": -1200, "($5)": -5, "7": 7, "\u20ac5": None}),
        (".", "%", {"12%": 0.12, "150 %": 1.5, "0": 0, "12": None}),
        (".", "k", {"1.5k": 1.5, "800": None}),
        (",", "km/h", {"1,5 km/h": 1.5, "2km/h": 2, "3": 3, "4 mph": None}),
    ],
)
def test_parse_numbers(decimal, unit, expected):
    values = parse_numbers(pa.array(list(expected)), decimal, unit).to_pylist()
    assert dict(zip(expected, values)) == expected


@pytest.mark.parametrize(
    ("cells", "mark"),
    [(["1,5", "2.500"], ","), (["1.5", "2,500"], "."), (["2.500", "3"], ""), (["a", "1,5"], "")],
)
def test_detect_decimal_mark(cells, mark):
    assert detect_decimal_mark(pa.array(cells)) == mark


def test_count_units():
    cells = pa.array(["5 kg", "6kg", "$7", "8 %", "9", "1e5", "room 4", None])
    assert count_units(cells) == {"kg": 2, "$": 1, "%": 1, "": 1}


def test_count_units_ignores_suffixes_over_twelve_characters():
    cells = pa.array(["4 " + "é" * 12, "4 " + "é" * 13])
    assert count_units(cells) == {"é" * 12: 1}
