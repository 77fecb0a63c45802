"""Reddit: the titles of the past week's posts about a company in the large stock forums."""

import threading
import time
from base64 import b64encode
from contextlib import suppress
from typing import Any

from glassdesk.core.records import REDDIT_POSTS, Batch
from glassdesk.core.secrets import register_secret
from glassdesk.core.sourcing import Need, Request
from glassdesk.core.text import one_line
from glassdesk.sources.headlines import epoch_time, search_name
from glassdesk.sources.http import USER_AGENT, Limits, Reply
from glassdesk.sources.keyed import KeyedVendor
from glassdesk.sources.network import Network
from glassdesk.sources.posts import Post, posts_batch
from glassdesk.sources.shapes import expecting, finite, listed, string

LIMITS = Limits(interval=0.6, max_bytes=16_000_000)
FORUMS = "stocks+investing+wallstreetbets+StockMarket"
POSTS = 100


class Reddit:
    name = "Reddit"

    def __init__(
        self,
        network: Network,
        base_url: str | None = None,
        client_id: str | None = None,
        secret: str | None = None,
        limits: Limits = LIMITS,
        *,
        user_agent: str | None = None,
    ) -> None:
        self._token_url = f"{base_url or 'https://www.reddit.com'}/api/v1/access_token"
        self._search_url = f"{base_url or 'https://oauth.reddit.com'}/r/{FORUMS}/search"
        keys = {"REDDIT_CLIENT_ID": client_id, "REDDIT_CLIENT_SECRET": secret}
        self._vendor = KeyedVendor(self.name, "REDDIT_BASE_URL", network, limits, keys)
        self._agent = one_line(user_agent or USER_AGENT, 200).encode("ascii", "replace").decode()
        self._lock = threading.Lock()
        self._token, self._expires = "", 0.0

    def offers(self, request: Request) -> bool:
        return request.need is Need.SOCIAL

    def fetch(self, request: Request) -> Batch:
        with expecting("a listing of posts", f"The reply of {self.name}"):
            reply = self._search(request)
            if reply.status_code == 401:  # the token was revoked early
                self._expires = 0
                reply = self._search(request)
            self._obey_limit(reply)
            children = listed(self._vendor.read(reply, "posts")["data"]["children"])
            posts = (_post(child["data"]) for child in children)
            return posts_batch(self.name, REDDIT_POSTS, request.key, posts)

    def _search(self, request: Request) -> Reply:
        phrases = dict.fromkeys(filter(None, (request.key, search_name(request))))
        words = " OR ".join(f'title:"{phrase}"' for phrase in phrases)
        query = {"q": words, "restrict_sr": "1", "sort": "new", "t": "week", "limit": str(POSTS)}
        return self._vendor.get(self._search_url, query, self._headers(f"Bearer {self._access()}"))

    def _access(self) -> str:
        vendor = self._vendor
        with self._lock:
            if time.monotonic() >= self._expires:
                basic = b64encode(":".join(vendor.keys()).encode()).decode()
                register_secret(basic)
                form, headers = (
                    {"grant_type": "client_credentials"},
                    self._headers(f"Basic {basic}"),
                )
                grant = vendor.read(
                    vendor.post(self._token_url, form=form, headers=headers), "login"
                )
                if "error" in grant:
                    raise vendor.refused_key()
                self._token = string(grant["access_token"])
                register_secret(self._token)
                self._expires = time.monotonic() + finite(grant.get("expires_in", 3600)) - 60
            return self._token

    def _headers(self, authorization: str) -> dict[str, str]:
        return {"Authorization": authorization, "User-Agent": self._agent}

    def _obey_limit(self, reply: Reply) -> None:
        with suppress(KeyError, ValueError):
            if finite(reply.headers["x-ratelimit-remaining"]) < 1:
                reason = f"The quota of {self.name} is used up. Try again in a few minutes."
                self._vendor.rest(reason, finite(reply.headers["x-ratelimit-reset"]))


def _post(item: dict[str, Any]) -> Post:
    posted = epoch_time(item.get("created_utc"))
    author = None if item.get("author") == "[deleted]" else item.get("author")
    return Post(item["title"], posted, f"https://redd.it/{item['id']}", author)
