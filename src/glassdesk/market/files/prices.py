"""Bars from a table, with the splits and dividends that it may carry."""

import math
from collections import defaultdict
from datetime import date, tzinfo

import numpy as np

from glassdesk.core.clock import from_micros
from glassdesk.core.markets import CN, OTHER, SHARES_A_LOT, Market
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS, Basis, Dividend, Split
from glassdesk.core.symbols import market_of
from glassdesk.market.bar_arrays import (
    BAR,
    DAY,
    FIGURES,
    PackedSeries,
    Records,
    bells,
    instants_of,
    wall_times,
)
from glassdesk.market.files import intraday
from glassdesk.market.files.bar_checks import NEGATIVE, check_series
from glassdesk.market.files.headings import heading_key
from glassdesk.market.files.price_rows import PriceRows
from glassdesk.market.files.reading import BadFile, Kind, Reading
from glassdesk.market.files.spool import Kept, keep
from glassdesk.market.files.stamps import NO_TIME, NO_ZONE
from glassdesk.market.files.table import Row, Table
from glassdesk.market.history import Integers, day_from_number


def holds_prices(table: Table) -> bool:
    return table.has("date", "close") or table.has("date", "adjusted close")


def read_prices(
    table: Table,
    reading: Reading,
    known_basis: Basis | None = None,
    *,
    timeframe: str | None = None,
    zone: str = "",
) -> None:
    """A vendor's series states its `timeframe` and `zone`, and may end in an unfinished bar."""
    if table.column_symbols:
        table = _stacked(table)
    _refuse_repeated_closes(table)
    if not table.has("close"):
        known_basis = Basis.ADJUSTED
        _read_adjusted_close_alone(table, reading)
    stated = reading.options.basis or known_basis
    reading.kind = Kind.PRICES
    found = PriceRows(table, reading, open_alone=bool(timeframe)).by_symbol()
    lengths = dict.fromkeys(found, timeframe) if timeframe else _timeframes(found)
    for symbol, length in lengths.items():
        rows = found[symbol]()
        if length == DAILY:
            rows, bars = _daily(symbol, rows, reading)
        else:
            rows, bars = _intraday(symbol, rows, intraday.zone_named(zone), reading)
        basis = stated or _likely_basis(table, rows, reading)
        if market_of(symbol) is CN and timeframe not in (None, DAILY):
            reading.note("A-share intraday volume is read as lots of 100, and stored in shares.")
            bars["volume"] *= SHARES_A_LOT
        elif market_of(symbol) is CN and table.has("amount") and _counts_lots(rows):
            reading.note(
                "The turnover shows that volume is in lots of 100. It is stored in shares."
            )
            bars["volume"] = np.round(bars["volume"] * SHARES_A_LOT)
        splits = [Split(symbol, *split) for split in _actions(table, "split", rows, bars)]
        paid = [Dividend(symbol, *one) for one in _actions(table, "dividend", rows, bars)]
        reading.batch.splits += splits
        reading.batch.dividends += _as_paid(paid, splits, basis, reading)
        del rows
        if length != DAILY:
            bars = intraday.placed(symbol, length, bars, reading)
        if len(bars):
            check_series(symbol, bars, splits, reading, daily=length == DAILY)
            first, last = map(day_from_number, bars["day"][[0, -1]])
            load = keep(reading.spool, bars)
            series = PackedSeries(
                symbol,
                [],
                basis,
                length,
                not stated,
                load=load,
                count=len(bars),
                first=first,
                last=last,
            )
            reading.batch.prices.append(series)


def _timeframes(found: dict[str, Kept]) -> dict[str, str]:
    """Among intraday symbols, one with a bar or less a day is thinly traded, not daily."""
    lengths, timed = {}, set()
    for symbol, load in found.items():
        walls = load()["wall"]
        lengths[symbol] = intraday.timeframe_of(symbol, walls)
        if lengths[symbol] == DAILY and (walls % DAY).any():
            timed.add(symbol)
    longest = max(lengths.values(), key=lambda length: TIMEFRAME_SECONDS.get(length, 0))
    return lengths | dict.fromkeys(timed, longest)


def _daily(symbol: str, rows: Records, reading: Reading) -> tuple[Records, Records]:
    """Midnight only labels a day. Any other time with a zone is placed at the exchange."""
    market, walls = market_of(symbol), rows["wall"].copy()
    if market is not OTHER:
        zoned = (rows["offset"] < NO_ZONE) & (walls % DAY != 0)
        walls[zoned] = wall_times(walls[zoned] - rows["offset"][zoned], market.zone)
    rows, bars = _once_each(symbol, rows, walls // DAY, reading, None)
    bars["day"] = bars["starts"]
    bars["starts"], bars["ends"] = bells(market, bars["day"])
    return rows, bars


def _intraday(
    symbol: str, rows: Records, zone: tzinfo | None, reading: Reading
) -> tuple[Records, Records]:
    reading.kind, market = Kind.INTRADAY, market_of(symbol)
    untimed = rows["offset"] == NO_TIME
    if reading.sheet:  # a workbook's midnight looks like a bare date
        untimed[:] = False
    if untimed.any():
        days = (str(day_from_number(wall // DAY)) for wall in rows["wall"][untimed])
        reading.skip_many("no time of day", np.count_nonzero(untimed), days)
        rows = rows[~untimed]
    instants, unzoned = rows["wall"] - rows["offset"], rows["offset"] >= NO_ZONE
    instants[unzoned] = instants_of(rows["wall"][unzoned], zone or market.zone)
    if zone is None and unzoned.any():
        reading.note(f"Times without a zone are read as {market.timezone} time.")
    rows, bars = _once_each(symbol, rows, instants, reading, market)
    bars["day"] = wall_times(bars["starts"], market.zone) // DAY
    return rows, bars


def _stacked(table: Table) -> Table:
    """yfinance sets symbols side by side. This gives each its own rows."""
    places: dict[str, dict[str, int]] = defaultdict(dict)
    for at, (symbol, heading) in enumerate(zip(table.column_symbols, table.header, strict=False)):
        if symbol:
            places[symbol][heading] = at
    headings = list(dict.fromkeys(table.header[1:]))

    def row_of(symbol: str, row: Row) -> Row:
        cells = row[1]
        own = {heading: cells[at] for heading, at in places[symbol].items() if at < len(cells)}
        values = (own.get(heading, "") for heading in headings)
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


def _once_each(
    symbol: str, rows: Records, times: Integers, reading: Reading, within_day: Market | None
) -> tuple[Records, Records]:
    """The rows by time, and their bars, which hold the time as their start."""

    def named(time: int) -> str:
        if within_day:
            return f"{from_micros(int(time)).astimezone(within_day.zone):%Y-%m-%d %H:%M}"
        return str(day_from_number(time))

    if not (np.diff(times) > 0).all():
        order = np.argsort(times, kind="stable")
        times = times[order]
        repeats = np.flatnonzero(np.diff(times) == 0) + 1
        for name in FIGURES:
            ours, theirs = rows[name][order[repeats]], rows[name][order[repeats - 1]]
            differing = repeats[~np.isclose(ours, theirs, 0, 0, equal_nan=True)]
            if len(differing):
                raise BadFile(
                    f"It has two different bars for {symbol} on {named(times[differing[0]])}. "
                    "Remove one, or add the symbol or time of day that tells them apart."
                )
        reading.skip_many("repeats another row", len(repeats), map(named, times[repeats]))
        rows, times = rows[np.delete(order, repeats)], np.delete(times, repeats)
    bars = np.zeros(len(rows), BAR)
    bars["starts"] = times
    for name in FIGURES:
        bars[name] = rows[name]
    return rows, bars


def _jumps_against_adjusted(rows: Records) -> bool:
    both = rows[(rows["close"] > 0) & (np.abs(rows["adjusted close"]) > 0)]
    ratios = both["close"] / both["adjusted close"]
    steps = ratios[1:] / ratios[:-1]
    return bool(((steps <= 0.7) | (steps >= 1.4)).any())


def _likely_basis(table: Table, rows: Records, reading: Reading) -> Basis:
    if NEGATIVE in reading.skipped and reading.skipped[NEGATIVE].rows > 10:
        basis, why = Basis.ADJUSTED, "its negative prices suggest that dividends were subtracted"
        reading.warnings.append(
            "Dividends seem to be subtracted from earlier prices, which exaggerates past returns. "
            "Prefer an export that is not adjusted."
        )
    elif table.has("adjusted close") and _jumps_against_adjusted(rows):
        basis, why = Basis.TRADED, "its close jumps where its adjusted close does not"
    elif "tscode" in map(heading_key, table.header):
        basis, why = Basis.TRADED, "in Tushare's daily table"
    elif table.has("dividend", "split") and not table.has("adjusted close"):
        basis, why = Basis.ADJUSTED, "yfinance saves these columns after adjusting for dividends"
    else:
        basis, why = Basis.SPLIT_ADJUSTED, "in most exports"
    reading.note(f"The basis is assumed to be {basis}, as {why}; --basis overrides it.")
    return basis


def _counts_lots(rows: Records) -> bool:
    """Chinese vendors count lots. The turnover, in yuan or in thousands, shows it."""
    last = rows[-20:]
    last = last[(last["amount"] > 0) & (last["volume"] > 0) & (last["close"] > 0)]
    size = np.median(last["amount"] / last["volume"] / last["close"]) if len(last) else 0
    return any(0.5 < size * unit / SHARES_A_LOT < 2 for unit in (1, 1000))


def _actions(table: Table, name: str, rows: Records, bars: Records) -> list[tuple[date, float]]:
    if not table.has(name):
        return []
    given = rows[name] > 0
    days = map(day_from_number, bars["day"][given])
    return list(dict(zip(days, rows[name][given].tolist(), strict=True)).items())


def _as_paid(
    dividends: list[Dividend], splits: list[Split], basis: Basis, reading: Reading
) -> list[Dividend]:
    paid = []
    for dividend in dividends:
        later = [split.ratio for split in splits if split.ex_date > dividend.ex_date]
        factor = 1 if basis is Basis.TRADED else math.prod(later)
        if factor != 1:
            reading.note("Dividends before a split are turned back into the amounts paid.")
        paid.append(dividend._replace(amount=round(dividend.amount * factor, 8)))
    return paid
