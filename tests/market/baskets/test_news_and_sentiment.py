import json
import math
import re
from datetime import datetime

import pytest

from glassdesk.core.records import Article, Listing
from glassdesk.market.baskets.news import news
from glassdesk.market.baskets.sentiment import sentiment
from tests.support.shared import shared
from tests.support.signals import headline, view_of

APPLE = [Listing("AAPL", "Apple Inc.")]


def test_a_real_feed_puts_the_company_first(store):
    lines = shared("data/responses/headlines/AAPL.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    articles = [
        Article("AAPL", r["headline"], datetime.fromisoformat(r["published"])) for r in rows
    ]
    view = view_of(store, listings=APPLE, articles=articles)
    shown = news(view, "AAPL")["articles"].value
    assert len(shown) == 20
    assert all(re.search("Apple|AAPL", article["title"]) for article in shown)
    times = [datetime.fromisoformat(article["published_at"]) for article in shown]
    assert times == sorted(times, reverse=True)
    assert times[0] <= view.now()


def test_a_story_carried_twice_counts_once_from_its_first_time(store):
    articles = [
        headline("Apple's sales rise", 3),
        headline("Apple’s Sales Rise - Wire", 1, publisher="Wire"),
    ]
    basket = news(view_of(store, listings=APPLE, articles=articles), "AAPL")
    assert basket["article_count"].value == 1
    assert basket["articles"].value[0]["published_at"] == "2025-05-30T12:00:00-04:00"


@pytest.mark.parametrize(
    ("symbol", "name", "title", "named"),
    [
        ("AAPL", "Apple Inc.", "Apple's new phone", True),
        ("AAPL", "Apple Inc.", "Pineapple prices", False),
        ("GOOGL", "Alphabet Inc.", "Google in court", True),
        ("BAC", "BANK OF AMERICA CORP /DE/", "Bank of America reports", True),
        ("BAC", "BANK OF AMERICA CORP /DE/", "Bank of Japan holds", False),
        ("TGT", "TARGET CORP", "Nvidia Price Target Raised", False),
        ("A", "Agilent Technologies", "A day on Wall Street", False),
        ("A", "Agilent Technologies", "Why (A) moved", True),
        ("600519.SH", "贵州茅台", "今日贵州茅台发布年报", True),
    ],
)
def test_which_headlines_name_the_company(store, symbol, name, title, named):
    view = view_of(store, listings=[Listing(symbol, name)], articles=[headline(title, 1, symbol)])
    assert news(view, symbol)["articles"].value[0]["names_company"] is named


def test_the_composite_halves_a_weight_each_week_and_ignores_other_companies(store):
    articles = [
        *(headline(f"Apple gains in region {n}") for n in range(2)),
        *(headline(f"Apple falls in region {n}", 7) for n in range(2)),
        headline("Apple holds an event", 14),
        headline("Tesla plunges"),
        headline("Apple plunges tomorrow", -1),
    ]
    basket = sentiment(view_of(store, listings=APPLE, articles=articles), "AAPL")
    composite = basket.pop("composite")
    assert composite.value == pytest.approx(math.tanh(1 / 3) * (2 - 1) / 3.25, abs=0.002)
    assert composite.parts["headlines"]["sample_size"] == 5
    assert composite.parts["social"]["score"] is None
    assert "No post from the last 7 days" in composite.parts["social"]["reason"]
    assert [fact.value for fact in basket.values()] == [2, 2, 1]


def test_too_few_headlines_give_no_score(store):
    articles = [headline(f"Apple soars {n}") for n in range(4)]
    view = view_of(store, listings=APPLE, articles=articles)
    composite = sentiment(view, "AAPL")["composite"]
    assert (composite.value, composite.parts["headlines"]["sample_size"]) == (None, 4)
    empty = sentiment(view, "MSFT") | news(view, "MSFT")
    assert all("No headlines for MSFT" in fact.reason for fact in empty.values())
