from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.model_selection import TimeSeriesSplit
from support import make_mixed_table

from pathstack.data.preparation import prepare_dataset
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.tweedie import TweedieLoss
from pathstack.paths.boosting.booster import BoostingConfig
from pathstack.paths.boosting.collapse import AveragedEnsembles
from pathstack.paths.boosting.path import BoostingPath
from pathstack.utils.parallel import WorkerPool

CONFIG = BoostingConfig(8, 0.1, 120, max_edges=62, paired_feature_count=3, feature_focus=0.5)


def fit_path(dataset, config=CONFIG, **options):
    """Return the out-of-fold results, and the model of the member with the least loss."""
    plan = BoostingPath("boosting", config, **options).create_plan(dataset, WorkerPool())
    out_of_fold = plan.collect_out_of_fold(map(plan.run_task, plan.list_tasks()))
    losses = sum(
        dataset.loss.compute_loss(
            dataset.target[test, None], out_of_fold.predict(fold, slice(None), dataset.X[test])
        ).sum(axis=0)
        for fold, test in enumerate(dataset.folds.tests)
    )
    best = int(losses.argmin())
    model = (out_of_fold.fitted or plan.refit(best)).collapse(np.eye(len(losses))[best])
    model.validate_fields(dataset.schema)
    return out_of_fold, model


def draw_features(n_rows=3_000):
    random = np.random.default_rng(0)
    return random.uniform(-1, 1, size=(n_rows, 3)), random


@pytest.mark.parametrize("is_symmetric", [False, True])
def test_a_folds_model_reproduces_its_test_predictions(is_symmetric):
    dataset = prepare_dataset(*make_mixed_table(300), cv=3)
    path = BoostingPath("boosting", replace(CONFIG, is_symmetric=is_symmetric))
    run = path.create_plan(dataset, WorkerPool()).run_task(1)
    for weights, expected in zip(np.eye(len(run.predictions)), run.predictions):
        model = AveragedEnsembles([run.booster.ensemble]).collapse(weights)
        np.testing.assert_allclose(
            model.predict(dataset.X[dataset.folds.tests[1]]), expected, atol=1e-4
        )


def test_a_folds_predictions_do_not_depend_on_its_test_targets():
    dataset = prepare_dataset(*make_mixed_table(300), cv=5)
    test, y = dataset.folds.tests[0], dataset.y.copy()
    y[test] = y[test][::-1]  # this makes the fold stop early, so that it must be extended
    original, changed = (
        fit_path(each)[0].predict(0, slice(None), dataset.X[test])
        for each in (dataset, replace(dataset, y=y))
    )
    count = min(original.shape[1], changed.shape[1])
    assert count > 3
    np.testing.assert_array_equal(original[:, :count], changed[:, :count])


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_predictions_follow_the_units_of_the_target(scale, shift):
    X, y = make_mixed_table(200)
    original, changed = prepare_dataset(X, y), prepare_dataset(X, y * scale + shift)
    predictions = (fit_path(changed)[1].predict(changed.X) - shift) / scale
    np.testing.assert_allclose(predictions, fit_path(original)[1].predict(original.X), atol=1e-5)


@pytest.mark.parametrize("power", [1.0, 1.5, 2.0])
def test_a_log_link_recovers_the_mean(power):
    X, random = draw_features()
    log_mean = 5 + X[:, 0] - np.abs(X[:, 1])
    y = random.gamma(8, np.exp(log_mean) / 8)
    model = fit_path(prepare_dataset(X, y, loss=TweedieLoss(power)))[1]
    assert np.sqrt(np.mean((model.predict(X)[:, 0] - log_mean) ** 2)) < 0.12


def test_the_log_scale_member_predicts_the_mean():
    X, random = draw_features()
    mean = np.exp(2 * X.sum(axis=1))
    out_of_fold, model = fit_path(prepare_dataset(X, random.poisson(mean)), is_log_scale=True)
    assert len(out_of_fold.members) == 1
    assert np.mean((model.predict(X)[:, 0] - mean) ** 2) < 0.02 * mean.var()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_log_loss_recovers_the_probabilities(n_classes):
    X, random = draw_features()
    logits = 3 * np.column_stack([X, np.zeros(len(X))])[:, :n_classes]
    labels = np.argmax(logits + random.gumbel(size=logits.shape), axis=1)
    dataset = prepare_dataset(X, labels, loss="log_loss")
    probabilities = dataset.loss.apply_inverse_link(fit_path(dataset)[1].predict(X))
    expected = np.exp(logits[:, -1]) / np.exp(logits).sum(axis=1)
    assert np.abs(probabilities[:, -1] - expected).mean() < 0.05


def test_the_quantile_loss_recovers_an_uneven_quantile():
    X, random = draw_features()
    spread = 1.1 + X[:, 1]
    y = X[:, 0] + spread * random.normal(size=len(X))
    model = fit_path(prepare_dataset(X, y, loss=QuantileLoss(0.9)))[1]
    coverage = norm.cdf((model.predict(X)[:, 0] - X[:, 0]) / spread)
    assert 0.86 < coverage[X[:, 1] > 0.6].mean() < 0.94
    assert 0.85 < coverage[X[:, 1] < -0.6].mean() < 0.97


@pytest.mark.parametrize("is_symmetric", [False, True])
def test_monotonic_constraints_hold_against_the_data(is_symmetric):
    X, random = draw_features(800)
    y = np.sin(6 * X[:, 0]) + 2 * X[:, 0] - X[:, 1] + X[:, 1] * X[:, 2] * 3
    dataset = prepare_dataset(X, y, monotonic_cst=[1, -1, 0])
    model = fit_path(dataset, replace(CONFIG, max_leaves=32, is_symmetric=is_symmetric))[1]
    for feature, sign in ((0, 1), (1, -1)):
        grid = np.repeat(random.uniform(-1, 1, size=(40, 3)), 100, axis=0)
        grid[:, feature] = np.tile(np.linspace(-2, 2, 100), 40)
        steps = sign * np.diff(model.predict(grid).reshape(40, 100))
        assert steps.min() >= -1e-12
        assert steps.sum(axis=1).mean() > 1


def test_time_ordered_folds_are_refitted_on_all_rows():
    X = np.arange(600.0)[:, None]
    out_of_fold, model = fit_path(prepare_dataset(X, X[:, 0], cv=TimeSeriesSplit(3)))
    assert out_of_fold.fitted is None
    assert model.predict(X[-1:])[0, 0] > 550


def test_effect_sizes_estimate_standard_deviations():
    X, _ = draw_features()
    model = fit_path(prepare_dataset(X, 30 * X[:, 0] + 10 * X[:, 1]))[1]
    np.testing.assert_allclose(model.compute_effect_sizes(3), [17.3, 5.8, 0], atol=3)


def test_a_fold_out_of_time_keeps_its_first_checkpoint():
    out_of_fold = fit_path(prepare_dataset(*make_mixed_table(100)), max_fold_seconds=0.0)[0]
    assert out_of_fold.members.size.tolist() == [2]  # at the highest learning rate
    assert "time_limit shortened boosting" in out_of_fold.notes[0]
