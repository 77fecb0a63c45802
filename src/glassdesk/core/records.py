"""What files and vendors deliver. `market.ingest` decides when each record became known."""

from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from typing import Any, NamedTuple

DAILY = "1d"
TIMEFRAME_SECONDS = {"1m": 60, "5m": 300, "15m": 900, "30m": 1800, "1h": 3600}
TIMEFRAMES = (DAILY, *TIMEFRAME_SECONDS)


class Basis(StrEnum):
    TRADED = "traded"
    SPLIT_ADJUSTED = "split-adjusted"
    ADJUSTED = "adjusted"  # for splits and dividends


class Bar(NamedTuple):
    """`time` is a daily bar's date, or an intraday bar's start with a zone.

    A bar that has not ended has only its open.
    """

    time: date | datetime
    open: float | None
    high: float | None
    low: float | None
    close: float | None
    volume: float | None


@dataclass
class PriceSeries:
    symbol: str
    bars: list[Bar]
    basis: Basis
    timeframe: str = DAILY
    basis_assumed: bool = False  # a guess, which the jump at a known split may correct


class Split(NamedTuple):
    symbol: str
    ex_date: date
    ratio: float  # new shares for each old one


class Dividend(NamedTuple):
    symbol: str
    ex_date: date
    amount: float  # per share as it trades from the ex-date, not adjusted for later splits


class Listing(NamedTuple):
    symbol: str
    name: str | None = None
    exchange: str | None = None
    currency: str | None = None
    industry: str | None = None
    filer: str | None = None
    other_names: tuple[str, ...] = ()


NASDAQ_100 = "^NDX"


class IndexList(NamedTuple):
    symbol: str  # of the index
    since: date
    members: tuple[str, ...]
    announced: bool = True  # before it took effect; if not, it counts from that day's end


class FilingFact(NamedTuple):
    filer: str
    tag: str  # with its taxonomy: "us-gaap:Revenues"
    unit: str
    start: date | None  # None for a balance
    end: date
    value: float
    accession: str
    form: str
    filed: date
    known_at: datetime | None = None  # where the filing date is unknown: when it was fetched


UNDATED_STATEMENTS = "undated statements"  # the form of such facts


class Filing(NamedTuple):
    filer: str
    accession: str
    form: str
    filed: date
    period_end: date | None = None
    items: str = ""  # an 8-K's item numbers: "2.02,9.01"
    document: str = ""


class Observation(NamedTuple):
    series_id: str
    period: date  # the period's first day, as FRED dates it
    value: float | None  # None where a vintage withdrew the value
    vintage: date | None = None  # the day this value was published, if known


class Article(NamedTuple):
    symbol: str  # "" for general market news
    title: str
    published_at: datetime | date  # a bare date counts from the end of that day
    publisher: str = ""
    url: str = ""
    summary: str = ""


class Snapshot(NamedTuple):
    """Something that describes only the moment it was fetched, such as a profile or a quote."""

    symbol: str
    kind: str
    known_at: datetime
    payload: dict[str, Any]


PROFILE = "profile"  # payload, each optional: description, sector, industry, country, website, …
HOLDERS, PRODUCTS = "holders", "products"  # payloads: see market/baskets/company.py
BOARD_LOT = "board lot"  # payload: shares
QUOTE = "quote"  # payload: price, time (ISO 8601) and optionally high, low, volume
REDDIT_POSTS, X_POSTS = "Reddit sample", "X sample"  # payload: posts, of text, posted_at and url
MENTIONS = "mention count"  # payload: periods, of day, mentions and score
SOCIAL_DAYS = 7  # how far back these three reach
# Families of filed documents, of which a day may bring several. Each has the kind "family:id".
ANNUAL_REPORT, INSIDER_FILING, FUND_POSITION = "annual report", "insider filing", "13F position"
DOCUMENT_FAMILIES = (ANNUAL_REPORT, INSIDER_FILING, FUND_POSITION)


@dataclass
class Batch:
    """Everything read from one file or one fetch."""

    source: str
    prices: list[PriceSeries] = field(default_factory=list)
    splits: list[Split] = field(default_factory=list)
    dividends: list[Dividend] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    index_lists: list[IndexList] = field(default_factory=list)
    filing_facts: list[FilingFact] = field(default_factory=list)
    filings: list[Filing] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)
    articles: list[Article] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was assumed or skipped
