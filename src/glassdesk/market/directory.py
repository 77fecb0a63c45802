"""Indexed look-ups of symbols and company names. Only the view makes a Directory."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from glassdesk.core.clock import to_micros
from glassdesk.core.names import name_key
from glassdesk.store.database import AnySelect
from glassdesk.store.market_tables import bars, company_names, listings, price_series

_AT_ONCE = 500
_DUAL_LISTED = ({".SH", ".HK"}, {".SZ", ".HK"})
_FIELDS = [listings.c[name] for name in ("symbol", "name", "exchange", "filer", "rank")]
_LISTED = select(*_FIELDS).where(listings.c.symbol.in_(bindparam("values", expanding=True)))
_NAMES: AnySelect = select(*_FIELDS, company_names.c.key).join_from(
    company_names, listings, company_names.c.symbol == listings.c.symbol
)
_NAMED = _NAMES.where(company_names.c.key.in_(bindparam("values", expanding=True)))
_STARTING = _NAMES.where(
    company_names.c.key >= bindparam("word"), company_names.c.key < bindparam("beyond")
)
_FIRST_BARS = select(
    price_series.c.symbol,
    select(func.min(bars.c.starts)).where(bars.c.series_id == price_series.c.id).scalar_subquery(),
)
_FIRST_BARS_OF = _FIRST_BARS.where(price_series.c.symbol.in_(bindparam("values", expanding=True)))


class Entry(NamedTuple):
    symbol: str
    name: str | None = None
    exchange: str | None = None
    filer: str | None = None
    rank: int = 0  # the SEC's list runs roughly from the largest company down
    key: str = ""  # the name under which it was found

    @property
    def own_key(self) -> str:
        return name_key(self.name) if self.name else self.symbol

    def is_same_company(self, other: "Entry") -> bool:
        """Share classes have one filer. Listings abroad have none, but the same name."""
        if self.filer and other.filer:
            return self.filer == other.filer
        if {self.symbol[-3:], other.symbol[-3:]} in _DUAL_LISTED and self.key == other.key != "":
            return True  # found under one name, though each is listed in another language
        return self.own_key == other.own_key


class Directory:
    def __init__(self, connection: Connection, now: Callable[[str], datetime]) -> None:
        self._connection = connection
        self._now = now

    def symbols(self, symbols: Collection[str]) -> dict[str, Entry]:
        """Those that are listed, or that have a bar from before the clock."""
        found = {row[0]: Entry(*row) for row in self._each(_LISTED, symbols)}
        unlisted = [symbol for symbol in symbols if symbol not in found]
        return found | self._priced(self._each(_FIRST_BARS_OF, unlisted))

    def named(self, keys: Collection[str]) -> list[Entry]:
        return [Entry(*row) for row in self._each(_NAMED, keys)]

    def starting_with(self, word: str) -> list[Entry]:
        """Names whose first word this is. "!" sorts just after the space between words."""
        rows = self._connection.execute(_STARTING, {"word": word, "beyond": f"{word}!"})
        return [Entry(*row) for row in rows]

    def everything(self) -> list[Entry]:
        named = [Entry(*row) for row in self._connection.execute(_NAMES)]
        seen = {entry.symbol for entry in named}
        priced = self._priced(self._connection.execute(_FIRST_BARS))
        return named + [entry for symbol, entry in priced.items() if symbol not in seen]

    def _priced(self, first_bars: Iterable[Any]) -> dict[str, Entry]:
        return {
            symbol: Entry(symbol)
            for symbol, starts in first_bars
            if starts is not None and starts <= to_micros(self._now(symbol))
        }

    def _each(self, query: AnySelect, values: Collection[str]) -> list[Any]:
        every = list(values)
        return [
            row
            for first in range(0, len(every), _AT_ONCE)
            for row in self._connection.execute(query, {"values": every[first : first + _AT_ONCE]})
        ]
