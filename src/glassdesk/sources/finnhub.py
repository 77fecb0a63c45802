"""Finnhub: news by date, and its own count of social mentions where the key's plan has it."""

from datetime import date, timedelta
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import MENTIONS, SOCIAL_DAYS, Article, Batch, Snapshot
from glassdesk.core.sourcing import Need, Request
from glassdesk.sources.headlines import dated_batch, epoch_time, headline, news_window, within_reach
from glassdesk.sources.http import Limits
from glassdesk.sources.keyed import OneKeySource
from glassdesk.sources.shapes import expecting, finite, listed
from glassdesk.sources.us_bars import is_us_stock

LIMITS = Limits(interval=1.0, max_bytes=16_000_000)


class Finnhub(OneKeySource):
    name = "Finnhub"
    host, prefix = "https://finnhub.io", "/api/v1"
    url_setting, key_setting = "FINNHUB_BASE_URL", "FINNHUB_API_KEY"
    limits = LIMITS

    def offers(self, request: Request) -> bool:
        if request.need is Need.NEWS and not request.key:
            return within_reach(request.clock)
        return request.need in (Need.NEWS, Need.SOCIAL) and is_us_stock(request.key)

    def window(self, request: Request) -> str:
        return str(request.clock.today()) if request.need is Need.NEWS and request.key else ""

    def fetch(self, request: Request) -> Batch:
        symbol = request.key
        with expecting(f"the {request.need} asked for", f"The reply of {self.name}"):
            if request.need is Need.SOCIAL:
                return Batch(self.name, snapshots=[self._mentions(symbol, request.clock.today())])
            if symbol:
                query = _between(symbol, *news_window(request))
                items = self._get("company-news", query, f"headlines for {symbol}")
            else:
                items = self._get("news", {"category": "general"}, "headlines")
            return dated_batch(self.name, symbol, (_article(symbol, i) for i in listed(items)))

    def _mentions(self, symbol: str, today: date) -> Snapshot:
        query = _between(symbol, today - timedelta(SOCIAL_DAYS), today)
        reply = self._get("stock/social-sentiment", query, f"social sentiment of {symbol}")
        # An older form of the reply has a list for each site.
        rows = reply["data"] if "data" in reply else reply["reddit"] + reply.get("twitter", [])
        periods = [_period(row) for row in rows or () if row["mention"]]
        if not periods:
            raise MarketDataError(f"{self.name} has no social mentions of {symbol}.")
        return Snapshot(symbol, MENTIONS, utc_now(), {"periods": periods})

    def _get(self, path: str, query: dict[str, str], what: str) -> Any:
        vendor = self._vendor
        key = self._key()
        reply = vendor.get(f"{self._url}/{path}", query | {"token": key})
        document = vendor.read(reply, what)
        if isinstance(document, dict) and "error" in document:
            raise MarketDataError(f"{self.name} refused the {what}: {vendor.message(reply)}.")
        return document


def _between(symbol: str, first: date, last: date) -> dict[str, str]:
    return {"symbol": symbol, "from": str(first), "to": str(last)}


def _article(symbol: str, item: dict[str, Any]) -> Article | None:
    published = epoch_time(item.get("datetime"))
    publisher, url, summary = (item.get(name) or "" for name in ("source", "url", "summary"))
    return headline(symbol, item["headline"] or "", published, publisher, url, summary)


def _period(row: dict[str, Any]) -> dict[str, Any]:
    score, mentions = finite(row["score"]), int(row["mention"])
    if abs(score) > 1 or mentions < 0:
        raise ValueError("a score or a count is out of range")
    day = date.fromisoformat(row["atTime"][:10])
    return {"day": str(day), "mentions": mentions, "score": score}
