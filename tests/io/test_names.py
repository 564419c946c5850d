import numpy as np
import pytest

from pathstack.io.chunks import RawChunk
from pathstack.io.names import find_column, make_names_unique, select_columns, split_names


def test_find_column_ignores_case_spacing_and_normalization():
    header = ["Living  Area", "cafe\u0301", "aa", "AA"]
    indices = [find_column(name, header, "f") for name in ("living area", "caf\u00e9", "AA")]
    assert indices == [0, 1, 3]
    with pytest.raises(ValueError, match="More than one column of f is named 'Aa'"):
        find_column("Aa", header, "f")


def test_missing_column_gets_a_hint():
    with pytest.raises(ValueError, match=r"no column 'price'. Did you mean 'prices'"):
        find_column("price", ["size", "prices"], "f")
    with pytest.raises(ValueError, match="--no-header"):
        find_column("price", ["1.5", "Elm", "7"], "f")


def test_suffixes_avoid_existing_names():
    assert make_names_unique(["x", "", "x", "x.1", "", "x"]) == ("x", "", "x.2", "x.1", "", "x.3")


def test_split_names_keeps_a_name_with_a_comma():
    assert split_names(["a,b", "size, m2"], ["a", "b", "Size, m2"]) == ["a", "b", "size, m2"]


def test_one_column_cannot_serve_two_names():
    chunk = RawChunk("f", ("x",), [[1]], np.array([2]))
    assert select_columns(chunk, ["X"]) == {"X": [1]}
    with pytest.raises(ValueError, match="no column 'X'"):
        select_columns(chunk, ["x", "X"])
