"""A saved quoteSummary reply from Yahoo. It describes the moment at which it was saved."""

from typing import Any

from glassdesk.core.clock import Clock
from glassdesk.core.symbols import market_of
from glassdesk.market.files.naming import RowSymbols
from glassdesk.market.files.reading import BadFile, Kind, Reading
from glassdesk.sources import yahoo_payloads, yahoo_summary
from glassdesk.sources.shapes import expecting


def holds_summary(document: Any) -> bool:
    return isinstance(document, dict) and "quoteSummary" in document


def read_summary(document: dict[str, Any], reading: Reading) -> None:
    reading.kind = Kind.SUMMARY
    with expecting("Yahoo's quoteSummary", "It"):
        modules = yahoo_summary.modules_of(document)
        if not modules:
            raise BadFile("It is Yahoo's answer for a symbol that it does not know.")
        fields = yahoo_summary.description(modules)
        written = fields.get("symbol") or ""
        symbol = RowSymbols([written], reading).of(written)
        market = market_of(symbol)
        saved = (reading.options.known_at or Clock()).now(market)
        newest = yahoo_summary.latest_time(modules)
        found = yahoo_payloads.profile(symbol, fields, saved)
        found += yahoo_summary.holders(symbol, modules, saved)
    if not found:
        raise BadFile("It holds neither a profile nor holders.")
    if newest and newest > saved:
        raise BadFile(
            f"It tells of {newest.astimezone(market.zone):%Y-%m-%d %H:%M}, so it cannot have been "
            f"saved by {saved:%Y-%m-%d %H:%M}. Give a later --known-at.",
            {"flag": "--known-at"},
        )
    if reading.options.known_at is None:
        reading.note(
            "It counts as known from now. --known-at says when it was saved, for a replay."
        )
    reading.batch.snapshots = found
    reading.batch.listings.append(yahoo_payloads.listing(symbol, fields))
