"""What a trigger's metric stood at in a session, as it was known at that session's end."""

from collections.abc import Callable
from datetime import date, datetime, time
from typing import NamedTuple

import numpy as np

from glassdesk.core.clock import Clock
from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import Basket
from glassdesk.market.baskets.collect import BASKETS
from glassdesk.market.calendars import calendar_of
from glassdesk.market.history import History, Quote, day_number
from glassdesk.market.view import MarketView
from glassdesk.watch.verdicts import PRICE, Trigger, Verdict

# Dividends that a vendor folds in move an old close by less than this, and a split by more.
LARGEST_RESTATEMENT = 0.15
_VIX = "volatility.vix"
_FROM_PRICES = ("valuation.", "technicals.", "volatility.")


class Reading(NamedTuple):
    value: float
    of: str  # low, high, close, latest or metric
    known_at: datetime
    source: str | None
    factor: float  # shares now for each one at the call


class Unread(NamedTuple):
    kind: str  # names the wording
    reason: str = ""


NO_BAR = Unread("no_bar")


class Readings:
    def __init__(
        self, verdict: Verdict, view: MarketView, view_at: Callable[[Clock], MarketView]
    ) -> None:
        self._verdict, self._view_at = verdict, view_at
        self._symbol, self._market = verdict.call.symbol, verdict.call.market
        self._calendar = calendar_of(self._market)
        self._baskets: dict[tuple[str, date], Basket] = {}
        self._actions = view.corporate_actions(self._symbol)
        self._bars = self._read_bars(view)
        self.now = view.now(self._symbol)
        self.factor = verdict.split_factor(self._actions, self.now)
        self.same_basis = self._agrees_with_call()

    def end_of(self, day: date) -> datetime:
        return self._market.at(day, time.max)

    def at(self, trigger: Trigger, day: date) -> Reading | Unread:
        metric = trigger.condition.metric
        if metric.partition(".")[0] not in BASKETS:
            return Unread("not_measured")
        if metric.startswith(_FROM_PRICES) and metric != _VIX:
            if not self.same_basis:
                return Unread("other_basis")
            if self._bars is None or (index := self._index(day)) is None:
                return NO_BAR
            if metric == PRICE:
                return self._price(trigger, day, self._bars, index)
        return self._measured(metric, day)

    def latest(self, quote: Quote | None) -> Reading | None:
        """A price from within a session that has not closed."""
        if quote is None or quote.time <= self._verdict.call.as_of or not self.same_basis:
            return None
        if quote.day <= self._calendar.last_closed_session(self.now):
            return None
        return Reading(quote.price, "latest", quote.time, quote.source, self.factor)

    def lacks_range(self, day: date) -> bool:
        index = self._index(day)
        bars = self._bars
        return bool(bars and index is not None and np.isnan(bars.low[index] + bars.high[index]))

    def _price(self, trigger: Trigger, day: date, bars: History, index: int) -> Reading:
        """A stop or target is touched within the day, unless the day began before the call."""
        of = "low" if trigger.condition.comparison.startswith("<") else "high"
        began_before = self._calendar.hours(day).opens < self._verdict.call.as_of
        if trigger.kind == "condition" or began_before or self.lacks_range(day):
            of = "close"
        value = round(float(getattr(bars, of)[index]), 8)
        return Reading(value, of, bars.known_at(index), bars.source, self.factor)

    def _measured(self, metric: str, day: date) -> Reading | Unread:
        basket, _, name = metric.partition(".")
        moment = min(self.end_of(day), self.now)
        if (basket, day) not in self._baskets:
            self._baskets[basket, day] = BASKETS[basket](self._view_at(Clock(moment)), self._symbol)
        fact = self._baskets[basket, day].get(name)
        if fact is None:
            return Unread("not_measured")
        if not isinstance(fact.value, int | float):
            return Unread("missing", fact.reason or "")
        # FRED publishes a day's VIX on the next day.
        oldest = self._calendar.previous_session(self._calendar.previous_session(day))
        if metric == _VIX and fact.period_end and fact.period_end < oldest:
            return Unread("stale", str(fact.period_end))
        factor = self._verdict.split_factor(self._actions, moment)
        return Reading(fact.value, "metric", moment, fact.source, factor)

    def _read_bars(self, view: MarketView) -> History | None:
        try:
            return view.history(self._symbol, since=self._last_close_of_call())
        except MarketDataError:
            return None

    def _last_close_of_call(self) -> date:
        day = self._verdict.evidence.get("technicals.close", {}).get("period_end")
        return date.fromisoformat(day) if day else self._verdict.call.as_of.date()

    def _agrees_with_call(self) -> bool:
        """False if prices were restated for a split that is not on record."""
        then = self._verdict.value_of("technicals.close")
        index = self._index(self._last_close_of_call())
        if not then or self._bars is None or index is None:
            return True
        return bool(abs(self._bars.close[index] * self.factor / then - 1) <= LARGEST_RESTATEMENT)

    def _index(self, day: date) -> int | None:
        if self._bars is None:
            return None
        found = np.flatnonzero(self._bars.day_numbers == day_number(day))
        return int(found[0]) if len(found) else None
