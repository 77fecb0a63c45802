"""Saved replies of news vendors that are not a plain table of headlines."""

from typing import Any

from glassdesk.market.files.reading import BadFile, Kind, Reading
from glassdesk.sources import alphavantage_payloads as payloads
from glassdesk.sources.shapes import expecting


def holds_news_sentiment(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("feed"), list)


def read_news_sentiment(document: dict[str, Any], reading: Reading) -> None:
    reading.kind = Kind.HEADLINES
    reading.columns = {"title": "title", "date": "time_published", "symbol": "ticker_sentiment"}
    chosen = reading.options.symbol
    with expecting("Alpha Vantage's news", "It"):
        for number, item in enumerate(document["feed"], 1):
            tagged = list(payloads.tagged_symbols(item))
            if (article := payloads.article("", item)) is None:
                reading.skip("no headline or no time", f"item {number}")
            elif chosen and tagged and chosen not in tagged:
                reading.skip(f"not tagged {chosen}", f"item {number}")
            else:
                symbols = [chosen] if chosen else tagged or [""]
                reading.batch.articles += [article._replace(symbol=one) for one in symbols]
    if not reading.batch.articles:
        raise BadFile(f"It holds no dated headline{f' tagged {chosen}' if chosen else ''}.")
    reading.note("Its times have no zone. They are read as New York's, the later of that and UTC.")
    if not chosen:
        reading.note("A headline is stored under each symbol that it is tagged with.")
