"""Reads a contest's bars from the view in one pass, and hands them out bar by bar."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from glassdesk.arena.config import wrong
from glassdesk.arena.tape import Closing, Opening
from glassdesk.arena.universe import Universe
from glassdesk.core.clock import Clock, from_micros, to_micros
from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.records import DAILY, Basis
from glassdesk.core.sourcing import Need
from glassdesk.market.calendars import calendar_of
from glassdesk.market.history import History

WARM_UP = timedelta(days=45)  # holds the 21 sessions that the volume cap and momentum look back
MAX_BARS = 5_000_000
_FETCHES_AT_ONCE = 4


class _Bar(NamedTuple):
    open: float
    close: float
    volume: float


class Reading:
    """What the store knew at `now`. The engine alone holds it: contestants get the tape."""

    def __init__(self, universe: Universe, now: datetime, benchmark: str | None = None) -> None:
        self.config = config = universe.config
        self._universe, self.now = universe, now
        self._calendar = calendar_of(config.exchange)
        end_of_last_day = config.exchange.at(config.ends.date() + timedelta(1))
        self._view = universe.view_at(Clock(min(now, end_of_last_day)))
        days = self._calendar.sessions(config.starts.date(), min(now, config.ends).date())
        self._members = {day: universe.on(day) for day in days or [config.starts.date()]}
        self.symbols = list(dict.fromkeys(s for each, _ in self._members.values() for s in each))
        self._bars: defaultdict[int, dict[str, _Bar]] = defaultdict(dict)
        self._actions: list[tuple[Any, ...]] = []
        self._with_dividends: list[str] = []
        self._count = 0
        with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
            failures = list(pool.map(self._fetch, self.symbols))
        self.fetch_failure = next(filter(None, failures), None)
        for symbol in self.symbols:
            self._read(symbol)
        self._starts = sorted(self._bars)
        self.benchmark = benchmark or self._first_benchmark()
        if benchmark and benchmark not in self.symbols:
            self._read(benchmark)

    @cached_property
    def slots(self) -> list[datetime]:
        """When each finished bar of the contest opened."""
        first, last = to_micros(self.config.starts), to_micros(self.config.ends)
        moments = (
            self._moment(start)
            for start in self._starts
            if first < start <= last and any(bar.open > 0 for bar in self._bars[start].values())
        )
        return [moment for moment in moments if self._calendar.is_session(moment.date())]

    @property
    def unpriced(self) -> list[str]:
        priced = {symbol for slot in self.slots for symbol in self._bars[to_micros(slot)]}
        return [symbol for symbol in self.symbols if self.slots and symbol not in priced]

    def require_prices(self, forward: bool) -> None:
        """A forward contest may start before its first bar."""
        if self.slots or (forward and (self._starts or self.config.starts > self.now)):
            return
        config, span = self.config, self.config.date_range
        if not self._calendar.sessions(config.starts.date(), config.ends.date()):
            raise wrong("date_range", "the market is shut on all of those days.")
        advice = self.fetch_failure or "Add some with `glassdesk data import` or `data fetch`."
        if config.starts >= self.now - timedelta(1):
            advice = "To play the days as they arrive, add --forward."
        raise MarketDataError(
            f"None of the {len(self.symbols)} symbols has {config.bar_size} prices with an open in "
            f"date_range, after {span.init_date} and up to {span.end_date}. {advice}",
            {"field": "date_range"},
        )

    def warnings(self) -> list[str]:
        found = [doubt for _, doubt in self._members.values() if doubt][:1]
        if self.unpriced:
            found.append(f"Left out, with no prices in the period: {', '.join(self.unpriced)}.")
        if adjusted := self._with_dividends:
            named = ", ".join(adjusted[:5]) + (", …" if len(adjusted) > 5 else "")
            found.append(
                f"The stored prices of {named} are adjusted for dividends. Whatever `costs` says, "
                "their returns include dividends and none is paid in cash. Their levels may "
                "reflect later dividends."
            )
        if self.benchmark is None:
            wanted = self._universe.benchmarks(self._view, self.symbols[0]) or ["an index"]
            found.append(
                f"There is no benchmark, as no {self.config.bar_size} prices of {wanted[0]} open "
                "with the contest. Import them, or name another as `benchmark`."
            )
        return found

    def names(self) -> dict[str, str]:
        """Of A-shares only, whose price limit depends on the name."""
        listed = self.symbols if self.config.exchange.code == "cn" else ()
        return {symbol: self._view.instrument(symbol).name or "" for symbol in listed}

    def warm_up(self) -> list[tuple[Opening, Closing]]:
        """The days before the first bar, each as one bar."""
        days: defaultdict[date, Closing] = defaultdict(lambda: Closing({}, {}))
        for start in (s for s in self._starts if s <= to_micros(self.config.starts)):
            moment = self._moment(start)
            whole, part = days[moment.date()], self.closing(moment)
            whole.closes.update(part.closes)
            for symbol, volume in part.volumes.items():
                whole.volumes[symbol] = whole.volumes.get(symbol, 0) + volume
        return [
            (Opening(str(day), self._starts_on(day), {}, [], self._between(before, day)), days[day])
            for before, day in zip([min(days, default=date.min), *days], days, strict=False)
        ]

    def next_opening(self, last: Opening | None) -> Opening | None:
        """The first finished bar after `last`."""
        index = bisect_right(self.slots, datetime.fromisoformat(last.starts)) if last else 0
        if index == len(self.slots):
            return None
        slot = self.slots[index]
        opens = {symbol: bar.open for symbol, bar in self._bars[to_micros(slot)].items()}
        return self._opening(slot, last, {s: p for s, p in opens.items() if 0 < p < math.inf})

    def unfinished(self, last: Opening | None) -> Opening | None:
        """The next day, if it has opened. Only a daily bar shows its open before it ends."""
        day = self._calendar.next_session(last.day if last else self.config.starts.date())
        opens_at = self._calendar.hours(day).opens
        if self.config.bar_size != DAILY or opens_at > min(self.now, self.config.ends):
            return None
        view, opens = self._universe.view_at(Clock(opens_at)), {}
        for symbol in dict.fromkeys([*self.symbols, *filter(None, [self.benchmark])]):
            with suppress(MarketDataError):
                quote = view.quote(symbol)
                if quote.kind == "open" and quote.day == day and quote.price > 0:
                    opens[symbol] = quote.price
        return self._opening(opens_at, last, opens) if opens else None

    def closing(self, slot: datetime) -> Closing:
        bars = self._bars.get(to_micros(slot), {})
        return Closing(
            {symbol: bar.close for symbol, bar in bars.items() if 0 < bar.close < math.inf},
            {symbol: bar.volume for symbol, bar in bars.items() if 0 <= bar.volume < math.inf},
        )

    def _opening(self, slot: datetime, last: Opening | None, opens: dict[str, float]) -> Opening:
        after = last.day if last else self._last_warm_day()
        members = set(self._members[slot.date()][0])
        label = str(slot.date() if self.config.bar_size == DAILY else slot.replace(tzinfo=None))
        outside = [symbol for symbol in opens if symbol not in members]
        return Opening(label, slot.isoformat(), opens, outside, self._between(after, slot.date()))

    def _last_warm_day(self) -> date:
        count = bisect_right(self._starts, to_micros(self.config.starts))
        return self._moment(self._starts[count - 1]).date() if count else date.min

    def _between(self, after: date, day: date) -> list[Any]:
        first, last = str(after), str(day)
        return [action for action in self._actions if first < action[2] <= last]

    def _starts_on(self, day: date) -> str:
        return self._calendar.hours(day).opens.isoformat()

    def _moment(self, micros: int) -> datetime:
        return from_micros(micros).astimezone(self.config.exchange.zone)

    def _fetch(self, symbol: str) -> str | None:
        return self._view.refresh(Need.PRICES, symbol, self.config.bar_size)

    def _first_benchmark(self) -> str | None:
        """The first that opens with the contest."""
        for symbol in self._universe.benchmarks(self._view, self.symbols[0]):
            history = self._history(symbol)
            if history and (not self.slots or to_micros(self.slots[0]) in history.starts):
                if symbol not in self.symbols:
                    self._read(symbol)
                return symbol
        return None

    def _history(self, symbol: str) -> History | None:
        since = self.config.starts.date() - WARM_UP
        with suppress(MarketDataError):
            return self._view.history(symbol, self.config.bar_size, since=since, adjust="none")
        return None

    def _read(self, symbol: str) -> None:
        history = self._history(symbol)
        if history is None:
            return
        if history.basis is Basis.ADJUSTED:
            self._with_dividends.append(symbol)
        self._count += len(history)
        if self._count > MAX_BARS:
            raise InvalidRequest(
                f"The contest has over {MAX_BARS:,} bars. Use fewer symbols or a shorter period."
            )
        columns = [
            c.tolist()
            for c in (history.open.round(8), history.close.round(8), history.volume.round(3))
        ]
        for start, *bar in zip(history.starts.tolist(), *columns, strict=True):
            self._bars[start][symbol] = _Bar(*bar)
        self._actions += self._actions_of(symbol, history)

    def _actions_of(self, symbol: str, history: History) -> Iterator[tuple[Any, ...]]:
        for action in self._view.corporate_actions(symbol):
            in_prices = action.kind == "dividend" and history.basis is Basis.ADJUSTED
            if action.ex_date > history.day(0) and not in_prices:
                yield symbol, action.kind, str(action.ex_date), action.value
