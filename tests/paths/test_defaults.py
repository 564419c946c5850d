from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from support import make_mixed_table, make_numeric_table

from pathstack import StackedRegressor
from pathstack.data.preparation import prepare_dataset
from pathstack.losses.quantile import QuantileLoss
from pathstack.models.sum import add_models
from pathstack.paths.defaults import PRESETS, build_default_paths
from pathstack.utils.parallel import WorkerPool


def get_families(dataset, preset="default"):
    return {candidate.family for candidate in build_default_paths(dataset, preset)}


def test_every_collapsed_model_equals_the_weighted_sum_of_its_members():
    dataset, random = prepare_dataset(*make_mixed_table(120), cv=2), np.random.default_rng(0)
    models, expected_total = [], 0
    for path in build_default_paths(dataset):
        plan = path.create_plan(dataset, WorkerPool())
        out_of_fold = plan.collect_out_of_fold(map(plan.run_task, plan.list_tasks()))
        count = len(out_of_fold.members)
        fitted, weights = out_of_fold.fitted or plan.refit(count - 1), random.random(count) / count
        members = np.hstack([fitted.collapse(one).predict(dataset.X) for one in np.eye(count)])
        models.append(fitted.collapse(weights))
        np.testing.assert_allclose(models[-1].predict(dataset.X)[:, 0], members @ weights, 1e-6)
        expected_total += members @ weights
    total = add_models(models)
    np.testing.assert_allclose(total.predict(dataset.X)[:, 0], expected_total, 1e-6)
    total.validate_fields(dataset.schema)


def test_later_presets_have_more_candidates_with_distinct_names():
    dataset = prepare_dataset(*make_mixed_table(120))
    names = [[each.name for each in build_default_paths(dataset, preset)] for preset in PRESETS]
    assert len(names[0]) < len(names[1]) < len(names[2])
    assert all(len(set(each)) == len(each) for each in names)


def test_paths_that_cannot_meet_a_constraint_or_loss_are_left_out():
    X, y = make_mixed_table(120)
    assert get_families(prepare_dataset(X, y)) >= {"boosting", "kernel", "neural"}
    monotonic_families = get_families(prepare_dataset(X, y, monotonic_cst={"size": 1}))
    assert "boosting" in monotonic_families
    assert not monotonic_families & {"kernel", "neural"}
    assert "kernel" not in get_families(prepare_dataset(X, y, loss=QuantileLoss(0.9)))


@pytest.mark.filterwarnings("ignore:Unlike the training rows")
@pytest.mark.parametrize("category_count", [25, 200])
def test_a_column_of_noise_categories_costs_little(category_count):
    values, y = make_friedman1(1_400, 6, noise=1, random_state=2)
    clean = pd.DataFrame(values).add_prefix("x")
    codes = np.random.default_rng(0).integers(category_count, size=len(y))
    noisy = clean.assign(code=pd.Categorical(codes))
    clean_error, noisy_error = (
        np.mean((StackedRegressor().fit(X[:400], y[:400]).predict(X[400:]) - y[400:]) ** 2)
        for X in (clean, noisy)
    )
    assert noisy_error < 1.1 * clean_error


@pytest.mark.parametrize("family", ["boosting", "neural"])
def test_refits_on_all_rows_differ_by_seed_and_are_averaged(family):
    X, y = make_numeric_table(120)
    dataset = prepare_dataset(X, y, cv=2)
    path = next(each.path for each in build_default_paths(dataset) if each.family == family)
    predictions = []
    for refit_count in (1, 2):
        plan = replace(path, refit_count=refit_count).create_plan(dataset, WorkerPool())
        out_of_fold = plan.collect_out_of_fold(map(plan.run_task, plan.list_tasks()))
        assert out_of_fold.fitted is None
        weights = np.eye(len(out_of_fold.members))[2]
        predictions.append(plan.refit(2).collapse(weights).predict(X)[:, 0])
    assert 0 < np.std(predictions[1] - predictions[0]) < 0.2 * y.std()
    assert np.mean((predictions[1] - y) ** 2) < 0.6 * y.var()
