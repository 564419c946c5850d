import numpy as np

from pathstack.cli.loading import load_table
from pathstack.cli.options import RoleOptions
from pathstack.cli.training import TrainingReader
from pathstack.io.options import ReadOptions


def test_time_column_sorts_rows_and_keeps_their_indices(houses):
    reader = TrainingReader("houses.csv", RoleOptions("price"), ReadOptions(), time="sold")
    table, _ = load_table(reader, reader.iter_batches())
    assert table.X["sold"].is_monotonic_increasing
    np.testing.assert_array_equal(table.y, houses["price"][table.row_indices])
    np.testing.assert_array_equal(table.y.index, table.row_indices + 2)


def test_time_column_cannot_be_text(houses, read_error):
    houses.fillna({"town": "Fir"}).to_csv("data.csv", index=False)
    assert "--time needs dates or numbers" in read_error("fit data.csv --target price --time town")


def test_target_without_values_is_refused(houses, read_error):
    houses.assign(price=None).to_csv("data.csv", index=False)
    assert "No row of data.csv has a value" in read_error("fit data.csv --target price")
