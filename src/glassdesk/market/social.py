"""What people post about a company. It is anyone's text, so it never joins the headlines."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

from glassdesk.core.names import name_words
from glassdesk.core.records import MENTIONS, REDDIT_POSTS, SOCIAL_DAYS, X_POSTS
from glassdesk.core.sourcing import Need
from glassdesk.market.headlines import company_matcher
from glassdesk.market.known import KnownSnapshot
from glassdesk.market.view import MarketView


class KnownPost(NamedTuple):
    text: str
    url: str
    posted_at: datetime
    known_at: datetime
    source: str


class Mentions(NamedTuple):
    """A vendor's own reading of the posts that it counted."""

    total: int
    score: float
    known_at: datetime
    source: str


@dataclass(frozen=True)
class Chatter:
    posts: list[KnownPost]  # newest first, each text once, each naming the company
    mentions: Mentions | None
    failure: str | None  # why no source answered


def chatter(view: MarketView, symbol: str) -> Chatter:
    """From the newest sample of each source that was taken by the clock."""
    failure = view.refresh(Need.SOCIAL, symbol)
    now = view.now(symbol)
    since = now - timedelta(SOCIAL_DAYS)
    samples = filter(None, (view.snapshot(symbol, kind) for kind in (REDDIT_POSTS, X_POSTS)))
    posts = [post for sample in samples for post in _posts(sample) if post.posted_at > since]
    if posts:
        names_it = company_matcher(view, symbol)
        firsts = {tuple(name_words(post.text)): post for post in _newest_first(posts)}
        posts = _newest_first([post for post in firsts.values() if names_it(post.text)])
    return Chatter(posts, _mentions(view.snapshot(symbol, MENTIONS), since.date()), failure)


def _newest_first(posts: list[KnownPost]) -> list[KnownPost]:
    return sorted(posts, key=lambda post: post.posted_at, reverse=True)


def _posts(sample: KnownSnapshot) -> list[KnownPost]:
    seen = sample.known_at
    return [
        KnownPost(
            post["text"],
            post["url"],
            min(datetime.fromisoformat(post["posted_at"]), seen).astimezone(seen.tzinfo),
            seen,
            sample.source,
        )
        for post in sample.payload["posts"]
    ]


def _mentions(sample: KnownSnapshot | None, since: date) -> Mentions | None:
    if sample is None:
        return None
    periods = [period for period in sample.payload["periods"] if period["day"] >= str(since)]
    if not (total := sum(period["mentions"] for period in periods)):
        return None
    score = sum(period["score"] * period["mentions"] for period in periods) / total
    return Mentions(total, score, sample.known_at, sample.source)
