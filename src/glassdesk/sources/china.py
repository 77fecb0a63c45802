"""What Tushare's and AKShare's tables have in common: codes, bars, payouts and listings."""

import math
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.markets import CN, HK
from glassdesk.core.names import short_forms
from glassdesk.core.records import (
    BOARD_LOT,
    DAILY,
    TIMEFRAME_SECONDS,
    Bar,
    Basis,
    Batch,
    Dividend,
    Listing,
    PriceSeries,
    Snapshot,
    Split,
)
from glassdesk.core.symbols import currency_of, is_index, market_of, try_symbol

Row = Mapping[str, Any]
HANG_SENG = "^HSI"
_EXCHANGES = {"SH": "Shanghai", "SZ": "Shenzhen", "BJ": "Beijing", "HK": "Hong Kong"}
_STOCK_CODES = {"SH": ("6",), "SZ": ("00", "30"), "BJ": ("4", "83", "87", "88", "92")}


def is_a_share(symbol: str) -> bool:
    """Rather than an index, a fund or a B-share."""
    return market_of(symbol) is CN and symbol.startswith(_STOCK_CODES.get(symbol[-2:], ()))


def is_mainland_index(symbol: str) -> bool:
    return market_of(symbol) is CN and is_index(symbol)


def is_hong_kong_stock(symbol: str) -> bool:
    return market_of(symbol) is HK and symbol.endswith(".HK")


def hong_kong_code(symbol: str) -> str:
    """Mainland vendors write five digits."""
    return symbol.removesuffix(".HK").zfill(5)


def number(value: Any) -> float | None:
    """None for a blank, which vendors write as null, NaN or dashes."""
    if value is None or value in ("", "-", "--"):
        return None
    found = float(value)
    return found if math.isfinite(found) else None


def day(value: Any) -> date | None:
    text = str(value)[:10]
    return None if text in ("None", "NaT", "nan", "") else date.fromisoformat(text)


def dated(value: Any) -> date:
    if found := day(value):
        return found
    raise ValueError("a date is blank")


def text(value: Any) -> str | None:
    return value.strip() or None if isinstance(value, str) else None


def price_series(
    symbol: str, timeframe: str, rows: Iterable[Row], columns: tuple[str, ...], lot: int
) -> PriceSeries:
    """`columns` names the time, open, high, low, close and volume. `lot` is the volume's unit."""
    bars = {}
    for row in rows:
        stamp = row[columns[0]]
        *prices, volume = (number(row[name]) for name in columns[1:])
        open_, high, low, close = (price if price and price > 0 else None for price in prices)
        time = dated(stamp) if timeframe == DAILY else _start(symbol, stamp, timeframe)
        if close and time:
            bars[time] = Bar(time, open_, high, low, close, round(volume * lot) if volume else None)
    return PriceSeries(symbol, [bars[time] for time in sorted(bars)], Basis.TRADED, timeframe)


def _start(symbol: str, stamp: str, timeframe: str) -> datetime | None:
    """Bars are stamped at their end. The one stamped at the opening bell is the auction."""
    market = market_of(symbol)
    ends = datetime.fromisoformat(stamp).replace(tzinfo=market.zone)
    starts = ends - timedelta(seconds=TIMEFRAME_SECONDS[timeframe])
    return starts if starts.time() >= market.opens else None


def add_payouts(batch: Batch, symbol: str, payouts: Iterable[tuple[date, float, float]]) -> None:
    """Each is an ex-date, and the bonus shares and the cash for one share held before it."""
    by_day: dict[date, tuple[float, float]] = {}
    for ex_date, bonus, cash in payouts:  # a final and a special payout may share a day
        earlier = by_day.get(ex_date, (0, 0))
        by_day[ex_date] = (earlier[0] + bonus, earlier[1] + cash)
    for ex_date, (bonus, cash) in sorted(by_day.items()):
        if bonus > 0:
            batch.splits.append(Split(symbol, ex_date, round(1 + bonus, 8)))
        if cash > 0:  # stored for each share as it trades from that day
            batch.dividends.append(Dividend(symbol, ex_date, round(cash / (1 + bonus), 8)))


def listing(code: str, name: Any, *other_names: Any, industry: Any = None) -> list[Listing]:
    """Empty for a code that is no share's, such as one that a vendor made up after a delisting."""
    symbol, short_name = try_symbol(code), text(name)
    if not (symbol and short_name and market_of(symbol) in (CN, HK)):
        return []
    others = (*short_forms(short_name), *filter(None, map(text, other_names)))
    exchange = _EXCHANGES.get(symbol[-2:])
    return [
        Listing(symbol, short_name, exchange, currency_of(symbol), text(industry), None, others)
    ]


def board_lot(symbol: str, shares: Any) -> list[Snapshot]:
    lot = number(shares)
    return [Snapshot(symbol, BOARD_LOT, utc_now(), {"shares": int(lot)})] if lot else []
