"""Estimators of other libraries as members: their inputs, metadata, outputs and failures."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimators.cases import compute_mse, make_counts, make_labels
from scipy import sparse
from sklearn import clone, config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestRegressor,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    LassoCV,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    RidgeClassifier,
)
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import make_mixed_table, make_numeric_table

from pathstack import StackedClassifier, StackedRegressor

ignore_data_warnings = pytest.mark.filterwarnings(
    "ignore::pathstack.utils.messages.PathstackWarning"
)


def fit_member(member, *arrays, **options):
    return StackedRegressor([("m", member)], cv=3, n_jobs=1).fit(*arrays, **options)


class FailingRegressor(RegressorMixin, BaseEstimator):
    def __init__(self, raises=True):
        self.raises = raises

    def fit(self, X, y):
        if self.raises:
            raise RuntimeError("broken")
        return self

    def predict(self, X):
        return np.full(len(X), np.nan)


class NameRejectingRegressor(Ridge):
    """Refuses punctuation in column names, as LightGBM does."""

    def fit(self, X, y):
        if any("[" in name for name in getattr(X, "columns", ())):
            raise RuntimeError("special characters in feature name")
        return super().fit(X, y)


class CodeRegressor(RegressorMixin, BaseEstimator):
    """Reads dates as ticks and categories as codes, as some boosting libraries do."""

    def fit(self, X, y):
        self.regression_ = LinearRegression().fit(self._read(X), y)
        return self

    def predict(self, X):
        return self.regression_.predict(self._read(X))

    def _read(self, X):
        if isinstance(X, pl.DataFrame):
            return X.select(pl.all().to_physical()).to_numpy() / [1e13, 1]
        return np.column_stack([X["sold"].astype("int64") / 1e13, X["grade"].cat.codes])


@pytest.mark.parametrize("stage_count", [16, 50])
def test_staged_member_contributes_its_stages(stage_count):
    X, y = make_numeric_table(noise=2)
    booster = GradientBoostingRegressor(n_estimators=stage_count, learning_rate=0.5)
    model = fit_member(make_pipeline(StandardScaler(), booster), X, y)
    scaler, fitted = model.named_estimators_.m
    stages = np.array([np.full(150, y.mean()), *fitted.staged_predict(scaler.transform(X))])
    sizes = [0, *model.members_["size"][1:].fillna(stage_count).astype(int)]
    assert sizes == sorted(set(sizes))
    assert model.weights_[1:-1].any()
    np.testing.assert_allclose(model.predict(X), model.weights_ @ stages[sizes])


def test_pipeline_receives_the_table_and_a_plain_estimator_a_matrix():
    X, y = make_mixed_table()
    by_name = make_pipeline(make_column_transformer((OneHotEncoder(), ["town"])), Ridge())
    model = StackedRegressor([("towns", by_name), ("plain", RandomForestRegressor(5))]).fit(X, y)
    assert model.members_["error"][1] < model.members_["error"][0]
    assert "'plain' cannot read the table" in model.summary()
    np.testing.assert_array_equal(model.predict(X.iloc[:, ::-1]), model.predict(X))
    with pytest.raises(ValueError, match="Member 'plain' failed"):
        model.set_params(passthrough=True).fit(X, y)


def test_member_that_refuses_the_column_names_receives_a_matrix():
    X, y = make_numeric_table()
    X = pd.DataFrame(X).add_suffix(" [m2]")
    assert compute_mse(fit_member(NameRejectingRegressor(), X, y), X, y) < 1.5


def test_sparse_matrices_and_documents_are_passed_on():
    X, y = make_numeric_table()
    matrix, documents = sparse.csr_array(X), ["high" if x > 0 else "low" for x in X[:, 0]]
    assert compute_mse(fit_member(Ridge(), matrix, y), matrix, y) < 1.5
    model = fit_member(make_pipeline(CountVectorizer(), Ridge()), documents, y)
    assert compute_mse(model, documents, y) < 0.7 * y.var()
    assert not hasattr(model, "feature_importances_")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_member_receives_the_dtypes_of_fit(library):
    X, y = make_mixed_table()
    X = X[["sold", "grade"]].astype({"sold": "M8[us]"})
    train = X
    if library == "polars":
        train = pl.from_pandas(X).cast({"grade": pl.Enum(["low", "mid", "high"])})
    model = StackedRegressor([("m", CodeRegressor())], passthrough=True).fit(train, y)
    assert model.weights_[1] > 0.5
    for table in (
        X.astype({"sold": "M8[ns]", "grade": str}),
        X.assign(grade=pd.Categorical(X["grade"].astype(str))),
        X.assign(sold=X["sold"].dt.date),
        pl.from_pandas(X),
    ):
        np.testing.assert_allclose(model.predict(table), model.predict(train))


@ignore_data_warnings
@pytest.mark.parametrize("convert", [np.asarray, lambda X: pd.DataFrame(X, columns=list("abcd"))])
def test_first_missing_value_is_imputed_for_a_member_that_refuses_it(convert):
    X, y = make_numeric_table()
    model = fit_member(make_pipeline(StandardScaler(), Ridge()), convert(X), y)
    rows = np.array([[np.nan, 1, 1, 1], [X[:, 0].mean(), 1, 1, 1]])
    assert model.predict(convert(rows))[0] == pytest.approx(model.predict(convert(rows[1:]))[0])


@pytest.mark.parametrize("uses_table", [False, True])
def test_importances_of_an_external_member(uses_table):
    X, y = make_mixed_table()
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["size"]))
    model = fit_member(make_pipeline(encoder, Ridge()) if uses_table else Ridge(), X, y)
    importances = dict(zip(X, model.feature_importances_, strict=True))
    assert importances["size"] > 0.5
    assert importances["town"] > 0.03
    assert (importances["age"] < 1e-12) == uses_table


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "wrap", [clone, TransformedTargetRegressor, lambda model: GridSearchCV(model, {}, cv=2)]
)
def test_weights_reach_the_last_step_of_a_pipeline(routing, wrap):
    (X, y), weights = make_numeric_table(), np.linspace(0.1, 1.9, 150)
    with config_context(enable_metadata_routing=routing):
        model = fit_member(wrap(make_pipeline(StandardScaler(), Ridge(alpha=0))), X, y, weights)
    expected = LinearRegression().fit(X, y, weights).predict(X)
    np.testing.assert_allclose(model.named_estimators_.m.predict(X), expected)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "member",
    [
        VotingRegressor([("linear", LinearRegression())]),
        StackingRegressor([("linear", LinearRegression())], cv=2),
        TransformedTargetRegressor(),
        LassoCV(cv=GroupKFold(3), alphas=[1e-6]),
        GridSearchCV(LinearRegression(), {}, cv=GroupKFold(3)),
    ],
    ids=lambda member: type(member).__name__,
)
def test_meta_estimators_take_weights_and_groups(routing, member):
    X, y = make_numeric_table(noise=0.1)
    weights = np.where(np.arange(150) % 2, 1, 1e-6)
    with config_context(enable_metadata_routing=routing):
        model = fit_member(member, X, np.where(weights == 1, y, -y), weights, np.arange(150) % 15)
    assert compute_mse(model.named_estimators_.m, X, y) < 0.3
    assert repr(model.named_estimators_.m.get_params().get("cv")) == repr(
        getattr(member, "cv", None)
    )


@pytest.mark.parametrize("wrap", [clone, make_pipeline, lambda m: VotingRegressor([("m", m)])])
def test_member_can_decline_weights(wrap):
    X, y = make_numeric_table()
    with config_context(enable_metadata_routing=True):
        member = wrap(Ridge().set_fit_request(sample_weight=False))
        model = fit_member(member, X, y, np.arange(1, 151))
    np.testing.assert_allclose(model.named_estimators_.m.predict(X), Ridge().fit(X, y).predict(X))


def test_member_without_sample_weight_is_named():
    with pytest.raises(ValueError, match=r"'m'.*takes no sample_weight"):
        fit_member(KNeighborsRegressor(), *make_numeric_table(), np.arange(1, 151))


@pytest.mark.parametrize("member", [Ridge(), make_pipeline(StandardScaler(), Ridge())])
def test_frozen_member_is_not_refitted(member):
    X, y = make_numeric_table()
    expected = member.fit(*make_numeric_table(seed=5)).predict(X)
    model = clone(StackedRegressor([("m", FrozenEstimator(member))])).fit(X, y, np.arange(1, 151))
    np.testing.assert_array_equal(model.named_estimators_.m.predict(X), expected)


@pytest.mark.parametrize("raises", [True, False])
def test_failing_member_is_named_or_dropped(raises):
    members = [("failing", FailingRegressor(raises)), ("ridge", Ridge())]
    with pytest.raises(ValueError, match="Member 'failing' failed"):
        StackedRegressor(members).fit(*make_numeric_table())
    with pytest.warns(UserWarning, match="Member 'failing' failed"):
        model = StackedRegressor(members, on_error="drop").fit(*make_numeric_table())
    assert model.members_["path"].tolist() == ["base", "ridge"]


def test_regressors_are_stacked_on_the_log_scale():
    X, y, exposure = make_counts(1000)
    members = [("glm", PoissonRegressor(alpha=0)), ("ridge", Ridge())]  # ridge predicts below 0
    model = StackedRegressor(members, loss="poisson").fit(X, y, exposure=exposure)
    rates = model.predict(X, exposure=np.ones(1000))
    np.testing.assert_allclose(rates, np.exp(0.7 * X[:, 0] + 0.5), rtol=0.2)


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(
    "member",
    [
        LogisticRegression(class_weight={"a": 1}),
        RidgeClassifier(),
        KNeighborsClassifier(),
        GradientBoostingClassifier(n_estimators=8, max_depth=1, learning_rate=0.5),
    ],
    ids=lambda member: type(member).__name__,
)
def test_classifier_member_with_a_class_missing_from_a_fold(member, class_count):
    (X, y), (X_test, y_test) = make_labels(), make_labels(500, seed=1)
    y[0] = class_count - 1
    labels = np.array(["c", "a", "b"])
    model = StackedClassifier([("m", member)], cv=3).fit(X, labels[y])
    assert log_loss(labels[y_test], model.predict_proba(X_test), labels=model.classes_) < 0.5
    assert model.named_estimators_.m.classes_.tolist() == model.classes_.tolist()
