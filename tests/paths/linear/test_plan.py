import numpy as np


def test_each_fold_repeats_the_search_on_its_training_rows(make_regression, create_plan):
    X, y = make_regression()
    plan = create_plan(X, y, "forward")
    out_of_fold = plan.collect_out_of_fold(map(plan.run_task, plan.list_tasks()))
    for fold, test in enumerate(plan.dataset.folds.tests):
        train = plan.dataset.folds.get_train_rows(fold)
        actual = out_of_fold.predict(fold, slice(None), X[test])[:, :, 0]
        refitted = create_plan(X[train], y[train], "forward").fit_in_sample().fitted
        np.testing.assert_allclose(actual, refitted.predict(X[test])[:, :, 0], atol=1e-9)
        Z = np.column_stack([actual, y[test]]) - actual[:, :1]
        np.testing.assert_allclose(out_of_fold.compute_gram(fold), Z.T @ Z, atol=1e-8)
