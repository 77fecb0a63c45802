"""Headlines from RSS: Yahoo's feed for a symbol, and MarketWatch's for the market."""

import calendar
import io
from typing import Any

from glassdesk.core.clock import from_micros
from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Article, Batch
from glassdesk.core.sourcing import Need, Request
from glassdesk.sources.headlines import headline, within_reach
from glassdesk.sources.http import Limits, Reply, Vendor
from glassdesk.sources.network import Network
from glassdesk.sources.yahoo_symbols import to_yahoo

LIMITS = Limits(interval=0.5, max_bytes=5_000_000)


class YahooRss:
    name = "Yahoo RSS"

    def __init__(
        self, network: Network, base_url: str | None = None, limits: Limits = LIMITS
    ) -> None:
        self._url = f"{base_url or 'https://feeds.finance.yahoo.com'}/rss/2.0/headline"
        self._vendor = Vendor(self.name, "YAHOO_RSS_BASE_URL", network, limits)

    def offers(self, request: Request) -> bool:
        return _is_recent_news(request) and to_yahoo(request.key) is not None

    def fetch(self, request: Request) -> Batch:
        query = {"s": to_yahoo(request.key) or "", "region": "US", "lang": "en-US"}
        return _read(self._vendor, self._vendor.get(self._url, query), request.key, "Yahoo Finance")


class MarketWatchRss:
    name = "MarketWatch RSS"

    def __init__(
        self, network: Network, base_url: str | None = None, limits: Limits = LIMITS
    ) -> None:
        self._url = f"{base_url or 'https://feeds.content.dowjones.io'}/public/rss/mw_topstories"
        self._vendor = Vendor(self.name, "MARKETWATCH_BASE_URL", network, limits)

    def offers(self, request: Request) -> bool:
        return _is_recent_news(request) and not request.key

    def fetch(self, request: Request) -> Batch:
        return _read(self._vendor, self._vendor.get(self._url), "", "MarketWatch")


def _is_recent_news(request: Request) -> bool:
    return request.need is Need.NEWS and within_reach(request.clock)


def _read(vendor: Vendor, reply: Reply, symbol: str, publisher: str) -> Batch:
    import feedparser

    what = f"headlines for {symbol}" if symbol else "headlines"
    # As a stream: feedparser would take bytes for the name of a file.
    feed = feedparser.parse(io.BytesIO(vendor.content(reply, what)))
    if not feed.get("version"):
        raise MarketDataError(f"{vendor.name} sent something other than a feed. Try again later.")
    articles = [found for entry in feed.entries if (found := _article(entry, symbol, publisher))]
    if not articles:
        raise MarketDataError(f"{vendor.name} has no dated {what}.")
    return Batch(vendor.name, articles=articles)


def _article(entry: Any, symbol: str, publisher: str) -> Article | None:
    stamp = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    published = from_micros(calendar.timegm(stamp) * 1_000_000) if stamp else None
    title, url, summary = (entry.get(name) or "" for name in ("title", "link", "summary"))
    return headline(symbol, title, published, publisher, url, summary)
