import numpy as np

from pathstack.paths.linear.steps import format_step_labels, merge_steps


def test_remainder_joins_the_last_member():
    dof = np.array([1.0, 2, 2, 5, 6, 7, 8])
    step_counts = merge_steps(dof, 2, thin=False)
    assert step_counts.tolist() == [2, 4, 7]
    assert format_step_labels("abcdefg", dof, step_counts) == ["+ a, b", "+ d", "+ e, f, g"]


def test_thinning_keeps_the_first_steps_and_the_last():
    step_counts = merge_steps(np.arange(1.0, 1001), 1, thin=True)
    assert step_counts[:60].tolist() == list(range(1, 61))
    assert step_counts[-1] == 1000
    assert len(step_counts) < 100
