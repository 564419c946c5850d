import pytest

from pathstack.io.layout import Record, find_header, infer_layout


def make_records(*lines):
    return [Record(number, line.split(",")) for number, line in enumerate(lines, 1)]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a,b,y", "1,2,3"], (0, 1)),
        (["y,,", "a,b,Y", "1,2,3"], (1, 1)),
        (["group,group,result", "a,b,y", "1,2,3"], (1, 1)),
        (["Title,,", "a,b,c", "1,2,3"], (1, 0)),
    ],
)
def test_find_header_prefers_expected_names_then_filled_records(lines, expected):
    assert find_header(make_records(*lines), ["y"]) == expected


def test_skipped_records_are_noted():
    records, notes = make_records("Title", "a,y", "1,2", "Part two", "a,y", "3,4"), []
    layout = infer_layout("data.csv", records, ["y"], notes)
    rows = layout.iter_rows(records[layout.skipped_records :])
    assert list(rows) == [(3, ["1", "2"]), (6, ["3", "4"])]
    assert notes == ["Skipped 1 line above the header.", "Skipped a repeated header, on line 5."]
