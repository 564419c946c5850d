import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

from pathstack.data.preparation import prepare_dataset
from pathstack.losses.tweedie import TweedieLoss
from pathstack.paths.linear.path import LinearPath
from pathstack.paths.tree.config import TreeConfig
from pathstack.paths.tree.path import TreePath
from pathstack.stacking.loop import StackConfig, fit_stack
from pathstack.utils.parallel import WorkerPool

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3))
COUNTS = RNG.poisson(np.exp(1.2 * X[:, 0])).astype(float)


def fit_path(path, dataset, **options):
    with WorkerPool() as workers:
        return fit_stack(StackConfig("Test", [path], **options), dataset, workers)


def test_automatic_bounds_limit_a_linear_models_intervals_only():
    dataset = prepare_dataset(X, COUNTS)
    outputs = fit_path(LinearPath(), dataset, bounds="auto").stack.predict(X, level=0.9)
    assert outputs[:, 0].min() < 0 == outputs[:, 1].min()
    outputs = fit_path(LinearPath(), dataset, bounds=(0, 5)).stack.predict(X, level=0.9)
    assert (outputs.min(), outputs.max()) == (0, 5)


def test_out_of_fold_predictions_are_in_row_order_and_give_the_reported_error():
    weights = np.where(np.arange(400) == 399, 0.0, 1.0)
    dataset = prepare_dataset(X, COUNTS, weights, cv=TimeSeriesSplit(2))
    result = fit_path(LinearPath(), dataset, keep_out_of_fold=True)
    assert np.flatnonzero(np.isnan(result.oof_prediction)).tolist() == [*range(133), 399]
    error = np.nanmean((result.oof_prediction - COUNTS) ** 2)
    assert error == pytest.approx(result.stack.scores.stack)


def test_the_reference_is_the_best_member_of_its_path():
    result = fit_path(TreePath(TreeConfig()), prepare_dataset(X, COUNTS), reference_path="pruned")
    stack = result.stack
    is_pruned = np.array(stack.members.path) == "pruned"
    assert stack.errors[stack.reference.member] == stack.errors[is_pruned].min()
    assert result.reference_model.n_leaves == stack.members.size[stack.reference.member]


def test_a_log_link_reproduces_the_training_total():
    exposure = np.linspace(0.5, 2, 400)
    dataset = prepare_dataset(X, COUNTS, loss=TweedieLoss(1.5), exposure=exposure)
    stack = fit_path(LinearPath(), dataset).stack
    assert stack.predict(X, exposure=exposure).sum() == pytest.approx(COUNTS.sum())
    with pytest.raises(ValueError, match=r"closed form.*tweedie"):
        fit_path(LinearPath(), dataset, criterion=2.0)


def test_a_stack_that_ties_with_its_best_member_is_rarely_called_different():
    rng, n_significant = np.random.default_rng(1), 0
    for _ in range(40):
        features = rng.normal(size=(50, 3))
        dataset = prepare_dataset(features, features @ [1, -2, 3] + 0.1 * rng.normal(size=50))
        scores = fit_path(LinearPath(), dataset, with_diagnostics=False).stack.scores
        n_significant += abs(scores.stack - scores.best) > scores.stack_vs_best
    assert n_significant <= 3


@pytest.mark.parametrize("loss", [None, TweedieLoss(1.0)])
def test_fit_without_diagnostics_has_the_same_model_and_no_scores(loss):
    dataset = prepare_dataset(X, COUNTS, loss=loss)
    scored, unscored = (
        fit_path(LinearPath(), dataset, with_diagnostics=flag).stack for flag in (True, False)
    )
    np.testing.assert_array_equal(unscored.predict(X), scored.predict(X))
    assert unscored.best_member == scored.best_member
    assert np.isnan(unscored.scores.stack) and np.isfinite(scored.scores.stack)
