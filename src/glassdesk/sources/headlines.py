"""What the feeds of latest headlines have in common."""

import html
import re
from datetime import datetime, timedelta

from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.records import Article

REACH = timedelta(days=14)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def within_reach(clock: Clock) -> bool:
    """Whether today's feed could hold anything that was known at the clock."""
    return not clock.pinned or utc_now() - clock.now() < REACH


def headline(
    symbol: str, title: str, published: datetime | None, publisher: str, url: str, summary: str
) -> Article | None:
    """None for an item without a title or a time: it could never be placed before a clock."""
    title = _plain(title)
    if not title or published is None or published.tzinfo is None:
        return None
    link = url if url.startswith(("https://", "http://")) else ""
    return Article(symbol, title, published, publisher, link, _plain(summary))


def _plain(markup: str) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", markup[:20_000])).split())
