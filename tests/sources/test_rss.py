from datetime import UTC, datetime

import pytest

from glassdesk.core.clock import Clock
from glassdesk.core.errors import MarketDataError
from glassdesk.core.sourcing import Need, Request
from glassdesk.sources.network import Network
from glassdesk.sources.rss import MarketWatchRss, YahooRss
from tests.support.vendors import QUICK, recorded, rss

TOP_STORIES = "/public/rss/mw_topstories"


def market_news(vendors, body):
    vendors.answer(TOP_STORIES, body)
    source = MarketWatchRss(Network(), vendors.url, QUICK)
    return source.fetch(Request(Need.NEWS, "", Clock())).articles


def test_headlines_for_a_symbol(vendors):
    items = recorded("responses/rss-parsed/yahoo_finance_headlines.json")
    vendors.answer("/rss/2.0/headline", rss(items))
    batch = YahooRss(Network(), vendors.url, QUICK).fetch(Request(Need.NEWS, "BRK.B", Clock()))
    assert vendors.calls[0].query["s"] == "BRK-B"
    assert len(batch.articles) == len(items)
    published = datetime(2020, 8, 7, 3, 51, 54, tzinfo=UTC)
    assert batch.articles[1][:3] == ("BRK.B", items[1]["title"], published)


def test_market_headlines_lose_their_markup(vendors):
    items = recorded("responses/rss-parsed/market_watch_top_stories.json")
    articles = market_news(vendors, rss(items))
    assert [one.summary for one in articles[:2]] == [
        item["description"].partition("<div")[0].strip() for item in items[:2]
    ]


def test_undated_items_and_links_that_are_not_web_pages_are_dropped(vendors):
    dated = {"title": "A", "pubDate": "Tue, 04 Aug 2020 19:17:00 -0400", "link": "mailto:x"}
    (kept,) = market_news(vendors, rss([{"title": "B"}, {"title": "C", "pubDate": "soon"}, dated]))
    assert (kept.published_at, kept.url) == (datetime(2020, 8, 4, 23, 17, tzinfo=UTC), "")


@pytest.mark.parametrize(
    ("body", "reason"), [(rss([]), "no dated headlines"), (b"<html/>", "other than a feed")]
)
def test_an_empty_or_wrong_reply_is_a_failure(vendors, body, reason):
    with pytest.raises(MarketDataError, match=reason):
        market_news(vendors, body)
