import numpy as np

from pathstack.solvers.base import WeightConstraint
from pathstack.solvers.weights import GramObjective, compute_gram


def test_a_member_that_diverges_in_one_fold_gets_no_weight_from_the_others():
    rng = np.random.default_rng(0)
    y = rng.normal(size=(4, 50))
    members = np.stack([0 * y, y + rng.normal(size=y.shape), y], axis=2)[..., None]
    members[0, 0, 2] = 1e9
    grams = np.array([compute_gram(*fold, np.ones(50)) for fold in zip(members, y)])
    objective = GramObjective(grams, np.full(4, 50.0), WeightConstraint())
    weights = objective.fit(np.array([0.0, 1, 1, 1]), 150).weights
    assert weights[2] == 0
    assert 0.3 < weights[1] < 0.7
