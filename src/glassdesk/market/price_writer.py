"""Stores bars, one series for each basis, and refuses those that contradict what is there."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from glassdesk.core.clock import to_micros, utc_now
from glassdesk.core.errors import DataConflict
from glassdesk.core.records import TIMEFRAME_SECONDS, Basis, PriceSeries
from glassdesk.core.symbols import market_of
from glassdesk.market import price_checks as checks
from glassdesk.market.calendars import calendar_of
from glassdesk.market.history import day_from_number, day_number
from glassdesk.market.price_checks import Clash, Close, Closes, Splits
from glassdesk.store.database import AnyRow, insert_new, upsert
from glassdesk.store.market_tables import bars, corporate_actions, price_series

_PRICES = ("open", "high", "low", "close")
_MICROS_A_DAY = 86_400_000_000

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


def write_prices(
    connection: Connection, series: PriceSeries, source: str, policy: Policy
) -> Written:
    rows = _stamped(series, source)
    if not rows:
        return Written(0, series.basis, [])
    splits = _splits(connection, series.symbol)
    return _Writer(connection, series, source, policy, rows, splits).write()


def recheck_assumed_basis(connection: Connection, symbol: str) -> list[str]:
    """Splits may arrive after the prices whose basis they settle."""
    notes = []
    splits = _splits(connection, symbol)
    for series in _series_of(connection, symbol):
        if not series.basis_assumed or series.basis == Basis.TRADED:
            continue
        stored = _stored(connection, series.id)
        if jump := checks.day_of_split_jump(_closes(stored), splits):
            traded = _find_or_create(connection, symbol, series.timeframe, Basis.TRADED, None, True)
            insert_new(connection, bars, [bar | {"series_id": traded.id} for bar in stored])
            _drop(connection, series)
            notes.append(f"Stored {symbol} prices jump at the split of {jump}: they are as traded.")
    return notes


@dataclass
class _Writer:
    connection: Connection
    series: PriceSeries
    source: str
    policy: Policy
    rows: Bars
    splits: Splits
    notes: list[str] = field(default_factory=list)

    def write(self) -> Written:
        series, closes = self.series, _closes(self.rows)
        basis = self._settled_basis(closes)
        new = Closes(closes, None if basis is Basis.TRADED else self._adjusted_through())
        for stored in _series_of(self.connection, series.symbol):
            if stored.timeframe == series.timeframe:
                self._reconcile(new, basis, stored)
        described = (series.symbol, series.timeframe, basis, new.through, series.basis_assumed)
        target = _find_or_create(self.connection, *described)
        if new.through:
            self._align_splits(target, new.through)
        fresh = self._worth_writing(target.id)
        upsert(self.connection, bars, [row | {"series_id": target.id} for row in fresh])
        return Written(len(fresh), basis, self.notes)

    def _settled_basis(self, closes: list[Close]) -> Basis:
        series = self.series
        doubtful = series.basis_assumed and series.basis is not Basis.TRADED
        if doubtful and (jump := checks.day_of_split_jump(closes, self.splits)):
            self.notes.append(
                f"But {series.symbol} jumps at its split of {jump}, so it is stored as traded."
            )
            return Basis.TRADED
        return series.basis

    def _adjusted_through(self) -> date:
        last = self.rows[-1]["day"]
        later = [day for day, _ in self.splits if day > last]
        if later and not (self.policy.saved_on or self.policy.from_vendor):
            self.notes.append(
                f"{self.series.symbol} split on {day_from_number(later[0])}, after the last bar. "
                "The file is taken as saved before that; if not, say when with --known-at."
            )
        return max(day_from_number(last), self.policy.saved_on or date.min)

    def _reconcile(self, new: Closes, basis: Basis, stored: AnyRow) -> None:
        """Refuse the new bars, or make way for them, if `stored` contradicts them."""
        same = stored.basis == basis
        if not same and self._corrects_guess(new, stored):
            _drop(self.connection, stored)
            self.notes.append(
                f"These bars were assumed to be {stored.basis}; now they are {basis}."
            )
        elif clash := self._clash(new, basis, stored):
            if not self.policy.replace:
                raise self._conflict(basis, stored, clash)
            if clash.systematic or not same:
                count = _drop(self.connection, stored)
                self.notes.append(f"Removed {count:,} {stored.basis} bars of {stored.symbol}.")

    def _corrects_guess(self, new: Closes, stored: AnyRow) -> bool:
        """The very bars that were stored under a guess have come again with their basis stated."""
        if not (self.policy.basis_stated and stored.basis_assumed):
            return False
        return set(_closes(_stored(self.connection, stored.id))) <= set(new.bars)

    def _clash(self, new: Closes, basis: Basis, stored: AnyRow) -> Clash | None:
        policy, same, assumed = self.policy, stored.basis == basis, self.series.basis_assumed
        stated = policy.basis_stated or policy.from_vendor
        dividends_differ = Basis.ADJUSTED in (basis, stored.basis) and not assumed
        if not same and (stated or dividends_differ) and not policy.replace:
            return None
        nearby = self._stored_nearby(stored.id, checks.SEAM_DAYS + 1)
        if policy.from_vendor:
            nearby = [bar for bar in nearby if bar["source"] != self.source]
        tolerance = checks.SAME_BASIS_TOLERANCE if same or assumed else checks.OTHER_BASIS_TOLERANCE
        old = Closes(_closes(nearby), stored.adjusted_through)
        return checks.find_clash(new, old, self.splits, tolerance, at_seams=same and not stated)

    def _conflict(self, basis: Basis, stored: AnyRow, clash: Clash) -> DataConflict:
        new, old = clash.new, clash.old
        day = day_from_number(new.day)
        when = "" if old.day == new.day else f" on {day_from_number(old.day)}"
        return DataConflict(
            f"{stored.symbol} closes at {_price(new)} on {day} in {self.source} (read as {basis}), "
            f"but the store has {_price(old)}{when} ({stored.basis}). Nothing was stored. If a "
            "split explains it, import the split too. If the two are adjusted differently, state "
            "this file's basis with --basis traded|split-adjusted|adjusted: each basis is kept "
            "apart. To discard the stored bars instead, use --replace.",
            {
                "symbol": stored.symbol,
                "date": day,
                "file_close": new.price,
                "stored_close": old.price,
            },
        )

    def _align_splits(self, target: AnyRow, through: date) -> None:
        """Fold the splits between two downloads into the older one, so that they share a basis."""
        older, newer = sorted((day_number(through), day_number(target.adjusted_through)))
        ratio = checks.ratio_between(self.splits, older, newer)
        if through > target.adjusted_through:
            this = update(price_series).where(price_series.c.id == target.id)
            self.connection.execute(this.values(adjusted_through=through))
            if ratio != 1:
                scaled = {name: bars.c[name] / ratio for name in _PRICES}
                mine = update(bars).where(bars.c.series_id == target.id)
                self.connection.execute(mine.values(volume=bars.c.volume * ratio, **scaled))
        elif ratio != 1:
            for row in self.rows:
                row |= {name: row[name] and row[name] / ratio for name in _PRICES}
                row["volume"] = row["volume"] and row["volume"] * ratio

    def _worth_writing(self, series_id: int) -> Bars:
        by_start = {bar["starts"]: bar for bar in self._stored_nearby(series_id)}
        fresh, left = [], 0
        for row in self.rows:
            old = by_start.get(row["starts"])
            if old is None or (old["close"] is None and row["close"] is not None):
                fresh.append(row)
            elif row["close"] is not None and any(old[n] != row[n] for n in (*_PRICES, "volume")):
                own = self.policy.from_vendor and old["source"] == self.source
                if self.policy.replace or own:
                    fresh.append(row)
                else:
                    left += 1
        if left and not self.policy.from_vendor:
            self.notes.append(
                f"{self.series.symbol} differs slightly from the store on {left:,} of its bars. "
                "The stored ones stay; --replace takes the file's."
            )
        return fresh

    def _stored_nearby(self, series_id: int, days: int = 0) -> Bars:
        first, last, margin = self.rows[0]["starts"], self.rows[-1]["starts"], days * _MICROS_A_DAY
        return _stored(self.connection, series_id, first - margin, last + margin)


def _stamped(series: PriceSeries, source: str) -> Bars:
    market = market_of(series.symbol)
    calendar = calendar_of(market)
    now, today = to_micros(utc_now()), market.day_of(utc_now())
    rows = {}
    for bar in series.bars:
        if isinstance(bar.time, datetime):
            hours = calendar.hours(market.day_of(bar.time))
            starts, closes = to_micros(bar.time), to_micros(hours.closes)
            ends = starts + TIMEFRAME_SECONDS[series.timeframe] * 1_000_000
            if bar.time in series.early_ends:
                ends = to_micros(series.early_ends[bar.time])
            ends = min(ends, closes) if starts < closes else ends
        else:
            hours = calendar.hours(bar.time)
            starts, ends = to_micros(hours.opens), to_micros(hours.closes)
        row = {"starts": starts, "ends": ends, "day": day_number(hours.day), **bar._asdict()}
        del row["time"]
        if hours.day <= today and now < ends:  # still trading: its "close" is not one
            row |= dict.fromkeys(("high", "low", "close", "volume"))
        rows[starts] = row | {"source": source}
    return [rows[starts] for starts in sorted(rows)]


def _closes(rows: Bars) -> list[Close]:
    return [Close(r["starts"], r["day"], r["close"]) for r in rows if (r["close"] or 0) > 0]


def _price(bar: Close) -> str:
    return f"{bar.price:,.2f}" if bar.price >= 10 else f"{bar.price:.4g}"


def _find_or_create(
    connection: Connection,
    symbol: str,
    timeframe: str,
    basis: Basis,
    through: date | None,
    assumed: bool,
) -> AnyRow:
    key = {"symbol": symbol, "timeframe": timeframe, "basis": basis.value}
    if found := connection.execute(select(price_series).filter_by(**key)).first():
        return found
    values = key | {"basis_assumed": assumed, "adjusted_through": through}
    return connection.execute(insert(price_series).returning(price_series), values).one()


def _drop(connection: Connection, series: AnyRow) -> int:
    removed = connection.execute(delete(bars).where(bars.c.series_id == series.id)).rowcount
    connection.execute(delete(price_series).where(price_series.c.id == series.id))
    return removed


def _series_of(connection: Connection, symbol: str) -> list[AnyRow]:
    return list(connection.execute(select(price_series).where(price_series.c.symbol == symbol)))


def _splits(connection: Connection, symbol: str) -> Splits:
    table = corporate_actions
    query = select(table).where(table.c.symbol == symbol, table.c.kind == "split")
    return sorted((day_number(row.ex_date), row.value) for row in connection.execute(query))


def _stored(
    connection: Connection, series_id: int, first: int = -(2**62), last: int = 2**62
) -> Bars:
    query = select(bars).where(bars.c.series_id == series_id, bars.c.starts.between(first, last))
    return [row._asdict() for row in connection.execute(query.order_by(bars.c.starts))]
