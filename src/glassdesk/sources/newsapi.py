"""NewsAPI: headlines that name a company, by date."""

from datetime import time
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import US
from glassdesk.core.records import Article, Batch
from glassdesk.core.sourcing import Need, Request
from glassdesk.sources.headlines import dated_batch, headline, iso_time, news_window, search_name
from glassdesk.sources.http import Limits
from glassdesk.sources.keyed import OneKeySource
from glassdesk.sources.shapes import expecting, listed

LIMITS = Limits(interval=1.0, max_bytes=8_000_000)
HEADLINES = 100  # one page, which is all that a free key gets


class NewsApi(OneKeySource):
    name = "NewsAPI"
    host, prefix = "https://newsapi.org", "/v2"
    url_setting, key_setting = "NEWSAPI_BASE_URL", "NEWSAPI_KEY"
    limits = LIMITS

    def offers(self, request: Request) -> bool:
        return request.need is Need.NEWS

    def window(self, request: Request) -> str:
        return str(request.clock.today())

    def fetch(self, request: Request) -> Batch:
        vendor, symbol = self._vendor, request.key
        key = self._key()
        reply = vendor.get(f"{self._url}/everything", _query(request), {"Authorization": key})
        document = vendor.read(reply, "headlines")
        with expecting("headlines", f"The reply of {self.name}"):
            if document["status"] != "ok":
                raise MarketDataError(f"{self.name} refused the search: {vendor.message(reply)}.")
            items = listed(document["articles"])
            return dated_batch(self.name, symbol, (_article(symbol, item) for item in items))


def _query(request: Request) -> dict[str, str | int]:
    first, last = news_window(request)
    phrase = (search_name(request) or request.key) if request.key else "stock market"
    return {
        "q": f'"{phrase}"',
        "searchIn": "title,description",
        "from": str(first),
        "to": US.at(last, time.max).isoformat(timespec="seconds"),
        "language": "en" if phrase.isascii() else "zh",
        "sortBy": "publishedAt",
        "pageSize": HEADLINES,
    }


def _article(symbol: str, item: dict[str, Any]) -> Article | None:
    if item["title"] in (None, "[Removed]"):
        return None
    publisher = (item.get("source") or {}).get("name") or ""
    url, summary = item.get("url") or "", item.get("description") or ""
    return headline(
        symbol, item["title"], iso_time(item.get("publishedAt")), publisher, url, summary
    )
