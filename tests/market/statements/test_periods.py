from datetime import UTC, date, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from glassdesk.market.known import KnownFact
from glassdesk.market.statements.periods import QUARTER, YEAR, Line
from glassdesk.market.statements.splits import ShareSplit, with_restated

DAY = timedelta(1)


def row(start, end, value, filed=date(2030, 1, 1)):
    return KnownFact("t", "USD", start, end, value, "a", "10-Q", filed, datetime.now(UTC), "sec")


@given(
    amounts=st.lists(st.integers(-1000, 1000), min_size=12, max_size=12),
    weeks=st.sampled_from([(13, 13, 13, 13), (12, 12, 12, 16), (16, 12, 12, 12)]),
    long_quarter=st.integers(0, 11),
    year_to_date=st.booleans(),
)
def test_any_trailing_year_is_the_sum_of_its_quarters(amounts, weeks, long_quarter, year_to_date):
    eves = [date(2020, 9, 26)]
    for n in range(12):
        eves.append(eves[-1] + timedelta(weeks=weeks[n % 4] + (n == long_quarter)))
    rows = []
    for n in range(12):
        first = n - n % 4 if year_to_date or n % 4 == 3 else n  # no fourth quarter is ever filed
        rows.append(row(eves[first] + DAY, eves[n + 1], sum(amounts[first : n + 1])))
    line = Line(rows)
    for n in range(3, 12):
        assert line.over(eves[n + 1], YEAR).value == sum(amounts[n - 3 : n + 1])
        assert line.over(eves[n + 1], QUARTER).value == amounts[n]
    assert line.over(eves[3], YEAR) is None


def test_a_start_misdated_by_a_day_still_joins():
    line = Line(
        [
            row(date(2023, 1, 1), date(2023, 3, 31), 10),
            row(date(2023, 1, 1), date(2023, 12, 31), 100),
            row(date(2023, 12, 31), date(2024, 3, 31), 15),
        ]
    )
    assert line.over(date(2024, 3, 31), YEAR).value == 105


def restated(before, after, recorded=()):
    end = date(2023, 12, 31)
    rows = [row(None, end, before, date(2024, 2, 1)), row(None, end, after, date(2024, 5, 1))]
    return with_restated(recorded, rows)


def test_only_a_clean_restatement_is_a_split():
    assert restated(1001, 4003) == [ShareSplit(date(2024, 5, 1), 4)]
    assert restated(1000, 100) == [ShareSplit(date(2024, 5, 1), 0.1)]
    assert restated(1000, 1010) == restated(1000, 5880) == restated(1000, 1_000_000) == []


def test_a_recorded_split_counts_once_even_if_the_filing_anticipates_it():
    for day in (date(2024, 4, 1), date(2024, 5, 20)):
        assert [split.ratio for split in restated(1000, 4000, [ShareSplit(day, 4)])] == [4]
