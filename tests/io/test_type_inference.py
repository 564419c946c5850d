import datetime
import pickle

import pyarrow as pa
import pytest

from pathstack.data.schema import infer_schema
from pathstack.io.chunks import MIXED_TYPE, RawChunk
from pathstack.io.options import ReadOptions
from pathstack.io.type_inference import TypeInference
from pathstack.persistence.records.schema import SCHEMA


def convert_table(inference, columns, **chunk_options):
    arrays = {name: pa.array(cells) for name, cells in columns.items()}
    lines = range(2, 2 + len(next(iter(arrays.values()))))
    chunk = RawChunk("data.csv", tuple(arrays), list(arrays.values()), lines, **chunk_options)
    return pa.table(inference.convert_columns(chunk, arrays))


def read_cells(cells, inference=None, **options):
    inference = inference or TypeInference(ReadOptions(**options))
    return convert_table(inference, {"a": cells})["a"].to_pylist()


def prepare_prediction(columns, **options):
    """Return the inference that `predict` has after a fit on `columns` and a saved schema."""
    inference = TypeInference(ReadOptions(**options))
    schema = inference.attach_formats(infer_schema(convert_table(inference, columns))[0])
    loaded = SCHEMA.deserialize_value(SCHEMA.serialize_value(schema))
    assert loaded == schema
    return pickle.loads(pickle.dumps(TypeInference.from_schema(ReadOptions(), loaded)))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " 2 ", "", "NA", "?", ".", "#N/A", "none", "--"], [1.5, 2, *[None] * 7]),
        (["1.234,5", "2.500"], [1234.5, 2500]),
        (["$1,234.50", "($2.00)"], [1234.5, -2]),
        (["74 bhp", "0", "bhp", "80 bhp"], [74, 0, None, 80]),
        (["12%", "0"], [0.12, 0]),
        (["TRUE", "false", "NULL"], [True, False, None]),
        (["02134", "10001"], ["02134", "10001"]),
        (["Elm ", "none", "N/A"], ["Elm", "none", None]),
        (["25/03/2021", "-"], [datetime.datetime(2021, 3, 25), None]),
        (["", "NA"], [None, None]),
    ],
)
def test_text_cells_are_converted(cells, expected):
    assert read_cells(cells) == expected


@pytest.mark.parametrize(
    ("cell", "hint", "options", "expected"),
    [
        ("2,500", "--decimal ',' or --thousands ','", {"thousands": ","}, 2500),
        ("2,500", "--decimal", {"decimal": ","}, 2.5),
        ("03/04/2021", "--date-format", {"date_format": "%d/%m/%Y"}, datetime.datetime(2021, 4, 3)),
        ("21-01-10", "--date-format", {"date_format": "%y-%m-%d"}, datetime.datetime(2021, 1, 10)),
    ],
)
def test_an_option_settles_ambiguous_text(cell, hint, options, expected):
    with pytest.raises(ValueError, match=f"line 2: .* 'a' has two readings. Pass {hint}"):
        read_cells([cell])
    assert read_cells([cell], **options) == [expected]


def test_invalid_cells_are_counted_and_can_be_read_as_missing():
    cells = ["1", "2", "3-4", "5", "ask"]
    with pytest.raises(ValueError, match=r"line 4: .*'3-4', the first of 2 .*--invalid-as-missing"):
        read_cells(cells)
    inference = TypeInference(ReadOptions(invalid_as_missing=True))
    assert read_cells(cells, inference) == [1, 2, None, 5, None]
    assert inference.get_notes() == ["Read 2 invalid cells of 'a' as missing."]


def test_the_first_chunk_settles_type_and_format():
    inference = TypeInference(ReadOptions())
    assert read_cells(["1,5"], inference) + read_cells(["2.500"], inference) == [1.5, 2500]
    for cell in ("2.5", "word"):
        with pytest.raises(ValueError, match="is for numbers"):
            read_cells([cell], inference)


@pytest.mark.parametrize(
    ("columns", "cell", "expected"),
    [
        ({"a": ["1.200", "900"], "b": ["0,5", "1"]}, "2.500", 2500),
        ({"a": ["800", "900"], "b": ["0,5", "1"]}, "2.500", 2500),
        ({"a": ["12.31.2020"]}, "03.04.2021", datetime.datetime(2021, 3, 4)),
        ({"a": ["12/31/55", "01/15/75"]}, "06/15/60", datetime.datetime(1960, 6, 15)),
        ({"a": ["5 EUR"]}, "7.5 EUR", 7.5),
        ({"a": ["NA", "NA", "EU", "EU", ""]}, "NA", "NA"),
    ],
)
def test_prediction_reuses_the_formats_of_fit(columns, cell, expected):
    assert read_cells([cell], prepare_prediction(columns)) == [expected]


def test_prediction_reuses_missing_markers():
    inference = prepare_prediction({"a": ["1", "-200"]}, missing=["-200"])
    assert read_cells(["-200.0", "3"], inference) == [None, 3]


@pytest.mark.parametrize("cell", ["12", 12])
def test_a_bare_number_is_refused_after_percentages(cell):
    with pytest.raises(ValueError, match=r"'a' .* percentages"):
        read_cells([cell], prepare_prediction({"a": ["12%", "5%"]}))


@pytest.mark.parametrize(
    ("regions", "numbers", "expected"),
    [
        (["NA", "Asia", ""], ["1", "2", "3"], "NA"),
        (["NA", "Asia", "Asia"], ["1", "", "3"], "NA"),
        (["NA", "EU", "AS"], ["1", "2", "3"], "NA"),
        (["NA", "EU", "AS"], ["1", "NA", "3"], None),
        (["NA", "Asia", "Asia"], ["1", "2", "3"], None),
    ],
)
def test_na_is_a_category_where_missing_values_are_written_otherwise(regions, numbers, expected):
    table = convert_table(TypeInference(ReadOptions()), {"a": regions, "b": numbers})
    assert table["a"][0].as_py() == expected


def test_strings_of_a_typed_file_are_kept():
    columns = {"a": ["NA", None, " x"], "b": ["1", "2", "1"], "c": [2.125, None, 1.0]}
    assert (
        convert_table(TypeInference(ReadOptions()), columns, is_typed=True).to_pydict() == columns
    )


def test_partition_keys_of_a_typed_file_are_inferred():
    inference = TypeInference(ReadOptions())
    table = convert_table(inference, {"year": ["2024"]}, is_typed=True, partition_names=("year",))
    assert table["year"].to_pylist() == [2024]


def test_only_the_text_cells_of_a_mixed_column_are_parsed():
    cells = [{"number": 2.125}, {"number": 3.375}, {"text": "1,5"}, {"text": "n/a"}, {}]
    assert read_cells(pa.array(cells, MIXED_TYPE)) == [2.125, 3.375, 1.5, None, None]
    day = datetime.datetime(2021, 3, 25)
    assert read_cells(pa.array([{"date": day}, {"text": "25/03/2021"}], MIXED_TYPE)) == [day, day]
    with pytest.raises(ValueError, match="line 4: column 'a' is for numbers"):
        read_cells(pa.array([*cells[:2], {"date": day}], MIXED_TYPE))


def test_nested_columns_and_contradictory_options_are_refused():
    with pytest.raises(ValueError, match="not single values"):
        read_cells([[1, 2]])
    with pytest.raises(ValueError, match="differ from --thousands"):
        TypeInference(ReadOptions(decimal=",", thousands=","))
