"""A company's statements at the clock: which period is current, and each line's amount for it."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from functools import cached_property

from glassdesk.core.errors import MarketDataError
from glassdesk.core.symbols import currency_of
from glassdesk.market.known import KnownFact
from glassdesk.market.price_reader import CorporateAction
from glassdesk.market.statements import concepts
from glassdesk.market.statements.concepts import Concept
from glassdesk.market.statements.figure import Figure, Unavailable, optional
from glassdesk.market.statements.periods import QUARTER, YEAR, Line
from glassdesk.market.statements.splits import ShareSplit, factor_since, with_restated
from glassdesk.market.view import MarketView

# Days after a period's end by which the next report is well overdue.
STALE_AFTER_DAYS = 225
ANNUAL_STALE_AFTER_DAYS = 500

_FOREIGN_FORMS = ("20-F", "40-F", "6-K")
_BANKS_INTEREST_SHARE = 0.4  # of revenue, where a vendor gives no deposits
_HISTORY = timedelta(days=4 * 366)  # growth reaches two years back, from the start of a third


class Statements:
    """Reads the store once, when first asked. Whatever cannot be had raises Unavailable."""

    def __init__(self, view: MarketView, symbol: str) -> None:
        self._view = view
        self._symbol = symbol
        self._lines: dict[Concept, Line] = {}
        self._failure = "The filings hold neither revenue nor net income."

    @cached_property
    def end(self) -> date:
        """The last day of the newest period. Every current figure is for this day."""
        newest = self._newest
        if newest is None:
            raise Unavailable(self._failure)
        age = (self._view.now(self._symbol).date() - newest.end).days
        yearly = self.foreign or not self.line(concepts.NET_INCOME).over(newest.end, QUARTER)
        if age > (ANNUAL_STALE_AFTER_DAYS if yearly else STALE_AFTER_DAYS):
            raise Unavailable(
                f"The newest statements end on {newest.end}, too long ago to be current. Import "
                f"newer ones, or look back with --as-of {newest.filed + timedelta(days=1)}."
            )
        return newest.end

    @property
    def filed(self) -> date:
        """When the newest period was last reported."""
        end = self.end
        return max(row.filed for row in self._headline_rows if row.end == end)

    @cached_property
    def currency(self) -> str:
        """The one with the most rows: some filers add a translation of the last period."""
        newest = self._newest
        if newest is None:
            return currency_of(self._symbol) or "USD"
        units = Counter(row.unit for row in self._headline_rows if row.filed == newest.filed)
        return units.most_common(1)[0][0]

    @property
    def foreign(self) -> bool:
        return self._newest is not None and self._newest.form.startswith(_FOREIGN_FORMS)

    @cached_property
    def bank(self) -> bool:
        deposits = optional(lambda: self.balance(concepts.DEPOSITS))
        equity = optional(lambda: self.balance(concepts.EQUITY))
        if deposits and equity:
            return deposits.value > abs(equity.value)
        interest = optional(lambda: self.trailing(concepts.NET_INTEREST))
        revenue = interest and optional(lambda: self.trailing(concepts.REVENUE))
        return bool(interest and revenue and interest.value > _BANKS_INTEREST_SHARE * revenue.value)

    @cached_property
    def actions(self) -> list[CorporateAction]:
        return self._view.corporate_actions(self._symbol)

    @cached_property
    def recorded_splits(self) -> list[ShareSplit]:
        return [ShareSplit(a.ex_date, a.value) for a in self.actions if a.kind == "split"]

    @cached_property
    def splits(self) -> list[ShareSplit]:
        counts = self._rows_of(concepts.DILUTED_SHARES) + self._rows_of(concepts.BALANCE_SHARES)
        return with_restated(self.recorded_splits, counts)

    def split_factor(self, row: KnownFact) -> float:
        """A mainland balance sheet is not restated for bonus shares issued before its filing."""
        counted = row.end if row.tag == concepts.BALANCE_SHEET_COUNT else row.filed
        return factor_since(self.splits, counted)

    def line(self, concept: Concept) -> Line:
        """For each period the newest filing wins, whichever tag it used."""
        if concept not in self._lines:
            units = (self.currency, f"{self.currency}/shares", "shares")
            rows = [row for row in self._rows_of(concept) if row.unit in units]
            self._lines[concept] = Line(sorted(rows, key=lambda row: row.filed))
        return self._lines[concept]

    def trailing(self, concept: Concept, end: date | None = None) -> Figure:
        return self._over(concept, end or self.end, YEAR, "twelve months")

    def quarter(self, concept: Concept, end: date | None = None) -> Figure:
        return self._over(concept, end or self.end, QUARTER, "quarter")

    def balance(self, concept: Concept, end: date | None = None) -> Figure:
        end = end or self.end
        row = self.line(concept).reported(end, range(1))
        if row is None:
            raise Unavailable(f"The filings do not report {concept.name} at {end}.")
        return Figure.filed(row, "As filed.")

    def year_earlier(self) -> date:
        return self.end_before(self.end, YEAR)

    def end_before(self, end: date, days: range) -> date:
        for concept in (concepts.NET_INCOME, concepts.REVENUE):
            if found := self.line(concept).end_before(end, days):
                return found
        raise Unavailable(f"The filings hold no earlier period to compare with the one to {end}.")

    def _over(self, concept: Concept, end: date, days: range, span: str) -> Figure:
        line = self.line(concept)
        if figure := line.over(end, days):
            return figure
        if line.ending(end):
            raise Unavailable(f"The filed periods of {concept.name} make up no {span} to {end}.")
        raise Unavailable(f"The filings do not report {concept.name} for the period to {end}.")

    def _rows_of(self, concept: Concept) -> list[KnownFact]:
        """The best tag comes last."""
        return [row for tag in reversed(concept.tags) for row in self._by_tag.get(tag, ())]

    @cached_property
    def _headline_rows(self) -> list[KnownFact]:
        rows = self._rows_of(concepts.REVENUE) + self._rows_of(concepts.NET_INCOME)
        return [row for row in rows if row.start]

    @cached_property
    def _newest(self) -> KnownFact | None:
        return max(self._headline_rows, key=lambda row: (row.end, row.filed), default=None)

    @cached_property
    def _by_tag(self) -> dict[str, list[KnownFact]]:
        try:
            rows = self._view.filing_facts(self._symbol, concepts.TAGS, _HISTORY)
        except MarketDataError as error:
            self._failure = error.message
            return {}
        by_tag = defaultdict(list)
        for row in rows:
            # A period that ends after its filing is a typing error or a forecast. Proxy
            # statements (14A, 14C) repeat net income, rounded and often at the wrong scale.
            if row.end <= row.filed and "14" not in row.form:
                by_tag[row.tag].append(row)
        return by_tag
