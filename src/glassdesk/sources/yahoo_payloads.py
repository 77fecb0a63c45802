"""What yfinance returns, as records."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from glassdesk.core.records import (
    DAILY,
    PROFILE,
    QUOTE,
    TIMEFRAME_SECONDS,
    Article,
    Bar,
    Basis,
    Batch,
    Dividend,
    Listing,
    PriceSeries,
    Snapshot,
    Split,
)
from glassdesk.core.symbols import try_symbol
from glassdesk.core.text import one_line
from glassdesk.sources.headlines import headline, iso_time

SOURCE = "Yahoo Finance"
Fields = Mapping[str, Any]
_COLUMNS = ("Open", "High", "Low", "Close", "Volume", "Dividends", "Stock Splits")
_SEARCHED_KINDS = ("EQUITY", "ETF", "INDEX", "CRYPTOCURRENCY")
_PROFILE_FIELDS = {
    "description": "longBusinessSummary",
    "sector": "sector",
    "industry": "industry",
    "country": "country",
    "city": "city",
    "website": "website",
}
_QUOTE_FIELDS = {
    "high": "regularMarketDayHigh",
    "low": "regularMarketDayLow",
    "volume": "regularMarketVolume",
}


def prices(symbol: str, timeframe: str, frame: Any, meta: Fields, now: datetime) -> Batch:
    """Yahoo divides the past by every later split, so `frame` must run up to today."""
    batch, later_splits = Batch(SOURCE, listings=[listing(symbol, meta)]), 1.0
    bars: list[Bar] = []  # newest first
    columns = [frame[name].tolist() for name in _COLUMNS]
    rows = list(zip(frame.index.to_pydatetime(), *columns, strict=True))
    for start, *ohlc, volume, dividend, split in reversed(rows):
        time = start.date() if timeframe == DAILY else start
        open_, high, low, close = (_scaled(price, later_splits) for price in ohlc)
        if not bars and _is_trading(start, timeframe, meta, now):
            bars.append(Bar(time, open_, None, None, None, None))
            batch.snapshots += quote(symbol, meta, now)
        elif close is not None:
            # yfinance writes 0 for a volume that is missing.
            bars.append(Bar(time, open_, high, low, close, round(volume / later_splits) or None))
        if amount := _scaled(dividend, later_splits):
            batch.dividends.append(Dividend(symbol, start.date(), amount))
        if split > 0 and split != 1:
            batch.splits.append(Split(symbol, start.date(), split))
            later_splits *= split
    if bars:
        batch.prices.append(PriceSeries(symbol, bars[::-1], Basis.TRADED, timeframe))
    return batch


def quote(symbol: str, meta: Fields, now: datetime) -> list[Snapshot]:
    price, time = meta.get("regularMarketPrice"), meta.get("regularMarketTime")
    if not _is_positive(price) or time is None:
        return []
    extras = {
        ours: meta[name] for ours, name in _QUOTE_FIELDS.items() if _is_positive(meta.get(name))
    }
    return [Snapshot(symbol, QUOTE, now, {"price": price, "time": time.isoformat(), **extras})]


def profile(symbol: str, info: Fields, now: datetime) -> list[Snapshot]:
    payload: dict[str, Any] = {
        ours: one_line(text, 4000)
        for ours, name in _PROFILE_FIELDS.items()
        if (text := _text(info, name))
    }
    if _is_positive(employees := info.get("fullTimeEmployees")):
        payload["employees"] = employees
    return [Snapshot(symbol, PROFILE, now, payload)] if payload else []


def listing(symbol: str, fields: Fields) -> Listing:
    """Charts, profiles and search results spell the same fields differently."""
    return Listing(
        symbol,
        name=_text(fields, "longName", "longname", "shortName", "shortname"),
        exchange=_text(fields, "fullExchangeName", "exchDisp"),
        currency=_text(fields, "currency"),
        industry=_text(fields, "industry"),
    )


def search_results(quotes: Iterable[Fields]) -> list[Listing]:
    return [
        listing(symbol, found)
        for found in quotes
        if found.get("quoteType") in _SEARCHED_KINDS and (symbol := try_symbol(found["symbol"]))
    ]


def articles(symbol: str, items: Iterable[Fields]) -> list[Article]:
    return [found for item in items if (found := _article(symbol, item["content"]))]


def _article(symbol: str, content: Fields) -> Article | None:
    return headline(
        symbol,
        _text(content, "title") or "",
        iso_time(_text(content, "pubDate")),
        _text(content.get("provider") or {}, "displayName") or "",
        _text(content.get("canonicalUrl") or {}, "url") or "",
        _text(content, "summary", "description") or "",
    )


def _is_trading(start: datetime, timeframe: str, meta: Fields, now: datetime) -> bool:
    session = meta.get("currentTradingPeriod", {}).get("regular")
    if not session or now >= session["end"]:
        return False
    if timeframe == DAILY:
        return bool(start.date() >= session["start"].date())
    return now < start + timedelta(seconds=TIMEFRAME_SECONDS[timeframe])


def _scaled(value: float, factor: float) -> float | None:
    """Yahoo's numbers hold seven digits; the rest is noise from single precision."""
    return float(f"{value * factor:.7g}") if _is_positive(value) else None


def _is_positive(value: Any) -> bool:
    return isinstance(value, int | float) and 0 < value < math.inf


def _text(fields: Fields, *names: str) -> str | None:
    values = (fields.get(name) for name in names)
    return next((value for value in values if value and isinstance(value, str)), None)
