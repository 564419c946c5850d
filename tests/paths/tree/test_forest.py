from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

from pathstack.losses.log_loss import LogLoss
from pathstack.losses.response_scale import ResponseScaleLoss
from pathstack.models.base import validate_model
from pathstack.paths.tree.forest import build_forest_paths


def test_collapsed_forest_equals_the_weighted_sum_of_members(make_loss_dataset, run_path, loss):
    dataset = make_loss_dataset(loss)
    result = run_path(build_forest_paths(dataset, 5)[0], dataset)
    weights = np.random.default_rng(0).random(len(result.members))
    model = result.fitted.collapse(weights)
    validate_model(model, dataset.schema, loss.n_outputs)
    members = [result.fitted.collapse(row).predict(dataset.X) for row in np.eye(len(weights))]
    np.testing.assert_allclose(model.predict(dataset.X), np.tensordot(weights, members, 1))


def test_linked_forest_is_the_link_of_the_plain_forest(make_loss_dataset, run_path):
    linked = make_loss_dataset(LogLoss(3))
    plain = replace(linked, loss=ResponseScaleLoss(linked.loss))
    raw, probabilities = (
        run_path(build_forest_paths(each, 5)[0], each)
        .fitted.collapse(np.eye(6)[-1])
        .predict(each.X)
        for each in (linked, plain)
    )
    np.testing.assert_allclose(linked.loss.apply_inverse_link(raw), probabilities, atol=1e-11)
    assert probabilities.min() > 0


def test_forest_is_monotone(make_loss_dataset, run_path, assert_monotone, loss):
    if loss.n_outputs > 1:
        return
    dataset = make_loss_dataset(loss, monotonic=[1, -1, 0, 0])
    for path in build_forest_paths(dataset, 5):
        result = run_path(path, dataset)
        assert_monotone(result.fitted.collapse(np.ones(len(result.members))), dataset.X)


def test_out_of_bag_predictions_do_not_memorise_noise(make_numeric_table, make_dataset, run_path):
    dataset = make_dataset(make_numeric_table(300)[0], np.random.default_rng(1).normal(size=300))
    result = run_path(build_forest_paths(dataset, 30)[0], dataset)
    X, y = dataset.X[dataset.folds.tests[0]], dataset.y[dataset.folds.tests[0]]
    assert abs(np.corrcoef(result.predict(0, slice(None), X)[:, -1, 0], y)[0, 1]) < 0.25
    assert np.corrcoef(result.fitted.collapse(np.eye(6)[-1]).predict(X)[:, 0], y)[0, 1] > 0.8


def test_custom_fold_does_not_see_later_targets(make_loss_dataset, run_path, loss):
    dataset = make_loss_dataset(loss, cv=TimeSeriesSplit(2))
    start = dataset.folds.tests[0][0]
    changed = replace(dataset, y=np.append(dataset.y[:start], dataset.y[start:][::-1]))
    X = dataset.X[dataset.folds.tests[0]]
    predictions = [
        run_path(build_forest_paths(each, 5)[-1], each).predict(0, slice(None), X)
        for each in (dataset, changed)
    ]
    np.testing.assert_allclose(*predictions, atol=1e-9)


@pytest.mark.parametrize(("option", "expected"), [("sqrt", 2), (0.75, 3), (9, 4), (None, 4)])
def test_max_features_is_resolved(make_numeric_table, make_dataset, option, expected):
    (path,) = build_forest_paths(make_dataset(*make_numeric_table(20)), 1, option)
    assert path.name == f"forest ({expected} of 4 features)"


@pytest.mark.parametrize("option", ["all", 0, 1.5, []])
def test_invalid_max_features_is_refused(make_numeric_table, make_dataset, option):
    with pytest.raises(ValueError, match="max_features must be"):
        build_forest_paths(make_dataset(*make_numeric_table(20)), 1, option)
