import numpy as np
import pytest
from sklearn.model_selection import KFold

from pathstack.data.preparation import prepare_dataset
from pathstack.paths.linear.path import LinearPath
from pathstack.paths.linear.spline import SplinePath
from pathstack.utils.parallel import WorkerPool


@pytest.mark.parametrize("path", [LinearPath(), SplinePath("spline", 3, 300)], ids=type)
@pytest.mark.parametrize("family", ["binary", "multiclass", "gamma", "quantile"])
def test_collapsed_model_equals_the_weighted_members(make_glm, run_path, family, path):
    X, y, loss = make_glm(family)
    out_of_fold = run_path(X, y, path, loss=loss)
    weights = np.random.default_rng(0).random(len(out_of_fold.members))
    expected = weights @ out_of_fold.fitted.predict(X)
    np.testing.assert_allclose(out_of_fold.fitted.collapse(weights).predict(X), expected, atol=1e-9)


def test_fold_does_not_depend_on_its_test_targets(make_glm, create_plan):
    X, y, loss = make_glm("poisson")
    plan = create_plan(X, y, LinearPath(), loss=loss)
    y[plan.dataset.folds.tests[0]] += 5
    results = (
        plan.run_task(0).results,
        create_plan(X, y, LinearPath(), loss=loss).run_task(0).results,
    )
    for expected, actual in zip(*results):
        np.testing.assert_array_equal(actual.coefficients, expected.coefficients)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("search", ["ridge", "lasso", "forward"])
def test_class_absent_from_a_fold_keeps_a_small_probability(make_glm, search, n_classes):
    X = make_glm("binary", 100)[0]
    y = np.append([2, 2], (X[2:, 0] > 0) * (n_classes - 2))
    dataset = prepare_dataset(X, y, cv=KFold(4), loss="log_loss")
    plan = LinearPath((search,)).create_plan(dataset, WorkerPool())
    out_of_fold = plan.collect_out_of_fold(map(plan.run_task, plan.list_tasks()))
    probability = dataset.loss.apply_inverse_link(out_of_fold.predict(0, slice(None), X))[:, :, -1]
    np.testing.assert_allclose(probability.mean(axis=0), 0.5 / 76, rtol=0.5)


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        (LinearPath(("ordered",), with_dof=True), {"loss": "log_loss"}, "criterion='cv'"),
        (LinearPath(("pca",)), {"monotonic_cst": [1, 0, 0, 0, 0]}, "'pca' does not support mono"),
        (LinearPath(("random_forward",)), {"loss": "log_loss"}, "support loss='log_loss'"),
    ],
)
def test_unsupported_combination_is_refused(make_glm, create_plan, path, options, message):
    with pytest.raises(ValueError, match=message):
        create_plan(*make_glm("binary")[:2], path, **options)
