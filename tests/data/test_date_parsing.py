import pandas as pd
import pyarrow as pa
import pytest

from pathstack.data.date_parsing import (
    choose_first_year,
    find_date_formats,
    is_mostly_dates,
    parse_dates,
)

DATES = pd.date_range("2019-11-03", periods=30, freq="17D")


@pytest.mark.parametrize(
    "date_format",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%d/%m/%Y",
        "%d/%m/%y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%m.%d.%Y",
        "%d-%b-%y",
        "%B %d, %Y",
        "%m/%d/%Y %I:%M %p",
    ],
)
def test_one_format_is_found_and_reads_the_dates(date_format):
    text = pa.array(DATES.strftime(date_format).tolist())
    assert is_mostly_dates(text)
    (detected,) = find_date_formats(text)
    assert parse_dates(text, detected).to_pylist() == DATES.tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["03/04/2021"], ["%d/%m/%Y", "%m/%d/%Y"]),
        (["21-01-10"], ["%d-%m-%y", "%y-%m-%d"]),
        (["21/01/10", "21/02/27"], ["%d/%m/%y", "%y/%m/%d"]),
        (["03.04.2021"], ["%d.%m.%Y"]),
    ],
)
def test_every_plausible_format_is_returned(cells, expected):
    assert find_date_formats(pa.array(cells)) == expected


@pytest.mark.parametrize("cells", [["1.2.10", "1.3.11"], ["18.00.00"], ["2011-12", "2012-13"]])
def test_versions_times_and_seasons_are_not_dates(cells):
    assert not is_mostly_dates(pa.array(cells))


@pytest.mark.parametrize("years", [(1950, 1993), (1925, 2005), (1995, 2030), (2021, 2021)])
def test_two_digit_years_stay_consecutive(years):
    dates = pd.to_datetime([f"{year}-02-20 10:30" for year in range(years[0], years[1] + 1)])
    text = pa.array([*dates.strftime("%d/%m/%y %H:%M"), None])
    first_year = choose_first_year(text, "%d/%m/%y")
    assert parse_dates(text, "%d/%m/%y", first_year).to_pylist() == [*dates, None]
    assert first_year + 5 < years[0] <= years[1] < first_year + 95
