"""Alpha Vantage: US prices as traded, and news by date. Its errors arrive as HTTP 200."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import CRYPTO, US
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS, Bar, Batch, Dividend, Split
from glassdesk.core.sourcing import Need, Request
from glassdesk.core.symbols import market_of
from glassdesk.sources import alphavantage_payloads as payloads
from glassdesk.sources import us_bars
from glassdesk.sources.headlines import dated_batch, news_window
from glassdesk.sources.http import Limits
from glassdesk.sources.keyed import OneKeySource
from glassdesk.sources.shapes import expecting, listed, positive

LIMITS = Limits(interval=1.1, max_bytes=32_000_000)
HEADLINES = 200
_COMPACT_REACH = timedelta(days=100)  # well inside the 100 sessions that a free key gets
_FIELDS = ("open", "high", "low", "close", "volume")
# Notices of a quota mention the premium plans too, so this is looked for first.
_THROTTLED = re.compile(r"rate limit|call frequency|requests? per (second|minute|day)", re.I)

Query = dict[str, str | int]


class _PremiumOnly(MarketDataError):
    pass


class AlphaVantage(OneKeySource):
    name = "Alpha Vantage"
    host, prefix = "https://www.alphavantage.co", "/query"
    url_setting, key_setting = "ALPHAVANTAGE_BASE_URL", "ALPHAVANTAGE_API_KEY"
    limits = LIMITS
    _free_key = False  # until the vendor has said so

    def offers(self, request: Request) -> bool:
        if request.need is Need.NEWS and (not request.key or market_of(request.key) is CRYPTO):
            return True
        return request.need in (Need.PRICES, Need.NEWS) and us_bars.is_us_stock(request.key)

    def window(self, request: Request) -> str:
        if request.need is Need.NEWS:
            return str(request.clock.today())
        if request.timeframe != DAILY:
            return f"{request.clock.today():%Y-%m}"
        return "" if utc_now() - request.clock.now() < _COMPACT_REACH else "older"

    def fetch(self, request: Request) -> Batch:
        with expecting(f"the {request.need} asked for", f"The reply of {self.name}"):
            if request.need is Need.NEWS:
                return self._news(request)
            series = us_bars.traded_series(request.key, request.timeframe, self._bars(request))
        if not series.bars:
            raise MarketDataError(f"{self.name} has no prices for {request.key}.")
        if request.timeframe == DAILY and series.bars[0].time > request.clock.today():
            limit = " A free key gets only the latest 100 days." if self._free_key else ""
            raise MarketDataError(f"{self.name} has no prices for {request.key} that old.{limit}")
        batch = Batch(self.name, prices=[series])
        us_bars.add_actions(batch, partial(self._actions, request.key))
        return batch

    def _bars(self, request: Request) -> Iterator[Bar]:
        document = self._series(request)
        meta, found = payloads.unnumbered(document[payloads.META]), payloads.bars_in(document)
        if found is None or found[0] != us_bars.asked_as(request.timeframe):
            raise ValueError("the series is missing")
        if _ticker(str(meta["symbol"]).upper()) != _ticker(request.key):
            raise ValueError(f"it is about {meta['symbol']}")
        unfinished = payloads.unfinished_day(meta, request.timeframe)
        for stamp, numbered in found[1].items():
            start = datetime.fromisoformat(stamp).replace(tzinfo=US.zone)
            fields = payloads.unnumbered(numbered)
            time = start.date() if request.timeframe == DAILY else start
            bar = us_bars.bar(time, (fields[name] for name in _FIELDS))
            yield us_bars.opened(bar) if stamp == unfinished else bar

    def _series(self, request: Request) -> Any:
        what = f"prices for {request.key}"
        query: Query = {"symbol": _ticker(request.key), "outputsize": "full"}
        if request.timeframe != DAILY:
            minutes = TIMEFRAME_SECONDS[us_bars.asked_as(request.timeframe)] // 60
            query |= {"interval": f"{minutes}min", "adjusted": "false", "extended_hours": "false"}
            query |= {"month": self.window(request)} if request.clock.pinned else {}
            return self._ask("TIME_SERIES_INTRADAY", query, f"intraday {what}")
        if not self._free_key:
            try:
                return self._ask("TIME_SERIES_DAILY", query, what)
            except _PremiumOnly:
                self._free_key = True
        return self._ask("TIME_SERIES_DAILY", query | {"outputsize": "compact"}, what)

    def _actions(self, symbol: str, batch: Batch) -> None:
        splits = self._events("SPLITS", symbol, "effective_date", "split_factor")
        batch.splits += [Split(symbol, *event) for event in splits]
        dividends = self._events("DIVIDENDS", symbol, "ex_dividend_date", "amount")
        batch.dividends += [Dividend(symbol, *event) for event in dividends]

    def _events(self, kind: str, symbol: str, day: str, value: str) -> list[tuple[date, float]]:
        what, today = f"{kind.lower()} of {symbol}", US.day_of(utc_now())
        with expecting(f"the {what}", f"The reply of {self.name}"):
            rows = listed(self._ask(kind, {"symbol": _ticker(symbol)}, what)["data"])
            return [
                (date.fromisoformat(row[day]), positive(row[value]))
                for row in rows
                if row[day] <= str(today) and float(row[value])
            ]

    def _news(self, request: Request) -> Batch:
        symbol, (first, last) = request.key, news_window(request)
        query: Query = {
            **({"tickers": _ticker(symbol)} if symbol else {"topics": "financial_markets"}),
            "time_from": f"{first:%Y%m%d}T0000",
            "time_to": f"{last:%Y%m%d}T2359",
            "sort": "LATEST",
            "limit": HEADLINES,
        }
        feed = listed(self._ask("NEWS_SENTIMENT", query, "headlines")["feed"])
        return dated_batch(self.name, symbol, (payloads.article(symbol, item) for item in feed))

    def _ask(self, function: str, query: Query, what: str) -> Any:
        vendor = self._vendor
        key = self._key()
        reply = vendor.get(self._url, {"function": function, **query, "apikey": key})
        document = vendor.read(reply, what)
        if document == {}:
            raise MarketDataError(f"{self.name} has no {what}.")
        notice = next(filter(None, map(document.get, payloads.NOTICES)), None)
        if notice is None:
            return document
        if _THROTTLED.search(notice):
            raise vendor.rest(
                f"The quota of {self.name} is used up (a free key has 25 requests a day, one a "
                "second). Try again later."
            )
        if re.search(r"apikey is invalid|demo\W* API key", notice, re.I):
            raise vendor.refused_key()
        if "premium" in notice.lower():
            raise _PremiumOnly(f"{self.name} gives the {what} only to a premium key.")
        raise MarketDataError(f"{self.name} refused the {what}: {vendor.quoted(notice)}.")


def _ticker(symbol: str) -> str:
    if market_of(symbol) is CRYPTO:
        return f"CRYPTO:{symbol.partition('-')[0]}"
    return symbol.replace(".", "-")
