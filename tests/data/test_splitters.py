import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold
from support import make_numeric_table

from pathstack.data.preparation import prepare_dataset
from pathstack.data.splitters import TimeOrderedSplitter, assign_folds_by_position


def test_a_rows_fold_follows_from_its_position_alone():
    whole = assign_folds_by_position(np.arange(1000), 5, 3)
    assert (assign_folds_by_position(np.arange(337, 1000), 5, 3) == whole[337:]).all()
    assert np.bincount(whole).tolist() == [200] * 5
    assert (whole != assign_folds_by_position(np.arange(1000), 5, 4)).any()


@pytest.mark.parametrize("n_groups", [2, 7, 120])
def test_no_group_is_on_both_sides(n_groups):
    groups = np.array([f"g{k}" for k in np.arange(300) % n_groups])
    folds = prepare_dataset(*make_numeric_table(300), groups=groups).folds
    assert len(folds) == min(n_groups, 5)
    for k, test in enumerate(folds.tests):
        assert not set(groups[test]) & set(groups[folds.get_train_rows(k)])


def test_duplicate_rows_stay_together_but_chance_repeats_do_not():
    X, y = make_numeric_table(60)
    data = prepare_dataset(np.tile(X, (2, 1)), np.tile(y, 2))
    assert all(set(test[test < 60] + 60) == set(test[test >= 60]) for test in data.folds.tests)
    rng = np.random.default_rng(0)
    assert not prepare_dataset(rng.integers(0, 3, (400, 2)), rng.integers(0, 9, 400)).has_duplicates


def test_equal_inputs_with_mixed_classes_are_not_duplicates():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 3)), rng.random(300) < 0.3
    X[:60] = -9
    assert not prepare_dataset(X, y, loss="log_loss").has_duplicates
    assert prepare_dataset(
        np.tile(X[60:], (2, 1)), np.tile(y[60:], 2), loss="log_loss"
    ).has_duplicates


def test_a_splitter_that_splits_groups_is_warned_of():
    with pytest.warns(UserWarning, match="rows of a group on both sides"):
        prepare_dataset(
            *make_numeric_table(),
            groups=np.arange(150) % 10,
            cv=KFold(3, shuffle=True, random_state=0),
        )


def test_time_folds_train_on_the_past_and_keep_equal_times_together():
    times = pd.Series(np.random.default_rng(0).integers(0, 20, 100), index=range(5, 105))
    pairs = TimeOrderedSplitter(times, 4).split(times.to_frame())
    assert len(pairs) == 4
    assert all(times.iloc[train].max() < times.iloc[test].min() for train, test in pairs)


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "at least 2"),
        ("prefit", "must be a count"),
        ([([0, 1], [1, 2])], "holds out"),
        ([([0], [999])], "positions"),
    ],
)
def test_bad_folds_are_refused(cv, message):
    with pytest.raises(ValueError, match=message):
        prepare_dataset(*make_numeric_table(), cv=cv)
