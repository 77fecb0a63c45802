"""The recent headlines that bear most on a company."""

from collections.abc import Sequence
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import COUNT, LIST, Basket, Fact
from glassdesk.market.headlines import DAYS, Headline, company_headlines
from glassdesk.market.view import MarketView

MOST_ARTICLES = 20


def news(view: MarketView, symbol: str) -> Basket:
    try:
        headlines = company_headlines(view, symbol)
    except MarketDataError as error:
        return {
            "articles": Fact.missing(LIST, error.message),
            "article_count": Fact.missing(COUNT, error.message),
        }
    shown = headlines[:MOST_ARTICLES]
    entries = [headline.entry() for headline in shown]
    named = sum(headline.names_company for headline in headlines)
    return {
        "articles": headline_fact(entries, LIST, shown, "By relevance and recency."),
        "article_count": headline_fact(
            len(headlines),
            COUNT,
            headlines,
            f"Distinct headlines in {DAYS} days; {named} of them are about the company.",
        ),
    }


def headline_fact(value: Any, unit: str, headlines: Sequence[Headline], note: str) -> Fact:
    """Dated by the newest of the headlines that it rests on."""
    newest = max(headline.article.known_at for headline in headlines)
    source = ", ".join(sorted({headline.article.source for headline in headlines}))
    return Fact(value, unit, newest.date(), newest, source, note=note)
