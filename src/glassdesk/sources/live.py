"""The live sources, in the order in which they are tried."""

from pathlib import Path

from glassdesk.core.errors import SettingsError
from glassdesk.core.sourcing import Need, Source
from glassdesk.core.text import one_line
from glassdesk.sources.fred import Fred
from glassdesk.sources.network import Network
from glassdesk.sources.provider import Lookup, Provider, Setup
from glassdesk.sources.rss import MarketWatchRss, YahooRss
from glassdesk.sources.sec import Sec
from glassdesk.sources.yahoo import Yahoo

ORDER_SETTING = "GLASSDESK_SOURCES"

PROVIDERS = (
    Provider(
        "sec",
        "US financials and filings",
        lambda s: Sec(s.network, s.base_url, s.setting("SEC_USER_AGENT")),
        trial=(Need.LISTINGS, ""),
        base_urls=("SEC_BASE_URL",),
        options=("SEC_USER_AGENT",),
    ),
    Provider(
        "yahoo",
        "prices, quotes, profiles, headlines",
        lambda s: Yahoo(s.network, s.cache_folder / "yfinance", s.base_url),
        trial=(Need.QUOTE, "AAPL"),
        base_urls=("YAHOO_BASE_URL",),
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
)


def live_sources(setting: Lookup, cache_folder: Path) -> list[Source]:
    network = Network()
    return [
        provider.build(Setup(provider, setting, network, cache_folder))
        for provider in in_order(setting(ORDER_SETTING))
    ]


def in_order(choice: str | None) -> list[Provider]:
    """Those named come first and the rest follow. A minus before a name leaves that one out."""
    by_id = {provider.id: provider for provider in PROVIDERS}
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
