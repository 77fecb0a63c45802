"""Daily bars from a table, with the splits and dividends that it may carry."""

import math
from collections import defaultdict
from datetime import date
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from glassdesk.core.clock import utc_now
from glassdesk.core.markets import CN
from glassdesk.core.records import Bar, Basis, Dividend, PriceSeries, Split
from glassdesk.core.symbols import market_of
from glassdesk.market.files.actions import split_ratio
from glassdesk.market.files.bar_checks import NEGATIVE, check_series, checked_bar
from glassdesk.market.files.headings import heading_key
from glassdesk.market.files.reading import BadFile, BadRow, Kind, Reading
from glassdesk.market.files.rows import Rows
from glassdesk.market.files.table import Row, Table

_NUMBERS = ("open", "high", "low", "close", "volume", "adjusted close", "dividend", "amount")
SHARES_A_LOT = 100


class _Day(NamedTuple):
    symbol: str
    bar: Bar
    adjusted_close: float | None
    dividend: float | None
    split: float | None
    amount: float | None


def holds_prices(table: Table) -> bool:
    return table.has("date", "close") or table.has("date", "adjusted close")


def read_prices(
    table: Table, reading: Reading, known_basis: Basis | None = None, *, open_alone: bool = False
) -> None:
    """`known_basis` is for a format with only one; `open_alone` admits unfinished days."""
    reading.kind = Kind.PRICES
    if table.column_symbols:
        table = _stacked(table)
    _refuse_repeated_closes(table)
    if not table.has("close"):
        known_basis = Basis.ADJUSTED
        _read_adjusted_close_alone(table, reading)
    rows = Rows(table, reading, texts=("date", "symbol", "split"), numbers=_NUMBERS)
    by_symbol = defaultdict(list)
    latest = CN.day_of(utc_now())
    for day in rows.collect(lambda: _read_day(rows, latest, open_alone), "prices"):
        by_symbol[day.symbol].append(day)
    for symbol, found in by_symbol.items():
        days = _once_each(found, reading)
        stated = reading.options.basis or known_basis
        basis = stated or _likely_basis(table, days, reading)
        bars = _volume_in_shares(days, reading)
        splits = [Split(symbol, day.bar.time, day.split) for day in days if day.split]
        check_series(symbol, bars, splits, reading)
        reading.batch.prices.append(PriceSeries(symbol, bars, basis, basis_assumed=not stated))
        reading.batch.splits += splits
        reading.batch.dividends += _as_paid(days, splits, basis, reading)


def _read_day(rows: Rows, latest: date, open_alone: bool) -> _Day:
    symbol = rows.symbol()
    day = rows.day(market=market_of(symbol))
    if day > latest:
        raise BadRow("dated in the future", str(day))
    *values, adjusted_close, dividend, amount = map(rows.number, _NUMBERS)
    split = split_ratio(rows.text("split"), rows.mark)
    bar = checked_bar(day, *values, open_alone=open_alone)
    return _Day(symbol, bar, adjusted_close, dividend, split, amount)


def _stacked(table: Table) -> Table:
    """yfinance sets symbols side by side. This gives each its own rows."""
    places: dict[str, dict[str, int]] = defaultdict(dict)
    for at, (symbol, heading) in enumerate(zip(table.column_symbols, table.header, strict=False)):
        if symbol:
            places[symbol][heading] = at
    headings = list(dict.fromkeys(table.header[1:]))

    def row_of(symbol: str, row: Row) -> Row:
        cells = dict(enumerate(row[1]))
        values = (cells.get(places[symbol].get(heading, -1), "") for heading in headings)
        return row[0], [cells[0], symbol, *values]

    return Table(
        ["Date", "Ticker", *headings],
        lambda: (row_of(symbol, row) for row in table.rows() for symbol in places),
        table.separator,
    )


def _refuse_repeated_closes(table: Table) -> None:
    heading = table.header[table.columns.get("close") or table.columns.get("adjusted close", 0)]
    if table.header.count(heading) > 1:
        raise BadFile(f"Several columns are headed {heading}. Keep one, or add a Symbol column.")


def _read_adjusted_close_alone(table: Table, reading: Reading) -> None:
    kept = {name: at for name, at in table.columns.items() if name in ("date", "symbol", "volume")}
    table.columns = kept | {"close": table.columns["adjusted close"]}
    reading.note("The only close is an adjusted one, so no open, high or low is read.")


def _once_each(days: list[_Day], reading: Reading) -> list[_Day]:
    kept: dict[date, _Day] = {}
    for day in days:
        first = kept.setdefault(day.bar.time, day)
        if first.bar != day.bar:
            raise BadFile(
                f"It has two different bars for {day.symbol} on {day.bar.time}. Only daily bars "
                "are read, one a day for each symbol: remove one, or export daily bars."
            )
        if first is not day:
            reading.skip("repeats another row", str(day.bar.time))
    return [kept[time] for time in sorted(kept)]


def _likely_basis(table: Table, days: list[_Day], reading: Reading) -> Basis:
    ratios = [d.bar.close / d.adjusted_close for d in days if d.bar.close and d.adjusted_close]
    if NEGATIVE in reading.skipped and reading.skipped[NEGATIVE].rows > 10:
        basis, why = Basis.ADJUSTED, "its negative prices suggest that dividends were subtracted"
        reading.warnings.append(
            "Dividends seem to be subtracted from earlier prices, which exaggerates past returns. "
            "Prefer an export that is not adjusted."
        )
    elif any(not 0.7 < later / earlier < 1.4 for earlier, later in pairwise(ratios)):
        basis, why = Basis.TRADED, "its close jumps where its adjusted close does not"
    elif "tscode" in map(heading_key, table.header):
        basis, why = Basis.TRADED, "in Tushare's daily table"
    elif table.has("dividend", "split") and not table.has("adjusted close"):
        basis, why = Basis.ADJUSTED, "yfinance saves these columns after adjusting for dividends"
    else:
        basis, why = Basis.SPLIT_ADJUSTED, "in most exports"
    reading.note(f"The basis is assumed to be {basis}, as {why}; --basis overrides it.")
    return basis


def _volume_in_shares(days: list[_Day], reading: Reading) -> list[Bar]:
    """Chinese vendors count lots. The day's turnover, in yuan or in thousands, shows it."""
    bars = [day.bar for day in days]
    if market_of(days[0].symbol) is not CN:
        return bars
    sizes = [
        day.amount / day.bar.volume / day.bar.close
        for day in days[-20:]
        if day.amount and day.bar.volume and day.bar.close
    ]
    if not sizes or not any(0.5 < median(sizes) * unit / SHARES_A_LOT < 2 for unit in (1, 1000)):
        return bars
    reading.note("The turnover shows that volume is in lots of 100. It is stored in shares.")
    return [bar._replace(volume=bar.volume and round(bar.volume * SHARES_A_LOT)) for bar in bars]


def _as_paid(
    days: list[_Day], splits: list[Split], basis: Basis, reading: Reading
) -> list[Dividend]:
    dividends = []
    for day in days:
        if day.dividend and day.dividend > 0:
            later = [split.ratio for split in splits if split.ex_date > day.bar.time]
            factor = 1 if basis is Basis.TRADED else math.prod(later)
            if factor != 1:
                reading.note("Dividends before a split are turned back into the amounts paid.")
            dividends.append(Dividend(day.symbol, day.bar.time, round(day.dividend * factor, 8)))
    return dividends
