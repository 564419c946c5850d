import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

DAY, MOMENT = datetime.date(2021, 3, 4), datetime.datetime(2021, 3, 4, 5, 6)


def write_workbook(rows, merged_ranges=(), other_sheet_state=None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for cell_range in merged_ranges:
        workbook.active.merge_cells(cell_range)
    if other_sheet_state:
        sheet = workbook.create_sheet("Other")
        sheet.append(rows[0])
        sheet.append([0] * len(rows[0]))
        sheet.sheet_state = other_sheet_state
    workbook.save("data.xlsx")


def test_cells_keep_their_types(read_columns):
    write_workbook(
        [
            ["y", 2024, "code", "day", "moment", "flag", "time", "duration"],
            [2.125, 0, "007", DAY, MOMENT, True, datetime.time(5), datetime.timedelta(days=2)],
            [3, 12345678901, None, None, DAY, False, None, None],
        ]
    )
    assert read_columns("data.xlsx")[0] == {
        "y": [2.125, 3.0],
        "2024": [0, 12345678901],
        "code": ["007", None],
        "day": [DAY, None],
        "moment": [MOMENT, datetime.datetime(2021, 3, 4)],
        "flag": [True, False],
        "time": ["05:00:00", None],
        "duration": [172_800, None],
    }


def test_mixed_column_separates_numbers_from_text(read_columns):
    write_workbook([["x", "y"], [2.125, 1], ["1,5", 2]])
    cells = read_columns("data.xlsx")[0]["x"]
    assert [(cell["number"], cell["text"]) for cell in cells] == [(2.125, None), (None, "1,5")]


def test_error_cells_are_missing_and_counted(read_columns):
    write_workbook([["x", "y"], ["#REF!", 1], [2, 2], ["#DIV/0!", 3]])
    columns, notes = read_columns("data.xlsx")
    assert columns["x"] == [None, 2, None]
    assert "'x' has 2 error cells (#DIV/0!, #REF!)" in notes


def test_merged_cells_take_the_merged_value(read_columns):
    rows = [
        [],
        [None, "Annual report"],
        [None, "region", "Size", None, "y"],
        [None, None, "width", "height", None],
        [None, "North", 1, 2, 3],
        [None, None, 4, None, 6],
    ]
    write_workbook(rows, ["B2:E2", "B3:B4", "C3:D3", "E3:E4", "B5:B6", "C6:D6"])
    expected = {"region": ["North", "North"], "width": [1, 4], "height": [2, 4], "y": [3, 6]}
    assert read_columns("data.xlsx")[0] == expected


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_hidden_sheet_is_read_only_by_name(read_columns, state):
    write_workbook([["x", "y"], [1, 2]], other_sheet_state=state)
    assert read_columns("data.xlsx")[0] == {"x": [1], "y": [2]}
    assert read_columns("data.xlsx", sheet="Other")[0] == {"x": [0], "y": [0]}


def test_sheet_is_selected_by_its_header(read_columns):
    with pd.ExcelWriter("data.xlsx") as writer:
        pd.DataFrame({"About": ["notes"]}).to_excel(writer, sheet_name="Cover")
        pd.DataFrame({"y": [5]}).to_excel(writer, sheet_name="Sales", startrow=2, startcol=1)
    assert read_columns("data.xlsx") == ({"y": [5]}, "Used the sheet 'Sales'.")
    with pytest.raises(ValueError, match=r"no sheet 'Sale'. Did you mean 'Sales'"):
        read_columns("data.xlsx", sheet="Sale")


def test_data_dictionary_is_not_taken_for_the_data(read_columns):
    with pd.ExcelWriter("data.xlsx") as writer:
        pd.DataFrame({"name": ["y", "x"], "unit": "m"}).to_excel(writer, sheet_name="Variables")
        pd.DataFrame({"x": [4], "y": [5]}).to_excel(writer, sheet_name="Data")
    assert read_columns("data.xlsx")[0] == {"x": [4], "y": [5]}


def test_two_matching_sheets_need_the_option(read_columns):
    write_workbook([["x", "y"], [1, 2]], other_sheet_state="visible")
    with pytest.raises(ValueError, match="Choose one with --sheet"):
        read_columns("data.xlsx")


def test_unusable_workbook_is_named(read_columns):
    write_workbook([["x", "y"]])
    with pytest.raises(ValueError, match="a header, but no rows"):
        read_columns("data.xlsx")
    Path("data.xlsx").write_text("x,y\n1,2\n")
    with pytest.raises(ValueError, match=r"data\.xlsx is not a readable workbook"):
        read_columns("data.xlsx")
