import numpy as np
import pytest

from pathstack.utils.number_format import format_distinct_numbers, format_number, format_threshold


@pytest.mark.parametrize(
    ("value", "expected"),
    [(1234567.8, "1,234,568"), (0.123456, "0.1235"), (-0.0, "0"), (np.nan, ""), (1e20, "1e+20")],
)
def test_format_number(value, expected):
    assert format_number(value) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1.0, 20.54], ["1.0", "20.5"]),
        ([1e9, 1e9 + 2], ["1,000,000,000.00", "1,000,000,002.00"]),
        ([-1e-9, 3.0], ["0.00", "3.00"]),
        ([1e-9, 2.5e-9], ["1e-09", "2.5e-09"]),
        ([0.0], ["0"]),
    ],
)
def test_distinct_numbers_share_their_decimals(values, expected):
    assert format_distinct_numbers(np.array(values)) == expected


def test_a_threshold_stays_between_two_integers():
    assert format_threshold(1987.5, 4) == "1987.5"
