"""X: the newest posts about a company. Each post read is paid for, so one page is taken."""

from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import CRYPTO, US
from glassdesk.core.records import X_POSTS, Batch
from glassdesk.core.sourcing import Need, Request
from glassdesk.core.symbols import market_of
from glassdesk.sources.headlines import iso_time, search_name
from glassdesk.sources.http import Limits, Reply
from glassdesk.sources.keyed import OneKeySource
from glassdesk.sources.posts import Post, posts_batch
from glassdesk.sources.shapes import expecting, listed

LIMITS = Limits(interval=2.0, max_bytes=4_000_000)
POSTS = 50


class X(OneKeySource):
    name = "X"
    host, prefix = "https://api.x.com", "/2"
    url_setting, key_setting = "X_BASE_URL", "X_BEARER_TOKEN"
    limits = LIMITS

    def offers(self, request: Request) -> bool:
        return request.need is Need.SOCIAL

    def fetch(self, request: Request) -> Batch:
        vendor = self._vendor
        reply = self._search(request, "tweet.fields")
        if reply.status_code == 400 and b"tweet.fields" in reply.content:
            reply = self._search(request, "post.fields")  # its guides and its spec disagree
        document = vendor.read(reply, "posts")
        with expecting("a list of posts", f"The reply of {self.name}"):
            if "data" not in document and "errors" in document:
                raise MarketDataError(f"{self.name} refused the posts: {vendor.message(reply)}.")
            none_found = document.get("meta", {}).get("result_count") == 0
            items = [] if none_found else listed(document["data"])
            return posts_batch(self.name, X_POSTS, request.key, map(_post, items))

    def _search(self, request: Request, fields: str) -> Reply:
        token = self._key()
        query = {
            "query": f"{_subject(request)} -is:retweet",
            "max_results": str(POSTS),
            fields: "created_at,author_id",
        }
        return self._vendor.get(
            f"{self._url}/tweets/search/recent", query, {"Authorization": f"Bearer {token}"}
        )


def _subject(request: Request) -> str:
    symbol, market = request.key, market_of(request.key)
    if market in (US, CRYPTO):
        return f"${symbol.lstrip('^').partition('-')[0]} lang:en"
    return f'"{search_name(request) or symbol}"'


def _post(item: dict[str, Any]) -> Post:
    url = f"https://x.com/i/status/{item['id']}"
    return Post(item["text"], iso_time(item.get("created_at")), url, item.get("author_id"))
