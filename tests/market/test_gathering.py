"""Several sources at once, from the settings to the tools."""

import math
from email.utils import format_datetime

import pytest

from glassdesk.app import App
from glassdesk.core.clock import Clock
from glassdesk.core.records import Batch, Listing
from glassdesk.market.feed import LiveFeed
from glassdesk.market.ingest import ingest
from glassdesk.market.view import MarketView
from glassdesk.sources.http import Vendor
from glassdesk.sources.live import PROVIDERS, in_order
from glassdesk.sources.rss import AnyFeed
from glassdesk.tools import news as tools
from glassdesk.tools.definition import ToolContext
from tests.support import keyed_vendors as replies
from tests.support.cli import data_of, error_of
from tests.support.keyed_vendors import KEY, hours_ago
from tests.support.shared import shared
from tests.support.vendors import Answer, Vendors, go_online, recorded, rss

UP = math.tanh(1 / 3)  # the tone of one mild word


@pytest.fixture
def vendors(store, monkeypatch):
    ingest(store, [Batch("test", listings=[Listing("AAPL", "Apple Inc.")])])
    monkeypatch.setattr(Vendor, "_wait_turn", lambda self: None)
    monkeypatch.setenv("GLASSDESK_SOURCES", "-yahoo,-sec,-akshare")
    with Vendors() as running:
        go_online(monkeypatch, running.url)
        running.answer(replies.REDDIT_TOKEN, replies.GRANT)
        yield running


@pytest.fixture
def keys(monkeypatch):
    def setting(*ids):
        for provider in PROVIDERS:
            for names in provider.keys if provider.id in ids else ():
                monkeypatch.setenv(names[-1], KEY)

    return setting


def call(tool, as_of=None, **arguments):
    answer = tool.call(App().tool_context(as_of), arguments)
    return answer["data"] if answer["ok"] else answer["error"]


def test_the_order_is_a_setting(monkeypatch):
    ids = [provider.id for provider in in_order("Finnhub, alpaca -yahoo")]
    assert (ids[:3], len(ids)) == (["finnhub", "alpaca", "sec"], len(PROVIDERS) - 1)
    monkeypatch.setenv("GLASSDESK_SOURCES", "alpacca")
    error = error_of("facts", "AAPL")
    assert (error["code"], "alpaca" in error["data"]["choices"]) == ("invalid_setting", True)


@pytest.mark.parametrize(("order", "alpaca_works"), [("alphavantage", True), ("alpaca", False)])
def test_prices_come_from_the_first_source_that_has_them(
    vendors, keys, monkeypatch, order, alpaca_works
):
    keys("alpaca", "alphavantage")
    monkeypatch.setenv("GLASSDESK_SOURCES", f"{order},-yahoo,-akshare")
    bars = replies.apple_bars()
    vendors.answer(replies.ALPACA_BARS, replies.alpaca_bars(bars) if alpaca_works else {"bars": {}})
    vendors.answer(
        "/query", replies.by_function(TIME_SERIES_DAILY=replies.alphavantage_daily(bars))
    )
    quote = App().view(str(bars[50].time)).quote("AAPL")
    assert (quote.price, quote.source) == (bars[50].close, "Alpha Vantage")
    assert len(vendors.calls_to(replies.ALPACA_BARS)) == (not alpaca_works)


def test_a_replay_gathers_each_days_news_from_every_source(vendors, keys):
    keys("finnhub", "newsapi", "alphavantage")
    vendors.answer("/query", replies.alphavantage("rate_limit.reconstructed"))
    vendors.answer(replies.FINNHUB_NEWS, replies.finnhub_news)
    page = "https://wire.example/phone"
    stories = replies.newsapi(
        ("Apple shows its new thin phone", "2025-06-02T12:00:00Z", page),
        ("Update: Apple shows its new thin phone", "2025-06-02T13:00:00Z", f"{page}?utm_source=a"),
        ("Apple loses in court", "2025-06-02T13:30:00Z", page),
        ("Apple after the clock", "2025-06-02T15:00:00Z", ""),
    )
    vendors.answer("/v2/everything", stories)
    articles = call(tools.get_stock_news, "2025-06-02T10:00", symbol="AAPL", limit=50)["articles"]
    assert {article["source"] for article in articles} == {"Finnhub", "NewsAPI"}
    from_newsapi = [article["title"] for article in articles if article["source"] == "NewsAPI"]
    assert from_newsapi == ["Apple loses in court", "Apple shows its new thin phone"]
    for day in ("2025-06-02", "2025-02-03", "2025-02-03"):
        assert call(tools.get_stock_news, day, symbol="AAPL")["articles"]
    asked = [each.query["to"] for each in vendors.calls_to(replies.FINNHUB_NEWS)]
    assert asked == ["2025-06-02", "2025-02-03"]


def test_without_news_each_source_says_why(vendors, keys):
    keys("alphavantage")
    vendors.answer("/query", replies.alphavantage("rate_limit.reconstructed"))
    message = call(tools.get_stock_news, "2025-06-02", symbol="AAPL")["message"]
    for reason in ("quota of Alpha Vantage", "FINNHUB_API_KEY", "NEWSAPI_KEY", "data import"):
        assert reason in message


def test_the_composite_weighs_its_parts_and_keeps_posts_apart(vendors, keys, home):
    keys("finnhub", "reddit", "x")
    stamp = hours_ago(3)
    rising = [{"headline": f"Apple gains {n}", "datetime": stamp.timestamp()} for n in range(5)]
    vendors.answer(replies.FINNHUB_NEWS, rising)
    periods = [(30, 1.0), (10, -1.0)]
    counted = [{"atTime": f"{stamp:%F %T}", "mention": n, "score": score} for n, score in periods]
    vendors.answer(replies.FINNHUB_SOCIAL, {"data": counted})
    falling = [f"Apple falls {n}" for n in range(8)]
    vendors.answer(replies.REDDIT_SEARCH, replies.reddit([*falling, "Tesla soars"]))
    vendors.answer(replies.X_SEARCH, replies.x([falling[0], "$AAPL today", "$AAPL now"]))
    answer = call(tools.get_social_sentiment, symbol="AAPL")
    composite = answer["metrics"]["composite"]
    assert composite["value"] == pytest.approx((2 * UP - 0.8 * UP + 0.5) / 4, abs=0.002)
    sizes = {name: part["sample_size"] for name, part in composite["parts"].items()}
    assert sizes == {"headlines": 5, "social": 10, "mentions": 40}
    assert composite["source"] == "Finnhub, Reddit, X"
    assert (len(answer["posts"]), answer["posts"][0]["source"]) == (5, "X")
    assert call(tools.get_stock_news, symbol="AAPL")["found"] == 5
    assert not any(b"author" in file.read_bytes() for file in home.glob("*.db*"))
    report = data_of("analyze", "AAPL", "--agents", "sentiment_analyst")["reports"]
    assert "Social sample size: 10" in report["sentiment_analyst"]["text"]

    vendors.calls.clear()
    before_the_fetch = call(tools.get_social_sentiment, hours_ago(0.5).isoformat(), symbol="AAPL")
    assert before_the_fetch["metrics"]["composite"]["value"] == pytest.approx(UP, abs=0.002)
    assert "posts" not in before_the_fetch
    assert vendors.calls_to(replies.X_SEARCH) == []


def test_few_or_old_posts_give_no_score(vendors, keys):
    keys("finnhub", "reddit", "x")
    vendors.answer(replies.FINNHUB_SOCIAL, Answer({"error": "You don't have access."}, 403))
    old = replies.reddit([f"Apple soars {n}" for n in range(20)], hours_ago(24 * 8))
    vendors.answer(replies.REDDIT_SEARCH, old)
    vendors.answer(replies.X_SEARCH, replies.x([f"$AAPL soars {n}" for n in range(9)]))
    error = call(tools.get_social_sentiment, symbol="AAPL")
    assert "needs 10 posts about the company, and the last 7 days have 9" in error["message"]


def test_the_web_is_searched_on_a_live_clock_only(vendors, keys):
    assert "TAVILY_API_KEY" in call(tools.get_information, query="Pydantic")["message"]
    keys("tavily", "jina")
    vendors.answer("/search", recorded("responses/tavily/search.json"), Answer(status=432))
    vendors.answer("/", {"data": [{"title": "Other", "url": "https://a.example/"}]})
    answer = call(tools.get_information, query="Pydantic", limit=2)
    assert [page["source"] for page in answer["web"]] == ["Tavily"] * 2
    assert answer["web"][0]["fetched_at"] <= answer["as_of"]
    assert call(tools.get_information, query="other")["web"][0]["source"] == "Jina"
    assert call(tools.get_information, query="Pydantic")["web"][0]["source"] == "Tavily"
    vendors.calls.clear()
    replay = call(tools.get_information, hours_ago(0).isoformat(), query="Pydantic")
    assert replay["code"] == "market_data_error"
    assert "one of your keys" in call(tools.get_information, query=f"find {KEY}")["message"]
    assert vendors.calls == []


def test_a_feed_url_must_be_public_and_the_clock_live(vendors):
    url = f"{vendors.url}/feed"
    assert "not on the public web" in call(tools.fetch_rss_news, url=url)["message"]
    assert "live clock only" in call(tools.fetch_rss_news, "2025-06-02", url=url)["message"]
    assert vendors.calls == []


def test_a_named_feed_is_shown_but_never_joins_the_headlines(store):
    items = [{"title": "Apple soars", "pubDate": format_datetime(hours_ago(1))}, {"title": "Bare"}]
    context = ToolContext(
        MarketView(store, Clock(), LiveFeed(store, [AnyFeed(lambda _: rss(items))]))
    )
    answer = tools.fetch_rss_news.call(context, {"url": "https://feed.example/"})["data"]
    assert [(a["title"], a["source"]) for a in answer["articles"]] == [
        ("Apple soars", "Feed by URL")
    ]
    assert not tools.get_information.call(context, {"query": "Apple"})["ok"]


def test_saved_news_of_alpha_vantage_is_imported_under_its_tags():
    file = shared("data/responses/alphavantage/news_sentiment.json")
    data_of("data", "import", file, "--symbol", "NVDA")
    assert len(App().view("2025-10-14").articles("NVDA", 90)) == 2
    data_of("data", "import", file)
    for as_of, found in (("2025-10-14T21:18:01", 19), ("2025-10-14T21:18:02", 20)):
        assert len(App().view(as_of).articles("COIN", 90)) == found
    assert "tagged IBM" in error_of("data", "import", file, "--symbol", "IBM")["message"]


def test_a_source_that_fails_is_named_though_another_serves(vendors, keys):
    keys("finnhub", "alphavantage", "x")
    rising = [
        {"headline": f"Apple gains {n}", "datetime": hours_ago(3).timestamp()} for n in range(5)
    ]
    vendors.answer(replies.FINNHUB_NEWS, rising)
    vendors.answer("/query", replies.alphavantage("rate_limit.reconstructed"))
    vendors.answer(replies.X_SEARCH, Answer(status=401))
    quota, refusal = "quota of Alpha Vantage", "X refused X_BEARER_TOKEN"
    for tool in (tools.get_stock_news, tools.fetch_rss_news):
        said = " ".join(call(tool, symbol="AAPL")["source_failures"])
        assert (quota in said, "Finnhub" in said, "NEWSAPI_KEY" in said) == (True, False, False)
    for reasons in (
        call(tools.get_social_sentiment, symbol="AAPL")["source_failures"],
        data_of("facts", "AAPL")["warnings"],
        data_of("analyze", "AAPL", "--agents", "news")["warnings"],
    ):
        said = " ".join(reasons)
        assert (quota in said, refusal in said, "REDDIT" in said) == (True, True, False)


def test_a_refusal_does_not_tell_a_replay_todays_date(vendors, keys):
    keys("newsapi")
    refusal = {"status": "error", "message": "Your plan reaches as far back as 2026-11-24."}
    vendors.answer("/v2/everything", Answer(refusal, 426))
    message = call(tools.get_stock_news, "2025-06-02", symbol="AAPL")["message"]
    assert ("Your plan reaches" in message, "2026" in message) == (True, False)
