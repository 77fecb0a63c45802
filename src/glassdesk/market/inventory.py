"""What the store holds, whatever the clock. It is for the user, and never reaches an agent."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, case, func, literal, select

from glassdesk.core.records import DOCUMENT_FAMILIES
from glassdesk.market.history import day_from_number
from glassdesk.store import market_tables as tables
from glassdesk.store.database import Store


@dataclass(frozen=True)
class Holding:
    name: str  # a symbol, a series id, a CIK that has no symbol, or "" for general news
    kind: str
    detail: str  # the timeframe and basis of prices
    rows: int
    first: date
    last: date


@dataclass(frozen=True)
class Inventory:
    holdings: list[Holding]
    listings: int


def take_inventory(store: Store, symbol: str | None = None) -> Inventory:
    with store.read() as connection:
        listed = select(tables.listings.c.filer).where(tables.listings.c.symbol == symbol)
        names = [symbol, connection.scalar(listed)] if symbol else None
        holdings = [held for part in _parts() for held in _count(connection, names, *part)]
        listings = connection.scalar(select(func.count()).select_from(tables.listings)) or 0
    holdings.sort(key=lambda holding: (holding.kind == "macro series", holding.name))
    return Inventory(holdings, listings)


_Column = ColumnElement[Any]


def _parts() -> list[tuple[FromClause, _Column, _Column, _Column, _Column]]:
    """For each kind of record: its table, name, kind, detail and date."""
    series, actions = tables.price_series.c, tables.corporate_actions.c
    facts, filings, macro = tables.filing_facts, tables.filings, tables.observations
    news, snapshots, nothing = tables.articles, tables.snapshots, literal("")
    lists = tables.index_lists
    kind = snapshots.c.kind
    families = [(kind.startswith(f"{name}:"), f"{name}s") for name in DOCUMENT_FAMILIES]
    plural = case(*families, (kind.endswith("s"), kind), else_=kind + "s")
    bars = tables.bars.join(tables.price_series)
    basis = series.timeframe + " bars, " + series.basis
    return [
        (bars, series.symbol, literal("prices"), basis, tables.bars.c.day),
        (tables.corporate_actions, actions.symbol, actions.kind + "s", nothing, actions.ex_date),
        (facts, facts.c.filer, literal("financial facts"), nothing, facts.c.filed),
        (filings, filings.c.filer, literal("filings"), nothing, filings.c.filed),
        (news, news.c.symbol, literal("headlines"), nothing, news.c.known_at),
        (snapshots, snapshots.c.symbol, plural, nothing, snapshots.c.known_at),
        (lists, lists.c.symbol, literal("member lists"), nothing, lists.c.since),
        (macro, macro.c.series_id, literal("macro series"), nothing, macro.c.period),
    ]


def _count(
    connection: Connection,
    names: list[str | None] | None,
    table: FromClause,
    name: _Column,
    kind: _Column,
    detail: _Column,
    when: _Column,
) -> list[Holding]:
    query = select(name, kind, detail, func.count(), func.min(when), func.max(when))
    if names:
        query = query.where(name.in_(names))
    found = connection.execute(query.select_from(table).group_by(name, kind, detail)).all()
    by_filer = table in (tables.filing_facts, tables.filings)
    return [
        Holding(
            _symbol_of(connection, key) if by_filer or what[:-1] in DOCUMENT_FAMILIES else key,
            what,
            note,
            rows,
            _day(first),
            _day(last),
        )
        for key, what, note, rows, first, last in found
    ]


def _symbol_of(connection: Connection, filer: str) -> str:
    listings = tables.listings.c
    query = select(listings.symbol).where(listings.filer == filer).order_by(listings.rank)
    return connection.scalar(query) or (f"CIK {filer}" if filer.isdigit() else filer)


def _day(value: int | date) -> date:
    if isinstance(value, int):
        return day_from_number(value)
    return value.date() if isinstance(value, datetime) else value
