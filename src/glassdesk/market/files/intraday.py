"""Intraday bars. Each is placed by when its first and last trade can have happened."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from glassdesk.core.clock import utc_now
from glassdesk.core.markets import CN, CRYPTO, OTHER, Market
from glassdesk.core.records import TIMEFRAME_SECONDS, Bar, Basis, PriceSeries
from glassdesk.core.symbols import market_of
from glassdesk.market.calendars import calendar_of
from glassdesk.market.files.bar_checks import checked_bar
from glassdesk.market.files.prices import SHARES_A_LOT
from glassdesk.market.files.reading import BadFile, BadRow, Kind, Reading
from glassdesk.market.files.rows import Rows
from glassdesk.market.files.table import Table

_NUMBERS = ("open", "high", "low", "close", "volume")
_CN_LUNCH = (time(11, 30), time(13))
_OUTSIDE = "outside the regular session"


def read_intraday(table: Table, reading: Reading, timeframe: str, basis: Basis, zone: str) -> None:
    reading.kind = Kind.INTRADAY
    rows = Rows(table, reading, texts=("date", "symbol"), numbers=_NUMBERS)
    written_in, now = _zone(zone), utc_now()
    by_symbol: dict[str, dict[datetime, Bar]] = defaultdict(dict)
    for symbol, stamp, bar in rows.collect(lambda: _read_bar(rows, written_in, now), "prices"):
        if by_symbol[symbol].setdefault(stamp, bar) != bar:
            raise BadFile(f"It has two different bars for {symbol} at {stamp}. Remove one.")
    if basis is Basis.ADJUSTED and not reading.options.basis:
        reading.note(
            "Intraday series in this layout are adjusted for later splits and dividends; "
            "--basis overrides it."
        )
    for symbol, stamped in by_symbol.items():
        series = PriceSeries(symbol, [], reading.options.basis or basis, timeframe)
        _place(stamped, series, reading)
        if series.bars:
            reading.batch.prices.append(series)


def _zone(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise BadFile(
            f"Its time zone {name[:40]!r} is unknown. Write it like US/Eastern."
        ) from error


def _read_bar(rows: Rows, zone: tzinfo | None, now: datetime) -> tuple[str, datetime, Bar]:
    symbol, stamp = rows.symbol(), rows.moment()
    if not isinstance(stamp, datetime):
        raise BadRow("no time of day", str(stamp))
    local = market_of(symbol).zone
    stamp = stamp.replace(tzinfo=stamp.tzinfo or zone or local).astimezone(local)
    if stamp > now + timedelta(hours=1):
        raise BadRow("dated in the future", str(stamp))
    return symbol, stamp, checked_bar(stamp, *map(rows.number, _NUMBERS), open_alone=True)


def _place(stamped: dict[datetime, Bar], series: PriceSeries, reading: Reading) -> None:
    market, length = (
        market_of(series.symbol),
        timedelta(seconds=TIMEFRAME_SECONDS[series.timeframe]),
    )
    at_end = _stamped_at_end(market, {stamp.time() for stamp in stamped})
    reading.note(f"Each time is read as its bar's {'end' if at_end else 'start'}.")
    if market is CN:
        reading.note("A-share intraday volume is read as lots of 100, and stored in shares.")
    extended = False  # whether the file holds trades from before the opening bell
    for stamp, bar in sorted(stamped.items()):
        starts = stamp - length if at_end else stamp
        traded = _within_session(market, starts, starts + length)
        if traded is None:
            extended = True
            reading.skip(_OUTSIDE, f"{series.symbol} at {stamp:%Y-%m-%d %H:%M}")
            continue
        if traded > starts:  # the bar stamped 09:00, whose first regular trade comes at 09:30
            series.early_ends[traded] = starts + length
            bar = bar._replace(open=None) if extended else bar
        volume = bar.volume and bar.volume * (SHARES_A_LOT if market is CN else 1)
        series.bars.append(bar._replace(time=traded, volume=volume))


def _stamped_at_end(market: Market, times: Collection[time]) -> bool:
    """Chinese vendors stamp the end. Times that have the first bell but not the last do not."""
    return market is CN and (CN.closes in times or CN.opens not in times)


def _within_session(market: Market, starts: datetime, ends: datetime) -> datetime | None:
    """The first moment of the span at which the exchange trades."""
    if market in (CRYPTO, OTHER):
        return starts
    hours = calendar_of(market).hours(starts.date())
    first = max(starts, hours.opens)
    if market is CN and _CN_LUNCH[0] <= first.time() < _CN_LUNCH[1]:
        first = market.at(hours.day, _CN_LUNCH[1])
    return first if first < min(ends, hours.closes) else None
