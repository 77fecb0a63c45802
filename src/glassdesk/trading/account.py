"""A simulated account: its transactions, its funds and its worth."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.market.view import MarketView
from glassdesk.store.database import Store
from glassdesk.trading import audit
from glassdesk.trading.book import Book, Entry
from glassdesk.trading.marking import Changes, Mark, catch_up, value
from glassdesk.trading.money import LARGEST, ONE, ZERO, read_positive, shown
from glassdesk.trading.orders import Status
from glassdesk.trading.policy import Policy
from glassdesk.trading.prices import STABLECOINS, NotRead, PriceCache, Prices
from glassdesk.trading.records import Records
from glassdesk.trading.statement import statement

PAPER = "paper"
CURRENCIES = (*"USD CNY HKD EUR GBP JPY CHF CAD AUD SGD".split(), *STABLECOINS)
T = TypeVar("T")


class ClockBehind(GlassdeskError):
    code = "clock_behind_account"


class Account:
    def __init__(
        self,
        store: Store,
        view: MarketView,
        policy: Policy,
        account_id: str = PAPER,
        cache: PriceCache | None = None,
    ) -> None:
        self.store = store
        self.view = view
        self.policy = policy
        self.account_id = account_id
        self._cache = cache or PriceCache()

    def transact(self, work: Callable[[Records, Prices], T]) -> T:
        """Runs `work` under the store's write lock, and commits it together with its audit events.

        Reading the market may wait for a vendor. So when `work` wants something that has not been
        read yet, it is rolled back, the reading is made with the lock released, and it runs again.
        """
        prices = self._prices()
        while True:
            try:
                with self.store.write() as connection, prices.locked():
                    records = Records(connection, self.account_id)
                    result = work(records, prices)
                    records.flush()
                    if records.events:
                        audit.append(connection, records.events)
                    return result
            except NotRead as missing:
                missing.read()
                self._read_ahead(prices)

    def inspect(self, work: Callable[[Records, Prices], T]) -> T:
        """Like `transact` for work that stores nothing."""
        with self.store.read() as connection:
            return work(Records(connection, self.account_id), self._prices())

    def current_book(self, records: Records, prices: Prices) -> tuple[Book, Changes]:
        book = records.book()
        if self.is_behind(book):
            raise ClockBehind(
                "The clock is earlier than this account's last trade, and an account cannot go "
                "back in time. Move GLASSDESK_CLOCK forward, or reset the paper wallet."
            )
        return book, catch_up(book, prices, dividends=self.policy.costs.dividends)

    def is_behind(self, book: Book) -> bool:
        known = book.knows_prices_of
        return known is not None and self.view.clock.pinned and self.now() < known

    def now(self) -> datetime:
        return self.view.now()

    def portfolio(self) -> dict[str, Any]:
        def work(records: Records, prices: Prices) -> dict[str, Any]:
            book, _ = self.current_book(records, prices)
            return self._statement(book, prices)

        return self.inspect(work)

    def equity_history(self) -> list[Mark]:
        """Each finished trading day's close, oldest first."""
        return self.inspect(lambda r, prices: [*r.marks(), *self.current_book(r, prices)[1].marks])

    def deposit(self, asset: object, amount: object, by: str) -> dict[str, Any]:
        """The first deposit sets the currency in which the account is measured."""
        currency = asset.strip().upper() if isinstance(asset, str) else None
        if currency not in CURRENCIES:
            raise InvalidRequest(
                f"asset must be a currency: {', '.join(CURRENCIES)}. Shares are bought, through "
                "the guard.",
                {"field": "asset"},
            )
        cash = read_positive(amount, "amount")

        def work(records: Records, prices: Prices) -> dict[str, Any]:
            book, changes = self.current_book(records, prices)
            if not book.units:
                book = Book(currency)
                changes = catch_up(book, prices, dividends=False)
            if book.cash(currency) + cash > LARGEST:
                raise InvalidRequest(f"A balance can be at most {shown(LARGEST)}.")
            worth, equity = cash * prices.rate(currency, book.currency), value(book, prices).equity
            changes.entries.append(book.deposit(currency, cash, worth, equity, self.now().date()))
            self.save(records, book, changes)
            records.log("deposit", by=by, currency=currency, amount=cash)
            return self._statement(book, prices)

        return self.transact(work)

    def reset(self, by: str) -> dict[str, Any]:
        """Empties the account. The audit log, the halt and the order counts stay."""

        def work(records: Records, prices: Prices) -> dict[str, Any]:
            for order in records.pending():
                records.save_order(order.moved_to(Status.CANCELLED))
                records.log("cancellation", by=by, order_id=order.order_id)
            book = Book()
            entry = Entry("reset", self.now().date(), None, ZERO, book.currency, ZERO)
            records.save_book(book, Changes([entry]))
            records.forget_marks()
            records.log("reset", by=by)
            return self._statement(book, prices)

        return self.transact(work)

    def accept_drawdown(self, by: str) -> dict[str, Any]:
        """Measures drawdown from today's value. For the operator: no tool offers it."""

        def work(records: Records, prices: Prices) -> dict[str, Any]:
            book, changes = self.current_book(records, prices)
            valued = value(book, prices)
            book.peak_unit_value = book.unit_value(valued.equity) or ONE
            self.save(records, book, changes)
            records.log("drawdown_accepted", by=by, drawdown=valued.drawdown)
            return self._statement(book, prices)

        return self.transact(work)

    def save(self, records: Records, book: Book, changes: Changes) -> None:
        if book.positions or book.realised:
            book.knows_prices_of = self.now()
        records.save_book(book, changes)

    def _statement(self, book: Book, prices: Prices) -> dict[str, Any]:
        heading = {"mode": "paper", "venue": PAPER, "as_of": self.now().isoformat("T", "seconds")}
        return heading | statement(book, prices)

    def _prices(self) -> Prices:
        return self._cache.prices(self.view, self.policy.max_price_age_seconds)

    def _read_ahead(self, prices: Prices) -> None:
        """All holdings at once, so that a large account does not retry once for each."""
        with self.store.read() as connection:
            book = Records(connection, self.account_id).book()
        since = book.day or prices.trading_day(book.currency, book.positions)
        for symbol in book.positions:
            prices.latest(symbol)
            prices.past(symbol, since)
