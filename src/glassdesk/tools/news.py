"""Headlines and their tone."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, NotRequired, cast

from pydantic import Field
from typing_extensions import TypedDict

from glassdesk.tools.answers import About, Answer, Metrics, Symbol, about, identify, metrics, stamp
from glassdesk.tools.definition import ToolContext, tool

if TYPE_CHECKING:
    from glassdesk.market.known import KnownArticle

Limit = Annotated[int, Field(ge=1, le=50)]
Days = Annotated[int, Field(ge=1, le=365, description="Days to look back")]


class Article(TypedDict):
    title: str
    summary: str
    publisher: str
    url: str
    published_at: str
    source: str
    sentiment: Annotated[float, Field(description="The title's tone by word list, -1 to 1")]
    names_company: NotRequired[Annotated[bool, Field(description="False if only tagged with it")]]


class Articles(TypedDict):
    found: Annotated[int, Field(description="How many there were before `limit`")]
    articles: list[Article]


class News(Answer, Articles):
    pass


class StockNews(About, Articles):
    pass


@tool("news")
def get_stock_news(
    context: ToolContext, symbol: Symbol, limit: Limit = 8, days: Days = 30
) -> StockNews:
    """A company's headlines, the most relevant and recent first, each with its tone."""
    from glassdesk.market.headlines import company_headlines

    instrument = identify(context.view, symbol)
    headlines = company_headlines(context.view, instrument.symbol, days)
    articles = [cast(Article, headline.entry()) for headline in headlines[:limit]]
    return {**about(context.view, instrument), "found": len(headlines), "articles": articles}


@tool("news")
def fetch_rss_news(
    context: ToolContext,
    symbol: Annotated[str, Field(max_length=100, description="Empty for the whole market")] = "",
    limit: Limit = 8,
) -> News:
    """The newest headlines of the past 14 days, on the market or from one company's feed."""
    from glassdesk.market.headlines import distinct

    symbol = symbol.strip() and identify(context.view, symbol).symbol
    articles = distinct(context.view.articles(symbol, days=14))
    return {**stamp(context.view, symbol), **_listed(articles, limit, context.view.now(symbol))}


@tool("news")
def get_social_sentiment(context: ToolContext, symbol: Symbol) -> Metrics:
    """Sentiment from -1 to 1, with sample sizes. From headlines alone: no source of social posts
    is connected yet."""
    from glassdesk.market.baskets.sentiment import sentiment

    instrument = identify(context.view, symbol)
    basket = sentiment(context.view, instrument.symbol)
    return metrics(context.view, instrument, basket, ("composite",))


@tool("news")
def get_information(
    context: ToolContext,
    query: Annotated[str, Field(min_length=1, max_length=500, description="A few keywords")],
    limit: Limit = 8,
    days: Days = 90,
) -> News:
    """Search the stored, dated headlines on every company and the market. Not a web search."""
    from glassdesk.market.headline_search import search_headlines

    articles = search_headlines(context.view, query, days)
    return {**stamp(context.view), **_listed(articles, limit, context.view.now())}


def _listed(articles: Sequence["KnownArticle"], limit: int, now: datetime) -> Articles:
    from glassdesk.market.headlines import article_entry, in_zone_of

    entries = [cast(Article, article_entry(each)) for each in in_zone_of(now, articles[:limit])]
    return {"found": len(articles), "articles": entries}
