import pytest

from pathstack.data.column import Column
from pathstack.data.schema import Schema
from pathstack.export.dialects import DIALECTS
from pathstack.export.subqueries import FeatureReader


def make_reader(dialect, *names):
    return FeatureReader(Schema(tuple(map(Column, names)), has_names=True), DIALECTS[dialect])


@pytest.mark.parametrize(
    ("dialect", "names"),
    [("sqlite", "xX"), ("duckdb", "xX"), ("postgresql", ["a" * 63 + "1", "a" * 63 + "2"])],
)
def test_names_that_an_engine_cannot_distinguish_are_refused(dialect, names):
    with pytest.raises(
        ValueError, match=f"cannot distinguish the columns '{names[0]}', '{names[1]}'"
    ):
        make_reader(dialect, *names).get_feature(Column(names[0]))


def test_postgresql_is_case_sensitive():
    reader = make_reader("postgresql", "x", "X")
    assert [reader.get_feature(Column(name)) for name in "xX"] == ['"x"', '"X"']


def test_an_alias_never_hides_a_feature():
    reader = make_reader("sqlite", "Exposure")
    assert reader.get_feature(Column("Exposure")) == '"Exposure"'
    assert reader.copy_column("years", "exposure") == '"column 1"'
