"""Stores bars, one series for each basis, and refuses those that contradict what is there."""

import math
from dataclasses import dataclass
from datetime import date, datetime
from statistics import median
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, insert, select, update

from glassdesk.core.clock import to_micros, utc_now
from glassdesk.core.errors import DataConflict
from glassdesk.core.records import TIMEFRAME_SECONDS, Basis, PriceSeries
from glassdesk.core.symbols import market_of
from glassdesk.market.calendars import calendar_of
from glassdesk.market.history import day_from_number, day_number
from glassdesk.store.database import upsert
from glassdesk.store.market_tables import bars, corporate_actions, price_series

# Closes of one day may differ this much between vendors, and this much between stated bases.
SAME_BASIS_TOLERANCE = 0.01
OTHER_BASIS_TOLERANCE = 0.25
# Where two files meet without overlapping, a move this large is taken for a change of basis.
SEAM_RATIO, SEAM_DAYS = 1.8, 10
_PRICES = ("open", "high", "low", "close")

Splits = list[tuple[int, float]]  # ex-date as a day number, and ratio
Bars = list[dict[str, Any]]


@dataclass(frozen=True)
class Policy:
    basis_stated: bool = False  # the user named the basis, so other bases need not agree
    replace: bool = False
    from_vendor: bool = False  # a fetch: it may correct its own bars, and never displaces others
    saved_on: date | None = None  # an adjusted file holds the splits up to this day


class Written(NamedTuple):
    bars: int  # added or changed
    basis: Basis
    notes: list[str]


class _Clash(NamedTuple):
    day: int
    new: float
    old: float
    systematic: bool


def write_prices(
    connection: Connection, series: PriceSeries, source: str, policy: Policy
) -> Written:
    rows = _stamped(series, source)
    if not rows:
        return Written(0, series.basis, [])
    notes = []
    splits = _splits(connection, series.symbol)
    basis = series.basis
    if series.basis_assumed and basis is not Basis.TRADED:
        closes = [(row["day"], row["close"]) for row in rows if row["close"]]
        if jump := _day_of_split_jump(closes, splits):
            basis = Basis.TRADED
            notes.append(f"{series.symbol} jumps at its split of {jump}, so it is as traded.")
    saved_on = max(day_from_number(rows[-1]["day"]), policy.saved_on or date.min)
    through = None if basis is Basis.TRADED else saved_on

    target = None
    for stored in connection.execute(_series_of(series.symbol)).all():
        if stored.timeframe != series.timeframe:
            continue
        same = stored.basis == basis
        clash = _find_clash(connection, series, rows, through, stored, splits, policy, same=same)
        if clash and not policy.replace:
            raise _conflict(series.symbol, source, basis, stored, clash)
        if clash and (clash.systematic or not same):
            notes.append(_drop(connection, stored))
        elif same:
            target = stored

    if target is None:
        described = {"symbol": series.symbol, "timeframe": series.timeframe, "basis": basis.value}
        created = insert(price_series).returning(price_series.c.id)
        series_id = connection.scalar(
            created,
            described | {"basis_assumed": series.basis_assumed, "adjusted_through": through},
        )
    else:
        series_id = target.id
        _align_splits(connection, target, rows, through, splits)
    fresh = _worth_writing(connection, series_id, rows, policy)
    upsert(connection, bars, [row | {"series_id": series_id} for row in fresh])
    return Written(len(fresh), basis, notes)


def recheck_assumed_basis(connection: Connection, symbol: str) -> list[str]:
    """Splits may arrive after the prices whose basis they settle."""
    notes = []
    every = connection.execute(_series_of(symbol)).all()
    for series in every:
        if not series.basis_assumed or series.adjusted_through is None:
            continue
        closes = [(row.day, row.close) for row in _stored(connection, series.id) if row.close]
        if jump := _day_of_split_jump(closes, _splits(connection, symbol)):
            taken = any(s.timeframe == series.timeframe and s.basis == Basis.TRADED for s in every)
            basis = series.basis if taken else Basis.TRADED.value
            this = update(price_series).where(price_series.c.id == series.id)
            connection.execute(this.values(basis=basis, adjusted_through=None))
            notes.append(f"Stored {symbol} prices jump at the split of {jump}: they are as traded.")
    return notes


def _stamped(series: PriceSeries, source: str) -> Bars:
    market = market_of(series.symbol)
    calendar = calendar_of(market)
    now = to_micros(utc_now())
    rows = {}
    for bar in series.bars:
        if isinstance(bar.time, datetime):
            hours = calendar.hours(market.day_of(bar.time))
            starts, closes = to_micros(bar.time), to_micros(hours.closes)
            ends = starts + TIMEFRAME_SECONDS[series.timeframe] * 1_000_000
            ends = min(ends, closes) if starts < closes else ends
        else:
            hours = calendar.hours(bar.time)
            starts, ends = to_micros(hours.opens), to_micros(hours.closes)
        row = {"starts": starts, "ends": ends, "day": day_number(hours.day), **bar._asdict()}
        del row["time"]
        if starts <= now < ends:  # still trading: what the source calls its close is not one
            row |= dict.fromkeys(("high", "low", "close", "volume"))
        rows[starts] = row | {"source": source}
    return [rows[starts] for starts in sorted(rows)]


def _find_clash(
    connection: Connection,
    series: PriceSeries,
    rows: Bars,
    through: date | None,
    stored: Row[Any],
    splits: Splits,
    policy: Policy,
    *,
    same: bool,
) -> _Clash | None:
    """Compares closes as traded, so that a known split between two downloads is no conflict."""
    stated = policy.basis_stated or policy.from_vendor
    dividends_differ = Basis.ADJUSTED in (series.basis, stored.basis) and not series.basis_assumed
    if not same and (stated or dividends_differ):
        return None
    tolerance = SAME_BASIS_TOLERANCE if same or series.basis_assumed else OTHER_BASIS_TOLERANCE
    margin = SEAM_DAYS * 86_400_000_000
    nearby = _stored(connection, stored.id, rows[0]["starts"] - margin, rows[-1]["starts"] + margin)
    own = rows[0]["source"] if policy.from_vendor else None
    old = {bar.starts: bar for bar in nearby if bar.close and bar.source != own}
    pairs = [(row, old[row["starts"]]) for row in rows if row["close"] and row["starts"] in old]
    if not pairs and same and not stated:
        pairs, tolerance = _seams(rows, list(old.values())), SEAM_RATIO - 1
    gaps = [
        abs(
            math.log(
                (row["close"] * _folded(splits, min(row["day"], bar.day), through))
                / (bar.close * _folded(splits, min(row["day"], bar.day), stored.adjusted_through))
            )
        )
        for row, bar in pairs
        if not any(min(row["day"], bar.day) < day <= max(row["day"], bar.day) for day, _ in splits)
    ]
    limit = math.log1p(tolerance)
    if len(gaps) != len(pairs) or not gaps or max(gaps) <= limit:
        return None
    row, bar = pairs[gaps.index(max(gaps))]
    return _Clash(row["day"], row["close"], bar.close, systematic=median(gaps) > limit)


def _seams(rows: Bars, stored: list[Row[Any]]) -> list[tuple[dict[str, Any], Row[Any]]]:
    before = [bar for bar in stored if bar.starts < rows[0]["starts"]][-1:]
    after = [bar for bar in stored if bar.starts > rows[-1]["starts"]][:1]
    pairs = [(rows[0], bar) for bar in before] + [(rows[-1], bar) for bar in after]
    return [(row, bar) for row, bar in pairs if row["close"]]


def _conflict(
    symbol: str, source: str, basis: Basis, stored: Row[Any], clash: _Clash
) -> DataConflict:
    day = day_from_number(clash.day)
    return DataConflict(
        f"{symbol} closes at {clash.new:,.2f} on {day} in {source} (read as {basis}), but the "
        f"store has {clash.old:,.2f} ({stored.basis}). Nothing was stored. If the two are adjusted "
        "differently, state this file's basis with --basis traded|split-adjusted|adjusted and "
        "both are kept apart. To discard the stored bars instead, use --replace.",
        {"symbol": symbol, "date": day, "file_close": clash.new, "stored_close": clash.old},
    )


def _drop(connection: Connection, series: Row[Any]) -> str:
    removed = connection.execute(delete(bars).where(bars.c.series_id == series.id)).rowcount
    connection.execute(delete(price_series).where(price_series.c.id == series.id))
    return f"Removed {removed:,} stored {series.basis} bars of {series.symbol}."


def _align_splits(
    connection: Connection, target: Row[Any], rows: Bars, through: date | None, splits: Splits
) -> None:
    """Fold the splits between two downloads into the older one, so that they share a basis."""
    if through is None or target.adjusted_through is None:
        return
    older, newer = sorted((day_number(through), day_number(target.adjusted_through)))
    ratio = math.prod(ratio for day, ratio in splits if older < day <= newer)
    if through < target.adjusted_through:
        for row in rows:
            row |= {name: row[name] and row[name] / ratio for name in _PRICES}
            row["volume"] = row["volume"] and row["volume"] * ratio
    elif through > target.adjusted_through:
        if ratio != 1:
            scaled = {name: bars.c[name] / ratio for name in _PRICES}
            mine = update(bars).where(bars.c.series_id == target.id)
            connection.execute(mine.values(volume=bars.c.volume * ratio, **scaled))
        this = update(price_series).where(price_series.c.id == target.id)
        connection.execute(this.values(adjusted_through=through))


def _worth_writing(connection: Connection, series_id: int, rows: Bars, policy: Policy) -> Bars:
    stored = _stored(connection, series_id, rows[0]["starts"], rows[-1]["starts"])
    by_start = {bar.starts: bar for bar in stored}

    def wanted(row: dict[str, Any]) -> bool:
        old = by_start.get(row["starts"])
        if old is None or row["close"] is None:
            return old is None
        may_overwrite = policy.replace or (policy.from_vendor and old.source == row["source"])
        differs = any(getattr(old, name) != row[name] for name in (*_PRICES, "volume"))
        return old.close is None or (may_overwrite and differs)

    return [row for row in rows if wanted(row)]


def _day_of_split_jump(closes: list[tuple[int, float]], splits: Splits) -> date | None:
    """The first clear split across which the price moves by about the split's ratio."""
    for day, ratio in splits:
        before = [close for number, close in closes if day - SEAM_DAYS <= number < day]
        after = [close for number, close in closes if day <= number < day + SEAM_DAYS]
        if before and after and abs(math.log(ratio)) > math.log(1.2):
            move = math.log(before[-1] / after[0])
            if abs(move - math.log(ratio)) < abs(move):
                return day_from_number(day)
    return None


def _folded(splits: Splits, day: int, through: date | None) -> float:
    last = day_number(through) if through else day
    return math.prod(ratio for ex_day, ratio in splits if day < ex_day <= last)


def _series_of(symbol: str) -> Any:
    return select(price_series).where(price_series.c.symbol == symbol)


def _splits(connection: Connection, symbol: str) -> Splits:
    table = corporate_actions
    query = select(table).where(table.c.symbol == symbol, table.c.kind == "split")
    return sorted((day_number(row.ex_date), row.value) for row in connection.execute(query))


def _stored(
    connection: Connection, series_id: int, first: int = -(2**62), last: int = 2**62
) -> list[Row[Any]]:
    query = select(bars).where(bars.c.series_id == series_id, bars.c.starts.between(first, last))
    return list(connection.execute(query.order_by(bars.c.starts)))
