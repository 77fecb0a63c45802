"""Social posts as they are stored: short plain text, with nobody's name."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Batch, Snapshot
from glassdesk.core.text import one_line
from glassdesk.sources.headlines import plain

LONGEST_TEXT = 300
_LINK = re.compile(r"(?:https?://|\b(?:www\.)?(?:x|twitter|reddit)\.com/)\S+")
_PERSON = re.compile(r"[\w.+-]{0,64}@\w+(?:\.\w+)*|(?<!\w)/?u(?:ser)?/[\w-]+", re.ASCII | re.I)


class Post(NamedTuple):
    text: str
    posted_at: datetime | None
    url: str
    author: str | None  # only to keep one post of each


def posts_batch(source: str, kind: str, symbol: str, newest_first: Iterable[Post]) -> Batch:
    """Known from now: a search shows posts as they stand, after edits and deletions."""
    kept: dict[object, dict[str, str]] = {}
    for number, (text, posted_at, url, author) in enumerate(newest_first):
        text = one_line(_PERSON.sub("[user]", _LINK.sub("", plain(text[:2000]))), LONGEST_TEXT)
        if text and posted_at:
            entry = {"text": text, "posted_at": posted_at.isoformat(), "url": one_line(url, 100)}
            kept.setdefault(author or number, entry)
    if not kept:
        raise MarketDataError(f"{source} has no dated posts about {symbol}.")
    found = Snapshot(symbol, kind, utc_now(), {"posts": list(kept.values())})
    return Batch(source, snapshots=[found])
