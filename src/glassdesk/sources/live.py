"""The live sources, in the order in which they are tried."""

from pathlib import Path

from glassdesk.core.errors import SettingsError
from glassdesk.core.sourcing import Need, Source
from glassdesk.core.text import one_line
from glassdesk.sources.akshare import Akshare
from glassdesk.sources.alpaca import Alpaca
from glassdesk.sources.alphavantage import AlphaVantage
from glassdesk.sources.finnhub import Finnhub
from glassdesk.sources.fred import Fred
from glassdesk.sources.installed import installed_providers
from glassdesk.sources.network import Network
from glassdesk.sources.newsapi import NewsApi
from glassdesk.sources.provider import Lookup, Provider, Setup
from glassdesk.sources.reddit import Reddit
from glassdesk.sources.rss import AnyFeed, MarketWatchRss, YahooRss
from glassdesk.sources.sec import Sec
from glassdesk.sources.tushare import Tushare
from glassdesk.sources.web_search import Jina, Tavily
from glassdesk.sources.x import X
from glassdesk.sources.yahoo import Yahoo

ORDER_SETTING = "GLASSDESK_SOURCES"

PROVIDERS = (
    Provider(
        "sec",
        "US financials, filings, products, insider trades",
        lambda s: Sec(s.network, s.base_url, s.setting("SEC_USER_AGENT")),
        trial=(Need.LISTINGS, ""),
        base_urls=("SEC_BASE_URL",),
        options=("SEC_USER_AGENT",),
    ),
    Provider(
        "tushare",
        "A-share prices, statements, holders; A-share and Hong Kong listings",
        lambda s: Tushare(s.network, s.base_url, s.key),
        trial=(Need.PRICES, "600036.SH"),
        base_urls=("TUSHARE_BASE_URL",),
        keys=(("TUSHARE_TOKEN",),),
        advice="Tokens are at tushare.pro. Most tables need 2,000 points.",
    ),
    Provider(
        "yahoo",
        "prices, quotes, profiles, holders, headlines",
        lambda s: Yahoo(s.network, s.cache_folder / "yfinance", s.base_url),
        trial=(Need.QUOTE, "AAPL"),
        base_urls=("YAHOO_BASE_URL",),
    ),
    Provider(
        "akshare",
        "A-share and Hong Kong prices and listings; A-share statements, holders",
        lambda _: Akshare(),
        trial=(Need.PRICES, "000300.SH"),
        package="akshare",
        advice="Install glassdesk with its `akshare` extra.",
    ),
    Provider(
        "yahoo-rss",
        "company headlines",
        lambda s: YahooRss(s.network, s.base_url),
        trial=(Need.NEWS, "AAPL"),
        base_urls=("YAHOO_RSS_BASE_URL", "RSS_BASE_URL", "YAHOO_BASE_URL"),
    ),
    Provider(
        "marketwatch",
        "market headlines",
        lambda s: MarketWatchRss(s.network, s.base_url),
        trial=(Need.NEWS, ""),
        base_urls=("MARKETWATCH_BASE_URL", "RSS_BASE_URL"),
    ),
    Provider(
        "fred",
        "macro series and the VIX",
        lambda s: Fred(s.network, s.base_url, s.key),
        trial=(Need.MACRO, "UNRATE"),
        base_urls=("FRED_BASE_URL",),
        keys=(("FRED_API_KEY",),),
        advice="The key is free at fred.stlouisfed.org.",
    ),
    Provider(
        "alpaca",
        "US prices and quotes",
        lambda s: Alpaca(
            s.network, s.base_url, s.key, s.keys[1], feed=s.setting("ALPACA_DATA_FEED")
        ),
        trial=(Need.QUOTE, "AAPL"),
        base_urls=("ALPACA_DATA_BASE_URL",),
        keys=(("ALPACA_API_KEY",), ("ALPACA_API_SECRET",)),
        options=("ALPACA_DATA_FEED",),
        advice="A paper account at alpaca.markets is free.",
    ),
    Provider(
        "alphavantage",
        "US prices, headlines by date",
        lambda s: AlphaVantage(s.network, s.base_url, s.key),
        trial=(Need.NEWS, "AAPL"),
        base_urls=("ALPHAVANTAGE_BASE_URL",),
        keys=(("ALPHAVANTAGE_API_KEY", "ALPHAADVANTAGE_API_KEY", "ALPHA_VANTAGE_API_KEY"),),
        advice="The key is free at alphavantage.co.",
    ),
    Provider(
        "finnhub",
        "US headlines by date, social mentions",
        lambda s: Finnhub(s.network, s.base_url, s.key),
        trial=(Need.NEWS, "AAPL"),
        base_urls=("FINNHUB_BASE_URL",),
        keys=(("FINNHUB_API_KEY",),),
        advice="The key is free at finnhub.io.",
    ),
    Provider(
        "newsapi",
        "headlines by date",
        lambda s: NewsApi(s.network, s.base_url, s.key),
        trial=(Need.NEWS, ""),
        base_urls=("NEWSAPI_BASE_URL",),
        keys=(("NEWSAPI_KEY", "NEWSAPI_API_KEY"),),
        advice="Get a key at newsapi.org.",
    ),
    Provider(
        "tavily",
        "web search",
        lambda s: Tavily(s.network, s.base_url, s.key),
        trial=(Need.SEARCH, "stock market"),
        base_urls=("TAVILY_BASE_URL",),
        keys=(("TAVILY_API_KEY",),),
        advice="Get a key at tavily.com.",
    ),
    Provider(
        "jina",
        "web search",
        lambda s: Jina(s.network, s.base_url, s.key),
        trial=(Need.SEARCH, "stock market"),
        base_urls=("JINA_BASE_URL",),
        keys=(("JINA_API_KEY",),),
        advice="Get a key at jina.ai.",
    ),
    Provider(
        "reddit",
        "social posts",
        lambda s: Reddit(
            s.network, s.base_url, s.key, s.keys[1], user_agent=s.setting("REDDIT_USER_AGENT")
        ),
        trial=(Need.SOCIAL, "AAPL"),
        base_urls=("REDDIT_BASE_URL",),
        keys=(("REDDIT_CLIENT_ID",), ("REDDIT_CLIENT_SECRET",)),
        options=("REDDIT_USER_AGENT",),
        advice="Reddit must approve your app first.",
    ),
    Provider(
        "x",
        "social posts",
        lambda s: X(s.network, s.base_url, s.key),
        trial=(Need.SOCIAL, "AAPL"),
        base_urls=("X_BASE_URL",),
        keys=(("X_BEARER_TOKEN", "TWITTER_BEARER_TOKEN"),),
        advice="X charges for each post read.",
    ),
    Provider("feed-url", "a public feed that a caller names", lambda _: AnyFeed(), trial=None),
)


def providers() -> list[Provider]:
    """Those of plug-ins come first: someone who installs a source wants it asked."""
    return [*installed_providers([provider.id for provider in PROVIDERS]), *PROVIDERS]


def live_sources(setting: Lookup, cache_folder: Path) -> list[Source]:
    network = Network()
    return [
        provider.build(Setup(provider, setting, network, cache_folder))
        for provider in in_order(setting(ORDER_SETTING))
    ]


def in_order(choice: str | None) -> list[Provider]:
    """Those named come first and the rest follow. A minus before a name leaves that one out."""
    by_id = {provider.id: provider for provider in providers()}
    words = (choice or "").lower().replace("_", "-").replace(",", " ").split()
    for word in words:
        if word.removeprefix("-") not in by_id:
            raise SettingsError(
                f"{ORDER_SETTING} names {one_line(word, 40)!r}, which is not a source. "
                f"Choose from {', '.join(by_id)}.",
                {"setting": ORDER_SETTING, "choices": list(by_id)},
            )
    names = dict.fromkeys([*words, *by_id])
    return [by_id[name] for name in names if name in by_id and f"-{name}" not in words]
