"""Alpha Vantage's time series, alone or one a line as in AI-Trader's `merged.jsonl`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from glassdesk.core.markets import US
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS, Basis, Listing
from glassdesk.core.symbols import market_of, try_symbol
from glassdesk.core.text import one_line
from glassdesk.market.files.headings import heading_key, meaning_of
from glassdesk.market.files.intraday import read_intraday
from glassdesk.market.files.prices import holds_prices, read_prices
from glassdesk.market.files.reading import BadFile, Reading, UnknownKind
from glassdesk.market.files.table import table_from_records

META = "Meta Data"
OPEN, CLOSE = "1. buy price", "4. sell price"  # as merged.jsonl names them
_MERGED_NAMES = {OPEN: "1. open", CLOSE: "4. close"}
_SERIES_KEY = re.compile(r"Time Series (?:Crypto )?\((?:(?:Digital Currency )?Daily|(\d\d?)min)\)")
_TIMEFRAMES = {seconds // 60: timeframe for timeframe, seconds in TIMEFRAME_SECONDS.items()}


class _Layout(NamedTuple):
    timeframe: str
    basis: Basis
    zone: str


def usual_basis(timeframe: str) -> Basis:
    """Unless asked otherwise, Alpha Vantage adjusts its intraday series and not its daily one."""
    return Basis.TRADED if timeframe == DAILY else Basis.ADJUSTED


def holds_time_series(document: Any) -> bool:
    return any(map(_is_series, document if isinstance(document, list) else [document]))


def read_time_series(document: Any, reading: Reading) -> None:
    groups: dict[_Layout, list[dict[str, Any]]] = defaultdict(list)
    for number, one in enumerate(document if isinstance(document, list) else [document], 1):
        if not _is_series(one):  # the vendor's notice that the quota ran out, merged in
            reading.skip("not a time series", f"line {number}")
            continue
        meta = {heading_key(re.sub(r"^[\d.]+", "", key)): value for key, value in one[META].items()}
        timeframe, bars = _bars_in(one)
        basis = meta["basis"] if meta.get("basis") in list(Basis) else usual_basis(timeframe)
        layout = _Layout(timeframe, Basis(basis), str(meta.get("timezone") or ""))
        groups[layout] += _records(bars, _symbol(meta, reading), _last_trade(meta, timeframe))
        _keep_name(meta, reading)
    for layout, records in groups.items():
        table = table_from_records(records)
        if not holds_prices(table):
            raise BadFile("Its time series holds no closes.")
        if layout.timeframe == DAILY:
            read_prices(table, reading, layout.basis, open_alone=True)
        else:
            read_intraday(table, reading, *layout)


def _is_series(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get(META), dict)


def _bars_in(document: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    for key, bars in document.items():
        if (match := _SERIES_KEY.fullmatch(key)) and isinstance(bars, dict):
            timeframe = _TIMEFRAMES.get(int(match[1])) if match[1] else DAILY
            if timeframe:
                return timeframe, bars
    raise UnknownKind("Of Alpha Vantage's series, only the daily and intraday prices are read.")


def _symbol(meta: dict[str, Any], reading: Reading) -> Any:
    """A coin comes without its currency, and only the time zone tells it from a US stock."""
    written = meta.get("symbol") or meta.get("digitalcurrencycode")
    symbol = try_symbol(written) if isinstance(written, str) else None
    if symbol is None or market_of(symbol) is not US or meta.get("timezone") != "UTC":
        return written
    pair = f"{symbol}-{one_line(str(meta.get('marketcode') or 'USD'), 10)}"
    if not reading.options.symbol:
        reading.note(f"{symbol} is dated in UTC, so it is the coin {pair}; --symbol overrides it.")
    return pair


def _last_trade(meta: dict[str, Any], timeframe: str) -> str | None:
    """The day whose bar was still open when a daily series was saved, if its time shows that."""
    try:
        saved = datetime.strptime(str(meta.get("lastrefreshed")), "%Y-%m-%d %H:%M:%S")  # noqa: DTZ007
    except ValueError:
        return None
    symbol = try_symbol(str(meta.get("symbol"))) or ""
    trading = meta.get("timezone") == "UTC" or saved.time() < market_of(symbol).closes
    return str(saved.date()) if timeframe == DAILY and trading else None


def _records(bars: dict[str, Any], symbol: Any, unfinished: str | None) -> Iterator[dict[str, Any]]:
    for stamp, bar in bars.items():
        fields = bar.items() if isinstance(bar, dict) else ()
        named = {_MERGED_NAMES.get(name) or name: value for name, value in fields}
        if stamp == unfinished:
            named = {name: value for name, value in named.items() if meaning_of(name) == "open"}
        yield {"date": stamp, "symbol": symbol, **named}


def _keep_name(meta: dict[str, Any], reading: Reading) -> None:
    name, symbol = meta.get("name"), try_symbol(str(meta.get("symbol")))
    if isinstance(name, str) and symbol and reading.options.symbol in (None, symbol):
        reading.batch.listings.append(Listing(symbol, name))
