from types import SimpleNamespace

import numpy as np
from sklearn.linear_model import LinearRegression

from pathstack import StackedTreeRegressor
from pathstack.paths.tree.distillation import DistilledTreePath
from pathstack.paths.tree.forest import build_forest_paths
from pathstack.paths.tree.path import build_tree_path


def test_useless_teacher_is_rejected_and_never_sees_its_fold(
    make_numeric_table, make_dataset, run_path
):
    dataset, seen_targets = make_dataset(*make_numeric_table(120)), []

    def fit_teacher(rows):
        seen_targets.append(rows.y)
        return SimpleNamespace(predict=lambda X: X[:, 3:])

    result = run_path(DistilledTreePath(build_tree_path(dataset), fit_teacher), dataset)
    assert "ordinary tree" in result.notes[0]
    assert not any("distilled" in label for label in result.members.label)
    for test, targets in zip(dataset.folds.tests, seen_targets[1:], strict=True):
        np.testing.assert_array_equal(targets, np.delete(dataset.y, test))


def test_good_teacher_lowers_the_test_error_and_reports_real_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2_200, 4))
    y = X.sum(axis=1) + rng.normal(size=len(X))
    ordinary, distilled = (
        StackedTreeRegressor(teacher=teacher, cv=3).fit(X[:200], y[:200])
        for teacher in (None, LinearRegression())
    )
    errors = [np.mean((each.predict(X[200:]) - y[200:]) ** 2) for each in (ordinary, distilled)]
    assert errors[1] < 0.75 * errors[0]
    assert 0.75 < distilled.summary().scores.stack / errors[1] < 1.3
    assert distilled.model_.row_count[0] == 200


def test_forest_teaches_a_monotone_tree_under_each_loss(
    make_loss_dataset, run_path, assert_monotone, loss
):
    def fit_teacher(rows):
        result = run_path(build_forest_paths(rows, 20)[1], rows)
        return result.fitted.collapse(np.eye(len(result.members))[3])

    dataset = make_loss_dataset(loss, monotonic=None if loss.n_outputs > 1 else [1, -1, 0, 0])
    result = run_path(DistilledTreePath(build_tree_path(dataset), fit_teacher), dataset)
    tree = result.fitted.collapse(np.eye(len(result.members))[-3])
    baseline_loss, tree_loss = (
        loss.compute_loss(dataset.target, raw).mean()
        for raw in (dataset.fit_intercept_only()[None], tree.predict(dataset.X))
    )
    assert tree_loss < 0.8 * baseline_loss
    if dataset.monotonic is not None:
        assert_monotone(tree, dataset.X)
