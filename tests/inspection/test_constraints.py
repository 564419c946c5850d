import math

import pytest

from pathstack.data.schema import Column
from pathstack.inspection.branches import Condition
from pathstack.inspection.constraints import apply_condition, format_constraint, format_split

INTEGER = Column("x", is_integer=True)
INCOMPLETE = Column("x", missing_count=1)
LETTERS = Column("x", "categorical", tuple("abcdefghij"))


def intersect_splits(column, *splits):
    """Each split is (is_left, threshold, includes_missing)."""
    constraint = None
    for is_left, threshold, includes_missing in splits:
        condition = Condition(column, includes_missing, is_left, threshold)
        constraint = apply_condition(constraint, condition)
    return constraint


@pytest.mark.parametrize(
    ("column", "splits", "last_split", "whole"),
    [
        (INTEGER, [(True, 0.5, True)], "x <= 0", "x <= 0"),
        (INTEGER, [(False, -2.5, False)], "x >= -2", "x >= -2"),
        (INTEGER, [(False, 3.0, False)], "x >= 4", "x >= 4"),
        (INTEGER, [(False, 1.5, False), (True, 2.5, False)], "x = 2", "x = 2"),
        (INTEGER, [(False, 1.5, False), (True, 4.5, False)], "x <= 4", "x >= 2 and <= 4"),
        (INCOMPLETE, [(True, 9.0, False), (False, 1.5, True)], "x > 1.5", "x > 1.5 and <= 9"),
        (INCOMPLETE, [(False, math.inf, True)], "x is missing", "x is missing"),
        (INCOMPLETE, [(True, math.inf, False)], "x is not missing", "x is not missing"),
        (Column("x", "boolean"), [(True, 0.5, False)], "x is false", "x is false"),
        (Column("x", "date"), [(True, 129_600.0, False)], "x <= 1970-01-02", "x <= 1970-01-02"),
    ],
)
def test_numeric_constraints(column, splits, last_split, whole):
    constraint = intersect_splits(column, *splits)
    assert (format_split(constraint, 4), format_constraint(constraint, 4)) == (last_split, whole)


def test_a_long_category_list_is_written_as_its_complement():
    condition = Condition(LETTERS, False, True, 0.0, tuple("abcdefg"), ("h",))
    constraint = apply_condition(None, condition)
    assert format_split(constraint, 4) == "x is not h"
    assert format_constraint(constraint, 4) == "x is not h, i, j"
