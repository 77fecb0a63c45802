"""What the desk needs to know about the market, read before it takes the store's write lock.

A read may fetch from a vendor and write to the store, so none may happen inside that lock.
"""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, TypeVar, cast

import numpy as np

from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import CN, CRYPTO, HK, US, Market
from glassdesk.core.records import DAILY, Basis
from glassdesk.core.sourcing import Need
from glassdesk.core.symbols import currency_of, market_of
from glassdesk.market.board_lots import board_lot
from glassdesk.market.calendars import calendar_of
from glassdesk.market.history import History, Quote, day_number
from glassdesk.market.price_reader import CorporateAction
from glassdesk.market.view import MarketView
from glassdesk.trading.money import ONE, exact

TRAILING_DAYS = 20
MAX_RATE_AGE = timedelta(days=7)
STABLECOINS = ("USDT", "USDC")
_HOME_MARKETS = {"CNY": CN, "HKD": HK, **dict.fromkeys(STABLECOINS, CRYPTO)}

T = TypeVar("T")
Readings = dict[tuple[Hashable, ...], object]  # by name, then symbol and other arguments


@dataclass(frozen=True)
class Price:
    """`value` is None when there is no usable price. `problem` also says when it is stale."""

    value: Decimal | None
    quote: Quote | None
    problem: str | None
    market_open: bool


@dataclass(frozen=True)
class Recent:
    """The sessions before the latest price's own, on today's share basis."""

    closes: list[Decimal]
    average_volume: Decimal | None
    name: str
    board_lot: int | None = None


class NotRead(Exception):
    """A reading was wanted under the write lock. `read` makes it, once the lock is released."""

    def __init__(self, read: Callable[[], object]) -> None:
        self.read = read


class PriceCache:
    """Lets orders share readings for as long as neither the clock nor the stored data moves."""

    def __init__(self) -> None:
        self._last: tuple[object, Readings, set[str]] = (None, {}, set())

    def prices(self, view: MarketView, max_age_seconds: int) -> "Prices":
        key, readings, quoted = self._last
        if view.clock.pinned:  # the minute is there so that a vendor that failed is asked again
            moment: object = (view.now(), view.clock, time.monotonic() // 60)
        else:  # every bell and bar falls on a whole minute
            moment = view.now().replace(second=0, microsecond=0)
            if key == (moment, view.data_version()):
                readings = _confirmed(view, readings.copy(), quoted.copy())
        now = (moment, view.data_version())
        self._last = _, readings, quoted = now, readings if key == now else {}, set()
        return Prices(view, max_age_seconds, readings, quoted)


def _confirmed(view: MarketView, readings: Readings, symbols: set[str]) -> Readings:
    """Asks the vendors as a new reading would. If they have news, the data version moves."""
    for symbol in symbols:
        view.refresh(Need.PRICES, symbol)
        view.refresh(Need.QUOTE, symbol)
    return {key: reading for key, reading in readings.items() if key[1] in symbols}


class Prices:
    """One moment's readings, each made at most once."""

    def __init__(
        self,
        view: MarketView,
        max_age_seconds: int,
        readings: Readings,
        quoted: set[str] | None = None,
    ) -> None:
        self._view = view
        self._max_age = timedelta(seconds=max_age_seconds)
        self._readings = readings
        self._quoted = (
            set() if quoted is None else quoted
        )  # collects the symbols that were asked for
        self._latest: dict[str, Price] = {}
        self._locked = False

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._locked = True
        try:
            yield
        finally:
            self._locked = False

    def trading_day(self, currency: str, symbols: Iterable[str] = ()) -> date:
        """The latest session that has opened, so a Friday's loss still counts on Saturday."""
        markets = {_HOME_MARKETS.get(currency, US), *map(market_of, symbols)}
        return max(map(self._latest_session, markets))

    def latest(self, symbol: str) -> Price:
        if symbol not in self._latest:
            self._latest[symbol] = self._judged(symbol, self._quote(symbol))
        return self._latest[symbol]

    def now(self, symbol: str) -> datetime:
        return self._view.now(symbol)

    def recent(self, symbol: str) -> Recent:
        return self._once(self._read_recent, symbol)

    def closes(self, symbol: str, since: date) -> dict[date, Decimal]:
        """As traded."""
        return self._once(self._read_closes, symbol, since)

    def actions(self, symbol: str) -> list[CorporateAction]:
        return self._once(self._view.corporate_actions, symbol)

    def holds_dividends(self, symbol: str) -> bool:
        """Whether its prices are adjusted for dividends, so that paying one would count twice."""
        return self._once(self._is_adjusted, symbol)

    def past_rates(self, currency: str, into: str, since: date) -> dict[date, Decimal]:
        for symbol in _pair_symbols(currency, into):
            if closes := self.closes(symbol, since):
                return closes
        for symbol in _pair_symbols(into, currency):
            if closes := self.closes(symbol, since):
                return {day: ONE / close for day, close in closes.items()}
        return {}

    def rate(self, currency: str, into: str) -> Decimal:
        if currency == into:
            return ONE
        if direct := self._pair(currency, into):
            return direct
        if inverse := self._pair(into, currency):
            return ONE / inverse
        pair = (*_pair_symbols(currency, into), *_pair_symbols(into, currency), "one")[0]
        raise MarketDataError(
            f"There is no exchange rate from {currency} to {into} from the last "
            f"{MAX_RATE_AGE.days} days. Import or fetch {pair}.",
            {"rule": "exchange_rate", "currency": currency, "account_currency": into},
        )

    def _once(self, read: Callable[..., T], *arguments: Hashable) -> T:
        key = (read.__name__, *arguments)
        if key not in self._readings:
            if self._locked:
                raise NotRead(lambda: self._once(read, *arguments))
            self._readings[key] = read(*arguments)
        return cast(T, self._readings[key])

    def _latest_session(self, market: Market) -> date:
        now, calendar = self._view.clock.now(market), calendar_of(market)
        today = now.date()
        opened = calendar.is_session(today) and calendar.hours(today).opens <= now
        return today if opened else calendar.previous_session(today)

    def _quote(self, symbol: str) -> Quote | str:
        self._quoted.add(symbol)
        return self._once(self._read_quote, symbol)

    def _read_quote(self, symbol: str) -> Quote | str:
        """Or why there is none."""
        calendar_of(market_of(symbol))  # slow to build, so not first under the lock
        try:
            return self._view.quote(symbol)
        except MarketDataError as error:
            return error.message

    def _judged(self, symbol: str, quote: Quote | str) -> Price:
        market, now = market_of(symbol), self._view.now(symbol)
        is_open = market is CRYPTO or calendar_of(market).is_open(now)
        if isinstance(quote, str):
            return Price(None, None, quote, is_open)
        if not (math.isfinite(quote.price) and quote.price > 0):
            return Price(None, quote, f"The latest price of {symbol} is {quote.price}.", is_open)
        if self._is_fresh(quote, now, is_open):
            return Price(exact(quote.price), quote, None, is_open)
        stale = f"The latest price of {symbol} is from {quote.time:%Y-%m-%d %H:%M}, which is stale."
        if warning := calendar_of(market).warning(now.date()):
            stale += f" {warning}"
        return Price(exact(quote.price), quote, stale, is_open)

    def _is_fresh(self, quote: Quote, now: datetime, is_open: bool) -> bool:
        market = market_of(quote.symbol)
        if quote.day < self._latest_session(market):
            return False
        if self._view.clock.pinned:  # history holds no ticks: the day's open is the latest there is
            return is_open or quote.kind != "open"
        calendar = calendar_of(market)
        last_trade = min(calendar.lunch_began(now) or now, calendar.hours(quote.day).closes)
        return last_trade - quote.time <= self._max_age

    def _read_recent(self, symbol: str) -> Recent:
        quote = self.latest(symbol).quote
        name = (self._view.instrument(symbol).name or "") if market_of(symbol) is CN else ""
        history, lot = self._history(symbol, TRAILING_DAYS + 1), board_lot(self._view, symbol)
        if quote is None or history is None:
            return Recent([], None, name, lot)
        closes = [close for day, close in closes_of(history).items() if day < quote.day]
        known = (history.day_numbers < day_number(quote.day)) & np.isfinite(history.volume)
        _, day_of_bar = np.unique(history.day_numbers[known], return_inverse=True)
        volumes = np.bincount(day_of_bar, history.volume[known])[-TRAILING_DAYS:]
        return Recent(closes, exact(volumes.mean()) if volumes.any() else None, name, lot)

    def _read_closes(self, symbol: str, since: date) -> dict[date, Decimal]:
        history = self._history(symbol, since=since, adjust="none")
        return closes_of(history) if history else {}

    def _is_adjusted(self, symbol: str) -> bool:
        history = self._history(symbol, 1)
        return history is not None and history.basis is Basis.ADJUSTED

    def _history(self, symbol: str, days: int | None = None, **window: Any) -> History | None:
        """Daily bars, or else hourly ones, so that a symbol with only those meets every rule."""
        for timeframe, bars_a_day in ((DAILY, 1), ("1h", 24)):
            with suppress(MarketDataError):
                limit = days and days * bars_a_day
                return self._view.history(symbol, timeframe, limit=limit, **window)
        return None

    def _pair(self, base: str, counter: str) -> Decimal | None:
        for symbol in _pair_symbols(base, counter):
            quote = self._quote(symbol)
            if isinstance(quote, str) or self._view.now() - quote.time > MAX_RATE_AGE:
                continue
            if 0 < quote.price < math.inf:
                return exact(quote.price)
        return None


def closes_of(history: History) -> dict[date, Decimal]:
    closes = enumerate(history.close.tolist())
    return {history.day(i): exact(round(c, 8)) for i, c in closes if 1e-8 <= c < math.inf}


def _pair_symbols(base: str, counter: str) -> tuple[str, ...]:
    if base in STABLECOINS or counter in STABLECOINS:
        return (f"{base}-{counter}",) if currency_of(f"{base}-{counter}") == counter else ()
    return (f"{base}{counter}=X", f"{base}{counter}")
