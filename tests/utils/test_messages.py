import pytest

from pathstack.utils.messages import (
    PathstackWarning,
    emit_warning,
    escape_control_characters,
    format_names,
    suggest_names,
)


def test_warning_is_attributed_to_the_caller():
    with pytest.warns(PathstackWarning) as caught:
        emit_warning("message")
    assert caught[0].filename == __file__


def test_control_characters_are_escaped():
    assert escape_control_characters("é\x1b[2J\n") == "é\\x1b[2J\\n"


def test_long_lists_of_names_are_truncated():
    assert format_names(list("abcd"), 2) == "'a', 'b' and 2 more"


def test_suggestions_ignore_case():
    assert suggest_names("PRISE", ["Price", "age"]) == "Did you mean 'Price'?"
    assert suggest_names("z", ["Price", "age"]) == "The names are 'Price', 'age'."
