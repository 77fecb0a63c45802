"""The one way into the market tables. It stamps each record with the time it became known."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any

from sqlalchemy import Connection, delete, func, select

from glassdesk.core.errors import DataConflict
from glassdesk.core.markets import CN, US, Market
from glassdesk.core.names import name_key
from glassdesk.core.records import Article, Basis, Batch, Listing, Observation
from glassdesk.core.symbols import market_of
from glassdesk.core.text import one_line
from glassdesk.market import releases
from glassdesk.market.price_writer import Policy, recheck_assumed_basis, write_prices
from glassdesk.market.view import DATA_VERSION_PROPERTY
from glassdesk.store import market_tables as tables
from glassdesk.store.database import Store, insert_new, upsert
from glassdesk.store.schema import properties

Rows = list[dict[str, Any]]
_LISTING_FIELDS = ("name", "exchange", "currency", "industry", "filer")
# Vendors round differently, and amounts worked out from adjustment factors are off by a cent.
_ACTION_TOLERANCE, _A_CENT = 0.02, 0.011
_SAME_SPLIT_DAYS = 7


@dataclass
class Ingested:
    added: Counter[str] = field(default_factory=Counter)  # new or changed rows, by kind
    notes: list[str] = field(default_factory=list)
    bases: list[Basis] = field(default_factory=list)  # under which each price series was stored


def ingest(store: Store, batches: Sequence[Batch], policy: Policy | None = None) -> list[Ingested]:
    """Store all of the batches or none of them. Storing one again changes nothing."""
    with store.write() as connection:
        return [ingest_batch(connection, batch, policy or Policy()) for batch in batches]


def ingest_batch(connection: Connection, batch: Batch, policy: Policy) -> Ingested:
    result = Ingested(notes=list(batch.notes))
    source = {"source": batch.source}
    result.added["listings"] = _write_listings(connection, batch)
    result.added["member lists"] = _write_index_lists(connection, batch, policy)
    result.added["splits"] = _write_actions(connection, "split", batch.splits, batch, policy)
    result.added["dividends"] = _write_actions(
        connection, "dividend", batch.dividends, batch, policy
    )
    for symbol in sorted({split.symbol for split in batch.splits}):
        result.notes += recheck_assumed_basis(connection, symbol)
    for series in batch.prices:
        written = write_prices(connection, series, batch.source, policy)
        result.added["bars"] += written.bars
        result.bases.append(written.basis)
        result.notes += written.notes
    observations, lag_notes = _observation_rows(batch.observations)
    result.notes += lag_notes
    if observations and not policy.from_vendor:
        result.notes += _settle_revisions(connection, observations, policy)
    for kind, table, rows in (
        ("financial facts", tables.filing_facts, _filing_fact_rows(batch)),
        ("filings", tables.filings, _filing_rows(batch)),
        ("observations", tables.observations, observations),
        ("headlines", tables.articles, [_article_row(article) for article in batch.articles]),
        ("snapshots", tables.snapshots, [snapshot._asdict() for snapshot in batch.snapshots]),
    ):
        result.added[kind] = insert_new(connection, table, [row | source for row in rows])
    result.added = +result.added
    if result.added or policy.replace or policy.basis_stated:
        _count_change(connection)
    return result


def _count_change(connection: Connection) -> None:
    this = properties.c.name == DATA_VERSION_PROPERTY
    version = int(connection.scalar(select(properties.c.value).where(this)) or 0) + 1
    upsert(connection, properties, [{"name": DATA_VERSION_PROPERTY, "value": str(version)}])


def _market_of_filer(filer: str) -> Market:
    """A mainland company files under its symbol, and by its own day."""
    return CN if filer.endswith((".SH", ".SZ", ".BJ")) else US


def _filing_fact_rows(batch: Batch) -> Rows:
    return [
        {
            "filer": fact.filer,
            "tag": fact.tag,
            "unit": fact.unit,
            "period_end": fact.end,
            "days": (fact.end - fact.start).days + 1 if fact.start else 0,
            "accession": fact.accession,
            "value": fact.value,
            "form": fact.form,
            "filed": fact.filed,
            "known_at": fact.known_at or _market_of_filer(fact.filer).day_after(fact.filed),
        }
        for fact in batch.filing_facts
    ]


def _filing_rows(batch: Batch) -> Rows:
    return [filing._asdict() | {"known_at": US.day_after(filing.filed)} for filing in batch.filings]


def _observation_rows(observations: Sequence[Observation]) -> tuple[Rows, list[str]]:
    periods = defaultdict(list)
    for observation in observations:
        periods[observation.series_id].append(observation.period)
    lags = {series: releases.usual_lag(series, days) for series, days in periods.items()}
    editions = {series: max(days) for series, days in periods.items()}
    notes = [
        f"{series} has no release dates here, so each value counts as known from day "
        f"{lags[series]} after its date. The values are as later revised."
        for series in sorted({one.series_id for one in observations if one.vintage is None})
    ]
    rows = [
        {
            "series_id": series,
            "period": period,
            "edition": vintage or editions[series],
            "is_vintage": vintage is not None,
            "value": value,
            # A vintage has no time of day, so it counts from that day's end.
            "known_at": US.at(vintage, time.max)
            if vintage
            else US.at(releases.first_known_day(period, lags[series])),
        }
        for series, period, value, vintage in observations
    ]
    return rows, notes


def _settle_revisions(connection: Connection, rows: Rows, policy: Policy) -> list[str]:
    """Two downloads that end at the same period are one edition, though values may be revised."""
    table = tables.observations
    key_names = [column.name for column in table.primary_key]
    values = {tuple(row[name] for name in key_names): row["value"] for row in rows}
    query = select(table.c.value, *table.primary_key).where(
        table.c.series_id.in_({row["series_id"] for row in rows})
    )
    revised = [
        dict(zip(key_names, key, strict=True))
        for old, *key in connection.execute(query)
        if values.get(tuple(key), old) != old
    ]
    if not revised:
        return []
    if policy.replace:
        for key_values in revised:
            connection.execute(delete(table).filter_by(**key_values))
        return []
    return [
        f"It differs from the store in {len(revised):,} of its values, such as that of "
        f"{revised[-1]['period']}. The stored ones stay; --replace takes the file's."
    ]


def _article_row(article: Article) -> dict[str, Any]:
    market = market_of(article.symbol) if article.symbol else US
    published = article.published_at
    known_at = published if isinstance(published, datetime) else market.at(published, time.max)
    title = one_line(article.title)
    # The time is part of the key, so that a later copy can never displace an earlier one.
    identity = f"{title.casefold()}|{known_at.timestamp():.0f}"
    return {
        "symbol": article.symbol,
        "digest": hashlib.sha256(identity.encode()).hexdigest()[:20],
        "title": title,
        "summary": one_line(article.summary, 1000),
        "publisher": one_line(article.publisher, 100),
        "url": one_line(article.url, 2000),
        "known_at": known_at,
    }


def _write_actions(
    connection: Connection,
    kind: str,
    actions: Sequence[tuple[str, date, float]],
    batch: Batch,
    policy: Policy,
) -> int:
    table = tables.corporate_actions
    symbols = sorted({symbol for symbol, _, _ in actions})
    query = select(table).where(table.c.kind == kind, table.c.symbol.in_(symbols))
    stored = {(row.symbol, row.ex_date): row.value for row in connection.execute(query)}
    rows = {}
    for symbol, ex_date, value in actions:
        old_date = _stored_date(stored, kind, symbol, ex_date)
        if old_date:
            old = stored[symbol, old_date]
            if not (policy.replace or policy.from_vendor):
                _check_agreement(symbol, kind, (ex_date, value), (old_date, old), batch.source)
            if not policy.replace or (old_date, old) == (ex_date, value):
                continue
            connection.execute(delete(table).filter_by(symbol=symbol, kind=kind, ex_date=old_date))
        market = market_of(symbol)
        rows[symbol, ex_date] = {
            "symbol": symbol,
            "kind": kind,
            "ex_date": ex_date,
            "value": value,
            "known_at": market.at(ex_date, market.opens),
            "source": batch.source,
        }
    upsert(connection, table, list(rows.values()))
    return len(rows)


def _stored_date(
    stored: Container[tuple[str, date]], kind: str, symbol: str, ex_date: date
) -> date | None:
    """A split dated a few days apart by two sources must not be applied twice."""
    reach = _SAME_SPLIT_DAYS if kind == "split" else 0
    days = (ex_date + timedelta(offset) for offset in sorted(range(-reach, reach + 1), key=abs))
    return next((day for day in days if (symbol, day) in stored), None)


def _check_agreement(
    symbol: str, kind: str, new: tuple[date, float], old: tuple[date, float], source: str
) -> None:
    slack = _ACTION_TOLERANCE * new[1] + (_A_CENT if kind == "dividend" else 0)
    if new[0] != old[0] or abs(new[1] - old[1]) > slack:
        raise DataConflict(
            f"{symbol}'s {kind} is {new[1]:g} on {new[0]} in {source}, but {old[1]:g} on {old[0]} "
            "in the store. Nothing was stored. Use --replace to take the file's.",
            {"symbol": symbol, "date": new[0]},
        )


def _write_index_lists(connection: Connection, batch: Batch, policy: Policy) -> int:
    table, rows = tables.index_lists, []
    for symbol, since, members, announced in batch.index_lists:
        old = connection.scalar(select(table.c.members).filter_by(symbol=symbol, since=since))
        differing = set(old or ()) ^ set(members)
        if old and differing and not policy.replace:
            raise DataConflict(
                f"{batch.source} and the store differ on whether {min(differing)} was in {symbol} "
                f"on {since}. Nothing was stored. Use --replace to take the file's list.",
                {"symbol": symbol, "date": since},
            )
        if differing:
            known_at = market_of(symbol).at(since, time.min if announced else time.max)
            row = {"symbol": symbol, "since": since, "members": members, "known_at": known_at}
            rows.append(row | {"source": batch.source})
    upsert(connection, table, rows)
    return len(rows)


def _write_listings(connection: Connection, batch: Batch) -> int:
    """A listing gains the fields that it lacked. Every name that it has had stays searchable."""
    if not batch.listings:
        return 0
    table = tables.listings
    query = select(table)
    if len(batch.listings) < 500:
        query = query.where(table.c.symbol.in_([listing.symbol for listing in batch.listings]))
    stored = {row.symbol: row._asdict() for row in connection.execute(query)}
    first_rank = (connection.scalar(select(func.max(table.c.rank))) or 0) + 1
    changed: dict[str, dict[str, Any]] = {}
    for rank, listing in enumerate(batch.listings, first_rank):
        old = changed.get(listing.symbol) or stored.get(listing.symbol)
        merged = _merged(old or {"symbol": listing.symbol, "rank": rank}, listing, batch.source)
        if merged != old:
            changed[listing.symbol] = merged
    upsert(connection, table, list(changed.values()))
    names = [
        {"key": key, "symbol": listing.symbol, "name": one_line(name, 200)}
        for listing in batch.listings
        for name in (listing.name, *listing.other_names)
        if name and (key := name_key(name[:200]))
    ]
    insert_new(connection, tables.company_names, names)
    return len(changed)


def _merged(old: dict[str, Any], listing: Listing, source: str) -> dict[str, Any]:
    fields = {
        name: old.get(name) or one_line(getattr(listing, name) or "", 200) or None
        for name in _LISTING_FIELDS
    }
    return {"source": source, **old, **fields}
