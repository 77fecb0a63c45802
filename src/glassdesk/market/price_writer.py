"""Stores bars, one series for each basis, and refuses those that contradict what is there."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, exists, insert, select, update

from glassdesk.core.clock import to_micros, utc_now
from glassdesk.core.errors import DataConflict
from glassdesk.core.records import Basis, PriceSeries
from glassdesk.core.symbols import market_of
from glassdesk.market import price_checks as checks
from glassdesk.market.bar_arrays import BAR, DAY, FIGURES, PRICES, Records, stamped
from glassdesk.market.history import day_from_number, day_number
from glassdesk.market.price_checks import Clash, Close, Closes, Splits
from glassdesk.store.database import AnyRow, plain_rows, write_columns
from glassdesk.store.market_tables import bars, corporate_actions, price_series

_FIELDS = [name for name, _ in BAR]
_ROWS_AT_ONCE = 20_000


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
    rows = _without_unfinished_closes(series)
    if not len(rows):
        return Written(0, series.basis, [])
    splits = _splits(connection, series.symbol)
    return _Writer(connection, series, source, policy, rows, splits).write()


def recheck_assumed_basis(connection: Connection, symbol: str) -> list[str]:
    """Splits may arrive after the prices whose basis they settle."""
    notes = []
    splits = _splits(connection, symbol)
    for series in _series_of(connection, symbol):
        if not (splits and series.basis_assumed) or series.basis == Basis.TRADED:
            continue
        stored = _stored(connection, series.id)
        if jump := checks.day_of_split_jump(_closes(stored), splits):
            traded = _find_or_create(connection, symbol, series.timeframe, Basis.TRADED, None, True)
            there = bars.alias()
            taken = exists().where(there.c.series_id == traded.id, there.c.starts == bars.c.starts)
            moved = update(bars).where(bars.c.series_id == series.id, ~taken)
            connection.execute(moved.values(series_id=traded.id))
            _drop(connection, series)
            notes.append(f"Stored {symbol} prices jump at the split of {jump}: they are as traded.")
    return notes


@dataclass
class _Writer:
    connection: Connection
    series: PriceSeries
    source: str
    policy: Policy
    rows: Records
    splits: Splits
    notes: list[str] = field(default_factory=list)
    nearby: dict[int, Records] = field(default_factory=dict)  # stored bars, by series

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
        shared = {"series_id": target.id, "source": self.source}
        for at in range(0, len(fresh), _ROWS_AT_ONCE):
            columns = {name: fresh[name][at : at + _ROWS_AT_ONCE].tolist() for name in _FIELDS}
            write_columns(self.connection, bars, shared, columns)
        return Written(len(fresh), basis, self.notes)

    def _settled_basis(self, closes: Records) -> Basis:
        series = self.series
        doubtful = series.basis_assumed and series.basis is not Basis.TRADED
        if doubtful and (jump := checks.day_of_split_jump(closes, self.splits)):
            self.notes.append(
                f"But {series.symbol} jumps at its split of {jump}, so it is stored as traded."
            )
            return Basis.TRADED
        return series.basis

    def _adjusted_through(self) -> date:
        last = int(self.rows["day"][-1])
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
            self._drop(stored)
            self.notes.append(
                f"These bars were assumed to be {stored.basis}; now they are {basis}."
            )
        elif clash := self._clash(new, basis, stored):
            if not self.policy.replace:
                raise self._conflict(basis, stored, clash)
            if clash.systematic or not same:
                count = self._drop(stored)
                self.notes.append(f"Removed {count:,} {stored.basis} bars of {stored.symbol}.")

    def _drop(self, stored: AnyRow) -> int:
        self.nearby.pop(stored.id, None)  # its id may be given out again
        return _drop(self.connection, stored)

    def _corrects_guess(self, new: Closes, stored: AnyRow) -> bool:
        """The very bars that were stored under a guess have come again with their basis stated."""
        if not (self.policy.basis_stated and stored.basis_assumed):
            return False
        old = _closes(_stored(self.connection, stored.id))
        ours, _ = checks.shared_starts(new.bars, old)
        return np.array_equal(new.bars["close"][ours], old["close"])

    def _clash(self, new: Closes, basis: Basis, stored: AnyRow) -> Clash | None:
        policy, same, assumed = self.policy, stored.basis == basis, self.series.basis_assumed
        stated = policy.basis_stated or policy.from_vendor
        dividends_differ = Basis.ADJUSTED in (basis, stored.basis) and not assumed
        if not same and (stated or dividends_differ) and not policy.replace:
            return None
        nearby = self._stored_nearby(stored.id)
        if policy.from_vendor:
            nearby = nearby[~nearby["own"]]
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
                scaled = {name: bars.c[name] / ratio for name in PRICES}
                self.nearby.pop(target.id, None)
                mine = update(bars).where(bars.c.series_id == target.id)
                self.connection.execute(mine.values(volume=bars.c.volume * ratio, **scaled))
        elif ratio != 1:
            for name in PRICES:
                self.rows[name] /= ratio
            self.rows["volume"] *= ratio

    def _worth_writing(self, series_id: int) -> Records:
        new, old = self.rows, self._stored_nearby(series_id)
        ours, theirs = checks.shared_starts(new, old)
        if not len(ours):
            return new
        has_close, had_close = ~np.isnan(new["close"][ours]), ~np.isnan(old["close"][theirs])
        differs = np.zeros(len(ours), bool)
        for name in FIGURES:
            differs |= ~np.isclose(new[name][ours], old[name][theirs], 0, 0, equal_nan=True)
        differs &= has_close & had_close
        may_change = (old["own"][theirs] & self.policy.from_vendor) | self.policy.replace
        fresh = np.ones(len(new), bool)
        fresh[ours] = (has_close & ~had_close) | (differs & may_change)
        left = np.count_nonzero(differs & ~may_change)
        if left and not self.policy.from_vendor:
            self.notes.append(
                f"{self.series.symbol} differs slightly from the store on {left:,} of its bars. "
                "The stored ones stay; --replace takes the file's."
            )
        return new[fresh]

    def _stored_nearby(self, series_id: int) -> Records:
        if series_id not in self.nearby:
            first, last = self.rows["starts"][[0, -1]].tolist()
            margin = (checks.SEAM_DAYS + 1) * DAY
            span = (first - margin, last + margin)
            self.nearby[series_id] = _stored(self.connection, series_id, *span, self.source)
        return self.nearby[series_id]


def _without_unfinished_closes(series: PriceSeries) -> Records:
    """The "close" of a bar that is still trading is not one."""
    rows, now = stamped(series), utc_now()
    begun = rows["day"] <= day_number(market_of(series.symbol).day_of(now))
    trading = begun & (rows["ends"] > to_micros(now))
    for name in ("high", "low", "close", "volume"):
        rows[name][trading] = np.nan
    return rows


def _closes(rows: Records) -> Records:
    closed = rows["close"] > 0
    return rows if closed.all() else rows[closed]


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
    connection: Connection,
    series_id: int,
    first: int = -(2**62),
    last: int = 2**62,
    source: str = "",
) -> Records:
    """`own` marks the bars that came from `source`."""
    query = (
        f"SELECT {', '.join(_FIELDS)}, source = ? FROM {bars.name} "
        "WHERE series_id = ? AND starts BETWEEN ? AND ? ORDER BY starts"
    )
    with plain_rows(connection, query, (source, series_id, first, last)) as rows:
        return np.fromiter(rows, [*BAR, ("own", "?")])
