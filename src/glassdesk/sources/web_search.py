"""Web search. A page's text is today's whatever date it shows, so results carry no date."""

from collections.abc import Iterable
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Batch
from glassdesk.core.sourcing import Need, Request
from glassdesk.core.text import one_line
from glassdesk.sources.headlines import lookup_batch, plain, web_link
from glassdesk.sources.http import Limits
from glassdesk.sources.keyed import OneKeySource
from glassdesk.sources.shapes import expecting, listed

LIMITS = Limits(interval=0.6, read_timeout=30, max_bytes=8_000_000)
RESULTS = 8


class Tavily(OneKeySource):
    name = "Tavily"
    host, prefix = "https://api.tavily.com", "/search"
    url_setting, key_setting = "TAVILY_BASE_URL", "TAVILY_API_KEY"
    limits = LIMITS

    def offers(self, request: Request) -> bool:
        return request.need is Need.SEARCH

    def fetch(self, request: Request) -> Batch:
        key = self._key()
        body = {"query": request.key[:400], "max_results": RESULTS}
        reply = self._vendor.post(self._url, json=body, headers={"Authorization": f"Bearer {key}"})
        return _results(self.name, request, self._vendor.read(reply, "search"), "results")


class Jina(OneKeySource):
    name = "Jina"
    host, prefix = "https://s.jina.ai", "/"
    url_setting, key_setting = "JINA_BASE_URL", "JINA_API_KEY"
    limits = LIMITS

    def offers(self, request: Request) -> bool:
        return request.need is Need.SEARCH

    def fetch(self, request: Request) -> Batch:
        key = self._key()
        headers = {
            "Authorization": f"Bearer {key}",
            "Accept": "application/json",
            "X-Respond-With": "no-content",  # whole pages are slow, and paid for by the token
        }
        reply = self._vendor.get(self._url, {"q": request.key}, headers)
        return _results(self.name, request, self._vendor.read(reply, "search"), "data")


def _results(source: str, request: Request, document: Any, field: str) -> Batch:
    with expecting("search results", f"The reply of {source}"):
        pages = _pages(listed(document[field]))
    if not pages:
        raise MarketDataError(f"{source} found no page for that query.")
    return lookup_batch(source, request, pages)


def _pages(items: Iterable[dict[str, Any]]) -> list[dict[str, str]]:
    pages: dict[str, dict[str, str]] = {}
    for item in items:
        if url := web_link(item["url"]):
            title = one_line(plain(item.get("title") or ""), 200)
            excerpt = one_line(plain(item.get("description") or item.get("content") or ""), 500)
            pages.setdefault(url, {"title": title, "url": one_line(url), "excerpt": excerpt})
    return list(pages.values())[:RESULTS]
