"""Reads bars up to a cutoff and adjusts them. Only the view calls this."""

import math
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, Literal

import numpy as np
from sqlalchemy import Connection, Row, bindparam, or_, select

from glassdesk.core.clock import from_micros, to_micros
from glassdesk.core.records import DAILY, Basis
from glassdesk.core.symbols import market_of
from glassdesk.market.history import (
    Adjust,
    Floats,
    History,
    Integers,
    Quote,
    UnfinishedBar,
    day_from_number,
    day_number,
)
from glassdesk.store.market_tables import bars, corporate_actions, price_series

_BASIS_PREFERENCE = (Basis.ADJUSTED, Basis.SPLIT_ADJUSTED, Basis.TRADED)
_MICROS_A_DAY = 86_400_000_000

# Built once: an order and an arena day run these many times.
_SERIES = select(price_series).where(price_series.c.symbol == bindparam("symbol"))
_ACTIONS = (
    select(corporate_actions)
    .where(corporate_actions.c.symbol == bindparam("symbol"))
    .order_by(corporate_actions.c.ex_date, corporate_actions.c.kind != "split")
)
_SPLITS = _ACTIONS.where(corporate_actions.c.kind == "split")
_STARTED = (bars.c.series_id == bindparam("series"), bars.c.starts <= bindparam("cutoff"))
_FINISHED = (bars.c.ends <= bindparam("cutoff")) & bars.c.close.is_not(None)
_NEWEST = select(bars).where(*_STARTED).order_by(bars.c.starts.desc()).limit(1)
_NEWEST_FINISHED = _NEWEST.where(_FINISHED)
_NEWEST_PRICED = _NEWEST.where(or_(_FINISHED, bars.c.open.is_not(None)))
_COLUMNS = ("starts", "ends", "day", "open", "high", "low", "close", "volume")
_RANGE = (
    select(*(bars.c[name] for name in _COLUMNS))
    .where(*_STARTED, _FINISHED)
    .where(bars.c.starts >= bindparam("earliest"), bars.c.day >= bindparam("first_day"))
    .order_by(bars.c.starts.desc())
    .limit(bindparam("limit"))
)


@dataclass(frozen=True)
class CorporateAction:
    kind: Literal["split", "dividend"]
    ex_date: date
    value: float  # new shares for each old one, or cash per share as traded then
    known_at: datetime
    source: str


class PriceReader:
    def __init__(self, connection: Connection, symbol: str, cutoff: datetime) -> None:
        self._connection = connection
        self._symbol = symbol
        self._cutoff = cutoff

    def actions(self) -> list[CorporateAction]:
        rows = self._connection.execute(_ACTIONS, {"symbol": self._symbol})
        zone = market_of(self._symbol).zone
        return [
            CorporateAction(
                row.kind, row.ex_date, row.value, row.known_at.astimezone(zone), row.source
            )
            for row in rows
            if row.known_at <= self._cutoff
        ]

    def history(
        self, timeframe: str, limit: int | None, since: date | None, adjust: Adjust
    ) -> History | None:
        """From the one series that reaches closest to the cutoff. Bases are never joined."""
        candidates = [
            (series, newest)
            for series in self._series()
            if series.timeframe == timeframe and (newest := self._first(_NEWEST_FINISHED, series))
        ]
        if not candidates:
            return None
        series, newest = max(candidates, key=lambda pair: (pair[1].ends, _preference(pair[0])))
        first_day = day_number(since or date.min)
        window = {"earliest": (first_day - 2) * _MICROS_A_DAY, "first_day": first_day}
        found = self._connection.execute(
            _RANGE, {**self._scope(series), **window, "limit": limit or 2**31 - 1}
        ).all()
        if not found:
            return None
        columns = list(zip(*reversed(found), strict=True))
        starts, ends, days = (np.array(column, dtype=np.int64) for column in columns[:3])
        open_, high, low, close, volume = (np.array(c, dtype=np.float64) for c in columns[3:])
        splits = self._split_factors(series, days, adjusted=adjust != "none")
        factors = splits
        if adjust == "all" and series.basis != Basis.ADJUSTED:
            traded = close * self._split_factors(series, days, adjusted=False)
            factors = splits * self._dividend_factors(days, traded)
        return History(
            self._symbol,
            timeframe,
            Basis(series.basis),
            newest.source,
            starts,
            ends,
            days,
            open_ * factors,
            high * factors,
            low * factors,
            close * factors,
            _in_shares(volume, splits),
        )

    def unfinished_bar(self, history: History) -> UnfinishedBar | None:
        for series in self._series():
            if (series.timeframe, series.basis) == (history.timeframe, history.basis):
                bar = self._first(_NEWEST_PRICED, series)
                if bar and bar.starts > history.starts[-1]:
                    days = np.array([bar.day])
                    factor = float(self._split_factors(series, days, adjusted=False)[0])
                    return UnfinishedBar(bar.starts, bar.ends, bar.open * factor)
        return None

    def quote(self) -> Quote | None:
        candidates = [
            (self._quote_from(series, bar), series)
            for series in self._series()
            if (bar := self._first(_NEWEST_PRICED, series))
        ]
        best = max(
            candidates,
            key=lambda pair: (pair[0].time, pair[1].timeframe == DAILY, _preference(pair[1])),
            default=None,
        )
        return best[0] if best else None

    def after_splits(self, quote: Quote) -> Quote:
        """A quote as it was traded, restated for the splits since its day."""
        later = (a for a in self.actions() if a.kind == "split" and a.ex_date > quote.day)
        if (ratio := math.prod(split.value for split in later)) == 1:
            return quote
        high, low = (value and round(value / ratio, 8) for value in (quote.high, quote.low))
        volume = quote.volume and round(quote.volume * ratio)
        return replace(
            quote, price=round(quote.price / ratio, 8), high=high, low=low, volume=volume
        )

    def _quote_from(self, series: Row[Any], bar: Row[Any]) -> Quote:
        factor = float(self._split_factors(series, np.array([bar.day]), adjusted=True)[0])
        zone, day = market_of(self._symbol).zone, day_from_number(bar.day)
        daily = series.timeframe == DAILY
        finished = bar.ends <= to_micros(self._cutoff) and bar.close is not None
        price = round((bar.close if finished else bar.open) * factor, 8)
        time = from_micros(bar.ends if finished else bar.starts).astimezone(zone)
        if not (finished and daily):
            return Quote(self._symbol, price, time, day, "open" if daily else "trade", bar.source)
        high, low = (value and round(value * factor, 8) for value in (bar.high, bar.low))
        volume = bar.volume and float(_in_shares(bar.volume, factor))
        return Quote(self._symbol, price, time, day, "close", bar.source, high, low, volume)

    def _split_factors(self, series: Row[Any], days: Integers, *, adjusted: bool) -> Floats:
        """What to multiply stored prices by.

        A file saved after a later split has that split folded into its prices. Taking it out
        again is the one use of a record from after the cutoff, and it removes knowledge.
        """
        factors = np.ones(len(days))
        for split in self._connection.execute(_SPLITS, {"symbol": self._symbol}):
            folded = (
                series.adjusted_through is not None and split.ex_date <= series.adjusted_through
            )
            wanted = adjusted and split.known_at <= self._cutoff
            if folded != wanted:
                before = days < day_number(split.ex_date)
                factors[before] *= split.value if folded else 1 / split.value
        return factors

    def _dividend_factors(self, days: Integers, traded_closes: Floats) -> Floats:
        factors = np.ones(len(days))
        actions = self.actions()
        ratios = {action.ex_date: action.value for action in actions if action.kind == "split"}
        for action in actions:
            before = int(np.searchsorted(days, day_number(action.ex_date)))
            paid = action.value * ratios.get(action.ex_date, 1)  # on a share of the day before
            if action.kind == "dividend" and before and paid < traded_closes[before - 1]:
                factors[:before] *= 1 - paid / traded_closes[before - 1]
        return factors

    def _series(self) -> list[Row[Any]]:
        return list(self._connection.execute(_SERIES, {"symbol": self._symbol}))

    def _first(self, query: Any, series: Row[Any]) -> Row[Any] | None:
        return self._connection.execute(query, self._scope(series)).first()

    def _scope(self, series: Row[Any]) -> dict[str, int]:
        return {"series": series.id, "cutoff": to_micros(self._cutoff)}


def _in_shares(volume: Floats | float, factors: Floats | float) -> Floats:
    """Undoing a later split leaves a fraction of a share, which would give the split away."""
    return np.where(np.equal(factors, 1), volume, np.round(np.divide(volume, factors)))


def _preference(series: Row[Any]) -> int:
    return _BASIS_PREFERENCE.index(Basis(series.basis))
