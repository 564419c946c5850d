import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import QuantileRegressor

from pathstack.losses.tweedie import TweedieLoss

FAMILIES = {
    "binary": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
    "tweedie": sm.families.Tweedie(var_power=1.5),
}


def collapse_last_member(out_of_fold):
    return out_of_fold.fitted.collapse(np.eye(len(out_of_fold.members))[-1])


@pytest.mark.parametrize("search", ["ordered", "forward", "backward", "pca"])
@pytest.mark.parametrize("family", FAMILIES)
def test_last_member_equals_statsmodels(make_glm, run_path, family, search):
    X, y, loss = make_glm(family)
    X, weights = X * [1, 10, 0.1, 100, 1] + 3, np.linspace(0.5, 2, len(y))
    model = collapse_last_member(run_path(X, y, search, weights, loss=loss))
    expected = sm.GLM(1.0 * y, sm.add_constant(X), FAMILIES[family], var_weights=weights)
    actual = np.append(model.intercept, model.coefficients)
    np.testing.assert_allclose(actual, expected.fit(tol=1e-13).params, atol=1e-6, rtol=0)
    np.testing.assert_allclose(model.shrinkage, 1.0, atol=1e-2)


def test_categories_forced_terms_and_exposure_equal_statsmodels(make_glm, run_path):
    X, y, loss = make_glm("poisson", n_rows=900)
    rng = np.random.default_rng(1)
    table = pd.DataFrame(X).add_prefix("x").assign(region=rng.integers(30, size=900).astype(str))
    table["region"], exposure = "r" + table["region"], rng.uniform(0.5, 2, len(y))
    out_of_fold = run_path(
        table, y, "ordered", path_options={"force": "x1"}, loss=loss, exposure=exposure
    )
    assert out_of_fold.members.label[:2] == ("mean + x1", "+ x0")
    dummies = pd.get_dummies(table, dtype=float)
    expected = sm.GLM(y, dummies, FAMILIES["poisson"], exposure=exposure).fit(tol=1e-13).params
    actual = collapse_last_member(out_of_fold).coefficients[:5, 0]
    np.testing.assert_allclose(actual, expected[:5], atol=1e-6)


@pytest.mark.parametrize("search", ["forward", "backward"])
def test_selection_takes_the_strongest_terms_first(make_glm, run_path, search):
    X, y, loss = make_glm("poisson")
    assert run_path(X, y, search, loss=loss).members.label[1:4] == ("+ x1", "+ x2", "+ x0")
    X, y, loss = make_glm("multiclass", n_features=6)
    assert set(run_path(X, y, search, loss=loss).members.label[-2:]) == {"+ x4", "+ x5"}


def test_separable_classes_give_moderate_coefficients(make_glm, run_path):
    X = make_glm("binary")[0]
    out_of_fold = run_path(X, X[:, 0] > 0, "ordered", loss="log_loss")
    assert 3 < collapse_last_member(out_of_fold).coefficients[0, 0] < 30
    assert "separation" in out_of_fold.notes[0]


def test_category_without_events_gets_a_moderate_effect(run_path):
    y = np.random.default_rng(0).poisson(2.0, 200) * (np.arange(200) >= 10)
    X = pd.DataFrame({"kind": np.repeat(["a", "b"], [10, 190])})
    effects = collapse_last_member(
        run_path(X, y, "ordered", loss=TweedieLoss(1.0))
    ).category_effects
    assert 2 < effects[1, 0] - effects[0, 0] < 8


def test_quantile_member_is_close_to_the_linear_program(make_glm, run_path):
    X, y, loss = make_glm("quantile")
    actual = collapse_last_member(run_path(X, y, "ordered", loss=loss)).predict(X)
    expected = QuantileRegressor(quantile=0.8, alpha=0).fit(X, y).predict(X)[:, None]
    actual_loss, expected_loss = (loss.compute_loss(y[:, None], raw) for raw in (actual, expected))
    assert actual_loss.mean() < 1.005 * expected_loss.mean()
