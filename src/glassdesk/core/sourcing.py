"""How the view asks for data that the store may lack, and how vendors answer."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from glassdesk.core.clock import Clock
from glassdesk.core.records import DAILY, Batch, Filing


class Need(StrEnum):
    LISTINGS = "listings"
    MARKET_LISTINGS = "market listings"  # the key is a market's code
    BOARD_LOT = "board lot"
    PRICES = "prices"  # with splits and dividends
    QUOTE = "quote"
    PROFILE = "profile"
    FINANCIALS = "financials"
    FILINGS = "filings"
    HOLDERS = "holders"
    PRODUCTS = "products"
    DOCUMENT = "document"  # one filing's main document
    NEWS = "news"
    MACRO = "macro"
    SOCIAL = "social sentiment"
    SEARCH = "web search"  # the key is the query
    FEED = "feed"  # the key is its URL


# The kinds of Snapshot that answer these needs. They have no symbol; the payload has key and items.
LOOKUP_KINDS = {Need.SEARCH: "web lookup", Need.FEED: "feed lookup"}


@dataclass(frozen=True)
class Request:
    need: Need
    key: str  # a symbol, a macro series id, a name to look up, or "" for general news
    clock: Clock
    filer: str | None = None
    timeframe: str = DAILY
    name: str | None = None  # the company's, for vendors that search by words
    filing: Filing | None = None  # the one whose document is wanted


class Source(Protocol):
    """One whose answer depends on the clock also has `window(request) -> str`, to name the span."""

    @property
    def name(self) -> str: ...

    def offers(self, request: Request) -> bool: ...

    def fetch(self, request: Request) -> Batch:
        """Raises MarketDataError with the cause. An empty reply is a failure too."""


class Feed(Protocol):
    def refresh(self, request: Request) -> str | None:
        """Bring the store up to date for `request`. Returns why that failed, if it did."""

    def failures(self, request: Request) -> list[str]:
        """Why each source that is set up failed `request` just now, even if another served."""
