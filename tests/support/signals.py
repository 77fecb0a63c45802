"""Small markets for the price and news baskets, and one demo market for a whole test run."""

import atexit
import csv
import shutil
import tempfile
from datetime import UTC, date, datetime, timedelta
from functools import cache
from pathlib import Path

from glassdesk.core.clock import Clock
from glassdesk.core.records import Article, Bar, Basis, Batch, PriceSeries
from glassdesk.market.demo.build import build_demo_market
from glassdesk.market.ingest import ingest
from glassdesk.market.view import MarketView
from glassdesk.store.database import Store
from tests.support.shared import shared

DAY = date(2025, 6, 2)


@cache
def demo_store():
    """Shared, so only for reading."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    store = Store(Path(folder) / "glassdesk.db")
    atexit.register(store.close)
    build_demo_market(store)
    return store


def view_of(store, as_of=DAY, **records):
    if records:
        ingest(store, [Batch("test", **records)])
    return MarketView(store, Clock.parse(str(as_of)))


def real_bars(symbol):
    with shared(f"data/prices/us-2024-2026/{symbol}.csv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    return [Bar(date.fromisoformat(day), *map(float, values)) for day, *values in rows]


def made_bars(closes, spread=0.005, last=DAY):
    """On the weekdays up to `last`. Without a spread, a bar has only its close."""
    days = (last - timedelta(back) for back in range(2 * len(closes) + 7))
    weekdays = [day for day in days if day.weekday() < 5][: len(closes)][::-1]
    return [
        Bar(day, close, close * (1 + spread), close * (1 - spread), close, 1000)
        if spread
        else Bar(day, None, None, None, close, None)
        for day, close in zip(weekdays, closes, strict=True)
    ]


def series(**bars_by_symbol):
    return [PriceSeries(symbol, bars, Basis.TRADED) for symbol, bars in bars_by_symbol.items()]


def headline(title, days_ago=0, symbol="AAPL", **fields):
    noon = datetime(DAY.year, DAY.month, DAY.day, 16, tzinfo=UTC)
    return Article(symbol, title, noon - timedelta(days_ago), **fields)
