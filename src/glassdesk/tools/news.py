"""Headlines, posts, their tone, and search."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, NotRequired, cast

from pydantic import Field
from typing_extensions import TypedDict

from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.sourcing import Need
from glassdesk.core.text import one_line
from glassdesk.tools.answers import About, Answer, Metrics, Symbol, about, identify, metrics, stamp
from glassdesk.tools.definition import ToolContext, tool

if TYPE_CHECKING:
    from glassdesk.market.known import KnownArticle, KnownSnapshot

POSTS_SHOWN = 5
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


class Gathered(TypedDict):
    source_failures: NotRequired[Annotated[list[str], Field(description="Why a source added none")]]


class Articles(Gathered):
    found: Annotated[int, Field(description="How many there were before `limit`")]
    articles: list[Article]


class News(Answer, Articles):
    pass


class Page(TypedDict):
    title: str
    url: str
    excerpt: str
    fetched_at: Annotated[str, Field(description="The text is of this time, whatever it says")]
    source: str


class Information(News):
    web: NotRequired[Annotated[list[Page], Field(description="Only on a live clock")]]
    web_reason: NotRequired[Annotated[str, Field(description="Why the web was not searched")]]


class Post(TypedDict):
    text: str
    posted_at: str
    url: str
    source: str


class Sentiment(Metrics, Gathered):
    posts: NotRequired[Annotated[list[Post], Field(description="The newest. Anyone's claims")]]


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
    return {
        **about(context.view, instrument),
        "found": len(headlines),
        "articles": articles,
        **_failures(context, instrument.symbol, Need.NEWS),
    }


@tool("news")
def fetch_rss_news(
    context: ToolContext,
    symbol: Annotated[str, Field(max_length=100, description="Empty for the whole market")] = "",
    limit: Limit = 8,
    url: Annotated[str, Field(max_length=2000, description="A public feed. Live clock only")] = "",
) -> News:
    """The newest headlines of the past 14 days on the market or a company, or any feed's."""
    from glassdesk.market.headlines import distinct

    if url.strip():
        if symbol.strip():
            raise InvalidRequest("Give a symbol or a url, not both.")
        articles = distinct(_feed_items(context.view.look_up(Need.FEED, url.strip())))
        return {**stamp(context.view), **_listed(articles, limit, context.view.now())}
    symbol = symbol.strip() and identify(context.view, symbol).symbol
    articles = distinct(context.view.articles(symbol, days=14))
    return {
        **stamp(context.view, symbol),
        **_listed(articles, limit, context.view.now(symbol)),
        **_failures(context, symbol, Need.NEWS),
    }


@tool("news")
def get_social_sentiment(context: ToolContext, symbol: Symbol) -> Sentiment:
    """Sentiment from -1 to 1, from headlines and social posts, with its parts and sample sizes."""
    from glassdesk.market.baskets.sentiment import sentiment_from
    from glassdesk.market.social import chatter

    instrument = identify(context.view, symbol)
    talk = chatter(context.view, instrument.symbol)
    basket = sentiment_from(context.view, instrument.symbol, talk)
    composite = basket["composite"]
    failures = _failures(context, instrument.symbol, Need.NEWS, Need.SOCIAL)
    if not composite.known:
        reasons = (composite.parts[name]["reason"] for name in ("headlines", "social"))
        details = {"parts": dict(composite.parts), **failures}
        raise MarketDataError(" ".join(dict.fromkeys(reasons)), details)
    answer = cast(Sentiment, {**metrics(context.view, instrument, basket), **failures})
    if talk.posts:
        answer["posts"] = [
            Post(text=p.text, posted_at=_time(p.posted_at), url=p.url, source=p.source)
            for p in talk.posts[:POSTS_SHOWN]
        ]
    return answer


@tool("news")
def get_information(
    context: ToolContext,
    query: Annotated[str, Field(min_length=1, max_length=500, description="A few keywords")],
    limit: Limit = 8,
    days: Days = 90,
) -> Information:
    """Search the stored, dated headlines and, on a live clock only, the web."""
    from glassdesk.market.headline_search import search_headlines

    view = context.view
    articles, absence = [], ""
    try:
        articles = search_headlines(view, query, days)
    except MarketDataError as error:
        if view.clock.pinned:
            raise
        absence = error.message
    answer = cast(Information, {**stamp(view), **_listed(articles, limit, view.now())})
    if not view.clock.pinned:
        try:
            answer["web"] = _pages(view.look_up(Need.SEARCH, one_line(query)))[:limit]
        except MarketDataError as error:
            if absence:
                raise MarketDataError(f"{absence} {error.message}") from error
            answer["web_reason"] = error.message
    answer["as_of"] = stamp(view)["as_of"]  # after what was just fetched
    return answer


def _failures(context: ToolContext, symbol: str, *needs: Need) -> Gathered:
    reasons = context.view.source_failures(symbol, *needs)
    return {"source_failures": reasons} if reasons else {}


def _pages(found: "KnownSnapshot") -> list[Page]:
    origin = {"fetched_at": _time(found.known_at), "source": found.source}
    return [cast(Page, item | origin) for item in found.payload["items"]]


def _feed_items(found: "KnownSnapshot") -> list["KnownArticle"]:
    from glassdesk.market.known import KnownArticle

    return [
        KnownArticle(
            item["title"],
            item["summary"],
            item["publisher"],
            item["url"],
            min(datetime.fromisoformat(item["published_at"]), found.known_at),
            found.source,
        )
        for item in found.payload["items"]
    ]


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def _listed(articles: Sequence["KnownArticle"], limit: int, now: datetime) -> Articles:
    from glassdesk.market.headlines import article_entry, in_zone_of

    entries = [cast(Article, article_entry(each)) for each in in_zone_of(now, articles[:limit])]
    return {"found": len(articles), "articles": entries}
