"""Headlines from RSS: Yahoo's feed for a symbol, MarketWatch's for the market, or any by URL."""

import calendar
import io
from collections.abc import Callable
from typing import Any

from glassdesk.core.clock import from_micros
from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Article, Batch
from glassdesk.core.sourcing import Need, Request
from glassdesk.core.text import one_line
from glassdesk.sources.headlines import dated_batch, headline, lookup_batch, within_reach
from glassdesk.sources.http import Limits, Reply, Vendor
from glassdesk.sources.network import Network
from glassdesk.sources.public_web import fetch_public
from glassdesk.sources.yahoo_symbols import to_yahoo

LIMITS = Limits(interval=0.5, max_bytes=5_000_000)
MOST_ITEMS = 50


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


class AnyFeed:
    """A feed that a caller names. What it says is never stored among the headlines."""

    name = "Feed by URL"

    def __init__(self, download: Callable[[str], bytes] = fetch_public) -> None:
        self._download = download

    def offers(self, request: Request) -> bool:
        return request.need is Need.FEED

    def fetch(self, request: Request) -> Batch:
        feed = _parsed(self._download(request.key), "That URL")
        publisher = feed.feed.get("title") or ""
        found = (_article(entry, "", publisher) for entry in feed.entries)
        articles = dated_batch("That feed", "", found).articles
        articles.sort(key=lambda article: article.published_at, reverse=True)
        return lookup_batch(self.name, request, [_item(each) for each in articles[:MOST_ITEMS]])


def _is_recent_news(request: Request) -> bool:
    return request.need is Need.NEWS and within_reach(request.clock)


def _read(vendor: Vendor, reply: Reply, symbol: str, publisher: str) -> Batch:
    content = vendor.content(reply, f"headlines for {symbol}" if symbol else "headlines")
    entries = _parsed(content, vendor.name).entries
    return dated_batch(vendor.name, symbol, (_article(each, symbol, publisher) for each in entries))


def _parsed(content: bytes, sender: str) -> Any:
    import feedparser

    # As a stream: feedparser would take bytes for the name of a file.
    feed = feedparser.parse(io.BytesIO(content))
    if not feed.get("version"):
        raise MarketDataError(f"{sender} sent something other than a feed.")
    return feed


def _item(article: Article) -> dict[str, str]:
    return {
        "title": one_line(article.title),
        "summary": one_line(article.summary, 240),
        "publisher": one_line(article.publisher, 100),
        "url": one_line(article.url),
        "published_at": article.published_at.isoformat(),
    }


def _article(entry: Any, symbol: str, publisher: str) -> Article | None:
    stamp = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    if not stamp or not 1970 < stamp.tm_year < 2200:
        return None
    published = from_micros(calendar.timegm(stamp) * 1_000_000)
    title, url, summary = (entry.get(name) or "" for name in ("title", "link", "summary"))
    return headline(symbol, title, published, publisher, url, summary)
