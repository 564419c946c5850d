import numpy as np

from pathstack.inspection.ranking import rank_nonzero, select_largest

VALUES = np.array([1.0, 0.0, 3.0, 1.0])


def test_ranking_omits_zeros_and_keeps_the_order_of_ties():
    assert rank_nonzero(VALUES).tolist() == [2, 0, 3]


def test_the_largest_are_selected_in_their_original_order():
    assert select_largest(VALUES, 2).tolist() == [0, 2]
