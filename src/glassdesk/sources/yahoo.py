"""Yahoo Finance, through yfinance: prices, quotes, profiles, holders, headlines and search."""

import threading
from datetime import timedelta
from pathlib import Path
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import DAILY, Batch
from glassdesk.core.sourcing import Need, Request
from glassdesk.core.symbols import try_symbol
from glassdesk.sources import yahoo_payloads as payloads
from glassdesk.sources import yahoo_summary as summary
from glassdesk.sources.headlines import within_reach
from glassdesk.sources.http import Limits, Vendor
from glassdesk.sources.network import Network
from glassdesk.sources.shapes import expecting
from glassdesk.sources.yahoo_statements import fetch_statements
from glassdesk.sources.yahoo_symbols import to_yahoo

LIMITS = Limits(interval=0.2, max_bytes=32_000_000)
HEADLINES = 40
_SUMMARY_URL = "https://query2.finance.yahoo.com/v10/finance/quoteSummary"
_INTRADAY_DAYS = {"1m": 8, "5m": 60, "15m": 60, "30m": 60, "1h": 730}
_WANTED = {
    Need.LISTINGS: "listing",
    Need.PRICES: "prices",
    Need.QUOTE: "quote",
    Need.PROFILE: "profile",
    Need.FINANCIALS: "statements",
    Need.HOLDERS: "holders",
    Need.NEWS: "dated headlines",
}


class Yahoo:
    name = payloads.SOURCE

    def __init__(
        self,
        network: Network,
        cache_folder: Path,
        base_url: str | None = None,
        limits: Limits = LIMITS,
    ) -> None:
        self._base_url = base_url
        self._cache_folder = cache_folder
        self._vendor = Vendor(self.name, "YAHOO_BASE_URL", network, limits)
        self._lock = threading.Lock()
        self._session: Any = None

    def offers(self, request: Request) -> bool:
        if request.need not in _WANTED or to_yahoo(request.key) is None:
            return False
        if request.need is Need.HOLDERS:  # today's, without the days on which they became known
            return not request.clock.pinned
        if request.need is Need.FINANCIALS:
            return request.key.endswith(".HK") and not request.clock.pinned
        if request.need is Need.PRICES and request.timeframe != DAILY:
            reach = timedelta(days=_INTRADAY_DAYS.get(request.timeframe, 0))
            return utc_now() - request.clock.now() < reach
        return request.need is not Need.NEWS or within_reach(request.clock)

    def fetch(self, request: Request) -> Batch:
        # Before the import, which a machine without a network should not wait for.
        self._vendor.check_available(self._base_url or "https://query2.finance.yahoo.com")
        from yfinance import exceptions

        wanted = f"{_WANTED[request.need]} for {request.key}"
        nothing = MarketDataError(f"{self.name} has no {wanted}.")
        try:
            with expecting(f"the {wanted}", f"The reply of {self.name}"):
                batch = self._read(request)
        except exceptions.YFTickerMissingError as error:
            raise nothing from error
        except (exceptions.YFException, OSError) as error:
            # Their text may hold a URL with the session's crumb.
            status = getattr(getattr(error, "response", None), "status_code", None)
            if status == 404:
                raise nothing from None
            fault = f"HTTP {status}" if status else type(error).__name__
            raise MarketDataError(
                f"{self.name} did not give the {wanted} ({fault}). Try again later."
            ) from None
        found = batch.prices or batch.filing_facts or batch.snapshots or batch.articles
        if not (batch.listings if request.need is Need.LISTINGS else found):
            raise nothing
        return batch

    def _read(self, request: Request) -> Batch:
        import yfinance

        symbol, session, now = request.key, self._open_session(), utc_now()
        if request.need is Need.LISTINGS:
            is_symbol = try_symbol(request.key) == request.key
            text = to_yahoo(request.key) if is_symbol else request.key
            search = yfinance.Search(text, news_count=0, lists_count=0, session=session)
            return Batch(self.name, listings=payloads.search_results(search.quotes))
        if request.need is Need.HOLDERS:
            query = {"modules": summary.HOLDER_MODULES, "formatted": "false"}
            client = yfinance.data.YfData(session=session)
            reply = client.get_raw_json(f"{_SUMMARY_URL}/{to_yahoo(symbol)}", params=query)
            found = summary.holders(symbol, summary.modules_of(reply), utc_now())
            return Batch(self.name, snapshots=found)
        if request.need is Need.FINANCIALS:
            return fetch_statements(session, symbol)
        ticker = yfinance.Ticker(to_yahoo(symbol), session=session)
        if request.need is Need.NEWS:
            return Batch(self.name, articles=payloads.articles(symbol, ticker.get_news(HEADLINES)))
        if request.need is Need.PROFILE:
            info = ticker.get_info()
            snapshots = payloads.profile(symbol, info, utc_now())
            return Batch(self.name, listings=[payloads.listing(symbol, info)], snapshots=snapshots)
        if request.need is Need.QUOTE:
            ticker.history(period="5d", auto_adjust=False)
            meta = ticker.get_history_metadata()
            return Batch(self.name, snapshots=payloads.quote(symbol, meta, utc_now()))
        frame = ticker.history(period="max", interval=request.timeframe, auto_adjust=False)
        if frame.empty:
            return Batch(self.name)
        # A bar that ended while the reply was on its way may still be incomplete in it.
        batch = payloads.prices(
            symbol, request.timeframe, frame, ticker.get_history_metadata(), now
        )
        batch.snapshots = [quote._replace(known_at=utc_now()) for quote in batch.snapshots]
        return batch

    def _open_session(self) -> Any:
        from glassdesk.sources.yahoo_session import YahooSession

        with self._lock:
            if self._session is None:
                self._session = YahooSession(self._vendor, self._base_url, self._cache_folder)
            return self._session
