"""The SEC's JSON, whether fetched or read from a file."""

from datetime import date
from itertools import zip_longest
from typing import Any

from glassdesk.core.records import Batch, Filing, FilingFact, Listing
from glassdesk.core.symbols import try_symbol
from glassdesk.sources.shapes import expecting, finite, string


def parse_company_facts(payload: Any, source: str) -> Batch:
    """Every filed copy of every value. `fy`, `fp` and `frame` would mislead a replay."""
    with expecting("SEC company facts", source):
        filer = _filer(payload["cik"])
        facts = [
            _fact(filer, f"{taxonomy}:{tag}", unit, row)
            for taxonomy, concepts in payload["facts"].items()
            for tag, concept in concepts.items()
            for unit, rows in concept["units"].items()
            for row in rows
            if row["val"] is not None
        ]
    sound = [fact for fact in facts if fact.start is None or fact.start <= fact.end]
    batch = Batch(source, filing_facts=sound)
    if skipped := len(facts) - len(sound):
        batch.notes.append(f"Skipped {skipped} values whose period ends before it starts.")
    return batch


def parse_tickers(payload: Any, source: str) -> Batch:
    """`company_tickers.json` or `company_tickers_exchange.json`, in the SEC's order."""
    with expecting("the SEC's ticker list", source):
        if "fields" in payload:
            rows = [dict(zip(payload["fields"], row, strict=True)) for row in payload["data"]]
        else:
            rows = [
                {"cik": row["cik_str"], "name": row["title"], "ticker": row["ticker"]}
                for row in payload.values()
            ]
        listings = [
            Listing(
                symbol,
                string(row["name"]),
                exchange=string(row.get("exchange") or "") or None,
                filer=_filer(row["cik"]),
            )
            for row in rows
            if (symbol := try_symbol(string(row["ticker"] or "")))
        ]
        if not listings:
            raise ValueError("it lists no ticker")
    batch = Batch(source, listings=listings)
    if skipped := len(rows) - len(listings):
        batch.notes.append(f"Skipped {skipped} tickers that have the shape of no symbol.")
    return batch


def parse_submissions(payload: Any, source: str) -> Batch:
    """A filer's listings and its recent filings."""
    with expecting("SEC submissions", source):
        filer = _filer(payload["cik"])
        former = tuple(string(entry["name"]) for entry in payload.get("formerNames") or ())
        listings = [
            Listing(
                symbol,
                string(payload["name"]),
                exchange=string(exchange or "") or None,
                industry=string(payload.get("sicDescription") or "") or None,
                filer=filer,
                other_names=former,
            )
            for ticker, exchange in zip_longest(payload["tickers"], payload.get("exchanges") or ())
            if (symbol := try_symbol(string(ticker or "")))
        ]
        filings = parse_filings_page(payload["filings"]["recent"], filer, source)
    return Batch(source, listings=listings, filings=filings)


def parse_filings_page(page: Any, filer: str, source: str) -> list[Filing]:
    """The parallel arrays of `filings.recent`, or of one of the older pages."""
    with expecting("SEC submissions", source):
        required = [page[name] for name in ("accessionNumber", "form", "filingDate")]
        blank = [""] * len(required[0])
        optional = [page.get(name) or blank for name in ("reportDate", "items", "primaryDocument")]
        return [
            Filing(
                filer,
                string(accession),
                string(form),
                _day(filed),
                _day(period) if period else None,
                string(items or ""),
                string(document or ""),
            )
            for accession, form, filed, period, items, document in zip(
                *required, *optional, strict=True
            )
        ]


def _fact(filer: str, tag: str, unit: str, row: Any) -> FilingFact:
    return FilingFact(
        filer,
        tag,
        unit,
        date.fromisoformat(row["start"]) if row.get("start") else None,
        date.fromisoformat(row["end"]),
        finite(row["val"]),
        string(row["accn"]),
        string(row["form"]),
        _day(row["filed"]),
    )


def _day(text: str) -> date:
    day = date.fromisoformat(text)
    if day == date.max:  # it would become known on a day that does not exist
        raise ValueError(f"{text} is not a filing date")
    return day


def _filer(cik: Any) -> str:
    return str(int(cik))
