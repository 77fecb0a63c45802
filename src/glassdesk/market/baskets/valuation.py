"""What the market asks for the company, set against its filings."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import MULTIPLE, RATIO, Basket, Fact, per_share
from glassdesk.core.records import Basis
from glassdesk.market.baskets.financials import financials_from
from glassdesk.market.history import History
from glassdesk.market.statements.exchange_rate import in_price_currency
from glassdesk.market.statements.figure import Unavailable
from glassdesk.market.statements.measures import refuse_bank
from glassdesk.market.statements.price_basis import basis_conflict
from glassdesk.market.statements.reader import Statements
from glassdesk.market.statements.splits import factor_since
from glassdesk.market.view import MarketView

STALE_PRICE_DAYS = 14  # longer than any exchange holiday
_FLOAT_REACH = timedelta(days=800)
_DIVIDEND_YEAR = timedelta(days=364)
_PRICE_KINDS = {"open": "The day's open.", "close": "The day's close.", "trade": "The last trade."}


def valuation(view: MarketView, symbol: str) -> Basket:
    statements = Statements(view, symbol)
    return valuation_from(view, symbol, statements, financials_from(statements))


def valuation_from(view: MarketView, symbol: str, statements: Statements, filed: Basket) -> Basket:
    value = _Valuer(view, symbol, statements, filed)
    table: dict[str, tuple[str, Callable[[], Fact]]] = {
        "price": (per_share(value.currency), lambda: value.price),
        "market_cap": (value.currency, value.market_cap),
        "enterprise_value": (value.currency, value.enterprise_value),
        "pe": (MULTIPLE, value.pe),
        "peg": (MULTIPLE, value.peg),
        "ps": (MULTIPLE, lambda: value.cap_over("revenue_ttm", "trailing revenue")),
        "pb": (MULTIPLE, lambda: value.cap_over("equity", "equity")),
        "ev_ebitda": (MULTIPLE, value.ev_ebitda),
        "fcf_yield": (RATIO, lambda: value.yield_of("free_cash_flow_ttm", "free cash flow")),
        "dividend_yield": (RATIO, value.dividend_yield),
    }
    basket = {}
    for name, (unit, measure) in table.items():
        try:
            basket[name] = replace(measure(), unit=unit)
        except Unavailable as gap:
            basket[name] = Fact.missing(unit, str(gap))
    return basket


class _Valuer:
    def __init__(self, view: MarketView, symbol: str, statements: Statements, filed: Basket):
        self._view = view
        self._symbol = symbol
        self._statements = statements
        self._filed = filed
        self.currency = view.instrument(symbol).currency or statements.currency

    @property
    def price(self) -> Fact:
        return _required(self._price)

    @cached_property
    def _price(self) -> Fact:
        try:
            quote = self._view.quote(self._symbol)
        except MarketDataError as error:
            return Fact.missing("", error.message)
        if (self._view.now(self._symbol).date() - quote.day).days > STALE_PRICE_DAYS:
            return Fact.missing(
                "",
                f"The newest price is from {quote.day}, too long ago to be current. Import newer "
                f"prices, or look back with --as-of {quote.day}.",
            )
        if quote.price <= 0:
            return Fact.missing("", f"The price of {quote.day} is not above zero.")
        note = _PRICE_KINDS[quote.kind]
        if self._history and self._history.basis == Basis.ADJUSTED:
            note += " The series is adjusted for dividends, so it may lie below the traded price."
        return Fact(quote.price, "", quote.day, quote.time, quote.source, note=note)

    def market_cap(self) -> Fact:
        price, count = self._comparable_price(), self._input("shares_outstanding")
        note = "Price times the shares of all classes." + self._receipt_caution()
        return _combined(round(price.value * count.value), note, price, count)

    def enterprise_value(self) -> Fact:
        cap = self.market_cap()
        refuse_bank(self._statements)
        debt, cash = self._amount("total_debt"), self._amount("cash")
        note = "Market value plus debt, less cash and short-term investments."
        return _combined(cap.value + debt.value - cash.value, note, cap, debt, cash)

    def pe(self) -> Fact:
        price, eps = self._comparable_price(), _positive(self._amount("eps_ttm"), "trailing EPS")
        note = "Price over trailing diluted EPS." + self._receipt_caution()
        return _combined(price.value / eps.value, note, price, eps)

    def peg(self) -> Fact:
        pe, growth = self.pe(), _positive(self._input("eps_growth"), "EPS growth")
        note = "P/E over the past year's EPS growth in percent. It uses no forecast."
        return _combined(pe.value / (growth.value * 100), note, pe, growth)

    def cap_over(self, name: str, label: str) -> Fact:
        cap, amount = self.market_cap(), _positive(self._amount(name), label)
        return _combined(cap.value / amount.value, f"Market value over {label}.", cap, amount)

    def ev_ebitda(self) -> Fact:
        worth = _positive(self.enterprise_value(), "enterprise value")
        ebitda = _positive(self._amount("ebitda_ttm"), "trailing EBITDA")
        note = "Enterprise value over trailing EBITDA."
        return _combined(worth.value / ebitda.value, note, worth, ebitda)

    def yield_of(self, name: str, label: str) -> Fact:
        cap, amount = _positive(self.market_cap(), "market value"), self._amount(name)
        note = f"A year's {label} over market value."
        return _combined(amount.value / cap.value, note, cap, amount)

    def dividend_yield(self) -> Fact:
        """Filings come first: a list of dividends cannot show that it is complete."""
        price = self.price
        try:
            return self.yield_of("dividends_paid_ttm", "dividends paid, any preferred included,")
        except Unavailable:
            since = self._view.now(self._symbol).date() - _DIVIDEND_YEAR
            actions = self._statements.actions
            paid = [a for a in actions if a.kind == "dividend" and a.ex_date > since]
            if not paid or (self._filed["shares_outstanding"].known and self._conflict):
                raise
        splits = self._statements.recorded_splits
        amount = sum(each.value / factor_since(splits, each.ex_date) for each in paid)
        dividends = Fact(amount, "", known_at=paid[-1].known_at, source=paid[-1].source)
        note = "The past year's dividends per share over the price."
        return _combined(amount / price.value, note, price, dividends)

    def _comparable_price(self) -> Fact:
        price = self.price
        if self._conflict:
            raise Unavailable(self._conflict)
        return price

    @cached_property
    def _conflict(self) -> str | None:
        if self._history is None:
            return None
        return basis_conflict(self._statements, self._history, self.price.value)

    @cached_property
    def _history(self) -> History | None:
        since = self._view.now(self._symbol).date() - _FLOAT_REACH
        try:
            return self._view.history(self._symbol, since=since)
        except MarketDataError:
            return None

    def _input(self, name: str) -> Fact:
        return _required(self._filed[name])

    def _amount(self, name: str) -> Fact:
        fact = self._input(name)
        if (reported := self._statements.currency) != self.currency:
            return in_price_currency(self._view, self._symbol, fact, reported, self.currency)
        return fact

    def _receipt_caution(self) -> str:
        if not self._statements.foreign:
            return ""
        return " Wrong if the listing is a depositary receipt for more or less than one share."


def _required(fact: Fact) -> Fact:
    if not fact.known:
        raise Unavailable(fact.reason)
    return fact


def _positive(fact: Fact, label: str) -> Fact:
    if fact.value <= 0:
        raise Unavailable(f"Not meaningful: {label} is {'negative' if fact.value else 'zero'}.")
    return fact


def _combined(value: float, note: str, priced: Fact, *others: Fact) -> Fact:
    inputs = (priced, *others)
    sources = dict.fromkeys(name for fact in inputs for name in (fact.source or "").split(", "))
    known_at = max(fact.known_at for fact in inputs if fact.known_at)
    return Fact(round(value, 6), "", priced.period_end, known_at, ", ".join(sources), note=note)
