"""A simulated account: its transactions, its funds and its worth."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from glassdesk.core.envelope import failure
from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.market.view import MarketView
from glassdesk.store.database import Store
from glassdesk.trading import audit
from glassdesk.trading.book import Book, Entry
from glassdesk.trading.guard import Refusal, refusal
from glassdesk.trading.marking import Changes, Mark, catch_up, value
from glassdesk.trading.money import LARGEST, ONE, ZERO, read_positive, shown
from glassdesk.trading.orders import Status
from glassdesk.trading.policy import Policy
from glassdesk.trading.prices import STABLECOINS, NotRead, PriceCache, Prices
from glassdesk.trading.records import PAPER, Records
from glassdesk.trading.risk_rules import daily_loss_breach, drawdown_breach
from glassdesk.trading.statement import statement

CURRENCIES = (*"USD CNY HKD EUR GBP JPY CHF CAD AUD SGD".split(), *STABLECOINS)
T = TypeVar("T")


class ClockBehind(Refusal):
    code = "clock_behind_account"

    def __init__(self) -> None:
        super().__init__(
            "The clock is earlier than this account's last trade, and an account cannot go back "
            "in time. Move GLASSDESK_CLOCK forward, or reset the paper wallet.",
            {"rule": "clock", "max_amount": ZERO},
        )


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

    def recorded(self, work: Callable[[Records, Prices], T]) -> T:
        """Like `transact`, but a refusal is logged and committed too, and only then raised."""

        def attempt(records: Records, prices: Prices) -> T | GlassdeskError:
            try:
                return work(records, prices)
            except GlassdeskError as error:
                records.log("refusal", **failure(error)["error"])
                return error

        outcome = self.transact(attempt)
        if isinstance(outcome, GlassdeskError):
            raise outcome
        return outcome

    def inspect(self, work: Callable[[Records, Prices], T]) -> T:
        """Like `transact` for work that stores nothing."""
        with self.store.read() as connection:
            return work(Records(connection, self.account_id), self._prices())

    def current_book(self, records: Records, prices: Prices) -> tuple[Book, Changes]:
        book = records.book()
        if self.is_behind(book):
            raise ClockBehind
        return book, catch_up(book, prices, dividends=self.policy.costs.dividends)

    def is_behind(self, book: Book) -> bool:
        return book.knows_prices_of is not None and self.is_ahead(book.knows_prices_of)

    def is_ahead(self, moment: datetime) -> bool:
        """Whether a record of that time holds prices that the clock must not show."""
        return self.view.clock.pinned and self.now() < moment

    def require_paper(self) -> None:
        if self.policy.live:
            raise GlassdeskError(
                "This is for the paper account, and PAPER_MODE is false. Nothing was changed.",
                code="mode_mismatch",
            )

    def now(self) -> datetime:
        return self.view.now()

    def portfolio(self) -> dict[str, Any]:
        def work(records: Records, prices: Prices) -> dict[str, Any]:
            book = records.book()
            if book.units:  # an account that was never funded needs no calendar
                book, _ = self.current_book(records, prices)
            return self._statement(book, prices)

        return self.inspect(work)

    def equity_history(self) -> list[Mark]:
        """Each finished trading day's close, oldest first."""

        def work(records: Records, prices: Prices) -> list[Mark]:
            book, changes = self.current_book(records, prices)
            marks = {mark.day: mark for mark in (*records.marks(), *changes.marks)}
            return [marks[day] for day in sorted(marks) if book.day and day < book.day]

        return self.inspect(work)

    def deposit(self, asset: object, amount: object, by: str) -> dict[str, Any]:
        """The first deposit sets the currency in which the account is measured."""

        def work(records: Records, prices: Prices) -> dict[str, Any]:
            asked = audit.as_given({"asset": asset, "amount": amount})
            records.log("request", by=by, deposit=asked)
            self.require_paper()
            currency, cash = _read_currency(asset), read_positive(amount, "amount")
            book, changes = self.current_book(records, prices)
            if not book.units:
                book = Book(currency)
                changes = catch_up(book, prices, dividends=False)
            if book.cash(currency) + cash > LARGEST:
                raise InvalidRequest(f"A balance can be at most {shown(LARGEST)}.")
            worth, equity = cash * prices.rate(currency, book.currency), value(book, prices).equity
            changes.entries.append(book.deposit(currency, cash, worth, equity, self.now().date()))
            answer = self._statement(book, prices)  # which may fail, so nothing is saved before
            self.save(records, book, changes)
            records.log("deposit", by=by, currency=currency, amount=cash)
            return answer

        return self.recorded(work)

    def reset(self, by: str, *, as_operator: bool = False) -> dict[str, Any]:
        """Empties the account. The audit log, the halt and the order counts stay.

        That forgets the losses, so only the operator may do it while a loss limit is tripped.
        """

        def work(records: Records, prices: Prices) -> dict[str, Any]:
            records.log("request", by=by, reset=True)
            self.require_paper()
            if not as_operator:
                self._require_no_loss_halt(records, prices)
            for order in records.pending():
                records.save_order(order.moved_to(Status.CANCELLED))
                records.log("cancellation", by=by, order_id=order.order_id)
            book = Book()
            entry = Entry("reset", self.now().date(), None, ZERO, book.currency, ZERO)
            records.save_book(book, Changes([entry]))
            records.forget_marks()
            records.log("reset", by=by)
            return self._statement(book, prices)

        return self.recorded(work)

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
        if book.positions or book.realised or book.rates:
            book.knows_prices_of = max(self.now(), book.knows_prices_of or self.now())
        records.save_book(book, changes)

    def _require_no_loss_halt(self, records: Records, prices: Prices) -> None:
        limits, book = self.policy.limits, records.book()
        # Only the operator can set the clock back, and a refusal then would tell of later prices.
        if limits is None or not book.units or self.is_behind(book):
            return
        valued = value(self.current_book(records, prices)[0], prices)
        if breach := drawdown_breach(limits, valued) or daily_loss_breach(limits, valued):
            advice = "Only the operator can reset it now: `glassdesk account reset --yes`."
            raise refusal(breach, f"Nothing was reset. {breach.message} {advice}")

    def _statement(self, book: Book, prices: Prices) -> dict[str, Any]:
        heading = {"mode": "paper", "venue": PAPER, "as_of": self.now().isoformat("T", "seconds")}
        return heading | statement(book, prices)

    def _prices(self) -> Prices:
        return self._cache.prices(self.view, self.policy.max_price_age_seconds)

    def _read_ahead(self, prices: Prices) -> None:
        """All holdings at once, so that a large account does not retry once for each."""
        with self.store.read() as connection:
            book = Records(connection, self.account_id).book()
        if not self.is_behind(book):
            catch_up(book, prices, dividends=self.policy.costs.dividends)


def _read_currency(asset: object) -> str:
    currency = asset.strip().upper() if isinstance(asset, str) else ""
    if currency not in CURRENCIES:
        raise InvalidRequest(
            f"asset must be a currency: {', '.join(CURRENCIES)}. Shares are bought, through the "
            "guard.",
            {"field": "asset"},
        )
    return currency
