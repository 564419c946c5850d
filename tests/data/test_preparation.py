import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_tweedie_deviance

from pathstack.data.constraints import TargetRange, resolve_bounds
from pathstack.data.input_limits import compute_feature_range
from pathstack.data.preparation import prepare_dataset
from pathstack.losses.tweedie import TweedieLoss

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=60), "b": RNG.choice(["u", "v"], 60)})
COUNTS = RNG.poisson(2, 60).astype(float)


@pytest.mark.parametrize("power", [1.0, 1.5])
def test_rates_with_exposure_weights_have_the_deviance_of_totals(power):
    exposure, weights, loss = np.linspace(0.1, 3, 60), np.linspace(2, 9, 60), TweedieLoss(power)
    dataset = prepare_dataset(X, COUNTS, weights, loss=loss, exposure=exposure)
    raw = 0.3 * dataset.X[:, :1]
    ours = np.mean(dataset.weights * loss.compute_loss(dataset.target, raw)) * dataset.loss_scale
    totals = exposure * np.exp(raw[:, 0])
    expected = mean_tweedie_deviance(COUNTS, totals, sample_weight=weights, power=power)
    assert ours == pytest.approx(expected)
    np.testing.assert_allclose(dataset.sample_weights, weights)


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"loss": TweedieLoss(2.0)}, np.arange(60) - 3.0, "-3.0 in row 0.*positive"),
        ({"exposure": np.ones(60)}, COUNTS, "exposure needs a log link"),
        ({"loss": TweedieLoss(1.0), "exposure": np.zeros(60)}, COUNTS + 1, "0.0 in row 0"),
        ({"loss": "log_loss"}, ["a"] * 60, "only one class, 'a'"),
        ({"loss": "log_loss"}, np.linspace(0, 1, 60), "Unknown label type"),
        ({"loss": "log_loss"}, ["a", None, "b"] * 20, "NaN in row 1"),
        ({}, np.ma.masked_equal(np.arange(60), 4), "NaN in row 4"),
        ({}, X["a"], "still has the column 'a'"),
        ({"monotonic_cst": {"b": 1}}, COUNTS, "categories have no order"),
        ({"monotonic_cst": {"c": 1}}, COUNTS, "not a column"),
        ({"monotonic_cst": [2, 0]}, COUNTS, "must be -1, 0 or 1"),
    ],
)
def test_invalid_input_is_refused_with_its_cause(options, y, message):
    with pytest.raises(ValueError, match=message):
        prepare_dataset(X, y, **options)


@pytest.mark.parametrize("groups", [None, np.arange(60) // 2])
def test_folds_are_stratified(groups):
    labels = np.where(np.arange(60) % 12 == 0, "rare", "common")
    dataset = prepare_dataset(X, labels, groups=groups, loss="log_loss")
    assert dataset.classes.tolist() == ["common", "rare"]
    assert [dataset.y[test].sum() for test in dataset.folds.tests] == [1] * 5


@pytest.mark.parametrize(
    ("y", "expected"), [([0, 3], (0, np.inf)), ([0, 1, 1], (0, 1)), ([-1, 1], (-np.inf, np.inf))]
)
def test_automatic_bounds_follow_the_target(y, expected):
    assert resolve_bounds("auto", TargetRange.from_values(np.array(y, dtype=float))) == expected


def test_feature_range_of_a_long_table_equals_numpy():
    values = np.random.default_rng(0).normal(size=(30_001, 7))
    values[::3, 2] = np.nan
    expected = [np.nanmin(values, axis=0), np.nanmax(values, axis=0)]
    np.testing.assert_array_equal(compute_feature_range(values), expected)


def test_series_of_constraints_is_matched_by_name():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["up", "down"])
    dataset = prepare_dataset(table, COUNTS, monotonic_cst=pd.Series({"down": -1, "up": 1}))
    assert dataset.monotonic.tolist() == [1, -1]
