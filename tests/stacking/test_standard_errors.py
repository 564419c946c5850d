import numpy as np
import pytest

from pathstack.stacking.standard_errors import compute_margins


def test_margins_are_those_of_a_t_interval_on_group_means():
    from scipy import stats

    losses = np.random.default_rng(0).exponential(size=(12, 1))
    expected = stats.sem(losses[:, 0]) * stats.t.ppf(0.975, 11)
    assert compute_margins(losses, np.ones(12), None)[0] == pytest.approx(expected)
    copies = np.repeat(np.arange(12), 3)
    assert compute_margins(losses[copies], np.ones(36), copies)[0] == pytest.approx(expected)
