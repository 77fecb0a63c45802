"""Alpaca's market data: US bars as traded, splits, dividends and the latest trade."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from glassdesk.core.addresses import exposes_keys
from glassdesk.core.clock import utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import US
from glassdesk.core.records import DAILY, QUOTE, Bar, Batch, Dividend, Snapshot, Split
from glassdesk.core.sourcing import Need, Request
from glassdesk.sources import us_bars
from glassdesk.sources.failures import NeedsSetting
from glassdesk.sources.http import Limits
from glassdesk.sources.keyed import KeyedVendor
from glassdesk.sources.network import Network
from glassdesk.sources.shapes import expecting, positive

LIMITS = Limits(interval=0.3)
MAX_PAGES = 100
FIRST_DAY = date(2016, 1, 1)
_URL_SETTING = "ALPACA_DATA_BASE_URL"
_TIMEFRAMES = {DAILY: "1Day", "1m": "1Min", "5m": "5Min", "15m": "15Min", "30m": "30Min"}
_DAYS_BEFORE_MONTH = {"1m": 7, "5m": 30, "15m": 60, "30m": 60, "1h": 120}

Query = dict[str, str | int]


class Alpaca:
    name = "Alpaca"

    def __init__(
        self,
        network: Network,
        base_url: str | None = None,
        key: str | None = None,
        secret: str | None = None,
        limits: Limits = LIMITS,
        *,
        feed: str | None = None,
    ) -> None:
        self._url = (base_url or "https://data.alpaca.markets").removesuffix("/v2")
        keys = {"ALPACA_API_KEY": key, "ALPACA_API_SECRET": secret}
        self._vendor = KeyedVendor(self.name, _URL_SETTING, network, limits, keys)
        self._feed: Query = {"feed": feed.lower()} if feed else {}

    def offers(self, request: Request) -> bool:
        return request.need in (Need.PRICES, Need.QUOTE) and us_bars.is_us_stock(request.key)

    def window(self, request: Request) -> str:
        intraday = request.need is Need.PRICES and request.timeframe != DAILY
        return f"{request.clock.today():%Y-%m}" if intraday else ""

    def fetch(self, request: Request) -> Batch:
        symbol = request.key
        with expecting(f"the {request.need} of {symbol}", f"The reply of {self.name}"):
            if request.need is Need.QUOTE:
                return Batch(self.name, snapshots=[self._latest_trade(symbol)])
            series = us_bars.traded_series(symbol, request.timeframe, self._bars(request))
        if not series.bars:
            raise MarketDataError(f"{self.name} has no prices for {symbol}.")
        batch = Batch(self.name, prices=[series])
        us_bars.add_actions(batch, partial(self._actions, symbol))
        return batch

    def closes_since(self, symbol: str, start: date) -> dict[date, float]:
        """On today's share basis, so they need no list of splits and are not for the store."""
        query: Query = {"symbols": symbol, "timeframe": "1Day", "start": str(start)}
        query |= {"adjustment": "split", **self._feed}
        with expecting(f"the closes of {symbol}", f"The reply of {self.name}"):
            return {
                _moment(row["t"]).date(): positive(row["c"])
                for page in self._pages("/v2/stocks/bars", query, f"closes of {symbol}")
                for row in (page["bars"] or {}).get(symbol, ())
            }

    def _latest_trade(self, symbol: str) -> Snapshot:
        query: Query = {"symbols": symbol, **self._feed}
        trades = self._get("/v2/stocks/trades/latest", query, f"quote for {symbol}")["trades"]
        if not (trade := (trades or {}).get(symbol)):
            raise MarketDataError(f"{self.name} has no quote for {symbol}.")
        payload = {"price": positive(trade["p"]), "time": _moment(trade["t"]).isoformat()}
        return Snapshot(symbol, QUOTE, utc_now(), payload)

    def _bars(self, request: Request) -> Iterator[Bar]:
        symbol, timeframe = request.key, request.timeframe
        query: Query = {
            "symbols": symbol,
            "timeframe": _TIMEFRAMES[us_bars.asked_as(timeframe)],
            "adjustment": "raw",
            "limit": 10_000,
            **_span(request),
            **self._feed,
        }
        for page in self._pages("/v2/stocks/bars", query, f"prices for {symbol}"):
            for row in (page["bars"] or {}).get(symbol, ()):
                start = _moment(row["t"])
                time = start.date() if timeframe == DAILY else start
                yield us_bars.bar(time, (row[name] for name in "ohlcv"))

    def _actions(self, symbol: str, batch: Batch) -> None:
        what, today = f"splits and dividends of {symbol}", US.day_of(utc_now())
        query: Query = {
            "symbols": symbol,
            "types": "forward_split,reverse_split,cash_dividend",
            "start": str(FIRST_DAY),
            "end": str(today + timedelta(90)),  # the range is of the days of payment
            "limit": 1000,
        }
        with expecting(f"the {what}", f"The reply of {self.name}"):
            pages = self._pages("/v1/corporate-actions", query, what)
            rows = [
                (kind, date.fromisoformat(row["ex_date"]), row)
                for page in pages
                for kind, listed in page["corporate_actions"].items()
                for row in listed
            ]
            paid: dict[date, float] = {}  # a special dividend may share the regular one's day
            splits = []
            for kind, day, row in rows:
                if day <= today and kind == "cash_dividends" and row["rate"]:
                    paid[day] = paid.get(day, 0) + positive(row["rate"])
                elif day <= today and kind.endswith("_splits"):
                    ratio = positive(row["new_rate"]) / positive(row["old_rate"])
                    splits.append(Split(symbol, day, ratio))
        batch.splits += splits
        batch.dividends += [Dividend(symbol, day, amount) for day, amount in paid.items()]

    def _pages(self, path: str, query: Query, what: str) -> Iterator[Any]:
        tokens: set[str] = set()
        while len(tokens) < MAX_PAGES:
            page = self._get(path, query, what)
            yield page
            if not (token := page.get("next_page_token")):
                return
            if token in tokens:
                break
            tokens.add(token)
            query = query | {"page_token": token}
        raise MarketDataError(f"{self.name} sent the {what} in pages that do not end.")

    def _get(self, path: str, query: Query, what: str) -> Any:
        key, secret = self._vendor.keys()
        if problem := exposes_keys(self._url, _URL_SETTING):  # the same keys can trade
            raise NeedsSetting(problem)
        headers = {"APCA-API-KEY-ID": key, "APCA-API-SECRET-KEY": secret}
        return self._vendor.read(self._vendor.get(self._url + path, query, headers), what)


def _span(request: Request) -> Query:
    """Without an end, Alpaca gives the latest bars that the plan allows."""
    if request.timeframe == DAILY:
        return {"start": str(FIRST_DAY)}
    month = request.clock.today().replace(day=1)
    following = US.at((month + timedelta(32)).replace(day=1))
    start: Query = {"start": str(month - timedelta(_DAYS_BEFORE_MONTH[request.timeframe]))}
    is_over = following < utc_now() - us_bars.DELAY
    return start | {"end": following.isoformat()} if is_over else start


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        raise ValueError(f"{text} has no zone")
    return moment.astimezone(US.zone)
