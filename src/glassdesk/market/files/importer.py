"""Reads files and stores what they hold: all of them, or none."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from glassdesk.core.errors import GlassdeskError, InvalidRequest, UsageError
from glassdesk.core.records import Basis, Batch
from glassdesk.core.symbols import canonical_symbol
from glassdesk.core.text import one_line
from glassdesk.market.files.contents import read_file
from glassdesk.market.files.loading import find_files
from glassdesk.market.files.naming import SERIES_ID
from glassdesk.market.files.reading import BadFile, ImportOptions, Kind, Reading, UnknownKind
from glassdesk.market.files.report import FileReport, report_of
from glassdesk.market.files.sec import link_filer
from glassdesk.market.ingest import ingest_batch
from glassdesk.market.price_writer import Policy
from glassdesk.store.database import Store

__all__ = ["FileReport", "ImportOptions", "import_files"]

MAX_TOTAL_BYTES = 512 * 2**20  # other than bars, one command holds its records in memory
MAX_TOTAL_PRICE_BYTES = 4 * 2**30
_SPOOL_IN_MEMORY = 16 * 2**20
# Listings name the owner of company facts, and splits explain differences between price files.
_STORED_FIRST = (Kind.TICKERS, Kind.SUBMISSIONS, Kind.ACTIONS)


def import_files(
    store: Store, paths: Iterable[Path | str], options: ImportOptions | None = None
) -> list[FileReport]:
    """One report a file, in the order given. A folder stands for the data files under it."""
    options = _checked(options or ImportOptions())
    with SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:
        return _store_all(store, _read_all(find_files(paths), options, spool), options)


def _store_all(
    store: Store, readings: dict[Path, Reading], options: ImportOptions
) -> list[FileReport]:
    policy = Policy(
        basis_stated=options.basis is not None,
        replace=options.replace,
        saved_on=options.known_at.today() if options.known_at else None,
    )
    stored = {}
    with store.write(bulk=True) as connection:
        for path, reading in sorted(readings.items(), key=lambda item: _turn(item[1])):
            try:
                link_filer(connection, reading)
                if reading.finish:
                    reading.finish(connection)
                stored[path] = ingest_batch(connection, reading.batch, policy)
            except UnicodeEncodeError as error:  # JSON can spell half a character, as \ud800
                raise BadFile(
                    f"{path}: It holds a broken character. Download it again. Nothing was stored.",
                    {"file": str(path)},
                ) from error
    return [report_of(path, reading, stored[path]) for path, reading in readings.items()]


def _checked(options: ImportOptions) -> ImportOptions:
    if options.series is not None and not SERIES_ID.fullmatch(options.series):
        raise UsageError(f"--series {options.series[:40]!r} is not a series id such as UNRATE.")
    try:
        symbol = None if options.symbol is None else canonical_symbol(options.symbol)
    except InvalidRequest as error:
        raise UsageError(f"--symbol {error.message}", error.data) from error
    return replace(
        options,
        symbol=symbol,
        series=options.series and options.series.upper(),
        basis=Basis(options.basis) if options.basis else None,
    )


def _read_all(
    files: dict[Path, bool], options: ImportOptions, spool: IO[bytes]
) -> dict[Path, Reading]:
    readings = {}
    totals: Counter[int] = Counter()  # by their limit
    for path, named in files.items():
        reading = Reading(path.name, options, Batch(f"file:{one_line(path.name, 100)}"), spool)
        try:
            size = read_file(path, reading)
            limit = MAX_TOTAL_PRICE_BYTES if reading.batch.prices else MAX_TOTAL_BYTES
            totals[limit] += size
            if totals[limit] > limit:
                raise BadFile(f"With it the files pass {limit >> 20:,} MB. Import them in parts.")
            if reading.renamed and len(files) > 1:  # the flag was probably meant for another file
                raise BadFile(
                    f"It is about {reading.renamed}, but --symbol or --series says otherwise. "
                    "To rename it, import it alone."
                )
        except GlassdeskError as error:
            if named or not isinstance(error, UnknownKind):
                message = f"{path}: {error.message} Nothing was stored."
                raise BadFile(message, {"file": str(path), **error.data}) from error
            reading.note(error.message.partition(". ")[0].rstrip(".") + ".")
        readings[path] = reading
    if all(reading.kind is Kind.UNKNOWN for reading in readings.values()):
        raise BadFile("None of the files there can be imported. Name one to see why.")
    return readings


def _turn(reading: Reading) -> tuple[int, bool]:
    first = reading.kind in _STORED_FIRST
    place = _STORED_FIRST.index(reading.kind) if first else len(_STORED_FIRST)
    return place, not reading.batch.splits
