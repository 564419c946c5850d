"""Losses, exposure and monotonic constraints, on every estimator."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from estimators.cases import CLASSIFIERS, CV_REGRESSORS, make_counts
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_tweedie_deviance
from support import make_numeric_table

import pathstack as ps


def test_poisson_predictions_are_proportional_to_exposure(make_cv_regressor):
    X, y, exposure = make_counts()
    model = make_cv_regressor(loss="poisson").fit(X, y, exposure=exposure)
    predictions = model.predict(X, exposure=exposure)
    np.testing.assert_allclose(predictions, exposure * model.predict(X, exposure=np.ones(300)))
    assert predictions.sum() == pytest.approx(y.sum(), rel=0.03)
    X, y, exposure = make_counts(1000, seed=1)
    assert mean_tweedie_deviance(y, model.predict(X, exposure=exposure), power=1) < 1.6
    lower, upper = model.predict_interval(X, exposure=exposure).T
    assert lower.min() >= 0
    assert np.mean((lower <= y) & (y <= upper)) > 0.83


@pytest.mark.parametrize(("loss", "power"), [("gamma", 2), ("tweedie", 1.3)])
def test_cost_losses_beat_the_mean(make_cv_regressor, loss, power):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 3))
    y = 1000 * np.exp(X[:, 0]) * rng.gamma(4, 0.25, 1200)
    model = make_cv_regressor(loss=loss, power=1.5 if loss == "gamma" else power).fit(
        X[:200], y[:200]
    )
    deviance, baseline = (
        mean_tweedie_deviance(y[200:], predictions, power=power)
        for predictions in (model.predict(X[200:]), np.full(1000, y.mean()))
    )
    assert deviance < 0.5 * baseline


@pytest.mark.parametrize("kind", ["tree", "forest", "stack"])
def test_quantile_loss_has_the_nominal_coverage(kind):
    X, y = make_numeric_table(2500)
    model = CV_REGRESSORS[kind](loss="quantile", quantile=0.8).fit(X[:500], y[:500])
    assert np.mean(y[500:] <= model.predict(X[500:])) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(("loss", "value"), [("poisson", -1), ("gamma", 0), ("tweedie", -1)])
def test_target_outside_the_domain_is_named(make_cv_regressor, loss, value):
    X, y, _ = make_counts()
    with pytest.raises(ValueError, match="row 7"):
        make_cv_regressor(loss=loss).fit(X, np.where(np.arange(300) == 7, value, y + 1))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (ps.StackedLinearRegressor(quantile=0.9), "requires loss='quantile'"),
        (ps.StackedLinearRegressor(loss="poisson", power=1.2), "requires loss='tweedie'"),
        (ps.StackedTreeRegressor(loss="huber"), "loss must be one of"),
        (ps.StackedTreeRegressor(loss="tweedie", power=3), "power must be between"),
        (ps.StackedTreeRegressor(loss="quantile", quantile=1), "quantile must be"),
        (ps.StackedTreeRegressor(loss="poisson", criterion="aic"), "closed form.*poisson"),
        (ps.StackedTreeRegressor(criterion="aic", keep_held_out=True), "keep_held_out"),
        (ps.StackedTreeRegressor(criterion="aic", teacher="auto"), "require criterion='cv'"),
        (ps.StackedTreeRegressor(teacher="forest"), "teacher.* must be a regressor"),
        (ps.StackedLinearRegressor(loss="poisson", criterion="bic"), "closed form.*poisson"),
        (ps.StackedLinearRegressor(criterion=2, monotonic_cst=[1, 0, 0]), "criterion='cv'"),
        (ps.StackedForestRegressor(loss="poisson", constraint="ridge"), "constraint='simplex'"),
        (
            ps.StackedForestRegressor(monotonic_cst=[1, 0, 0], constraint="ridge"),
            "negative weights",
        ),
        (ps.StackedRegressor(preset="quick"), "preset must be one of"),
        (ps.StackedRegressor(time_limit=0), "time_limit must be"),
        (ps.StackedRegressor([("r", Ridge())], time_limit=5), "only to the default library"),
        (ps.StackedRegressor([("r", Ridge())], monotonic_cst=[1, 0, 0]), "member 'r'"),
    ],
)
def test_meaningless_options_are_refused_by_name(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*make_counts()[:2])


def test_exposure_requires_a_log_link():
    X, y, exposure = make_counts()
    with pytest.raises(ValueError, match="exposure"):
        ps.StackedLinearRegressor().fit(X, y, exposure=exposure)


OWN_MEMBERS = [("tree", ps.StackedTreeRegressor()), ("linear", ps.StackedLinearRegressor(cv=2))]
MONOTONIC_CASES = {
    **{
        f"{kind}-{loss}": partial(make, loss=loss)
        for kind, make in CV_REGRESSORS.items()
        for loss in ("squared_error", "poisson", "gamma", "tweedie", "quantile")
        if (kind, loss) != ("linear", "quantile")
    },
    **{f"{kind}-log_loss": make for kind, make in CLASSIFIERS.items()},
    "default-preset": ps.StackedRegressor,
    "best-preset": partial(ps.StackedRegressor, preset="best", cv=2),
    "own-members": partial(ps.StackedRegressor, OWN_MEMBERS),
    "teacher": partial(ps.StackedTreeRegressor, teacher=Ridge(), cv=3),
}


@pytest.mark.parametrize(("seed", "case"), list(enumerate(MONOTONIC_CASES)))
def test_predictions_are_monotonic_inside_and_outside_the_training_range(seed, case):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["up", "down", "free"])
    X["town"] = rng.choice(["Ash", "Elm", "Oak"], 200)
    # The true function violates both constraints in parts of the range.
    signal = X["up"] + 1.5 * np.sin(3 * X["up"]) - X["down"] * (0.7 + X["free"])
    y = np.exp(0.3 * signal + 0.2 * rng.normal(size=200))
    X.loc[::11, ["up", "free"]] = np.nan
    model = MONOTONIC_CASES[case](monotonic_cst={"up": 1, "down": -1}, random_state=seed)
    is_classifier = case.endswith("log_loss")
    model.fit(X, y > 1 if is_classifier else y)
    grid = np.r_[-1e4, -30, np.linspace(-4, 4, 60), 30, 1e4]
    rows = X.loc[X.index[:25].repeat(len(grid))]
    for predictor in (model, model.best_):
        predict = predictor.decision_function if is_classifier else predictor.predict
        for column, sign in (("up", 1), ("down", -1)):
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # out of range
                curves = predict(rows.assign(**{column: np.tile(grid, 25)})).reshape(25, -1)
            assert (sign * np.diff(curves) >= -1e-9 * (1 + np.abs(curves[:, 1:]))).all()
            assert column == "down" or np.mean(curves[:, -3] > curves[:, 2]) > 0.5
