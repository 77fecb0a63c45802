"""What one live call knows of the market and the broker. Nothing is kept for the next call."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import TypeVar

from glassdesk.core.brokerage import Broker
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.markets import US
from glassdesk.market.calendars import calendar_of
from glassdesk.market.history import Quote
from glassdesk.market.view import MarketView
from glassdesk.store.database import Store
from glassdesk.trading.account import Account
from glassdesk.trading.live.equity import Reading, read_account
from glassdesk.trading.live.venues import Venues
from glassdesk.trading.policy import Policy
from glassdesk.trading.prices import TRAILING_DAYS, Prices, Recent, closes_of
from glassdesk.trading.records import LIVE
from glassdesk.trading.risk_rules import KNIFE_CLOSES

_KNIFE_REACH = timedelta(days=10)
T = TypeVar("T")


class LiveAccount(Account):
    """The orders and counters of all brokers. Cash and positions are the brokers' to tell."""

    def __init__(self, store: Store, view: MarketView, policy: Policy, venues: Venues) -> None:
        super().__init__(store, view, policy, LIVE)
        self.venues = venues

    def _prices(self) -> Prices:
        return LivePrices(self)

    def _read_ahead(self, prices: Prices) -> None:
        """The broker values the holdings."""


class LivePrices(Prices):
    def __init__(self, account: LiveAccount) -> None:
        super().__init__(account.view, account.policy.max_price_age_seconds, {})
        self._store, self._venues = account.store, account.venues
        self.trading_now = False  # once the broker says so, the calendar excuses no old price

    def broker(self, venue: str) -> Broker:
        return _raised(self._once(self._read_broker, venue))

    def reading(self, venue: str) -> Reading:
        return _raised(self._once(self._read_account, venue))

    def market_open(self, venue: str, symbol: str) -> bool:
        self.trading_now = _raised(self._once(self._read_clock, venue, symbol))
        return self.trading_now

    def _read_broker(self, venue: str) -> Broker | GlassdeskError:
        return _kept(lambda: self._venues.broker(venue))

    def _read_account(self, venue: str) -> Reading | GlassdeskError:
        day = self.trading_day("USD")
        return _kept(lambda: read_account(self._store, self.broker(venue), day))

    def _read_clock(self, venue: str, symbol: str) -> bool | GlassdeskError:
        said = _kept(lambda: self.broker(venue).market_open(symbol))
        return calendar_of(US).is_open(self.now(symbol)) if said is None else said

    def _read_quote(self, symbol: str) -> Quote | str:
        calendar_of(US)  # slow to build, so not first under the lock
        traded = _kept(lambda: self._venues.quote(symbol))
        if isinstance(traded, GlassdeskError):
            return traded.message
        quote = traded or super()._read_quote(symbol)
        if isinstance(quote, Quote):
            return quote
        return (
            "A live order needs a current price, from Alpaca's data (ALPACA_API_KEY) or the market "
            f"feed, and neither gave one. {quote}"
        )

    def _is_fresh(self, quote: Quote, now: datetime, is_open: bool) -> bool:
        if abs(now - quote.time) <= self._max_age:
            return True
        return not self.trading_now and super()._is_fresh(quote, now, is_open)

    def _read_recent(self, symbol: str) -> Recent:
        """Without the latest sessions' closes there are none: old ones would hide a fall."""
        quote = self.latest(symbol).quote
        if quote is None:
            return Recent([], None, "")
        history = self._history(symbol, TRAILING_DAYS + 1)
        closes = _leading_up_to(quote.day, closes_of(history) if history else {})
        return Recent(closes or _leading_up_to(quote.day, self._venues.closes(symbol)), None, "")


def _leading_up_to(day: date, closes: dict[date, Decimal]) -> list[Decimal]:
    days = sorted(each for each in closes if day - _KNIFE_REACH <= each < day)
    if len(days) < KNIFE_CLOSES - 1 or days[-1] < calendar_of(US).previous_session(day):
        return []
    return [closes[each] for each in days]


def _kept(read: Callable[[], T]) -> T | GlassdeskError:
    """A failure is a reading too, so that it is raised inside the transaction and audited."""
    try:
        return read()
    except GlassdeskError as error:
        return error


def _raised(reading: T | GlassdeskError) -> T:
    if isinstance(reading, GlassdeskError):
        raise reading
    return reading
