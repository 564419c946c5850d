import numpy as np
import pytest

from pathstack import StackedTreeClassifier, StackedTreeRegressor
from pathstack.paths.tree import path
from pathstack.paths.tree.path import build_tree_path, limit_fold_count
from pathstack.utils.parallel import WorkerPool


def test_collapsed_tree_equals_the_weighted_sum_of_members(make_loss_dataset, run_path, loss):
    dataset = make_loss_dataset(loss)
    result = run_path(build_tree_path(dataset), dataset)
    weights = np.random.default_rng(0).random(len(result.members))
    tree = result.fitted.collapse(weights)
    tree.validate_fields(dataset.schema)
    expected = np.einsum("imk,m->ik", result.fitted.shrunken.predict(dataset.X), weights)
    np.testing.assert_allclose(tree.predict(dataset.X), expected, atol=1e-9)
    assert tree.n_trees == 1


def test_members_beat_the_baseline_out_of_fold(make_loss_dataset, run_path, loss):
    dataset = make_loss_dataset(loss)
    test = dataset.folds.tests[0]
    raw = run_path(build_tree_path(dataset), dataset).predict(0, slice(None), dataset.X[test])
    losses = loss.compute_loss(dataset.target[test, None], raw).mean(axis=0)
    np.testing.assert_allclose(raw[0, 0], dataset.fit_intercept_only(0), atol=0.1)
    assert losses.min() < 0.9 * losses[0]
    assert np.abs(raw).max() < 20  # no member reaches the clipping of the link


def test_every_member_and_their_stack_is_monotone(
    make_loss_dataset, run_path, assert_monotone, loss
):
    if loss.n_outputs > 1:
        return
    dataset = make_loss_dataset(loss, monotonic=[1, -1, 0, 0])
    result = run_path(build_tree_path(dataset), dataset)
    identity = np.eye(len(result.members))
    for weights in (*identity[3::3], np.random.default_rng(0).random(len(identity))):
        assert_monotone(result.fitted.collapse(weights), dataset.X)


@pytest.mark.parametrize("criterion", ["cv", "aic"])
def test_max_leaf_nodes_bounds_the_collapsed_tree(make_mixed_table, criterion):
    model = StackedTreeRegressor(max_leaf_nodes=5, criterion=criterion, cv=3)
    assert 2 <= model.fit(*make_mixed_table(200)).model_.n_leaves <= 5


def test_small_tree_does_not_isolate_outliers():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 4))
    y = np.exp(X[:, 0] / 2 + rng.normal(size=1_000))
    tree = StackedTreeRegressor(max_leaf_nodes=12, cv=3).fit(X, y).model_
    assert tree.n_leaves > 1
    assert tree.row_count.min() >= 10


def test_default_tree_has_no_leaf_that_discloses_a_target(make_numeric_table):
    tree = StackedTreeRegressor(cv=3).fit(*make_numeric_table(200)).model_
    assert tree.row_count.min() == 3


def test_one_tree_separates_a_hundred_classes():
    x = np.arange(1_000)[:, None]
    model = StackedTreeClassifier(cv=3).fit(x, x[:, 0] // 10)
    assert model.model_.value.shape == (199, 100)
    assert model.score(x, x[:, 0] // 10) > 0.95


@pytest.mark.parametrize(("n_rows", "expected"), [(20_000, 10), (60_000, 5), (150_000, 3)])
def test_large_table_runs_fewer_folds(make_dataset, n_rows, expected):
    x = np.arange(n_rows, dtype=float)
    folds = limit_fold_count(make_dataset(x[:, None], x, cv=10)).folds
    assert len(folds) == expected
    assert len(folds.get_train_rows(0)) == 0.9 * n_rows


@pytest.mark.parametrize("group_size", [1, 4])
def test_very_large_table_is_validated_with_one_tree(make_numeric_table, monkeypatch, group_size):
    monkeypatch.setattr(path, "_OUT_OF_FOLD_ROWS", 200)
    (X, y), (X_test, y_test) = make_numeric_table(12_000), make_numeric_table(5_000, seed=1)
    model, groups = StackedTreeRegressor(), np.arange(12_000) // group_size
    dataset = model._prepare_dataset(X, y, None, groups)
    plan = build_tree_path(dataset).create_plan(dataset, WorkerPool())
    assert plan.list_tasks() == [None, 0]
    parts = [set(groups[rows]) for rows in (*dataset.folds.tests, dataset.folds.trains[0])]
    assert len(parts) == 4 and sum(map(len, parts)) == len(set().union(*parts)) == groups[-1] + 1
    error = np.mean((model.fit(X, y, groups=groups).predict(X_test) - y_test) ** 2)
    assert model.summary().scores.stack == pytest.approx(error, rel=0.15)
