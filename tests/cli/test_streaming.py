import numpy as np
import pytest

import pathstack as ps
from pathstack.cli import memory
from pathstack.estimators import sharding


def test_streamed_fit_equals_the_fit_in_memory(cli, large_table):
    result = cli(
        *["fit", "parts", "--target", "price", "--model", "linear", "--cv", "5", "-o", "model"]
    )
    assert "30 rows with no target" in result.err
    rows = large_table.dropna(subset="price")
    expected = ps.StackedLinearRegressor(cv=5).fit(rows.drop(columns="price"), rows["price"])
    np.testing.assert_allclose(ps.load("model").predict(rows), expected.predict(rows), atol=1e-7)


def test_streamed_blend_equals_the_blend_in_memory(large_table, read_json):
    result = read_json("blend parts --target price --drop age,town,sold")
    rows = large_table.dropna(subset="price")
    expected = ps.blend(rows[["size", "new"]], rows["price"])
    np.testing.assert_allclose(list(result["coefficients"].values()), expected.weights)


def test_invalid_value_in_a_late_chunk_is_located(large_table, read_error):
    with open("parts/2.csv", "a") as file:
        file.write("tall,1,Elm,2021-01-01,True,1\n")
    assert "2.csv, line 1002" in read_error("fit parts --target price --model linear -o model")


@pytest.mark.parametrize("target", ["price", "town"])
def test_large_table_is_fitted_in_shards(run_line, large_table, monkeypatch, target):
    monkeypatch.setattr(memory, "MAX_UNSHARDED_BYTES", 1000)
    monkeypatch.setattr(sharding, "count_shards", lambda row_count, column_count: 2)
    notes = run_line(f"fit parts --target {target} --preset fast --cv 2 --drop sold -o model").err
    rows = large_table.dropna(subset=target)
    assert f"Read {len(rows):,} rows" in notes
    assert f"{len(large_table) - len(rows)} rows with no target" in notes
    model = ps.load("model")
    assert "shard" in model.summary()
    assert model.score(rows, rows[target]) > {"price": 0.8, "town": 0.35}[target]
