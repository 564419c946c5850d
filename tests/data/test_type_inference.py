import pyarrow as pa
import pytest

from pathstack.data.column import TextFormat
from pathstack.data.type_inference import (
    AmbiguousTextError,
    infer_kind,
    resolve_date_format,
    resolve_decimal_mark,
)

MEASURES = [f"{k}.5" for k in range(30)]


@pytest.mark.parametrize(
    ("cells", "kind_in_file", "kind_in_frame"),
    [
        (MEASURES, "numeric", "numeric"),
        ([*MEASURES, "oops"], "numeric", "numeric"),
        (["1", "2", "3"] * 9, "numeric", "text"),
        ([str(k) for k in range(30)] * 3, "numeric", "text"),
        (["1", "2", "3", "4+"], "numeric", "text"),
        (["02134", "10001"], "text", "text"),
        (["0", "0.5", "10"], "numeric", "text"),
        (["12%", "5%", "NA"], "numeric", "numeric"),
        (["36 months", "60 months"], "numeric", "numeric"),
        (["4G", "5G"], "text", "text"),
        (["2 BHK", "3 BHK", "4 Bedroom"], "text", "text"),
        (["TRUE", "false", "-"], "boolean", "boolean"),
        (["2021-03-04", "none"], "date", "date"),
        (["2021-03", "2021-04"], "date", "date"),
        (["2021-03-04", "2021-03-05", "2021-03-06", "soon"], "date", "text"),
        ([str(7 * 10**9 + k) for k in range(30)], "numeric", "text"),
        (["192.168.100.200", "192.168.101.201", "10.0.0.1"], "text", "text"),
        (["+49 170 100 200", "+49 171 100 200"], "text", "text"),
        (["Elm", "Oak 2"], "text", "text"),
    ],
)
def test_infer_kind(cells, kind_in_file, kind_in_frame):
    assert infer_kind(pa.array(cells)) == kind_in_file
    assert infer_kind(pa.array(cells), is_typed=True) == kind_in_frame


@pytest.mark.parametrize(
    ("cells", "stored", "table_marks", "expected"),
    [
        (["2.500"], "", set(), "."),
        (["2.500"], "", {","}, ","),
        (["2.500"], ",", {"."}, ","),
        (["2.500", "1.5"], ",", set(), ","),
        (["1,5"], ".", set(), ","),
        (["12"], "", {","}, ""),
    ],
)
def test_resolve_decimal_mark(cells, stored, table_marks, expected):
    assert resolve_decimal_mark(pa.array(cells), "", stored, table_marks.copy, ".") == expected


def test_words_among_the_numbers_of_an_id_are_not_invalid_cells():
    assert infer_kind(pa.array([*map(str, range(30)), "15A"]), "ID") == "text"


def test_a_comma_before_three_digits_is_ambiguous():
    with pytest.raises(AmbiguousTextError) as caught:
        resolve_decimal_mark(pa.array(["7", "2,500"]), "", "", set, ".")
    assert caught.value.index == 1


@pytest.mark.parametrize(
    ("cell", "option", "expected"),
    [
        ("03/04/2021", None, "%m/%d/%Y"),
        ("25/04/2021", None, "%m/%d/%Y"),
        ("03/04/2021", "%d/%m/%Y", "%d/%m/%Y"),
        ("2021-03-04", None, "ISO8601"),
    ],
)
def test_a_stored_date_format_holds_for_cells_with_its_layout(cell, option, expected):
    stored = TextFormat(date_format="%m/%d/%Y")
    assert resolve_date_format(pa.array([cell]), stored, option).date_format == expected
