"""The tone of what is written about a company. docs/signals.md states the method."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import COUNT, SCORE, Basket, Fact
from glassdesk.core.records import SOCIAL_DAYS
from glassdesk.market.baskets.news import headline_fact
from glassdesk.market.headlines import DAYS, Headline, company_headlines
from glassdesk.market.social import Chatter, chatter
from glassdesk.market.tone import NEUTRAL_BAND, tone
from glassdesk.market.view import MarketView

FEWEST_HEADLINES = 5
FEWEST_POSTS = 10
# Finnhub counts posts on the same sites, so the two social parts share half of the weight.
WEIGHTS = {"headlines": 2, "social": 1, "mentions": 1}
_ITEMS = {"headlines": "headlines", "social": "posts", "mentions": "mentions scored by a vendor"}
_COUNTS = ("positive_headlines", "negative_headlines", "neutral_headlines")

Part = tuple[Fact, int]  # a score, and the number of items under it


def sentiment(view: MarketView, symbol: str) -> Basket:
    return sentiment_from(view, symbol, chatter(view, symbol))


def sentiment_from(view: MarketView, symbol: str, talk: Chatter) -> Basket:
    try:
        headlines = [each for each in company_headlines(view, symbol) if each.names_company]
        absence = f"No headline from the last {DAYS} days names the company."
    except MarketDataError as error:
        headlines, absence = [], error.message
    parts = {
        "headlines": _of_headlines(headlines) if headlines else _none(absence),
        "social": _of_posts(talk),
        "mentions": _of_mentions(talk),
    }
    counts = (
        _counts(headlines) if headlines else dict.fromkeys(_COUNTS, Fact.missing(COUNT, absence))
    )
    return {"composite": _composite(parts), **counts}


def _composite(parts: dict[str, Part]) -> Fact:
    scored = {name: fact for name, (fact, _) in parts.items() if fact.known}
    total = sum(WEIGHTS[name] for name in scored)
    described = {
        name: {
            "score": fact.value,
            "sample_size": size,
            "weight": round(WEIGHTS[name] / total, 3) if name in scored else 0,
            "source": fact.source,
            "reason": fact.reason,
        }
        for name, (fact, size) in parts.items()
    }
    if not scored:
        return replace(parts["headlines"][0], parts=described)
    mean = sum(WEIGHTS[name] * fact.value for name, fact in scored.items()) / total
    newest = max(fact.known_at for fact in scored.values() if fact.known_at)
    source = ", ".join(dict.fromkeys(fact.source or "" for fact in scored.values()))
    note = f"From {' and '.join(f'{parts[name][1]} {_ITEMS[name]}' for name in scored)}."
    if scored.keys() - {"mentions"}:
        note += " Texts are scored by word list."
    if scored.keys() == {"headlines"}:
        note += " Social posts are missing or too few."
    return Fact(round(mean, 3), SCORE, newest.date(), newest, source, note=note, parts=described)


def _of_headlines(headlines: Sequence[Headline]) -> Part:
    if len(headlines) < FEWEST_HEADLINES:
        return _too_few("headlines", len(headlines), FEWEST_HEADLINES, DAYS)
    mean = fmean([h.sentiment for h in headlines], [h.weight for h in headlines])
    return headline_fact(round(mean, 3), SCORE, headlines, ""), len(headlines)


def _of_posts(talk: Chatter) -> Part:
    posts = talk.posts
    if not posts:
        cause = talk.failure or "Posts come from Reddit and X, where they have keys."
        return _none(f"No post from the last {SOCIAL_DAYS} days names the company. {cause}")
    if len(posts) < FEWEST_POSTS:
        return _too_few("posts", len(posts), FEWEST_POSTS, SOCIAL_DAYS)
    mean, newest = fmean(tone(post.text) for post in posts), max(post.known_at for post in posts)
    source = ", ".join(sorted({post.source for post in posts}))
    return Fact(round(mean, 3), SCORE, known_at=newest, source=source), len(posts)


def _of_mentions(talk: Chatter) -> Part:
    if talk.mentions is None:
        return _none("There is no count of mentions. It needs a paid Finnhub key and a live clock.")
    total, score, known_at, source = talk.mentions
    if total < FEWEST_POSTS:
        return _too_few("mentions", total, FEWEST_POSTS, SOCIAL_DAYS)
    return Fact(round(score, 3), SCORE, known_at=known_at, source=source), total


def _none(reason: str) -> Part:
    return Fact.missing(SCORE, reason), 0


def _too_few(items: str, size: int, fewest: int, days: int) -> Part:
    reason = (
        f"A score needs {fewest} {items} about the company, and the last {days} days have {size}."
    )
    return Fact.missing(SCORE, reason), size


def _counts(headlines: Sequence[Headline]) -> Basket:
    signs = Counter(
        (h.sentiment >= NEUTRAL_BAND) - (h.sentiment <= -NEUTRAL_BAND) for h in headlines
    )
    note = f"Of the headlines about the company in {DAYS} days."
    return {
        name: headline_fact(signs[sign], COUNT, headlines, note)
        for name, sign in zip(_COUNTS, (1, -1, 0), strict=True)
    }
