"""Difficult tables, on every estimator."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimators.cases import compute_mse
from scipy import sparse
from support import make_mixed_table, make_numeric_table


def test_unseen_categories_and_missing_values_give_one_warning(fitted_regressor):
    X, y = make_mixed_table(40, seed=1)
    X["grade"] = X["grade"].astype(str)
    X.loc[:2, "town"], X.loc[3:4, "size"], X.loc[5, "grade"] = "Fir", np.nan, "top"
    with pytest.warns(UserWarning, match="'town' has 3 ") as caught:
        predictions = fitted_regressor.predict(X)
    assert len(caught) == 1
    assert "'size' has 2 " in str(caught[0].message)
    assert np.abs(predictions - y)[:6].max() < 3 * y.std()


def test_category_with_one_row(make_regressor):
    X, y = make_mixed_table(80)
    X.loc[0, "town"] = "Fir"
    model = make_regressor().fit(X, y)
    with pytest.warns(UserWarning, match="'town' has 1 "):
        assert compute_mse(model, X, y) < y.var() / 2


@pytest.mark.filterwarnings("ignore::pathstack.utils.messages.PathstackWarning")
def test_identifier_or_noise_categories_barely_change_the_error(make_regressor):
    X, y = make_numeric_table(4000)
    X = pd.DataFrame(X).add_prefix("x")

    def compute_test_mse(table):
        return compute_mse(make_regressor().fit(table[:1500], y[:1500]), table[1500:], y[1500:])

    expected = compute_test_mse(X)
    for codes in (range(4000), np.random.default_rng(1).integers(0, 500, 4000)):
        assert compute_test_mse(X.assign(noise=[f"c{code}" for code in codes])) < 1.06 * expected


def test_columns_are_matched_by_name(fitted_regressor):
    X, predict = make_mixed_table(20, seed=1)[0], fitted_regressor.predict
    np.testing.assert_array_equal(predict(X.iloc[:, ::-1].assign(extra="x")), predict(X))
    with pytest.raises(ValueError, match="'age'"):
        predict(X.rename(columns={"age": "years"}))


def test_other_dtypes_give_the_same_predictions(fitted_regressor):
    X, predict = make_mixed_table(40, seed=1)[0], fitted_regressor.predict
    converted = X.assign(
        age=X["age"].astype("Int64"),
        town=pd.Categorical(X["town"], ["Yew", "Oak", "Elm", "Ash"]),
        grade=X["grade"].astype(str),
        sold=X["sold"].dt.date,
        new=X["new"].astype("boolean"),
    )
    for table in (converted, pl.from_pandas(X), converted.assign(sold=X["sold"].astype(str))):
        np.testing.assert_allclose(predict(table), predict(X), atol=1e-12)


def test_ordered_categories_and_dates_keep_their_order(fitted_regressor):
    assert fitted_regressor.stack_.schema.columns[3].categories == ("low", "mid", "high")
    X, predict = make_mixed_table(100, seed=1)[0], fitted_regressor.predict
    assert predict(X.assign(grade="high")).mean() > predict(X.assign(grade="low")).mean()
    early, late = (predict(X.assign(sold=day)).mean() for day in ("2020-02-01", "2022-05-01"))
    assert late > early


def test_rows_sorted_by_y_give_the_same_error(make_regressor):
    (X, y), test = make_numeric_table(500), make_numeric_table(2000, seed=1)
    sorted_mse, expected = (
        compute_mse(make_regressor().fit(X[rows], y[rows]), *test)
        for rows in (np.argsort(y), np.arange(500))
    )
    assert sorted_mse == pytest.approx(expected, rel=0.05)


def test_column_order_does_not_matter(make_cv_regressor):
    (X, y), X_test = make_mixed_table(), make_mixed_table(50, seed=1)[0]
    reordered, expected = (
        make_cv_regressor().fit(table, y).predict(X_test) for table in (X.iloc[:, ::-1], X)
    )
    np.testing.assert_allclose(reordered, expected, atol=0.005 * y.std())


def test_thread_count_does_not_matter_and_inputs_are_unchanged(make_regressor):
    X, y = make_mixed_table()
    serial, threaded = (make_regressor(n_jobs=n_jobs).fit(X, y).predict(X) for n_jobs in (1, 3))
    np.testing.assert_array_equal(serial, threaded)
    pd.testing.assert_frame_equal(X, make_mixed_table()[0])
    pd.testing.assert_series_equal(y, make_mixed_table()[1])


def test_sparse_matrix_is_refused(make_regressor):
    X, y = make_numeric_table()
    with pytest.raises(TypeError, match=r"X\.toarray\(\)"):
        make_regressor().fit(sparse.csr_array(X), y)


def test_fitted_attributes_are_consistent(fitted_regressor):
    model, (X, y) = fitted_regressor, make_mixed_table()
    members = model.members_
    assert model.weights_.sum() == pytest.approx(1)
    assert members["weight"].tolist() == model.weights_.tolist()
    assert members.loc[members["best"], "error"].item() == pytest.approx(members["error"].min())
    np.testing.assert_array_equal(model.model_.predict(X), model.predict(X))
    assert compute_mse(model.best_, X, y) < y.var() / 2
    assert model.feature_importances_.shape == (model.n_features_in_,) == (6,)
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_names_in_[model.feature_importances_.argmax()] == "size"
    assert model.predict(X[:0]).shape == (0,)
