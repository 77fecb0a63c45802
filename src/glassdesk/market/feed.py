"""Fetches what a read needs into the store, once."""

import logging
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import DataConflict, MarketDataError
from glassdesk.core.markets import CN, HK, US
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS
from glassdesk.core.secrets import redact
from glassdesk.core.sourcing import Need, Request, Source
from glassdesk.core.symbols import market_of
from glassdesk.market.fetch_log import Failure, Fetch, FetchLog
from glassdesk.market.ingest import ingest_batch
from glassdesk.market.price_writer import Policy
from glassdesk.market.view import FICTIONAL_PROPERTY, MarketView
from glassdesk.sources.failures import NeedsSetting, NoKey, Unreachable
from glassdesk.store.database import Store

LIFETIMES = {
    Need.LISTINGS: timedelta(days=7),
    Need.MARKET_LISTINGS: timedelta(days=7),
    Need.BOARD_LOT: timedelta(days=1),
    Need.PRICES: timedelta(minutes=15),
    Need.QUOTE: timedelta(seconds=30),
    Need.PROFILE: timedelta(days=7),
    Need.FINANCIALS: timedelta(hours=6),
    Need.FILINGS: timedelta(hours=6),
    Need.HOLDERS: timedelta(days=1),
    Need.PRODUCTS: timedelta(days=1),
    Need.DOCUMENT: timedelta.max,  # a filing never changes
    Need.NEWS: timedelta(minutes=15),
    Need.MACRO: timedelta(hours=6),
    Need.SOCIAL: timedelta(hours=1),
    Need.SEARCH: timedelta(minutes=15),
    Need.FEED: timedelta(minutes=15),
}
_GATHERED = (Need.NEWS, Need.SOCIAL)  # from every source, where other needs take the first
_LIVE_ONLY = (Need.QUOTE, Need.PROFILE, Need.SOCIAL, Need.SEARCH, Need.FEED)
WITHOUT_VENDORS = "Add files with `glassdesk data import`, or try `glassdesk demo`."
_OFFLINE = f"GLASSDESK_OFFLINE is on, so no vendor was asked. {WITHOUT_VENDORS}"
_FICTIONAL = "This is the fictional demo market, so no vendor was asked."
_ONLY_TODAY = "Vendors give only today's, which would not have been known then."
_NO_SEC_FILER = "The SEC lists no filer with this symbol."
_NO_SOURCE = {
    Need.FINANCIALS: _NO_SEC_FILER,
    Need.FILINGS: _NO_SEC_FILER,
    Need.NEWS: "No live feed covers this, as they carry only the latest headlines.",
}

Plan = list[tuple[Source, Fetch]]
log = logging.getLogger(__name__)


class LiveFeed:
    """Safe across threads: those that want the same thing wait for the one that fetches it."""

    def __init__(self, store: Store, sources: Sequence[Source], *, offline: bool = False) -> None:
        self._store = store
        self._sources = sources
        self._offline = offline
        self._log = FetchLog(store)
        self._fictional = store.get_property(FICTIONAL_PROPERTY) is not None
        self._lock = threading.Lock()
        self._fetching: defaultdict[Fetch, threading.Lock] = defaultdict(threading.Lock)

    def refresh(self, request: Request) -> str | None:
        if self._fictional:
            return _FICTIONAL
        if self._offline:
            return _OFFLINE
        if request.clock.pinned and request.need in _LIVE_ONLY:
            return _ONLY_TODAY
        if request.need in (Need.FINANCIALS, Need.FILINGS) and request.filer is None:
            if market_of(request.key) is US and (
                failure := self.refresh(Request(Need.LISTINGS, "", request.clock))
            ):
                return failure
            listed = MarketView(self._store, request.clock).instrument(request.key)
            request = replace(request, filer=listed.filer)
        plan = self._plan(request)
        if not plan:
            if request.need is Need.FINANCIALS and market_of(request.key) is HK:
                return _ONLY_TODAY
            cause = _NO_SOURCE.get(request.need, "No live source covers this.")
            if cause == _NO_SEC_FILER and market_of(request.key) in (CN, HK):
                cause = "No live source covers this."
            return f"{cause} Add files with `glassdesk data import`."
        for rivals in [[step] for step in plan] if request.need in _GATHERED else [plan]:
            self._fetch_once(request, rivals)
        return self._outcome(request, plan)

    def failures(self, request: Request) -> list[str]:
        if request.clock.pinned and request.need in _LIVE_ONLY:
            return []
        unserved = (step for step in self._plan(request) if not self._is_fresh(request, [step]))
        found = (self._log.recent_failure(fetch) for _, fetch in unserved)
        return [failure.reason for failure in found if failure and not failure.no_key]

    def _plan(self, request: Request) -> Plan:
        need, scope = request.need.value, _scope(request)
        return [
            (source, Fetch(source.name, need, scope + _window(source, request)))
            for source in self._sources
            if source.offers(request)
        ]

    def _fetch_once(self, request: Request, plan: Plan) -> None:
        if self._is_fresh(request, plan) or all(self._log.recent_failure(f) for _, f in plan):
            return
        if request.need in _GATHERED and request.key:
            listed = MarketView(self._store, request.clock).instrument(request.key)
            request = replace(request, name=listed.name)
        with self._lock:
            fetching = self._fetching[plan[0][1]]
        with fetching:
            self._fetch_first(request, plan)

    def _fetch_first(self, request: Request, plan: Plan) -> None:
        # The demo may have been set up since this feed was made.
        self._fictional = self._store.get_property(FICTIONAL_PROPERTY) is not None
        for _, fetch in plan:
            self._log.reload(fetch)
        if self._fictional or self._is_fresh(request, plan):
            return
        for source, fetch in plan:
            if self._log.recent_failure(fetch) is None and self._fetch(source, fetch, request):
                return

    def _fetch(self, source: Source, fetch: Fetch, request: Request) -> bool:
        started = utc_now()
        try:
            batch = source.fetch(request)
            with self._store.write() as connection:
                ingest_batch(connection, batch, Policy(from_vendor=True))
                self._log.write_success(connection, fetch, started)
        except DataConflict:
            # No date: it may lie after the clock of whoever reads this.
            reason = f"Prices from {source.name} contradict the imported ones and were not stored."
            self._log.note_failure(fetch, Failure(utc_now(), reason), share=True)
            return False
        except MarketDataError as error:
            unreachable, no_key = isinstance(error, Unreachable), isinstance(error, NoKey)
            failure = Failure(utc_now(), redact(error.message), unreachable, no_key)
            log.info("%s", failure.reason)
            ours_to_fix = isinstance(error, Unreachable | NeedsSetting)
            self._log.note_failure(fetch, failure, share=not ours_to_fix)
            return False
        self._log.reload(fetch)
        return True

    def _is_fresh(self, request: Request, plan: Plan) -> bool:
        times = (self._log.last_success(fetch) for _, fetch in plan)
        return any(at is not None and _still_serves(at, request) for at in times)

    def _outcome(self, request: Request, plan: Plan) -> str | None:
        if self._fictional:
            return _FICTIONAL
        if self._is_fresh(request, plan):
            return None
        failures = [found for _, fetch in plan if (found := self._log.recent_failure(fetch))]
        reasons = [failure.reason for failure in failures]
        if any(failure.unreachable for failure in failures):
            reasons.append(f"Check the network. {WITHOUT_VENDORS}")
        elif failures and request.need is Need.NEWS:
            reasons.append("Files can be added with `glassdesk data import`.")
        return " ".join(reasons) or None


def _scope(request: Request) -> str:
    """What one fetch covers. Filings and macro vintages are fetched around the clock's year."""
    if request.filing:
        return request.filing.accession
    key = request.filer or request.key
    if request.need in (Need.FILINGS, Need.MACRO):
        return f"{key} {request.clock.today().year}"
    return key if request.timeframe == DAILY else f"{key} {request.timeframe}"


def _window(source: Source, request: Request) -> str:
    span = source.window(request) if hasattr(source, "window") else ""
    return f" {span}" if span else ""


def _still_serves(fetched_at: datetime, request: Request) -> bool:
    """Age is counted up to the clock, so a fetch made after a pinned clock serves it for good."""
    lifetime = LIFETIMES[request.need]
    if request.need in (Need.LISTINGS, Need.MARKET_LISTINGS):  # undated, so they age in real time
        return utc_now() - fetched_at < lifetime
    market = US if request.need is Need.MACRO or not request.key else market_of(request.key)
    now = request.clock.now(market)
    if request.need is Need.PRICES:
        if any(
            fetched_at < market.at(now.date(), bell) <= now
            for bell in (market.opens, market.closes)
        ):
            return False
        if bar_seconds := TIMEFRAME_SECONDS.get(request.timeframe):
            lifetime = min(lifetime, timedelta(seconds=bar_seconds))
    return now - fetched_at < lifetime
