"""The live sources, in the order in which they are tried."""

from collections.abc import Callable
from pathlib import Path

from glassdesk.core.sourcing import Source
from glassdesk.sources.fred import Fred
from glassdesk.sources.network import Network
from glassdesk.sources.rss import MarketWatchRss, YahooRss
from glassdesk.sources.sec import Sec
from glassdesk.sources.yahoo import Yahoo


def live_sources(setting: Callable[[str], str | None], cache_folder: Path) -> list[Source]:
    def base_url(*services: str) -> str | None:
        urls = (setting(f"{service}_BASE_URL") for service in services)
        return next((url.rstrip("/") for url in urls if url), None)

    network = Network()
    return [
        Sec(network, base_url("SEC"), setting("SEC_USER_AGENT")),
        Yahoo(network, cache_folder / "yfinance", base_url("YAHOO")),
        YahooRss(network, base_url("YAHOO_RSS", "RSS", "YAHOO")),
        MarketWatchRss(network, base_url("MARKETWATCH", "RSS")),
        Fred(network, base_url("FRED"), setting("FRED_API_KEY")),
    ]
