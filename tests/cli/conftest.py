import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathstack as ps
from pathstack.cli import streaming
from pathstack.io import parquet


def make_houses(row_count):
    """Return a table with a column of each kind, missing values, and the target `price`."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "size": rng.normal(size=row_count).round(3),
            "age": np.where(rng.random(row_count) < 0.15, np.nan, rng.integers(0, 50, row_count)),
            "town": rng.choice(np.array(["Ash", "Elm", "Oak", "Yew", None]), row_count),
            "sold": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 900, row_count), "D"),
            "new": rng.random(row_count) < 0.4,
        }
    )
    signal = 2 * table["size"] + table["age"].fillna(60) / 20 + 2 * (table["town"] == "Elm")
    return table.assign(price=(10 + signal + table["new"] + rng.normal(size=row_count)).round(4))


@pytest.fixture
def houses(cli):
    """The table in houses.csv."""
    table = make_houses(150)
    table.to_csv("houses.csv", index=False)
    return table


@pytest.fixture
def model(houses):
    """A tree fitted on `houses`, and saved as the file `model`."""
    estimator = ps.StackedTreeRegressor(cv=3).fit(houses.drop(columns="price"), houses["price"])
    ps.save(estimator, "model")
    return estimator


@pytest.fixture
def large_table(cli, monkeypatch):
    """The table in the directory `parts`, which is streamed in several chunks."""
    monkeypatch.setattr(streaming, "MIN_STREAMING_CELLS", 1000)
    monkeypatch.setattr(parquet, "MAX_CHUNK_CELLS", 8000)
    table = make_houses(3000)
    table.loc[::100, "price"] = np.nan
    Path("parts").mkdir()
    table[:2000].to_parquet("parts/1.parquet", row_group_size=700)
    table[2000:].to_csv("parts/2.csv", index=False)
    return table


@pytest.fixture
def run_line(cli):
    """Return a function that runs a command line whose arguments contain no spaces."""
    return lambda line: cli(*line.split())


@pytest.fixture
def read_json(cli):
    """Return a function that runs a command line with --json, and parses its output."""
    return lambda line: json.loads(cli(*line.split(), "--json").out)


@pytest.fixture
def read_table(cli):
    """Return a function that runs a command line, and parses its output as CSV."""
    return lambda line: pd.read_csv(io.StringIO(cli(*line.split()).out))


@pytest.fixture
def read_error(cli):
    """Return a function that runs a failing command line, and checks that no file changes."""

    def read_files():
        return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}

    def run_failing_command(line):
        files = read_files()
        message = cli(*line.split(), status=2).err.splitlines()[-1]
        assert read_files() == files
        return message

    return run_failing_command
