def test_fit_describes_columns_and_exclusions(cli, houses):
    houses.loc[:2, "price"] = None
    houses.assign(key=[f"h{row}" for row in houses.index]).to_csv("data.csv")
    notes = cli("fit", "data.csv", "--target", "price", "--model", "linear", "--drop", "new").err
    for expected in (
        "Read 147 rows",
        "1 date: sold",
        "town (4 categories)",
        "with missing values: age",
        "(like an id): key",
        "3 rows with no target",
        "column 1, which has no name",
        "'new', as asked",
    ):
        assert expected in notes
