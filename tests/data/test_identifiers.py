import pickle

import numpy as np
import pandas as pd
import pytest

import pathstack as ps
from pathstack.data.schema import infer_schema

EMAILS = [f"user{k}@example.org" for k in range(100)]


def infer_column(cells, name="a"):
    return infer_schema(pd.DataFrame({name: cells}))[0].columns[0]


@pytest.mark.parametrize(
    "cells",
    [EMAILS, EMAILS[:8], EMAILS + EMAILS[:30], pd.Categorical(EMAILS, ordered=True)],
    ids=["unique", "short", "near-unique", "ordered"],
)
def test_text_that_identifies_rows_is_left_out(cells):
    assert infer_column(cells).kind == "identifier"


def test_rare_categories_are_pooled_and_common_ones_stay():
    column = infer_column(["b", "a", "a", "b", "x", "y", None])
    assert (column.categories, column.pooled_count) == (("a", "b", "(rare)"), 2)
    column = infer_column(EMAILS + EMAILS[:3] + ["none"] * 20)
    assert (column.categories, column.pooled_count) == (("none", "(rare)"), 103)


def test_a_category_with_the_pooled_name_joins_the_pool():
    assert infer_column(["(rare)", "(rare)", "a", "a", "x"]).categories == ("a", "(rare)")


@pytest.mark.parametrize("name", ["ID", "rownames", "Unnamed: 0", "customerId", "order_id", "No"])
def test_distinct_integers_named_like_an_id_are_left_out(name):
    assert infer_column(np.arange(50), name).kind == "identifier"
    assert infer_column(np.arange(50) // 2, name).kind == "numeric"
    assert infer_column(np.arange(50) + 0.5, name).kind == "numeric"


@pytest.mark.parametrize("name", ["paid", "year", "price index", "width"])
def test_other_distinct_integers_stay(name):
    assert infer_column(np.arange(50), name).kind == "numeric"


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_fitted_model_has_no_rare_names(is_chunked):
    X = pd.DataFrame({"email": EMAILS, "note": EMAILS[:10] + ["none", "some"] * 45})
    y, model = np.arange(100.0) % 2, ps.StackedLinearRegressor(path="ridge")
    if is_chunked:
        model.partial_fit(X[:50], y[:50]).partial_fit(X[50:], y[50:])
    else:
        model.fit(X, y)
    assert "note[(rare)]" in model.coef_names_
    assert b"example.org" not in pickle.dumps(model.model_)
