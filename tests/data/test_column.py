from pathstack.data.column import Column


def test_case_and_whitespace_are_ignored_only_where_one_category_matches():
    column = Column("a", "categorical", ("AA", "Aa", "gas", " b", "b"))
    labels = [" GAS ", "Aa", "AA ", "aa", " b", "b "]
    assert list(map(column.get_code, labels)) == [2, 1, 0, 5, 3, 4]


def test_only_numeric_columns_have_missing_numbers():
    markers = ("-200", "unknown")
    assert Column("a", missing_markers=markers).missing_numbers == [-200]
    assert Column("a", "date", missing_markers=markers).missing_numbers == []
