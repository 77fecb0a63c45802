"""The market as a contest has seen it so far. It is fed one open or close at a time.

So it holds nothing after the clock, and all contestants and their desks share one reading.
"""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from glassdesk.core.markets import Market
from glassdesk.market.history import Quote
from glassdesk.market.price_reader import CorporateAction
from glassdesk.market.view import MarketView
from glassdesk.trading.money import exact
from glassdesk.trading.prices import TRAILING_DAYS, Price, PriceCache, Prices, Recent

SOURCE = "the contest's tape"


@dataclass(frozen=True)
class Opening:
    label: str
    starts: str  # ISO 8601, with the exchange's offset
    opens: dict[str, float]
    closed_to_buyers: list[str]  # have an open, but are not in the universe at this time
    # Since the last bar, as symbol, kind, ex-date and value.
    actions: list[tuple[str, Literal["split", "dividend"], str, float]] = field(
        default_factory=list
    )

    @property
    def day(self) -> date:
        return date.fromisoformat(self.label[:10])


@dataclass(frozen=True)
class Closing:
    closes: dict[str, float]
    volumes: dict[str, float]


class _Day(NamedTuple):
    day: date
    close: float  # on today's share basis, as is the next
    volume: float | None
    traded_close: float


class Tape(PriceCache):
    def __init__(self, market: Market) -> None:
        super().__init__()
        self.market = market
        self.names: dict[str, str] = {}
        self.opening = Opening("1900-01-01", "", {}, [])
        self.closes: dict[str, float] = {}  # each symbol's latest, on today's share basis
        self.last: dict[str, float] = {}  # the latest open or close
        self.actions: defaultdict[str, list[CorporateAction]] = defaultdict(list)
        self.days: defaultdict[str, deque[_Day]] = defaultdict(
            lambda: deque(maxlen=TRAILING_DAYS + 2)
        )
        self._readings: dict[Any, object] = {}

    @property
    def now(self) -> datetime:
        return datetime.fromisoformat(self.opening.starts).astimezone(self.market.zone)

    @property
    def tradable(self) -> dict[str, float]:
        shut = set(self.opening.closed_to_buyers)
        return {symbol: p for symbol, p in self.opening.opens.items() if symbol not in shut}

    def open(self, opening: Opening) -> None:
        self.opening, self._readings = opening, {}
        for symbol, kind, ex_date, value in opening.actions:
            action = CorporateAction(kind, date.fromisoformat(ex_date), value, self.now, SOURCE)
            self.actions[symbol].append(action)
            if kind == "split":
                self._split(symbol, value)
        self.last |= opening.opens

    def close(self, closing: Closing) -> None:
        """The desk stays at the open: nothing trades at a close."""
        today = self.opening.day
        for symbol, close in closing.closes.items():
            days, volume = self.days[symbol], closing.volumes.get(symbol)
            if days and days[-1].day == today and (earlier := days.pop().volume):
                volume = earlier + (volume or 0)
            days.append(_Day(today, close, volume, close))
        self.closes |= closing.closes
        self.last |= closing.closes

    def earlier_days(self, symbol: str) -> list[_Day]:
        today = self.opening.day
        return [each for each in self.days[symbol] if each.day < today]

    def prices(self, view: MarketView, max_age_seconds: int) -> Prices:
        return _TapePrices(self, view, self._readings)

    def _split(self, symbol: str, ratio: float) -> None:
        for prices in (self.closes, self.last):
            if symbol in prices:
                prices[symbol] = round(prices[symbol] / ratio, 8)
        days = self.days[symbol]
        for index, (day, close, volume, traded) in enumerate(list(days)):
            days[index] = _Day(day, round(close / ratio, 8), volume and volume * ratio, traded)


class _TapePrices(Prices):
    """What the desk asks about the market, answered without the store."""

    def __init__(self, tape: Tape, view: MarketView, readings: dict[Any, object]) -> None:
        super().__init__(view, 0, readings)
        self._tape = tape
        self._today = tape.opening.day

    def trading_day(self, currency: str, symbols: object = ()) -> date:
        return self._today

    def latest(self, symbol: str) -> Price:
        key = ("latest", symbol)
        if not isinstance(found := self._readings.get(key), Price):
            found = self._readings[key] = self._priced(symbol)
        return found

    def recent(self, symbol: str) -> Recent:
        days = self._tape.earlier_days(symbol)
        volumes = [each.volume for each in days[-TRAILING_DAYS:] if each.volume is not None]
        average = exact(sum(volumes) / len(volumes)) if any(volumes) else None
        return Recent(
            [exact(each.close) for each in days], average, self._tape.names.get(symbol, "")
        )

    def closes(self, symbol: str, since: date) -> dict[date, Decimal]:
        days = self._tape.days[symbol]
        return {day: exact(traded) for day, _, _, traded in days if since <= day < self._today}

    def actions(self, symbol: str) -> list[CorporateAction]:
        return self._tape.actions[symbol]

    def holds_dividends(self, symbol: str) -> bool:
        return False  # dividends that the prices hold never reach the tape

    def _priced(self, symbol: str) -> Price:
        tape = self._tape
        if symbol not in tape.last:
            return Price(None, None, f"{symbol} has no price.", True)
        price = tape.last[symbol]
        halted = None if symbol in tape.opening.opens else f"{symbol} is halted or delisted."
        quote = Quote(symbol, price, tape.now, self._today, "open", SOURCE)
        return Price(exact(price), quote, halted, True)
