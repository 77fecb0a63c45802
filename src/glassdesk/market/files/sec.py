"""SEC's JSON files, and the symbol that a filer's facts belong to."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from glassdesk.core.errors import DataConflict
from glassdesk.core.records import Listing
from glassdesk.market.files.naming import symbol_for, symbol_in_name
from glassdesk.market.files.reading import BadFile, Kind, Reading
from glassdesk.sources.sec_payloads import parse_company_facts, parse_submissions, parse_tickers
from glassdesk.store.market_tables import listings


def holds_company_facts(document: Any) -> bool:
    return isinstance(document, dict) and {"cik", "facts"} <= document.keys()


def holds_submissions(document: Any) -> bool:
    return isinstance(document, dict) and {"cik", "filings"} <= document.keys()


def holds_tickers(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    first, fields = next(iter(document.values()), None), document.get("fields")
    as_rows = isinstance(fields, list) and "cik" in fields and "ticker" in fields
    return as_rows or (isinstance(first, dict) and "cik_str" in first)


def read_company_facts(document: dict[str, Any], reading: Reading) -> None:
    reading.kind = Kind.COMPANY_FACTS
    reading.batch = parse_company_facts(document, reading.batch.source)
    if not reading.batch.filing_facts:
        raise BadFile("It holds no financial facts.")
    name = document.get("entityName")
    reading.filer = reading.batch.filing_facts[0].filer, name if isinstance(name, str) else None


def read_submissions(document: dict[str, Any], reading: Reading) -> None:
    reading.kind = Kind.SUBMISSIONS
    reading.batch = parse_submissions(document, reading.batch.source)
    if reading.batch.filings and not reading.batch.listings:  # a company no longer listed
        name = document.get("name")
        reading.filer = reading.batch.filings[0].filer, name if isinstance(name, str) else None


def read_tickers(document: dict[str, Any], reading: Reading) -> None:
    reading.kind = Kind.TICKERS
    reading.batch = parse_tickers(document, reading.batch.source)


def link_filer(connection: Connection, reading: Reading) -> None:
    """Add the listing that ties a file with only a CIK to its symbol."""
    if reading.filer is None:
        return
    filer, name = reading.filer
    query = select(listings.c.symbol).where(listings.c.filer == filer).order_by(listings.c.rank)
    listed: Sequence[str] = connection.scalars(query.limit(1)).all()
    if listed and not reading.options.symbol:
        symbol = listed[0]
    elif reading.ticker and not reading.options.symbol:
        symbol = reading.ticker
    elif reading.options.symbol or symbol_in_name(reading.name):
        symbol = symbol_for(reading)
    else:
        reading.warnings.append(
            f"No symbol is known for CIK {filer}, so nothing can read this yet. Import SEC's "
            "company_tickers.json, or import this file again with --symbol."
        )
        return
    owner = connection.scalar(select(listings.c.filer).where(listings.c.symbol == symbol))
    if owner not in (None, filer):
        raise DataConflict(
            f"{reading.name} is about CIK {filer}, but {symbol} is CIK {owner}. Nothing was "
            "stored. Name the right company with --symbol.",
            {"symbol": symbol},
        )
    reading.batch.listings.append(Listing(symbol, name, filer=filer))
