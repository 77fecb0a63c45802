"""Word search over the stored headlines."""

import math
import re
from collections import Counter
from contextlib import suppress

from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.symbols import try_symbol
from glassdesk.market.headlines import company_headlines, distinct, freshness
from glassdesk.market.known import KnownArticle
from glassdesk.market.view import MarketView

MOST_WORDS = 10
_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W_\u4e00-\u9fff]+(?:[.&][^\W_\u4e00-\u9fff]+)*")
_FILLER = frozenset(
    "a about an and any are as at be by corp current did do does for from has have headlines how "
    "in inc information is it its latest me news of on or recent s show stock stocks tell that "
    "the this to today update was what when which who why will with 最新 新闻 消息 股票 的".split()
)
# Agents put today's date in their queries, which would find every headline with a date in it.
_DATE_PART = re.compile(
    r"(?:19|20)\d\d|\d\d?|january|february|march|april|may|june|july|august|september|october"
    r"|november|december|[年月日]",
    re.IGNORECASE,
)


def search_headlines(view: MarketView, query: str, days: int) -> list[KnownArticle]:
    """Best first. Rare words count for more, and so do recent headlines."""
    words = [word for word in _WORD.findall(query) if word.casefold() not in _FILLER]
    words = [word for word in words if not _DATE_PART.fullmatch(word)] or words
    if not words:
        raise InvalidRequest("The query has no word to look for. Name a company or a subject.")
    scores: Counter[KnownArticle] = Counter()
    for word in list(dict.fromkeys(words))[:MOST_WORDS]:
        found = _mentions(view, word, days)
        scores.update(dict.fromkeys(found, round(1000 / math.log(len(found) + 10))))
    if not scores:
        raise MarketDataError(
            f"No stored headline from the {days} days up to {view.now().date()} has those words. "
            "Try other words, a company's symbol, or more days."
        )
    enough, now = max(scores.values()) / 2, view.now()
    close = [article for article, score in scores.items() if score > enough]
    stories = distinct(sorted(close, key=lambda a: (a.known_at, a.title), reverse=True))
    return sorted(stories, key=lambda a: -scores[a] * (4 + freshness(a, now)))


def _mentions(view: MarketView, word: str, days: int) -> list[KnownArticle]:
    """A symbol also finds the headlines that use its company's name."""
    stem = word.removesuffix("s") if len(word) > 4 else word
    whole = rf"(?<![a-z0-9]){re.escape(stem)}(?:s|es|ed|ing)?(?![a-z0-9])"
    pattern = re.compile(whole if word.isascii() else re.escape(word), re.IGNORECASE)
    found = []
    with suppress(MarketDataError):
        candidates = view.search_articles([stem], days)
        found += [a for a in candidates if pattern.search(f"{a.title} {a.summary}")]
    symbol = try_symbol(word) if len(word) > 2 and word == word.upper() else None
    if symbol and view.instrument(symbol).name:
        with suppress(MarketDataError):
            tagged = company_headlines(view, symbol, days)
            found += [h.article for h in tagged if h.names_company]
    return list(dict.fromkeys(found))
