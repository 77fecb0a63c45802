"""The account of one imported file."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from glassdesk.core.records import Basis, Batch
from glassdesk.market.bar_arrays import PackedSeries
from glassdesk.market.files.reading import Kind, Reading, Skipped
from glassdesk.market.ingest import Ingested

MAX_SYMBOLS_NAMED = 200


@dataclass(frozen=True)
class FileReport:
    file: str
    kind: Kind
    symbols: list[str]  # or series ids; the first MAX_SYMBOLS_NAMED of them
    first: date | None
    last: date | None
    columns: dict[str, str]  # meaning → the file's heading
    timeframes: list[str]
    basis: Basis | None
    basis_assumed: bool
    read: dict[str, int]  # rows by kind
    added: dict[str, int]  # those that were new or changed
    skipped: list[Skipped]
    notes: list[str]  # what was assumed
    warnings: list[str]  # what was stored but looks wrong


def report_of(path: Path, reading: Reading, stored: Ingested) -> FileReport:
    batch = reading.batch
    days = {day.date() if isinstance(day, datetime) else day for day in _dates(batch)}
    return FileReport(
        file=str(path),
        kind=reading.kind,
        symbols=list(dict.fromkeys(filter(None, _subjects(batch))))[:MAX_SYMBOLS_NAMED],
        first=min(days, default=None),
        last=max(days, default=None),
        columns=reading.columns,
        timeframes=list(dict.fromkeys(series.timeframe for series in batch.prices)),
        basis=stored.bases[0] if len(set(stored.bases)) == 1 else None,
        basis_assumed=any(series.basis_assumed for series in batch.prices),
        read=_counts(batch),
        added=dict(stored.added),
        skipped=list(reading.skipped.values()),
        notes=stored.notes,
        warnings=list(dict.fromkeys(reading.warnings)),
    )


def _packed(batch: Batch) -> list[PackedSeries]:
    return [series for series in batch.prices if isinstance(series, PackedSeries)]


def _subjects(batch: Batch) -> Iterator[str]:
    for records in (batch.prices, batch.splits, batch.dividends, batch.listings, batch.articles):
        yield from (record.symbol for record in records)
    yield from (one.symbol for one in batch.snapshots if not one.symbol.isdigit())  # no CIK
    yield from (members.symbol for members in batch.index_lists)
    yield from (observation.series_id for observation in batch.observations)


def _dates(batch: Batch) -> Iterator[date]:
    yield from (day for series in _packed(batch) for day in (series.first, series.last))
    for actions in (batch.splits, batch.dividends):
        yield from (action.ex_date for action in actions)
    for filed in (batch.filing_facts, batch.filings):
        yield from (record.filed for record in filed)
    yield from (snapshot.known_at for snapshot in batch.snapshots)
    yield from (members.since for members in batch.index_lists)
    yield from (observation.period for observation in batch.observations)
    yield from (article.published_at for article in batch.articles)


def _counts(batch: Batch) -> dict[str, int]:
    counts = {
        "bars": sum(series.count for series in _packed(batch)),
        "splits": len(batch.splits),
        "dividends": len(batch.dividends),
        "financial facts": len(batch.filing_facts),
        "filings": len(batch.filings),
        "listings": len(batch.listings),
        "member lists": len(batch.index_lists),
        "observations": len(batch.observations),
        "snapshots": len(batch.snapshots),
        "headlines": len(batch.articles),
    }
    return {kind: count for kind, count in counts.items() if count}
