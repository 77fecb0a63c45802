"""Alpha Vantage's time series, alone or one a line as in AI-Trader's `merged.jsonl`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from glassdesk.core.markets import US
from glassdesk.core.records import DAILY, Basis, Listing
from glassdesk.core.symbols import market_of, try_symbol
from glassdesk.core.text import one_line
from glassdesk.market.files.headings import meaning_of
from glassdesk.market.files.prices import holds_prices, read_prices
from glassdesk.market.files.reading import BadFile, Reading, UnknownKind
from glassdesk.market.files.table import table_from_records
from glassdesk.sources.alphavantage_payloads import (
    META,
    bars_in,
    is_series,
    unfinished_day,
    unnumbered,
)

OPEN, CLOSE = "1. buy price", "4. sell price"  # as merged.jsonl names them
_MERGED_NAMES = {OPEN: "1. open", CLOSE: "4. close"}


class _Layout(NamedTuple):
    timeframe: str
    basis: Basis
    zone: str


def usual_basis(timeframe: str) -> Basis:
    """Unless asked otherwise, Alpha Vantage adjusts its intraday series and not its daily one."""
    return Basis.TRADED if timeframe == DAILY else Basis.ADJUSTED


def holds_time_series(document: Any) -> bool:
    return any(map(is_series, document if isinstance(document, list) else [document]))


def read_time_series(document: Any, reading: Reading) -> None:
    groups: dict[_Layout, list[dict[str, Any]]] = defaultdict(list)
    for number, one in enumerate(document if isinstance(document, list) else [document], 1):
        if not is_series(one):  # the vendor's notice that the quota ran out, merged in
            reading.skip("not a time series", f"line {number}")
            continue
        meta = unnumbered(one[META])
        if (found := bars_in(one)) is None:
            raise UnknownKind("Of Alpha Vantage's series, only daily and intraday prices are read.")
        timeframe, bars = found
        basis = meta["basis"] if meta.get("basis") in list(Basis) else usual_basis(timeframe)
        layout = _Layout(timeframe, Basis(basis), str(meta.get("timezone") or ""))
        groups[layout] += _records(bars, _symbol(meta, reading), unfinished_day(meta, timeframe))
        _keep_name(meta, reading)
    for layout, records in groups.items():
        table = table_from_records(records)
        if not holds_prices(table):
            raise BadFile("Its time series holds no closes.")
        read_prices(table, reading, layout.basis, timeframe=layout.timeframe, zone=layout.zone)
        adjusted = layout.timeframe != DAILY and layout.basis is Basis.ADJUSTED
        if adjusted and not reading.options.basis:
            reading.note(
                "Intraday series in this layout are adjusted for later splits and dividends; "
                "--basis overrides it."
            )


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
