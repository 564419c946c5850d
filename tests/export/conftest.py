"""Connections to three real SQL engines."""

import os
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest

from pathstack.export.dialects import quote_name

SQL_TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}


class Database:
    table = 'new "rows"; --'

    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def run_query(self, build_query, X, types=None):
        """Store X, with `types` by column name, and return the query's result in the order of X."""
        X, table = X.assign(row=range(len(X))), quote_name(self.table)
        types = {name: SQL_TYPES.get(X[name].dtype.kind, "TEXT") for name in X} | (types or {})
        columns = ", ".join(f"{quote_name(name)} {types[name]}" for name in X)
        self.connection.execute(f"DROP TABLE IF EXISTS {table}")
        self.connection.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
        marks = ", ".join(["%s" if self.dialect == "postgresql" else "?"] * X.shape[1])
        cells = [
            None if pd.isna(cell) else str(cell) if isinstance(cell, pd.Timestamp) else cell
            for cell in X.astype(object).to_numpy().ravel()
        ]
        rows = ", ".join([f"({marks})"] * len(X))
        self.connection.execute(f"INSERT INTO {table} VALUES {rows}", cells)
        cursor = self.connection.execute(
            build_query(table=self.table, dialect=self.dialect, keep=["row"])
        )
        result = pd.DataFrame(cursor.fetchall(), columns=[item[0] for item in cursor.description])
        return result.set_index("row").sort_index()


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgresql"])
def database(request):
    """Each engine in turn. Session settings that must not affect a result are unusual."""
    if request.param == "sqlite":
        connection = sqlite3.connect(":memory:")
    elif request.param == "duckdb":
        connection = duckdb.connect(":memory:", config={"threads": 1})
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
    elif "PATHSTACK_TEST_POSTGRES" in os.environ:
        psycopg = pytest.importorskip("psycopg")
        connection = psycopg.connect(os.environ["PATHSTACK_TEST_POSTGRES"], autocommit=True)
        connection.execute("SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'German'")
    else:
        pytest.skip("Set PATHSTACK_TEST_POSTGRES to a connection string, as .ci/run does.")
    with closing(connection):
        yield Database(request.param, connection)
