"""Real SEC company facts in a store, and small invented filings for what they lack."""

import gzip
import json
from datetime import date, timedelta
from functools import cache

from glassdesk.core.clock import Clock
from glassdesk.core.records import Bar, Basis, Batch, FilingFact, Listing, PriceSeries
from glassdesk.market.ingest import ingest
from glassdesk.market.statements.concepts import TAGS
from glassdesk.market.view import MarketView
from glassdesk.sources.sec_payloads import parse_company_facts
from tests.support.shared import shared

FILES = {"JPM": "JPM.trimmed.json", "LPA": "LPA.json"}


@cache
def raw_facts(symbol):
    """The SEC's file, less the tags that no metric reads."""
    path = shared(f"data/sec/companyfacts/{FILES.get(symbol, f'{symbol}.json.gz')}")
    content = path.read_bytes()
    payload = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
    payload["facts"] = {
        prefix: {tag: body for tag, body in tags.items() if f"{prefix}:{tag}" in TAGS}
        for prefix, tags in payload["facts"].items()
    }
    return payload


def add_real_filings(store, *symbols):
    for symbol in symbols:
        batch = parse_company_facts(raw_facts(symbol), "sec")
        batch.listings = [Listing(symbol, filer=batch.filing_facts[0].filer)]
        ingest(store, [batch])


def add_filing(store, filed, period, values, unit="USD", form="10-K"):
    """For ACME. `period` is "START/END", or one day for balances."""
    start, _, end = period.rpartition("/")
    days = (date.fromisoformat(start) if start else None, date.fromisoformat(end))
    rows = [
        FilingFact(
            "ACME",
            tag if ":" in tag else f"us-gaap:{tag}",
            f"{unit}/shares" if "PerShare" in tag else "shares" if "Shares" in tag else unit,
            *days,
            value,
            filed,
            form,
            date.fromisoformat(filed),
        )
        for tag, value in values.items()
    ]
    ingest(store, [Batch("sec", filing_facts=rows)])


def add_closes(store, first_day, *closes, source="file:ACME.csv"):
    days = (date.fromisoformat(first_day) + timedelta(n) for n in range(len(closes)))
    bars = [Bar(day, c, c, c, c, 1000) for day, c in zip(days, closes, strict=True)]
    ingest(store, [Batch(source, prices=[PriceSeries("ACME", bars, Basis.TRADED)])])


def at(store, day):
    return MarketView(store, Clock.parse(str(day)))
