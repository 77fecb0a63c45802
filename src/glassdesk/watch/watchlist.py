"""Which companies are watched, and where they are held."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, select, update

from glassdesk.core.errors import InvalidRequest, NotFound
from glassdesk.store.database import Store, upsert
from glassdesk.store.watch_tables import watchlist as table

MAX_WATCHED = 500


@dataclass(frozen=True)
class Watched:
    symbol: str
    since: datetime
    by_hand: bool
    holdings: dict[str, float | None]  # None where a file gave no number of shares
    rerun: dict[str, Any] | None = None


class Watchlist:
    def __init__(self, store: Store) -> None:
        self._store = store

    def entries(self) -> list[Watched]:
        """Holdings first, since they get the first of a check's budget."""
        with self._store.read() as connection:
            found = _read(connection).values()
        return sorted(found, key=lambda entry: (not entry.holdings, entry.symbol))

    def add(self, symbols: Collection[str], now: datetime) -> list[str]:
        """Returns those that are new."""
        with self._store.write() as connection:
            listed = _read(connection)
            entries = (listed.get(symbol) or Watched(symbol, now, True, {}) for symbol in symbols)
            upsert(connection, table, [vars(entry) | {"by_hand": True} for entry in entries])
            _require_room({*listed, *symbols})
        return [symbol for symbol in symbols if symbol not in listed]

    def remove(self, symbols: Collection[str]) -> None:
        with self._store.write() as connection:
            if unknown := sorted(set(symbols) - set(_read(connection))):
                raise NotFound(
                    f"{', '.join(unknown)} is not on the watchlist, so nothing was removed. "
                    "See `glassdesk watch list`."
                )
            connection.execute(delete(table).where(table.c.symbol.in_(list(symbols))))

    def hold(
        self, origin: str, shares: Mapping[str, float | None], now: datetime, *, prune: bool
    ) -> dict[str, list[str]]:
        """Replaces what is held at `origin`. `prune` drops what only that had put on the list."""
        with self._store.write() as connection:
            listed = _read(connection)
            sold = [s for s, each in listed.items() if origin in each.holdings and s not in shares]
            rows = {}
            for symbol in (*shares, *sold):
                entry = listed.get(symbol) or Watched(symbol, now, False, {})
                elsewhere = {name: n for name, n in entry.holdings.items() if name != origin}
                here = {origin: shares[symbol]} if symbol in shares else {}
                rows[symbol] = vars(entry) | {"holdings": elsewhere | here}
            upsert(connection, table, list(rows.values()))
            removed = [s for s in sold if prune and not (rows[s]["holdings"] or rows[s]["by_hand"])]
            connection.execute(delete(table).where(table.c.symbol.in_(removed)))
            _require_room({*listed, *shares} - set(removed))
        added = [symbol for symbol in shares if symbol not in listed]
        return {"added": added, "no_longer_held": sorted(sold), "removed": sorted(removed)}

    def backdate(self, symbol: str, now: datetime) -> None:
        """A check on history starts the watch there, so that the next one has a starting point."""
        with self._store.write() as connection:
            later = (table.c.symbol == symbol, table.c.since > now)
            connection.execute(update(table).where(*later).values(since=now))

    def rerun_of(self, symbol: str) -> dict[str, Any] | None:
        with self._store.read() as connection:
            return _rerun(connection, symbol)

    def claim_rerun(self, symbol: str, seen: object, claim: Mapping[str, Any]) -> dict[str, Any]:
        """Of two checks that have `seen` the same, the second gets the first one's claim."""
        with self._store.write() as connection:
            if (standing := _rerun(connection, symbol)) and standing != seen:
                return standing
            connection.execute(update(table).where(table.c.symbol == symbol).values(rerun=claim))
        return dict(claim)


def _read(connection: Connection) -> dict[str, Watched]:
    return {row.symbol: Watched(**row._asdict()) for row in connection.execute(select(table))}


def _rerun(connection: Connection, symbol: str) -> dict[str, Any] | None:
    found: dict[str, Any] | None = connection.scalar(
        select(table.c.rerun).where(table.c.symbol == symbol)
    )
    return found


def _require_room(symbols: Collection[str]) -> None:
    if len(symbols) > MAX_WATCHED:
        raise InvalidRequest(
            f"That would make {len(symbols):,} companies, and the watchlist holds {MAX_WATCHED}. "
            "Nothing was changed. Make room with `glassdesk watch remove`."
        )
