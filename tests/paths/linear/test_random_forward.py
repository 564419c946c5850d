import numpy as np

from pathstack.paths.linear import random_forward


def test_all_terms_as_candidates_give_forward_selection(make_regression, run_path, monkeypatch):
    monkeypatch.setattr(random_forward, "_CANDIDATE_FRACTIONS", (1.0,))
    X, y = make_regression(n_features=5)
    actual, expected = (run_path(X, y, search).fitted for search in ("random_forward", "forward"))
    np.testing.assert_allclose(
        actual.coefficients, expected.coefficients[:, [0, 2, 3, 5]], atol=1e-12
    )


def test_first_step_averages_the_best_of_random_pairs(run_path, monkeypatch):
    monkeypatch.setattr(random_forward, "_CANDIDATE_FRACTIONS", (0.5,))
    monkeypatch.setattr(random_forward, "_N_RUNS", 300)
    X = np.random.default_rng(0).normal(size=(40, 4))
    X = np.linalg.qr(X - X.mean(axis=0))[0]
    coefficients = np.array([4.0, 3.0, 2.0, 1.0])
    out_of_fold = run_path(X, X @ coefficients, "random_forward")
    assert out_of_fold.members.label[1] == "1 step, 2 candidates"
    frequencies = out_of_fold.fitted.coefficients[:, 1, 0] / coefficients
    np.testing.assert_allclose(frequencies, [3 / 6, 2 / 6, 1 / 6, 0], atol=0.07)
