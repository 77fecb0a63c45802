"""The only way to read the market. It returns nothing known after its clock."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import groupby
from typing import Any, TypeVar

from sqlalchemy import Table, bindparam, false, func, or_, select

from glassdesk.core.clock import Clock, to_micros
from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.instruments import Instrument
from glassdesk.core.markets import US, Market
from glassdesk.core.records import DAILY, PROFILE, QUOTE, Filing
from glassdesk.core.secrets import redact
from glassdesk.core.sourcing import LOOKUP_KINDS, Feed, Need, Request
from glassdesk.core.symbols import canonical_symbol, currency_of, market_of
from glassdesk.market.directory import Directory
from glassdesk.market.history import Adjust, History, Quote, UnfinishedBar
from glassdesk.market.known import (
    KnownArticle,
    KnownFact,
    KnownFiling,
    KnownIndexList,
    KnownObservation,
    KnownSnapshot,
)
from glassdesk.market.price_reader import CorporateAction, PriceReader
from glassdesk.store import market_tables as tables
from glassdesk.store.database import AnyRow, AnySelect, Store

# Store properties that the demo market sets.
FICTIONAL_PROPERTY = "fictional"
BENCHMARK_PROPERTY = "benchmark"
DATA_VERSION_PROPERTY = "data_version"

_LISTING = select(tables.listings).where(tables.listings.c.symbol == bindparam("symbol"))

Record = TypeVar("Record", KnownArticle, KnownFact, KnownFiling, KnownObservation, KnownSnapshot)


class MarketView:
    """A read that finds nothing raises MarketDataError with the reason; none returns empty.

    The reason never depends on what lies after the clock.
    """

    def __init__(self, store: Store, clock: Clock, feed: Feed | None = None) -> None:
        self._store = store
        self._clock = clock
        self._feed = feed

    @property
    def clock(self) -> Clock:
        return self._clock

    @cached_property
    def fictional(self) -> bool:
        return self._store.get_property(FICTIONAL_PROPERTY) is not None

    def data_version(self) -> str | None:
        """Changes whenever market data is stored, so that a cache knows when to let go."""
        return self._store.get_property(DATA_VERSION_PROPERTY)

    def now(self, symbol: str = "") -> datetime:
        return self._clock.now(market_of(symbol) if symbol else US)

    def fixed(self, market: Market) -> "MarketView":
        """A pinned view, held at the instant that its clock shows in `market`. Live stays live."""
        if not self._clock.pinned:
            return self
        return MarketView(self._store, self._clock.fixed(market), self._feed)

    def refresh(self, need: Need, key: str, timeframe: str = DAILY) -> str | None:
        """Fetch what the store lacks. Reads do this themselves. Returns why it failed."""
        if self._feed is None:
            return None
        filer = self._filer(key) if need in (Need.FINANCIALS, Need.FILINGS) else None
        return self._feed.refresh(Request(need, key, self._clock, filer, timeframe))

    def source_failures(self, symbol: str, *needs: Need) -> list[str]:
        """After a read of headlines or posts: why some source added nothing to it."""
        if self._feed is None:
            return []
        requests = (Request(need, symbol, self._clock) for need in needs)
        return list(dict.fromkeys(why for one in requests for why in self._feed.failures(one)))

    def instrument(self, symbol: str) -> Instrument:
        """From the listings, which are undated. An unlisted symbol has no name."""
        symbol = canonical_symbol(symbol)
        rows = self._rows(_LISTING, symbol=symbol)
        listed = rows[0]._asdict() if rows else {}
        return Instrument(
            symbol,
            name=listed.get("name"),
            exchange=listed.get("exchange"),
            currency=listed.get("currency") or currency_of(symbol) or None,
            industry=listed.get("industry"),
            filer=listed.get("filer"),
            fictional=self.fictional,
        )

    def names(self, symbol: str) -> list[str]:
        """Every name that the listings give this symbol. Like them, the names are undated."""
        table = tables.company_names
        rows = self._rows(select(table).where(table.c.symbol == canonical_symbol(symbol)))
        return sorted(row.name for row in rows)

    @contextmanager
    def directory(self) -> Iterator[Directory]:
        """For finding companies by symbol or name."""
        with self._store.read() as connection:
            yield Directory(connection, self.now)

    def benchmarks(self, symbol: str) -> tuple[str, ...]:
        """Symbols that can stand for this one's market, best first."""
        chosen = self._store.get_property(BENCHMARK_PROPERTY)
        return (chosen,) if chosen else market_of(canonical_symbol(symbol)).benchmarks

    def history(
        self,
        symbol: str,
        timeframe: str = DAILY,
        *,
        limit: int | None = None,
        since: date | None = None,
        adjust: Adjust = "splits",
    ) -> History:
        symbol = canonical_symbol(symbol)
        failure = self.refresh(Need.PRICES, symbol, timeframe)
        with self._prices(symbol) as reader:
            history = reader.history(timeframe, limit, since, adjust)
        if history is None:
            kind = "prices" if timeframe == DAILY else f"{timeframe} bars"
            span = f" since {since}" if since else ""
            raise self._nothing(f"{kind} for {symbol}{span}", failure, symbol)
        return history

    def unfinished_bar(self, history: History) -> UnfinishedBar | None:
        """The bar after this history's last, if only its open is known."""
        with self._prices(history.symbol) as reader:
            return reader.unfinished_bar(history)

    def symbols(self, market: Market, timeframe: str = DAILY) -> list[str]:
        """The stored symbols of a market with a bar begun by the clock. There may be none."""
        series, bars = tables.price_series.c, tables.bars.c
        begun = select(bars.starts).where(
            bars.series_id == series.id, bars.starts <= to_micros(self._clock.now(market))
        )
        rows = self._rows(
            select(series.symbol).where(series.timeframe == timeframe, begun.exists())
        )
        return sorted({row.symbol for row in rows if market_of(row.symbol) is market})

    def index_list(self, index: str) -> KnownIndexList | None:
        """The members of an index at the clock, if any were imported."""
        table = tables.index_lists
        query = self._known(table, index).where(table.c.symbol == index)
        rows = self._rows(query.order_by(table.c.since.desc()).limit(1))
        return next((KnownIndexList(r.since, tuple(r.members), r.source) for r in rows), None)

    def quote(self, symbol: str) -> Quote:
        symbol = canonical_symbol(symbol)
        failure = self.refresh(Need.PRICES, symbol)
        if not self._clock.pinned:
            self.refresh(Need.QUOTE, symbol)
        streamed = self._streamed_quote(symbol)
        with self._prices(symbol) as reader:
            from_bars = reader.quote()
            if streamed and not (from_bars and _settles(from_bars, streamed)):
                return reader.after_splits(streamed)
        if from_bars is None:
            raise self._nothing(f"prices for {symbol}", failure, symbol)
        return from_bars

    def corporate_actions(self, symbol: str) -> list[CorporateAction]:
        """Splits and dividends that have taken effect, oldest first. There may be none.

        On one day the split comes first: a dividend is per share as it trades that day.
        """
        symbol = canonical_symbol(symbol)
        self.refresh(Need.PRICES, symbol)
        with self._prices(symbol) as reader:
            return reader.actions()

    def filing_facts(
        self, symbol: str, tags: Collection[str], reach: timedelta | None = None
    ) -> list[KnownFact]:
        """Every filed value of these tags, oldest filing first, restatements included.

        `reach` leaves out periods that ended longer than that before the newest filing.
        """
        symbol, table = canonical_symbol(symbol), tables.filing_facts
        failure = self.refresh(Need.FINANCIALS, symbol)
        query = self._known(table, symbol).where(
            table.c.filer == (self._filer(symbol) or symbol), table.c.tag.in_(list(tags))
        )
        if reach and (newest := self._rows(query.with_only_columns(func.max(table.c.filed)))[0][0]):
            query = query.where(table.c.period_end >= newest - reach)
        rows = self._rows(query.order_by(table.c.filed, *table.primary_key))
        if not rows:
            raise self._nothing(f"financial statements for {symbol}", failure, symbol)
        return _at_exchange((_known_fact(*row[1:]) for row in rows), symbol)

    def filings(
        self, symbol: str, forms: Collection[str] = (), limit: int = 20
    ) -> list[KnownFiling]:
        """Newest first."""
        symbol, table = canonical_symbol(symbol), tables.filings
        failure = self.refresh(Need.FILINGS, symbol)
        query = self._known(table, symbol).where(table.c.filer == (self._filer(symbol) or symbol))
        if forms:
            query = query.where(table.c.form.in_(list(forms)))
        rows = self._rows(query.order_by(table.c.filed.desc(), table.c.accession).limit(limit))
        if not rows:
            raise self._nothing(f"filings for {symbol}", failure, symbol)
        return _at_exchange((KnownFiling(*row[1:]) for row in rows), symbol)

    def macro(self, series_id: str, since: date = date.min) -> list[KnownObservation]:
        """One value a period, as it stood at the clock, oldest first."""
        table = tables.observations
        failure = self.refresh(Need.MACRO, series_id)
        rows = self._rows(
            self._known(table)
            .where(table.c.series_id == series_id, table.c.period >= since)
            .order_by(table.c.period, table.c.edition)
        )
        today = self._clock.today()
        chosen = (
            _as_it_stood(list(group), today) for _, group in groupby(rows, lambda r: r.period)
        )
        known = [
            KnownObservation(row.period, row.value, row.known_at, row.source, not row.is_vintage)
            for row in chosen
            if row.value is not None
        ]
        if not known:
            raise self._nothing(f"values of the series {series_id}", failure)
        return _at_exchange(known)

    def articles(self, symbol: str = "", days: int = 14, limit: int = 200) -> list[KnownArticle]:
        """Newest first. Without a symbol, general market news."""
        symbol, table = symbol and canonical_symbol(symbol), tables.articles
        failure = self.refresh(Need.NEWS, symbol)
        rows = self._rows(
            self._known(table, symbol)
            .where(table.c.symbol == symbol, table.c.known_at > self.now(symbol) - timedelta(days))
            .order_by(table.c.known_at.desc(), table.c.digest)
            .limit(limit)
        )
        if not rows:
            about = f"for {symbol}" if symbol else "on the market"
            raise self._nothing(f"headlines {about} from the last {days} days", failure, symbol)
        return _at_exchange((KnownArticle(*row[2:]) for row in rows), symbol)

    def search_articles(
        self, words: Collection[str], days: int, limit: int = 500
    ) -> list[KnownArticle]:
        """Stored headlines on any symbol that hold one of the words, newest first."""
        table = tables.articles
        text = table.c.title + " " + table.c.summary
        rows = self._rows(
            self._known(table)
            .where(table.c.known_at > self.now() - timedelta(days))
            .where(or_(false(), *(text.icontains(word, autoescape=True) for word in words)))
            .order_by(table.c.known_at.desc(), table.c.digest, table.c.symbol)
            .limit(limit)
        )
        if not rows:
            raise self._nothing(f"headlines with those words from the last {days} days", None)
        return _at_exchange(KnownArticle(*row[2:]) for row in rows)

    def look_up(self, need: Need, key: str) -> KnownSnapshot:
        """A web search or a feed by URL. No date on a page proves that its text is that old."""
        if self._clock.pinned:
            raise MarketDataError("The web shows today's text, so it is read on a live clock only.")
        if redact(key) != key:
            raise InvalidRequest("That holds one of your keys, so it was not sent.")
        table, failure = tables.snapshots, self.refresh(need, key)
        recent = self._known(table).where(
            table.c.symbol == "",
            table.c.kind == LOOKUP_KINDS[need],
            table.c.known_at > self.now() - timedelta(hours=1),
        )
        for row in self._rows(recent.order_by(table.c.known_at.desc())):
            if row.payload["key"] == key:
                return _at_exchange([KnownSnapshot(row.payload, row.known_at, row.source)])[0]
        raise MarketDataError(f"The web was not read. {failure or 'No source is connected.'}")

    def profile(self, symbol: str) -> KnownSnapshot:
        symbol = canonical_symbol(symbol)
        failure = self.refresh(Need.PROFILE, symbol)
        found = self._snapshot(symbol, PROFILE)
        if found is None:
            if self._clock.pinned:
                failure = "A profile describes the day it was fetched, and none is that old."
            raise self._nothing(f"company profile for {symbol}", failure, symbol)
        return found

    def snapshot(self, symbol: str, kind: str) -> KnownSnapshot | None:
        """The newest stored one. Nothing is fetched, and there may be none."""
        return self._snapshot(canonical_symbol(symbol), kind)

    def documents(self, symbol: str, family: str, days: int) -> list[KnownSnapshot]:
        """What was read from the filings of those days, newest first. There may be none."""
        symbol, table = canonical_symbol(symbol), tables.snapshots
        rows = self._rows(
            self._known(table, symbol)
            .where(table.c.symbol.in_({symbol, self._filer(symbol) or symbol}))
            .where(table.c.kind.startswith(f"{family}:"))
            .where(table.c.known_at > self.now(symbol) - timedelta(days))
            .order_by(table.c.known_at.desc(), table.c.kind)
        )
        # A document that came twice counts once, from the earlier time.
        once = {row.kind: KnownSnapshot(row.payload, row.known_at, row.source) for row in rows}
        return _at_exchange(sorted(once.values(), key=lambda one: one.known_at)[::-1], symbol)

    def fetch_document(self, symbol: str, filing: KnownFiling) -> str | None:
        """Fetch the document of one of `filings`, once. Returns why that failed."""
        filer = self._filer(symbol)
        if self._feed is None or filer is None:
            return None
        wanted = Filing(filer, *filing[:6])
        return self._feed.refresh(Request(Need.DOCUMENT, symbol, self._clock, filer, filing=wanted))

    def _snapshot(self, symbol: str, kind: str) -> KnownSnapshot | None:
        table = tables.snapshots
        rows = self._rows(
            self._known(table, symbol)
            .where(table.c.symbol == symbol, table.c.kind == kind)
            .order_by(table.c.known_at.desc())
            .limit(1)
        )
        found = (KnownSnapshot(row.payload, row.known_at, row.source) for row in rows)
        return _at_exchange(found, symbol)[0] if rows else None

    def _streamed_quote(self, symbol: str) -> Quote | None:
        found = self._snapshot(symbol, QUOTE)
        if found is None:
            return None
        time = min(datetime.fromisoformat(found.payload["time"]), found.known_at)
        time = time.astimezone(market_of(symbol).zone)
        extras = (found.payload.get(name) for name in ("high", "low", "volume"))
        price = found.payload["price"]
        return Quote(symbol, price, time, time.date(), "trade", found.source, *extras)

    def _known(self, table: Table, symbol: str = "") -> AnySelect:
        return select(table).where(table.c.known_at <= self.now(symbol))

    def _rows(self, query: AnySelect, **parameters: str) -> list[AnyRow]:
        with self._store.read() as connection:
            return list(connection.execute(query, parameters))

    @contextmanager
    def _prices(self, symbol: str) -> Iterator[PriceReader]:
        with self._store.read() as connection:
            yield PriceReader(connection, symbol, self.now(symbol))

    def _filer(self, symbol: str) -> str | None:
        return self.instrument(symbol).filer

    def _nothing(self, what: str, failure: str | None, symbol: str = "") -> MarketDataError:
        cause = failure or "Add some with `glassdesk data import`."
        return MarketDataError(
            f"No {what} as of {self.now(symbol).date()}. {cause}",
            {"symbol": symbol} if symbol else {},
        )


def _at_exchange(records: Iterable[Record], symbol: str = "") -> list[Record]:
    """In UTC, an evening's record would seem to come from the day after the clock."""
    zone = (market_of(symbol) if symbol else US).zone
    return [record._replace(known_at=record.known_at.astimezone(zone)) for record in records]


def _known_fact(
    tag: str, unit: str, end: date, days: int, accession: str, value: float, *filing: Any
) -> KnownFact:
    start = end - timedelta(days - 1) if days else None
    return KnownFact(tag, unit, start, end, value, accession, *filing)


def _settles(from_bars: Quote, streamed: Quote) -> bool:
    """A day's close outranks that day's last trade, which vendors stamp a moment later."""
    closed_that_day = from_bars.kind == "close" and from_bars.day == streamed.day
    return closed_that_day or from_bars.time >= streamed.time


def _as_it_stood(editions: list[AnyRow], today: date) -> AnyRow:
    """The newest vintage; failing that, the download made closest to the clock."""
    vintages = [row for row in editions if row.is_vintage]
    earlier = vintages or [row for row in editions if row.edition <= today]
    return earlier[-1] if earlier else editions[0]
