"""Groups, time order and sample weights, on every regressor."""

import numpy as np
import pytest
from estimators.cases import compute_mse
from sklearn.model_selection import GroupKFold, RepeatedKFold, ShuffleSplit, TimeSeriesSplit
from support import make_numeric_table

import pathstack as ps


@pytest.mark.parametrize("cv", [5, GroupKFold(3)])
def test_groups_do_not_leak(make_cv_regressor, cv):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    X = rng.normal(size=(30, 3))[groups] + 0.01 * rng.normal(size=(300, 3))
    y = rng.normal(size=30)[groups] + 0.1 * rng.normal(size=300)
    grouped = make_cv_regressor(cv=cv).fit(X, y, groups=groups)
    assert grouped.summary().scores.stack > 0.8 * y.var()
    independent_margin = 1.96 * np.std((y - y.mean()) ** 2) / np.sqrt(300)
    assert grouped.members_["error_margin"][0] > 2 * independent_margin


def test_default_cv_detects_repeated_measures(make_cv_regressor):
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    X = np.column_stack([rng.normal(size=(60, 3))[subjects], np.tile(np.arange(5), 60)])
    y = rng.normal(size=60)[subjects] + 0.1 * rng.normal(size=300)
    assert make_cv_regressor().fit(X, y).summary().scores.stack > 0.8 * y.var()


@pytest.mark.parametrize("kind", ["Tree", "Linear", "Forest", ""])
def test_time_ordered_members_do_not_see_later_targets(kind):
    X, y = make_numeric_table(120)
    member = getattr(ps, f"Stacked{kind}Regressor")(**({} if kind else {"preset": "fast"}))

    def predict_first_fold(y):
        model = ps.StackedRegressor([("m", member)], cv=TimeSeriesSplit(3), keep_held_out=True)
        members = model.fit(X, y).members_
        assert model.held_out_rows_.tolist() == list(range(30, 120))
        return dict(zip(zip(members["path"], members["member"]), model.held_out_[:30].T))

    before, after = predict_first_fold(y), predict_first_fold(np.r_[y[:30], y[30:][::-1]])
    # All rows decide which subtrees and steps are members, so equal labels may differ in meaning.
    keys = [key for key in before if key in after and key[0] not in ("m: pruned", "m: forward")]
    assert len(keys) > 5
    for key in keys:
        np.testing.assert_allclose(before[key], after[key], atol=1e-6, err_msg=str(key))


@pytest.mark.parametrize(
    "cv", [ShuffleSplit(3, random_state=0), RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)]
)
def test_repeated_and_shuffled_splitters(make_cv_regressor, cv):
    model = make_cv_regressor(cv=cv).fit(*make_numeric_table(200))
    assert 0.6 < model.summary().scores.stack < 2.2
    assert compute_mse(model, *make_numeric_table(500, seed=1)) < 2


def test_zero_weight_equals_deleting_the_row(make_regressor):
    X, y = make_numeric_table(91)
    y[90] = 1e6

    def make_folds(count):
        return [
            (np.flatnonzero(np.arange(count) % 3 != k), np.arange(k, count, 3)) for k in range(3)
        ]

    weighted = make_regressor(cv=make_folds(91)).fit(X, y, np.r_[np.ones(90), 0])
    deleted = make_regressor(cv=make_folds(90)).fit(X[:90], y[:90])
    np.testing.assert_allclose(weighted.predict(X[:90]), deleted.predict(X[:90]))


def test_weights_are_relative_and_affect_the_fit(make_regressor):
    X, y = make_numeric_table(200, noise=0.3)
    weights = np.where(np.arange(200) % 2, 1.0, 2.0**-12)
    y[::2] = -y[::2]
    model, scaled = (make_regressor().fit(X, y, weights * scale) for scale in (1, 2.0**30))
    np.testing.assert_allclose(scaled.predict(X), model.predict(X))
    assert compute_mse(model, *make_numeric_table(seed=1, noise=0.3)) < 1.5


def test_oof_prediction_is_in_row_order(make_cv_regressor):
    X, y = make_numeric_table(120, noise=0.3)
    weights = np.r_[np.ones(119), 0]
    model = make_cv_regressor(cv=TimeSeriesSplit(3), keep_held_out=True).fit(X, y, weights)
    is_held_out = np.isin(np.arange(120), np.concatenate([test for _, test in model.folds_]))
    assert is_held_out.sum() == 87
    np.testing.assert_array_equal(np.isnan(model.oof_prediction_), ~is_held_out)
    mse = np.mean((model.oof_prediction_ - y)[is_held_out] ** 2)
    assert mse == pytest.approx(model.summary().scores.stack, rel=0.25)
    assert not hasattr(model.set_params(keep_held_out=False).fit(X, y), "oof_prediction_")


def test_interval_width_depends_on_the_sample_weight():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(3000, 2)), rng.choice([1.0, 100.0], 3000)
    y = X[:, 0] + rng.normal(size=3000) / np.sqrt(weights)
    model = ps.StackedLinearRegressor().fit(X[:1000], y[:1000], weights[:1000])
    lower, upper = model.predict_interval(X[1000:], 0.9, sample_weight=weights[1000:]).T
    is_covered = (lower <= y[1000:]) & (y[1000:] <= upper)
    for weight in (1, 100):
        assert 0.85 < is_covered[weights[1000:] == weight].mean() < 0.95
