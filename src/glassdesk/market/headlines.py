"""Picks a company's headlines out of a feed that tags many unrelated ones."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any

from glassdesk.core.names import name_key, name_words
from glassdesk.core.text import one_line
from glassdesk.market.known import KnownArticle
from glassdesk.market.tone import tone
from glassdesk.market.view import MarketView

DAYS = 30
HALF_LIFE = timedelta(days=7)
MOST_READ = 300
IN_TITLE, IN_SUMMARY, TAGGED_ONLY = 1.0, 0.4, 0.02
_URL_NOISE = re.compile(r"^https?://(?:www\.)?|[?&](?:utm_\w+|\.tsrc|mod|siteid)=[^&#]*|#.*")
# As the first word of a longer name, none of these identifies a company.
_COMMON_WORDS = frozenset(
    "advanced alliance american analog applied automatic bank best blue booking british canadian "
    "capital charles china credit deutsche digital dollar eastern electronic energy federal "
    "first general global home international marathon micro morgan national northern pacific "
    "palo public royal southern standard state strategy super taiwan texas trade union united "
    "universal wells western".split()
)
# What the press calls a company whose legal name would not find it.
_PRESS_NAMES = {
    "alphabet": ("google",),
    "jpmorgan chase": ("jp morgan", "jpmorganchase"),
    "meta platforms": ("facebook",),
    "walt disney": ("disney",),
    "eli lilly": ("lilly",),
}


@dataclass(frozen=True)
class Headline:
    article: KnownArticle
    relevance: float
    freshness: float  # 1 at the clock, halving with every HALF_LIFE

    @property
    def weight(self) -> float:
        return self.relevance * self.freshness

    @property
    def names_company(self) -> bool:
        return self.relevance > TAGGED_ONLY

    @cached_property
    def sentiment(self) -> float:
        return tone(self.article.title)

    def entry(self) -> dict[str, Any]:
        return article_entry(self.article) | {"names_company": self.names_company}


def company_headlines(view: MarketView, symbol: str, days: int = DAYS) -> list[Headline]:
    """Each story once, the weightiest first. Raises MarketDataError when there is none."""
    instrument = view.instrument(symbol)
    names_it = _matcher(instrument.symbol, instrument.name, view.names(symbol))
    articles = distinct(view.articles(symbol, days, MOST_READ))
    now = view.now(instrument.symbol)

    def relevance(article: KnownArticle) -> float:
        if names_it(article.title):
            return IN_TITLE
        # Without a name to look for, the feed's tag is all there is to go by.
        return IN_SUMMARY if not instrument.name or names_it(article.summary) else TAGGED_ONLY

    headlines = [
        Headline(article, relevance(article), freshness(article, now)) for article in articles
    ]
    return sorted(headlines, key=lambda headline: -headline.weight)


def company_matcher(view: MarketView, symbol: str) -> Callable[[str], bool]:
    """Tells whether a text names the company."""
    instrument = view.instrument(symbol)
    return _matcher(instrument.symbol, instrument.name, view.names(symbol))


def freshness(article: KnownArticle, now: datetime) -> float:
    return math.pow(0.5, (now - article.known_at) / HALF_LIFE)


def in_zone_of(now: datetime, articles: Iterable[KnownArticle]) -> list[KnownArticle]:
    """In UTC, an evening's headline would seem to be from the day after the clock."""
    return [a._replace(known_at=a.known_at.astimezone(now.tzinfo)) for a in articles]


def distinct(newest_first: Sequence[KnownArticle]) -> list[KnownArticle]:
    """A story that was carried again keeps the time at which it first appeared."""
    stories: dict[str, KnownArticle] = {}
    titles_by_page: dict[str, str] = {}
    for article in reversed(newest_first):
        title = article.title
        for mark in "-|":
            title = title.removesuffix(f" {mark} {article.publisher}")
        title = _plain(title) or title
        if page := _page(article.url):
            first = titles_by_page.setdefault(page, title)
            title = first if first == title or _reworded(first, title) else title
        stories.setdefault(title, article)
    return list(reversed(stories.values()))


def _page(url: str) -> str:
    return _URL_NOISE.sub("", url).rstrip("/")


def _reworded(one: str, other: str) -> bool:
    """A link alone proves little: some feeds give every story the same one."""
    ones, others = set(one.split()), set(other.split())
    return 3 * len(ones & others) >= 2 * len(ones | others)


@lru_cache(maxsize=1024)
def _plain(text: str) -> str:
    """Cached, since news and sentiment each read every headline twice."""
    return " ".join(name_words(text))


def article_entry(article: KnownArticle) -> dict[str, Any]:
    return {
        "title": article.title,
        "summary": one_line(article.summary, 240),
        "publisher": article.publisher,
        "url": article.url,
        "published_at": article.known_at.isoformat(timespec="seconds"),
        "source": article.source,
        "sentiment": tone(article.title),
    }


def _matcher(symbol: str, name: str | None, other_names: Iterable[str]) -> Callable[[str], bool]:
    key = name_key(name or "")
    words = key.split()
    phrases = {key, *map(name_key, other_names), *_PRESS_NAMES.get(key, ())}
    if words and len(words[0]) > 3 and words[0] not in _COMMON_WORDS:
        phrases.add(words[0])
    elif len(words) > 2 and words[1] not in ("of", "and"):
        phrases.add(" ".join(words[:2]))
    # The "s" is a possessive without its apostrophe. Chinese has no spaces between words.
    needles = [
        f" {phrase}{ending} " if phrase.isascii() else phrase
        for phrase in filter(None, phrases)
        for ending in ("", "s")
    ]
    code = re.escape(re.sub(r"\.(HK|SH|SZ|BJ)$|-USDT?$|^\^", "", symbol))
    # "A" or "IT" is a symbol only where it is marked as one.
    before = r"(?<![A-Za-z0-9])" if len(code) > 2 else r"(?:[($]|[A-Z]: ?)"
    ticker = re.compile(rf"{before}{code}(?![A-Za-z0-9])")

    def names_it(text: str) -> bool:
        plain = f" {_plain(text)} ".replace(" price target ", " ")
        return bool(ticker.search(text)) or any(needle in plain for needle in needles)

    return names_it
