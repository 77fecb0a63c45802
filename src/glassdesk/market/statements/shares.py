"""Share counts and earnings per share, per share as they stand at the clock."""

import math
from datetime import date
from functools import partial

from glassdesk.market.known import KnownFact
from glassdesk.market.statements import concepts
from glassdesk.market.statements.figure import (
    Figure,
    Unavailable,
    derived,
    optional,
    positive,
    total,
)
from glassdesk.market.statements.periods import QUARTER, YEAR
from glassdesk.market.statements.reader import Statements
from glassdesk.market.statements.splits import factor_since

# A count outside this range of the average behind EPS covers one class only, or is mis-scaled.
_PLAUSIBLE_COUNT = (0.75, 20.0)
_LARGEST_RECOUNT = 200  # a cover count lower still is in thousands
_SMALLEST_TELLING_EPS = 0.2  # below it, rounding to a cent blurs the count that EPS implies


def shares_outstanding(statements: Statements) -> Figure:
    if reason := recount(statements):
        raise Unavailable(reason)
    average = optional(lambda: average_shares(statements, statements.end))
    low, high = _PLAUSIBLE_COUNT
    for concept, note in (
        (concepts.COVER_SHARES, "From the filing's cover."),
        (concepts.BALANCE_SHARES, "From the balance sheet."),
    ):
        row = statements.line(concept).newest()
        if row is None or row.end < statements.end or row.value <= 0:
            continue
        if concept is concepts.COVER_SHARES and _split_before_filing(statements, row):
            continue
        count = _count(statements, row, note)
        if average is None or low <= count.value / average.value <= high:
            return count
    if average is None:
        raise Unavailable(f"The filings give no count of all shares at {statements.end}.")
    return derived(average.value, f"{average.note} No count of all classes is filed.", average)


def recount(statements: Statements) -> str | None:
    """Says so if the cover shows that shares were exchanged after the period, as in a merger.

    A cover that names one class of several is as low, but it was low the time before too.
    """
    line = statements.line(concepts.COVER_SHARES)
    average = optional(lambda: average_shares(statements, statements.end))
    covers = [_count(statements, line.ending(end)[0], "") for end in line.ends[-2:]]
    if not (average and covers) or covers[-1].end < statements.end:
        return None
    cover, low = covers[-1], _PLAUSIBLE_COUNT[0]
    steady = len(covers) == 2 and cover.value >= low * covers[0].value
    if steady or not 1 / _LARGEST_RECOUNT < cover.value / average.value < low:
        return None
    return (
        f"The cover counts far fewer shares at {cover.end} than the statements do at "
        f"{statements.end}, and the filings do not show how the two relate."
    )


def share_count_change(statements: Statements) -> Figure:
    ends = (statements.end, statements.year_earlier())
    now, before = (optional(partial(_diluted, statements, end)) for end in ends)
    kind = "Average diluted shares"
    if not (now and before):
        rows = (statements.balance(concepts.BALANCE_SHARES, end).rows[0] for end in ends)
        now, before = (_count(statements, row, "") for row in rows)
        kind = "Shares outstanding"
    if before.value <= 0:
        raise Unavailable(f"The filings give no share count at {before.end}.")
    note = f"{kind} against a year earlier, net of splits."
    return derived(now.value / before.value - 1, note, now, before)


def trailing_eps(statements: Statements, end: date) -> Figure:
    """EPS is never subtracted: the periods' share counts differ."""
    if year := statements.line(concepts.EPS).reported(end, YEAR):
        return _per_share(statements, year, "Diluted, as filed for the year.")
    if summed := optional(lambda: _four_quarters(statements, end)):
        return summed
    income = _common_income(statements, end, YEAR)
    if count := optional(lambda: average_shares(statements, end)):
        note = "Trailing net income over the last period's diluted shares."
    else:
        filed = positive(statements.balance(concepts.BALANCE_SHARES, end), "the share count")
        count = _count(statements, filed.rows[0], "")
        note = "Trailing net income over shares outstanding. No diluted count is filed."
    return derived(income.value / count.value, note, income, count)


def average_shares(statements: Statements, end: date) -> Figure:
    """The count behind diluted EPS, for the shortest period that ends on `end`."""
    try:
        return _diluted(statements, end)
    except Unavailable:
        if implied := _implied_shares(statements, end, _SMALLEST_TELLING_EPS):
            return implied
        raise


def _diluted(statements: Statements, end: date) -> Figure:
    rows = [row for row in statements.line(concepts.DILUTED_SHARES).ending(end) if row.value > 0]
    if not rows:
        raise Unavailable(f"The filings give no share count for the period to {end}.")
    filed = _count(statements, rows[0], "The period's average diluted shares.")
    # Some filers give the count in thousands. Net income over EPS shows that up.
    implied = _implied_shares(statements, end, smallest_eps=0)
    if implied and (thousands := round(math.log(implied.value / filed.value, 1000))) > 0:
        return derived(filed.value * 1000**thousands, f"{filed.note} Rescaled.", filed, implied)
    return filed


def _implied_shares(statements: Statements, end: date, smallest_eps: float) -> Figure | None:
    incomes = {row.start: row for row in statements.line(concepts.NET_INCOME).ending(end)}
    for row in statements.line(concepts.EPS).ending(end):
        income = incomes.get(row.start)
        if income and abs(row.value) >= smallest_eps and income.value * row.value > 0:
            eps = _per_share(statements, row, "")
            note = "Net income over diluted EPS."
            return derived(income.value / eps.value, note, eps, Figure.filed(income))
    return None


def _four_quarters(statements: Statements, end: date) -> Figure:
    ends = [end]
    while len(ends) < 4:
        ends.append(statements.end_before(ends[-1], QUARTER))
    _require_one_edition(statements, ends)
    quarters = [_quarter_eps(statements, day) for day in ends]
    remarks = dict.fromkeys(quarter.note.strip() for quarter in quarters if quarter.note)
    return total(quarters, " ".join(["Diluted, the sum of four quarters.", *remarks]))


def _require_one_edition(statements: Statements, ends: list[date]) -> None:
    """A restated year does not match quarters that have yet to be restated."""
    incomes = [statements.quarter(concepts.NET_INCOME, end).value for end in ends]
    year = statements.trailing(concepts.NET_INCOME, ends[0])
    if abs(sum(incomes) - year.value) > 0.005 * sum(map(abs, incomes)):
        raise Unavailable("The quarters do not add up to the trailing year.")


def _quarter_eps(statements: Statements, end: date) -> Figure:
    if row := statements.line(concepts.EPS).reported(end, QUARTER):
        return _per_share(statements, row, "")
    income, shares = _common_income(statements, end, QUARTER), average_shares(statements, end)
    note = f"The quarter to {end} is its net income over diluted shares."
    return derived(income.value / shares.value, note, income, shares)


def _common_income(statements: Statements, end: date, days: range) -> Figure:
    """After preferred dividends, where the filings give that."""
    over = statements.trailing if days is YEAR else statements.quarter
    return optional(lambda: over(concepts.COMMON_INCOME, end)) or over(concepts.NET_INCOME, end)


def _split_before_filing(statements: Statements, row: KnownFact) -> bool:
    """A cover dated before a split and filed after it may be on either basis."""
    return factor_since(statements.recorded_splits, row.end, row.filed) != 1


def _count(statements: Statements, row: KnownFact, note: str) -> Figure:
    factor = statements.split_factor(row)
    return Figure(row.value * factor, row.end, (row,), _with_split(note, factor))


def _per_share(statements: Statements, row: KnownFact, note: str) -> Figure:
    factor = statements.split_factor(row)
    return Figure(row.value / factor, row.end, (row,), _with_split(note, factor))


def _with_split(note: str, factor: float) -> str:
    return note if factor == 1 else f"{note} Adjusted for a later split."
