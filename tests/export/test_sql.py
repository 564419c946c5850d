"""The SQL runs on three real engines and equals `predict`."""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import pathstack as ps
from pathstack.export import sql

pytestmark = pytest.mark.filterwarnings("ignore:Unlike the training rows")

SAVED_DEFAULT_STACK = Path(__file__).parents[1] / "saved" / "format-1" / "stack.pathstack"
UNSAFE_TEXT = ["it's", 'say "hi"', "<b>", "$x$", "{0}", "a\nb", "\\", "\x1b[2J"]
OPTIONS = {
    "Tree": {"cv": 2},
    "Linear": {"cv": 2, "path": "ridge"},
    "Forest": {"cv": 2, "n_estimators": 3},
}


def make_table(row_count, seed):
    """Return a column of every kind, some with missing values, and a target."""
    rng = np.random.default_rng(seed)
    days = rng.integers(0, 900, row_count)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=row_count),
            "age": np.where(rng.random(row_count) < 0.2, np.nan, rng.integers(0, 9, row_count)),
            'the "town"': rng.choice(np.array([*UNSAFE_TEXT, None]), row_count),
            "grade": pd.Categorical.from_codes(days % 3, ["low", "mid", "high"], ordered=True),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "new": rng.random(row_count) < 0.4,
        }
    )
    y = X["size"] + X["age"].fillna(12) / 9 + (X.iloc[:, 2] == "it's") + X["grade"].cat.codes
    return X, y + X["new"] + days / 600 + 2 * (days % 7 == 3) + rng.normal(0, 0.3, row_count)


X_TRAIN, Y_TRAIN = make_table(150, 0)


@pytest.fixture(scope="module")
def new_rows():
    X = make_table(40, 1)[0].astype({"grade": object, "new": "boolean"})
    for index, name in enumerate(X):
        X.loc[index::13, name] = None
    X.iloc[20:24, 2], X.loc[30:31, "grade"] = ["Fir", " IT'S ", "<B>", ""], ["top", "HIGH"]
    X.loc[35:36, "size"] = [-900, 900]
    return X


@pytest.fixture(scope="module")
def fit_model():
    """Fit each combination once for all three engines."""
    models = {}

    def fit(kind, task, y, **options):
        key = (kind, task, str(np.asarray(y)), str(options))
        if key not in models:
            estimator = getattr(ps, f"Stacked{kind}{task}")(**OPTIONS[kind], **options)
            models[key] = estimator.fit(X_TRAIN, y)
        return models[key]

    return fit


def assert_sql_equals_predict(database, model, X, expected=None, **options):
    result = database.run_query(partial(ps.to_sql, model, **options), X)
    expected = model.predict(X) if expected is None else expected
    assert list(result) == ["prediction"]
    np.testing.assert_allclose(result["prediction"], expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("kind", OPTIONS)
def test_regressors(database, fit_model, new_rows, kind):
    model = fit_model(kind, "Regressor", Y_TRAIN)
    assert_sql_equals_predict(database, model, new_rows)
    assert_sql_equals_predict(database, model.best_, new_rows)


def test_bounds(database, fit_model, new_rows):
    model = fit_model("Linear", "Regressor", Y_TRAIN, bounds=(1, 5))
    assert set(model.predict(new_rows)) >= {1, 5}
    assert_sql_equals_predict(database, model, new_rows)


@pytest.mark.parametrize("kind", OPTIONS)
def test_log_link_with_and_without_exposure(database, fit_model, new_rows, kind):
    model = fit_model(kind, "Regressor", np.exp(Y_TRAIN / 2).round(), loss="poisson")
    X = new_rows.assign(years=np.linspace(0.1, 3, len(new_rows)))
    assert_sql_equals_predict(database, model, X)
    expected = model.predict(X, exposure=X["years"])
    assert_sql_equals_predict(database, model, X, expected, exposure="years")


@pytest.mark.parametrize(
    "labels", [[False, True], ["it's", "b", "c"]], ids=["binary", "multiclass"]
)
@pytest.mark.parametrize("kind", OPTIONS)
def test_classifiers(database, fit_model, new_rows, kind, labels):
    y = np.array(labels)[pd.qcut(Y_TRAIN, len(labels), labels=False)]
    model = fit_model(kind, "Classifier", y)
    result = database.run_query(partial(ps.to_sql, model), new_rows)
    assert result.pop("prediction").tolist() == model.predict(new_rows).tolist()
    assert list(result) == [f"probability_{label}" for label in sorted(labels)]
    np.testing.assert_allclose(result, model.predict_proba(new_rows), atol=1e-9)


@pytest.mark.parametrize("loss", ["poisson", "log_loss"])
def test_blends_on_the_link_scale(database, loss):
    rng = np.random.default_rng(0)
    predictions = pd.DataFrame(rng.random((100, 2)), columns=["a", "b"])
    model = ps.blend(predictions, (rng.random(100) < predictions.mean(axis=1)) + 0, loss=loss)
    X = pd.DataFrame({"a": [0.3, 0.0, 1.0, np.nan], "b": [0.6, 0.5, 1.0, 0.2]})
    result = database.run_query(partial(ps.to_sql, model), X).iloc[:, -1]
    expected = model.predict(X) if loss == "poisson" else model.predict_proba(X)[:, 1]
    np.testing.assert_allclose(result, expected, rtol=1e-9)


@pytest.fixture(scope="module")
def unusual_models():
    chain = pd.DataFrame({"x": np.arange(5000.0)})  # an alternating y splits off one row at a time
    deep = ps.StackedTreeRegressor(criterion=0, shrink=False, min_samples_leaf=1)
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 1010))).add_prefix("x")
    y = wide.sum(axis=1)
    members = [("tree", ps.StackedTreeRegressor()), ("linear", ps.StackedLinearRegressor())]
    return {
        "deep": (deep.fit(chain, (-1.002) ** chain["x"]), chain[::125]),
        "wide": (ps.StackedLinearRegressor(path="ridge", cv=2).fit(wide, y), wide[:2]),
        "blend": (ps.blend(wide.iloc[:, :3], wide["x0"] + 1), wide.iloc[:3, :3]),
        "constant": (ps.StackedTreeRegressor(cv=2).fit(chain[:20], np.ones(20)), chain[:2]),
        "sum": (ps.StackedRegressor(members, cv=2).fit(X_TRAIN, Y_TRAIN), X_TRAIN[:20]),
    }


@pytest.mark.parametrize("name", ["deep", "wide", "blend", "constant", "sum"])
def test_unusual_models(database, unusual_models, name):
    assert_sql_equals_predict(database, *unusual_models[name])


def test_names_and_categories_are_readable(fit_model):
    model = fit_model("Tree", "Regressor", Y_TRAIN)
    query = ps.to_sql(model, table="t", schema="s", dialect="sqlite")
    assert 'WHEN "size" ' in query
    assert 'FROM "s"."t"' in query


def test_sqlite_reports_an_absent_column_and_unreadable_text(unusual_models):
    query = ps.to_sql(unusual_models["deep"][0], table="t", dialect="sqlite")
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (other REAL)")
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            connection.execute(query)
        connection.executescript(
            "ALTER TABLE t ADD x REAL; INSERT INTO t (x) VALUES (NULL), ('NA'), ('1,5')"
        )
        (missing,), (marked,), (unreadable,) = connection.execute(query)
    assert missing == marked is not None
    assert unreadable is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "oracle"}, "dialect must be one of"),
        ({"keep": ["prediction"]}, "keep cannot copy 'prediction'"),
        ({"exposure": "years"}, "exposure needs a model with the poisson"),
        ({"table": "a\0b"}, "NUL character"),
    ],
)
def test_invalid_options_are_refused(fit_model, options, message):
    model = fit_model("Tree", "Regressor", Y_TRAIN)
    with pytest.raises(ValueError, match=message):
        ps.to_sql(model, **{"table": "t", "dialect": "duckdb"} | options)


def test_a_refusal_says_how_to_get_an_exportable_model(fit_model, monkeypatch):
    monkeypatch.setattr(sql, "MAX_LEAF_VALUES", 10)
    X = X_TRAIN[["size"]]
    for model, reason in (
        (ps.load(SAVED_DEFAULT_STACK), "cannot be written in SQL"),
        (ps.StackedRegressor([("mine", Ridge())], cv=2).fit(X, Y_TRAIN), "member 'mine'"),
        (fit_model("Forest", "Regressor", Y_TRAIN), "the limit in SQL is 10"),
    ):
        advice = r'StackedTreeRegressor\(teacher="auto"\), or --model tree --teacher auto'
        with pytest.raises(ValueError, match=f"{reason}.*{advice}"):
            ps.to_sql(model, table="t", dialect="duckdb")
