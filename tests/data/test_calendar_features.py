import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import pathstack as ps
from pathstack.data.calendar_features import compute_calendar_features, select_calendar_fields
from pathstack.data.values import read_column


@pytest.mark.parametrize("day_count", [500, 60_000])
def test_fields_equal_those_of_pandas(day_count):
    seconds = np.random.default_rng(0).uniform(-1, 1, 3000) * day_count * 43_200
    seconds[5] = np.nan
    times = pd.to_datetime(seconds, unit="s")
    expected = {
        "weekday": times.day_of_week,
        "month": times.month - 1,
        "day of year": times.day_of_year,
        "hour": times.hour,
    }
    assert_array_equal(list(compute_calendar_features(seconds, expected)), list(expected.values()))


@pytest.mark.parametrize(
    ("frequency", "row_count", "expected"),
    [
        ("D", 800, {"weekday", "month", "day of year"}),
        ("D", 300, {"weekday"}),
        ("D", 20, set()),
        ("h", 200, {"hour"}),
        ("h", 30_000, {"weekday", "month", "day of year", "hour"}),
        ("W", 200, {"month", "day of year"}),
        ("ME", 100, {"month"}),
        ("YS", 100, set()),
        ("s", 1000, set()),
    ],
)
def test_fields_follow_range_and_resolution(frequency, row_count, expected):
    times = pd.Series(pd.date_range("2001-01-01", periods=row_count, freq=frequency))
    assert select_calendar_fields(read_column(times).values) == expected


def test_daylight_saving_time_gives_no_hour_feature():
    times = pd.Series(pd.date_range("2001-01-01", periods=300, tz="Europe/Paris"))
    assert select_calendar_fields(read_column(times).values) == {"weekday"}


def test_a_linear_model_learns_a_weekday_effect_and_continues_the_trend():
    dates = pd.date_range("2020-01-01", periods=400)
    y = 0.05 * np.arange(400) + 10 * (dates.day_of_week == 2)
    X = pd.DataFrame({"day": dates.strftime("%Y-%m-%d")})
    noise = np.random.default_rng(0).normal(0, 0.1, 300)
    model = ps.StackedLinearRegressor(path="ridge").fit(X[:300], y[:300] + noise)
    assert model.predict(X[300:]) == pytest.approx(y[300:], abs=0.2)
    assert "day (weekday)[Wednesday]" in model.coef_names_
    assert model.n_features_in_ == len(model.feature_importances_) == 1
