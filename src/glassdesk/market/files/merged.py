"""Writes prices in the layout of AI-Trader's `merged.jsonl`: one symbol a line."""

import gzip
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from glassdesk.core.clock import from_micros
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.markets import CN, SHARES_A_LOT, US
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS, Basis
from glassdesk.core.symbols import market_of
from glassdesk.market.calendars import calendar_of
from glassdesk.market.files.alphavantage import CLOSE, OPEN, usual_basis
from glassdesk.market.history import History
from glassdesk.market.view import MarketView
from glassdesk.sources.alphavantage_payloads import META


@dataclass(frozen=True)
class Exported:
    file: str
    timeframe: str
    symbols: list[str]
    bars: int


def export_merged(view: MarketView, symbols: Sequence[str], timeframe: str, path: Path) -> Exported:
    """As known at the view's clock: a bar that has begun has only its open."""
    lines, count = [], 0
    for symbol in symbols:
        history = view.history(symbol, timeframe)
        if history.basis is Basis.TRADED:
            history = view.history(symbol, timeframe, adjust="none")
        bars = _bars(view, history)
        document = {META: _meta(view, history, max(bars)), _series_key(timeframe): bars}
        lines.append(json.dumps(document, ensure_ascii=False) + "\n")
        count += len(bars)
    _write(path, "".join(lines).encode())
    return Exported(str(path), timeframe, list(symbols), count)


def _series_key(timeframe: str) -> str:
    return f"Time Series ({'Daily' if timeframe == DAILY else _interval(timeframe)})"


def _interval(timeframe: str) -> str:
    return f"{TIMEFRAME_SECONDS[timeframe] // 60}min"


def _meta(view: MarketView, history: History, newest: str) -> dict[str, str]:
    market, timeframe = market_of(history.symbol), history.timeframe
    kind = "Daily" if timeframe == DAILY else "Intraday"
    meta = {
        "1. Information": f"{kind} Prices (buy price, high, low, sell price) and Volumes",
        "2. Symbol": history.symbol,
    }
    if name := view.instrument(history.symbol).name:
        meta["2.1. Name"] = name
    later = {
        "Last Refreshed": newest,
        "Interval": timeframe != DAILY and _interval(timeframe),
        "Output Size": "Full size",
        "Time Zone": "US/Eastern" if market is US else market.timezone,
        "Basis": history.basis is not usual_basis(timeframe) and history.basis.value,
    }
    given = [(key, value) for key, value in later.items() if value]
    return meta | {f"{number}. {key}": value for number, (key, value) in enumerate(given, 3)}


def _bars(view: MarketView, history: History) -> dict[str, dict[str, str]]:
    in_lots = history.timeframe != DAILY and market_of(history.symbol) is CN
    columns: dict[str, Any] = {
        OPEN: history.open,
        "2. high": history.high,
        "3. low": history.low,
        CLOSE: history.close,
        "5. volume": history.volume / (SHARES_A_LOT if in_lots else 1),
    }
    bars = {}
    for at, (starts, ends) in enumerate(zip(history.starts, history.ends, strict=True)):
        values = {name: column[at] for name, column in columns.items()}
        bars[_stamp(history, int(starts), int(ends))] = {
            name: _figure(value) for name, value in values.items() if not math.isnan(value)
        }
    if begun := view.unfinished_bar(history):
        bars[_stamp(history, begun.starts, begun.ends)] = {OPEN: _figure(begun.open)}
    return bars


def _stamp(history: History, starts_micros: int, ends_micros: int) -> str:
    market = market_of(history.symbol)
    starts, ends = (from_micros(m).astimezone(market.zone) for m in (starts_micros, ends_micros))
    if history.timeframe == DAILY:
        return str(starts.date())
    stamp: datetime = ends if market is CN else starts
    after_lunch = market.lunch and starts.time() == market.lunch[1]
    at_bell = after_lunch or starts == calendar_of(market).hours(starts.date()).opens
    if market is not CN and at_bell:
        stamp = ends - timedelta(seconds=TIMEFRAME_SECONDS[history.timeframe])
    return f"{stamp:%Y-%m-%d %H:%M:%S}"


def _figure(value: float) -> str:
    return np.format_float_positional(value, precision=10, trim="-")


def _write(path: Path, content: bytes) -> None:
    """The old file stays whole until the new one is."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
        try:
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidRequest(f"Cannot write {path}: {error.strerror}.") from error
