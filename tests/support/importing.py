"""Importing files and looking at the result from a chosen moment."""

from pathlib import Path

from glassdesk.core.clock import Clock
from glassdesk.market.files.importer import ImportOptions, import_files
from glassdesk.market.view import MarketView
from tests.support.shared import shared


def import_shared(store, *relative_paths, **options):
    paths = [shared(f"data/{path}") for path in relative_paths]
    return import_files(store, paths, ImportOptions(**options))


def import_text(store, name, content, **options):
    """Writes the file into the test's working folder first."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return import_files(store, [name], ImportOptions(**options))[0]


def view_at(store, moment=None):
    return MarketView(store, Clock.parse(moment))


def closes(store, symbol, moment=None, **options):
    rows = view_at(store, moment).history(symbol, **options).rows()
    return {str(row["date"]): row["close"] for row in rows}
