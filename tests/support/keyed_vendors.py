"""Replies of the vendors that need a key. Those not recorded have the documented shape."""

import json
from datetime import UTC, datetime, timedelta

from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.sourcing import Request
from tests.support.shared import shared
from tests.support.signals import real_bars
from tests.support.vendors import recorded

KEY = "k3y-that-must-stay-secret"
ALPACA_BARS, ALPACA_ACTIONS = "/v2/stocks/bars", "/v1/corporate-actions"
ALPACA_TRADE = "/v2/stocks/trades/latest"
FINNHUB_NEWS, FINNHUB_SOCIAL = "/api/v1/company-news", "/api/v1/stock/social-sentiment"
REDDIT_TOKEN = "/api/v1/access_token"
REDDIT_SEARCH = "/r/stocks+investing+wallstreetbets+StockMarket/search"
X_SEARCH = "/2/tweets/search/recent"
GRANT = {"access_token": "granted-token-0123", "expires_in": 86400}


def asking(need, key="AAPL", as_of=None, **more):
    return Request(need, key, Clock.parse(as_of), **more)


def hours_ago(hours):
    return utc_now().replace(microsecond=0) - timedelta(hours=hours)


def alphavantage(name):
    return recorded(f"responses/alphavantage/{name}.json")


def by_function(**replies):
    """Alpha Vantage has one path. A reply may be a function of the query."""

    def answer(call):
        reply = replies.get(call.query["function"], {"data": []})
        return reply(call.query) if callable(reply) else reply

    return answer


def alphavantage_daily(bars, symbol="AAPL", refreshed=None):
    names = ("1. open", "2. high", "3. low", "4. close", "5. volume")
    series = {str(bar.time): dict(zip(names, map(str, bar[1:]), strict=True)) for bar in bars[::-1]}
    meta = {"2. Symbol": symbol, "3. Last Refreshed": refreshed or str(bars[-1].time)}
    return {"Meta Data": meta, "Time Series (Daily)": series}


def alpaca_bars(bars, page_size=10_000, symbol="AAPL"):
    def stamp(time):
        return time.isoformat() if isinstance(time, datetime) else f"{time}T05:00:00Z"

    rows = [{"t": stamp(bar.time), **dict(zip("ohlcv", bar[1:], strict=True))} for bar in bars]

    def answer(call):
        end = int(call.query.get("page_token", 0)) + page_size
        token = str(end) if end < len(rows) else None
        return {"bars": {symbol: rows[end - page_size : end]}, "next_page_token": token}

    return answer


def apple_bars():
    return real_bars("AAPL")[:250]


def finnhub_news(call):
    """Finnhub's real headlines about Apple, under its own field names, for the days asked."""
    lines = shared("data/responses/headlines/AAPL.jsonl").read_text(encoding="utf-8").splitlines()
    return [
        {**row, "datetime": int(datetime.fromisoformat(row["published"]).timestamp())}
        for row in map(json.loads, lines)
        if call.query["from"] <= row["published"][:10] <= call.query["to"]
    ]


def newsapi(*articles):
    items = [
        {"source": {"name": "Wire"}, "title": title, "url": url, "publishedAt": published}
        for title, published, url in articles
    ]
    return {"status": "ok", "totalResults": len(items), "articles": items}


def reddit(titles, posted=None):
    stamp = (posted or hours_ago(2)).astimezone(UTC).timestamp()
    posts = [
        {"id": f"p{n}", "title": title, "author": f"author{n}", "created_utc": stamp}
        for n, title in enumerate(titles)
    ]
    return {"data": {"children": [{"kind": "t3", "data": post} for post in posts]}}


def x(texts):
    posts = [
        {"id": str(n), "text": text, "author_id": f"9{n}", "created_at": hours_ago(1).isoformat()}
        for n, text in enumerate(texts)
    ]
    return {"data": posts, "meta": {"result_count": len(posts)}}
