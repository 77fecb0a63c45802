"""The tone of what is written about a company."""

from collections.abc import Sequence
from dataclasses import replace

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import COUNT, SCORE, Basket, Fact
from glassdesk.market.baskets.news import headline_fact
from glassdesk.market.headlines import DAYS, Headline, company_headlines
from glassdesk.market.tone import NEUTRAL_BAND
from glassdesk.market.view import MarketView

FEWEST_HEADLINES = 5
NO_SOCIAL_SOURCE = "No source of social posts is connected yet."
_COUNTS = ("positive_headlines", "negative_headlines", "neutral_headlines")


def sentiment(view: MarketView, symbol: str) -> Basket:
    try:
        tagged = company_headlines(view, symbol)
    except MarketDataError as error:
        return _without_headlines(error.message)
    headlines = [headline for headline in tagged if headline.names_company]
    if not headlines:
        return _without_headlines(f"No headline from the last {DAYS} days names the company.")
    positive = sum(headline.sentiment >= NEUTRAL_BAND for headline in headlines)
    negative = sum(headline.sentiment <= -NEUTRAL_BAND for headline in headlines)
    counts = zip(_COUNTS, (positive, negative, len(headlines) - positive - negative), strict=True)
    note = f"Of the headlines about the company in {DAYS} days."
    return {
        "composite": _with_parts(_mean_tone(headlines), len(headlines)),
        **{name: headline_fact(count, COUNT, headlines, note) for name, count in counts},
    }


def _mean_tone(headlines: Sequence[Headline]) -> Fact:
    if len(headlines) < FEWEST_HEADLINES:
        return Fact.missing(
            SCORE,
            f"A score needs {FEWEST_HEADLINES} headlines about the company, and the last {DAYS} "
            f"days have {len(headlines)}.",
        )
    mean = sum(h.sentiment * h.weight for h in headlines) / sum(h.weight for h in headlines)
    note = f"From {len(headlines)} headlines alone, scored by word list. {NO_SOCIAL_SOURCE}"
    return headline_fact(round(mean, 3), SCORE, headlines, note)


def _with_parts(score: Fact, sample_size: int) -> Fact:
    parts = {
        "headlines": {"score": score.value, "sample_size": sample_size, "reason": score.reason},
        "social": {"score": None, "sample_size": 0, "reason": NO_SOCIAL_SOURCE},
    }
    return replace(score, parts=parts)


def _without_headlines(reason: str) -> Basket:
    composite = _with_parts(Fact.missing(SCORE, reason), 0)
    return {"composite": composite, **{name: Fact.missing(COUNT, reason) for name in _COUNTS}}
