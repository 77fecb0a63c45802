"""Dated headlines from a table."""

import html
import re
import unicodedata
from datetime import UTC, date, datetime, time

from glassdesk.core.markets import US, Market
from glassdesk.core.records import Article
from glassdesk.core.symbols import market_of
from glassdesk.market.files.naming import symbol_in_name
from glassdesk.market.files.numbers import MISSING
from glassdesk.market.files.reading import BadFile, BadRow, Kind, Reading
from glassdesk.market.files.rows import Rows
from glassdesk.market.files.table import Table

_TEXTS = ("date", "symbol", "title", "publisher", "url", "summary")
_MARKUP = re.compile(r"</?(?:a|b|br|div|em|i|img|p|span|strong)\b[^<>]*>|\x1b\[[\d;]*m")


def holds_headlines(table: Table) -> bool:
    return table.has("title") and any(map(table.has, ("date", "symbol", "url", "publisher")))


def read_headlines(table: Table, reading: Reading) -> None:
    reading.kind = Kind.HEADLINES
    if not table.has("date") and not reading.options.known_at:
        raise BadFile(
            "Its headlines have no dates. Add a Date column, or say when they were all known "
            "with --known-at.",
            {"flag": "--known-at"},
        )
    rows = Rows(table, reading, texts=_TEXTS)
    named = table.has("symbol") and any(table.cells(table.columns["symbol"]))
    general = not (named or reading.options.symbol or symbol_in_name(reading.name))
    if general:
        reading.note("It names no symbol, so it is general market news; --symbol overrides that.")

    def read_row() -> Article:
        symbol = "" if general else rows.symbol()
        published = _published(rows, market_of(symbol) if symbol else US, reading)
        title, publisher, summary = (
            _plain(rows.text(meaning)) for meaning in ("title", "publisher", "summary")
        )
        if not title:
            raise BadRow("no headline")
        return Article(symbol, title, published, publisher, rows.text("url"), summary)

    reading.batch.articles = rows.collect(read_row, "headlines")


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", html.unescape(_MARKUP.sub(" ", text[:5000]))).strip()


def _published(rows: Rows, market: Market, reading: Reading) -> date | datetime:
    if reading.options.known_at and rows.text("date").casefold() in MISSING:
        reading.note("Undated headlines count from --known-at.")
        return reading.options.known_at.now(market)
    moment = rows.moment()
    if isinstance(moment, datetime) and moment.time() != time.min:  # midnight only labels a day
        if moment.tzinfo:
            return moment
        zone = UTC if "utc" in reading.columns["date"].casefold() else market.zone
        reading.note(f"Times without a zone are read as {zone}.")
        return moment.replace(tzinfo=zone)
    reading.note("A headline without a time of day counts from the end of its day.")
    return date(moment.year, moment.month, moment.day)
