import pytest

from pathstack.data.labels import format_label, normalize_label, parse_boolean


def test_format_label_writes_integers_and_accents_one_way():
    assert [format_label(value) for value in (2, 2.0, 2.5, b"x")] == ["2", "2", "2.5", "x"]
    assert format_label("e\u0301") == "\u00e9"


@pytest.mark.parametrize(
    "spellings",
    [
        ("Stra\u00dfe", " STRASSE\t"),
        ("\u00c9t\u00e9", "e\u0301te\u0301"),
        ("2", "2.00", "02", "+2", "2e0"),
        ("1", "True"),
        ("2021-03-04", "2021-03-04T00:00:00", "2021-03-04 02:00:00+02:00"),
    ],
)
def test_spellings_of_one_value_share_a_key(spellings):
    assert len(set(map(normalize_label, spellings))) == 1


@pytest.mark.parametrize("pair", [(str(2**60), str(2**60 + 1)), ("20", "2"), ("1.05", "1.5")])
def test_different_numbers_have_different_keys(pair):
    assert normalize_label(pair[0]) != normalize_label(pair[1])


def test_parse_boolean():
    labels = ["TRUE", "1.00", " false", "0", "2", "yes"]
    assert list(map(parse_boolean, labels)) == [1, 1, 0, 0, None, None]
