"""One line of the statements over time, and the sums that fill the periods nobody filed."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cached_property

from glassdesk.market.known import KnownFact
from glassdesk.market.statements.figure import Figure

# Lengths in days. Years run 52 or 53 weeks, and quarters 12 to 17.
YEAR = range(357, 375)
QUARTER = range(80, 123)

_DAY = timedelta(days=1)
_SLACK = tuple(timedelta(days) for days in (0, -1, 1, -2, 2, -3, 3))  # filers misdate starts
_MOST_TERMS = 7  # a year, plus three quarters, less three

Term = tuple[int, KnownFact]  # a sign and a period


def length(row: KnownFact) -> int:
    return (row.end - row.start).days + 1 if row.start else 0


class Line:
    """Of several rows for one period, the last one given stands."""

    def __init__(self, rows: Iterable[KnownFact]) -> None:
        self._by_end: dict[date, dict[date | None, KnownFact]] = defaultdict(dict)
        for row in rows:
            self._by_end[row.end][row.start] = row

    @property
    def ends(self) -> list[date]:
        return sorted(self._by_end)

    def ending(self, end: date) -> list[KnownFact]:
        """Shortest first."""
        return sorted(self._by_end.get(end, {}).values(), key=length)

    def newest(self) -> KnownFact | None:
        return self.ending(max(self._by_end))[0] if self._by_end else None

    def reported(self, end: date, days: range) -> KnownFact | None:
        return next((row for row in self.ending(end) if length(row) in days), None)

    def end_before(self, end: date, days: range) -> date | None:
        return next((day for day in self._by_end if (end - day).days in days), None)

    def over(self, end: date, days: range) -> Figure | None:
        """The amount for the span that ends on `end`, from the fewest filed periods.

        Each filed period links two dates, and a route between the span's ends adds the periods
        that it walks back through and subtracts those that it walks forward through. That gives
        a fourth quarter (the year less nine months) and a trailing year (this year to date, plus
        last year, less last year to date) alike.
        """
        routes: dict[date, tuple[Term, ...]] = {end: ()}
        seen = {end}
        for _ in range(_MOST_TERMS):
            routes = {
                there: (*route, term)
                for here, route in routes.items()
                for there, term in self._links.get(here, ())
                if there not in seen
            }
            seen.update(routes)
            for there, route in routes.items():
                if (end - there).days in days:
                    value = sum(sign * row.value for sign, row in route)
                    return Figure(value, end, tuple(row for _, row in route), _describe(route))
        return None

    @cached_property
    def _links(self) -> dict[date, list[tuple[date, Term]]]:
        links = defaultdict(list)
        rows = (row for periods in self._by_end.values() for row in periods.values())
        # Of two routes of equal length, the one through the later filing is found last and kept.
        for row in sorted(rows, key=lambda row: row.filed):
            if row.start:
                eve = row.start - _DAY
                eve = next((eve + off for off in _SLACK if eve + off in self._by_end), eve)
                links[row.end].append((eve, (1, row)))
                links[eve].append((row.end, (-1, row)))
        return links


def _describe(route: tuple[Term, ...]) -> str:
    words = [
        f"{'plus' if sign > 0 else 'less'} {round(length(row) / 30.4)} months to {row.end}"
        for sign, row in route
    ]
    text = ", ".join(words).removeprefix("plus ")
    return f"As filed for the {text}." if len(route) == 1 else f"{text}."
