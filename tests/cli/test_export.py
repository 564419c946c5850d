import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd


def test_query_reproduces_the_predictions(cli, houses, model):
    query = cli(
        *["export", "model", "--sql", "sqlite", "--table", "houses", "--keep", "price,"]
    ).out
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv("houses.csv").to_sql("houses", database)
        result = pd.read_sql(query, database)
    assert list(result) == ["price", "prediction"]
    np.testing.assert_allclose(result["prediction"], model.predict(houses))


def test_unknown_dialect_is_refused(model, read_error):
    assert "dialect must be one of" in read_error("export model --sql oracle --table houses")
