import numpy as np
from sklearn.datasets import make_friedman1

from pathstack.data.preparation import prepare_dataset
from pathstack.paths.neural.ablation import find_score_threshold, select_columns_by_ablation
from pathstack.paths.neural.knots import fit_encoder
from pathstack.paths.neural.objective import Objective
from pathstack.paths.neural.training import Problem, Schedule


def test_noise_columns_are_dropped_and_informative_ones_are_kept():
    dataset = prepare_dataset(*make_friedman1(2000, 25, noise=2, random_state=0), cv=2)
    encoder = fit_encoder(dataset)
    objective = Objective.from_rows(dataset.loss, dataset.target, dataset.weights)
    problem = Problem(encoder, encoder.transform(dataset.X), objective, dataset.weights)
    schedule = Schedule([300], 128, 0.04, 0.0015)
    kept = select_columns_by_ablation(problem, np.arange(25), schedule, np.random.default_rng(0))
    assert kept[:5].tolist() == [0, 1, 2, 3, 4]
    assert len(kept) <= 9


def test_the_threshold_rises_with_the_number_of_negative_scores():
    positive = np.array([0.1, 0.5, 4, 5, 6])
    assert find_score_threshold(np.r_[positive, -0.3]) == 0.1
    assert find_score_threshold(np.r_[positive, -0.3, -0.6, -0.7]) == 4
    assert find_score_threshold(np.array([-2, -1, 0, 0.5])) == -np.inf
