import numpy as np
import pytest

from pathstack.utils.validation import check_choice, check_integer, check_number


@pytest.mark.parametrize("value", [0, 1.0, True, "2", None])
def test_check_integer_names_the_parameter_and_the_value(value):
    with pytest.raises(ValueError, match=f"max_depth .* at least 1; got {value!r}"):
        check_integer("max_depth", value, 1)


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, True, "1"])
def test_check_number_refuses_invalid_values(value):
    with pytest.raises(ValueError, match="power must be a finite"):
        check_number("power", value)


@pytest.mark.parametrize("value", ["c", ["a"], np.array(["a", "b"])])
def test_check_choice_lists_the_choices(value):
    with pytest.raises(ValueError, match="loss must be one of 'a', 'b'"):
        check_choice("loss", value, ("a", "b"))
