import json
from datetime import UTC, datetime

import pytest

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.sourcing import Need
from glassdesk.sources.finnhub import Finnhub
from glassdesk.sources.network import Network
from glassdesk.sources.newsapi import NewsApi
from glassdesk.sources.reddit import Reddit
from glassdesk.sources.web_search import Jina, Tavily
from glassdesk.sources.x import X
from tests.support import keyed_vendors as replies
from tests.support.keyed_vendors import KEY, REDDIT_SEARCH, REDDIT_TOKEN, X_SEARCH, asking
from tests.support.vendors import QUICK, Answer, recorded


def made(source, vendors):
    return source(Network(), vendors.url, *[KEY] * (2 if source is Reddit else 1), QUICK)


def test_finnhub_takes_its_times_from_the_epoch_and_drops_the_undated(vendors):
    cached = recorded("responses/finnhub/AAPL_cached_day.json")["items"]
    items = [item | {"headline": item["title"], "summary": item["description"]} for item in cached]
    items[1]["datetime"], items[2]["url"] = 0, f"https://finnhub.io/news?token={KEY}"
    vendors.answer(replies.FINNHUB_NEWS, items)
    articles = made(Finnhub, vendors).fetch(asking(Need.NEWS, as_of="2025-03-31")).articles
    assert len(articles) == 4
    assert articles[0].published_at == datetime(2025, 3, 31, 19, 6, 6, tzinfo=UTC)
    assert KEY not in str(articles)
    asked = {"symbol": "AAPL", "from": "2025-03-03", "to": "2025-03-31", "token": KEY}
    assert vendors.calls[0].query == asked


def test_newsapi_searches_by_name_and_drops_what_has_no_time(vendors):
    reply = replies.newsapi(
        ("Apple <b>rises</b>", "2025-06-02T12:00:00Z", "javascript:x"),
        ("[Removed]", "2025-06-02T12:00:00Z", ""),
        ("No time", None, ""),
        ("No zone", "2025-06-02T12:00:00", ""),
    )
    vendors.answer("/v2/everything", reply, {"status": "error", "message": "Too far back."})
    source, request = (
        made(NewsApi, vendors),
        asking(Need.NEWS, "AAPL", "2025-06-02", name="Apple Inc."),
    )
    (article,) = source.fetch(request).articles
    assert (article.title, article.url, article.publisher) == ("Apple rises", "", "Wire")
    call = vendors.calls[0]
    assert (call.query["q"], call.query["to"]) == ('"apple"', "2025-06-02T23:59:59-04:00")
    assert call.headers["Authorization"] == KEY
    with pytest.raises(MarketDataError, match="Too far back"):
        source.fetch(request)


def test_tavily_on_its_recorded_reply(vendors):
    reply = recorded("responses/tavily/search.json")
    vendors.answer("/search", reply)
    (found,) = made(Tavily, vendors).fetch(asking(Need.SEARCH, "Pydantic AI")).snapshots
    assert [page["url"] for page in found.payload["items"]] == [r["url"] for r in reply["results"]]
    assert json.loads(vendors.calls[0].body)["query"] == "Pydantic AI"
    assert vendors.calls[0].headers["Authorization"] == f"Bearer {KEY}"


def test_a_page_is_known_from_its_fetch_whatever_date_it_shows(vendors):
    page = {"title": "T", "url": "https://a.example/", "content": "Monday's close", "date": "Oct 5"}
    vendors.answer("/", {"data": [page | {"publishedTime": "2025-10-05T00:00:00Z"}, page]})
    before = utc_now()
    batch = made(Jina, vendors).fetch(asking(Need.SEARCH, "nvidia"))
    (found,) = batch.snapshots
    assert (batch.articles, found.known_at >= before) == ([], True)
    assert found.payload["items"] == [
        {"title": "T", "url": page["url"], "excerpt": page["content"]}
    ]


def test_reddit_on_its_recorded_listing_keeps_no_name(vendors):
    listing = recorded("responses/reddit/search_listing.json")
    authors = {child["data"]["author"] for child in listing["data"]["children"]}
    vendors.answer(REDDIT_TOKEN, replies.GRANT)
    spent = (("x-ratelimit-remaining", "0.0"), ("x-ratelimit-reset", "90"))
    vendors.answer(REDDIT_SEARCH, listing, Answer(status=401), Answer(listing, headers=spent))
    source, request = made(Reddit, vendors), asking(Need.SOCIAL, name="Apple Inc.")
    (sample,) = source.fetch(request).snapshots
    assert len(sample.payload["posts"]) == len(authors)
    assert not any(author in str(sample) for author in authors)
    assert sample.payload["posts"][0]["posted_at"].startswith("2015-08-12")
    search = vendors.calls_to(REDDIT_SEARCH)[0]
    assert search.headers["Authorization"] == f"Bearer {replies.GRANT['access_token']}"
    assert search.query["q"] == 'title:"AAPL" OR title:"apple"'
    source.fetch(request)
    assert [call.body for call in vendors.calls_to(REDDIT_TOKEN)] == [
        b"grant_type=client_credentials"
    ] * 2, "one login, and one more after the 401"
    with pytest.raises(MarketDataError, match="quota of Reddit"):
        source.fetch(request)


def test_x_keeps_one_post_an_author_without_handles_or_links(vendors):
    reply = replies.x(["@ann $AAPL\x1b says u/bob https://x.com/ann/status/1", "again", "other"])
    reply["data"][1]["author_id"] = reply["data"][0]["author_id"]
    unknown = {"errors": [{"message": "The query parameter [tweet.fields] is not one of"}]}
    vendors.answer(X_SEARCH, Answer(unknown, 400), reply)
    (sample,) = made(X, vendors).fetch(asking(Need.SOCIAL)).snapshots
    texts = [post["text"] for post in sample.payload["posts"]]
    assert texts == ["[user] $AAPL says [user]", "other"]
    assert vendors.calls[1].query["query"] == "$AAPL lang:en -is:retweet"
    assert "created_at" in vendors.calls[1].query["post.fields"]
