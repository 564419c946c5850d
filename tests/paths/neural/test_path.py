from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

from pathstack.data.preparation import prepare_dataset
from pathstack.losses.log_loss import LogLoss
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.tweedie import TweedieLoss
from pathstack.models.base import validate_model
from pathstack.paths.neural.path import NeuralConfig, NeuralPath
from pathstack.utils.parallel import WorkerPool, use_cancellation_flag

PATH = NeuralPath(NeuralConfig(width=32, step_multiplier=0.8, checkpoint_fractions=(0.2, 0.5, 1.0)))
LAST_MEMBER = np.array([0.0, 0.0, 1.0])


def fit_path(dataset, n_jobs=1):
    with WorkerPool(n_jobs) as workers:
        plan = PATH.create_plan(dataset, workers)
        return plan, plan.collect_out_of_fold(workers.map_threads(plan.run_task, plan.list_tasks()))


def fit_model(X, y, weights=None, loss=None, n_jobs=1, member=2):
    dataset = prepare_dataset(X, y, weights, cv=2)
    dataset = replace(dataset, loss=loss or dataset.loss)
    model = fit_path(dataset, n_jobs)[1].fitted.collapse(np.eye(3)[member])
    validate_model(model, dataset.schema, dataset.loss.n_outputs)
    return model


def make_interaction(row_count, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (row_count, 4))
    return X, np.sin(3 * X[:, 0] * X[:, 1]) + X[:, 2] ** 2


@pytest.fixture(scope="module")
def interaction_model():
    return fit_model(*make_interaction(600))


def test_an_interaction_is_learned(interaction_model):
    X, y = make_interaction(1000, seed=1)
    assert np.mean((interaction_model.predict(X)[:, 0] - y) ** 2) < 0.02 * y.var()
    sizes = interaction_model.compute_effect_sizes(4)
    assert sizes[2] == pytest.approx(np.std(X[:, 2] ** 2), rel=0.25)
    assert sizes[3] < sizes[:3].min() / 4


def test_the_model_is_the_same_for_two_threads(interaction_model):
    X, y = make_interaction(600)
    np.testing.assert_array_equal(
        fit_model(X, y, n_jobs=2).predict(X), interaction_model.predict(X)
    )


def test_units_and_column_order_do_not_matter(interaction_model):
    X, y = make_interaction(600)
    changed = (X * [1e-9, 1e9, 3, 1] + [0, 0, 0, 100])[:, ::-1]
    prediction = (fit_model(changed, y * 1e-9 + 1e-7).predict(changed) - 1e-7) * 1e9
    np.testing.assert_allclose(prediction, interaction_model.predict(X), atol=1e-6)


def test_large_offsets_do_not_matter():
    X, y = make_interaction(300)
    X[:, 3] = np.arange(300)
    shifted = X + np.array([0, 0, 0, 1.7e9])
    prediction = fit_model(shifted, y + 1e9).predict(shifted) - 1e9
    np.testing.assert_allclose(prediction, fit_model(X, y).predict(X), atol=1e-5)


def test_collapse_equals_the_weighted_sum_of_the_fold_members():
    dataset = prepare_dataset(*make_interaction(200), cv=2)
    out_of_fold, weights = fit_path(dataset)[1], np.array([0.3, 0.0, 0.9])
    averaged, expected = out_of_fold.fitted, 0
    for fold, (fit, rows) in enumerate(zip(averaged.fits, dataset.folds.tests)):
        model = replace(averaged, fits=[fit]).collapse(weights)
        members = out_of_fold.predict(fold, slice(None), dataset.X[rows])
        np.testing.assert_allclose(model.predict(dataset.X[rows]), weights @ members, atol=1e-12)
        expected += model.predict(dataset.X) / 2
    model = averaged.collapse(weights)
    np.testing.assert_allclose(model.predict(dataset.X), expected, atol=1e-12)
    assert model.describe_size() == "4 neural networks"


def test_out_of_fold_predictions_do_not_depend_on_the_targets_of_their_rows():
    dataset = prepare_dataset(*make_interaction(200), cv=2)
    y = dataset.y.copy()
    y[dataset.folds.tests[0]] *= -1e60
    first, second = (
        PATH.create_plan(variant, None).run_task(0) for variant in (dataset, replace(dataset, y=y))
    )
    np.testing.assert_array_equal(first.predictions, second.predictions)


def test_folds_that_are_not_a_partition_cause_a_refit():
    X, y = make_interaction(400)
    plan, out_of_fold = fit_path(prepare_dataset(X, y, cv=TimeSeriesSplit(2)))
    assert out_of_fold.fitted is None
    assert np.mean((plan.refit(2).collapse(LAST_MEMBER).predict(X)[:, 0] - y) ** 2) < 0.02 * y.var()


def test_sample_weights_decide_between_conflicting_rows():
    x, is_heavy = np.linspace(0, 1, 400), np.arange(400) % 2 == 0
    model = fit_model(x[:, None], np.where(is_heavy, x, -x), np.where(is_heavy, 9.0, 1.0), member=1)
    assert np.mean(model.predict(x[:, None])) == pytest.approx(0.4, abs=0.04)


def test_categories_and_missing_values_are_learned():
    generator = np.random.default_rng(0)
    codes, x = generator.integers(3, size=300), generator.normal(size=300)
    x[::4] = np.nan
    X = pd.DataFrame({"category": np.array(list("abc"))[codes], "x": x})
    model = fit_model(X, 9.0 * (codes == 1) + 5 * np.isnan(x) + generator.normal(0, 0.01, 300))
    prediction = model.predict(np.array([[0, 0], [1, 0], [2, np.nan], [3, 0], [np.nan, 0]]))[:, 0]
    np.testing.assert_allclose(prediction[:3], [0, 9, 5], atol=0.3)
    assert prediction[3] == prediction[4] and -0.5 < prediction[3] < 9


@pytest.mark.parametrize("name", ["binary", "multiclass", "poisson", "gamma", "quantile"])
def test_other_losses_recover_the_true_raw_prediction(name):
    generator = np.random.default_rng(0)
    X = generator.uniform(-1, 1, (3000, 2))
    signal = 3 * X[:, :1] * X[:, 1:]
    scores = signal * [-1, 0, 1]
    loss, expected, y = {
        "binary": (LogLoss(2), signal, signal + generator.logistic(size=signal.shape) > 0),
        "multiclass": (
            LogLoss(3),
            scores,
            (scores + generator.gumbel(size=scores.shape)).argmax(1),
        ),
        "poisson": (TweedieLoss(1.0), signal, generator.poisson(np.exp(signal))),
        "gamma": (TweedieLoss(2.0), signal + 20, generator.exponential(np.exp(signal + 20))),
        "quantile": (QuantileLoss(0.9), signal + 0.9, signal + generator.random(signal.shape)),
    }[name]
    raw = fit_model(X, y.ravel().astype(float), loss=loss, member=0).predict(X)
    if name == "multiclass":
        raw -= raw.mean(axis=1, keepdims=True)
    assert np.mean((raw - expected) ** 2) < 0.1 * signal.var()


@pytest.mark.parametrize("X", [np.ones((6, 2)), np.arange(4.0).reshape(2, 2), np.eye(5)])
def test_a_constant_target_is_reproduced(X):
    assert (fit_model(X, np.full(len(X), 0.1)).predict(X) == 0.1).all()


def test_training_stops_when_the_fit_is_cancelled():
    plan = PATH.create_plan(prepare_dataset(*make_interaction(50), cv=2), None)
    with use_cancellation_flag(np.ones(1, bool)), pytest.raises(InterruptedError):
        plan.run_task(0)
