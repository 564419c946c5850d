import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

from pathstack.data.preparation import prepare_dataset


def make_subjects(n_subjects=80, n_visits=5):
    rng = np.random.default_rng(1)
    subject = np.repeat(np.arange(n_subjects), n_visits)
    X = pd.DataFrame(
        {"mass": rng.normal(70, 9, n_subjects).round(1)[subject], "dose": rng.random(len(subject))}
    )
    y = X["dose"] + 2 * rng.normal(size=n_subjects)[subject] + 0.5 * rng.normal(size=len(X))
    return X, y, subject


def assert_kept_together(dataset, subject):
    folds = dataset.folds
    assert folds.n_secondary > 0
    assert folds.averaging_folds == tuple(range(folds.n_primary))
    for fold in range(folds.n_primary):
        assert not set(subject[folds.tests[fold]]) & set(subject[folds.get_train_rows(fold)])


@pytest.mark.parametrize("key", ["attribute", "category", "jitter"])
def test_repeated_measures_are_grouped(key):
    X, y, subject = make_subjects()
    if key == "category":
        X = X.assign(mass=[f"s{k}" for k in subject])
    if key == "jitter":
        rng = np.random.default_rng(2)
        X = rng.normal(size=(80, 4))[subject] + 0.002 * rng.normal(size=(len(y), 4))
    dataset = prepare_dataset(X, y, cv="auto")
    assert_kept_together(dataset, subject)
    assert dataset.dependence.group_feature == (0 if key == "category" else None)


def test_groups_are_found_in_a_table_longer_than_the_sample(monkeypatch):
    monkeypatch.setattr("pathstack.data.dependence._MAX_SAMPLE_VALUES", 3_000)
    X, y, subject = make_subjects(2_000)
    assert_kept_together(prepare_dataset(X.assign(mass=subject * 7 % 2_003), y, cv="auto"), subject)


def test_an_autocorrelated_series_is_tested_on_later_dates():
    rng = np.random.default_rng(0)
    order = rng.permutation(300)
    X = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=300)}).iloc[order]
    folds = prepare_dataset(X, rng.normal(size=300).cumsum()[order], cv="auto").folds
    assert folds.averaging_folds == tuple(range(folds.n_primary, len(folds)))
    for fold in range(folds.n_primary):
        assert order[folds.get_train_rows(fold)].max() < order[folds.tests[fold]].min()


@pytest.mark.parametrize("decimals", [1, 2, 12])
def test_independent_rows_with_a_nonlinear_signal_get_shuffled_folds(decimals):
    X, y = make_friedman1(1_000, 6, noise=0.5, random_state=0)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(1_000) % 400, "D")
    dataset = prepare_dataset(
        pd.DataFrame(X.round(decimals)).add_prefix("x").assign(day=days), y, cv="auto"
    )
    assert dataset.dependence is None
    assert dataset.folds.trains is None


def test_a_count_or_given_groups_turn_the_search_off():
    X, y, _ = make_subjects()
    assert prepare_dataset(X, y, cv=5).dependence is None
    assert prepare_dataset(X, y, groups=np.arange(400) % 9, cv="auto").dependence is None
