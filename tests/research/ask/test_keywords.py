from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.core.clock import Clock
from glassdesk.market.view import MarketView
from glassdesk.research.ask.keywords import read_question
from glassdesk.research.ask.plans import planned_calls, planned_route
from glassdesk.research.ask.spans import find_span
from glassdesk.store.database import Store

TODAY = date(2025, 6, 2)
PRICE, HISTORY, NEWS = "get_stock_price", "get_historical_data", "get_stock_news"


@pytest.fixture(scope="module")
def view(market_template):
    store = Store(market_template / "glassdesk.db")
    yield MarketView(store, Clock(TODAY))
    store.close()


def tools_for(reading):
    calls = (call for role in planned_route(reading) for call in planned_calls(role, reading, "en"))
    return list(dict.fromkeys(call.name for call in calls))


@pytest.mark.parametrize(
    ("symbols", "tools", "questions"),
    [
        (
            "TSLA",
            [PRICE],
            "TSLA|tesla price, no chart|How much is Tesla trading at?|特斯拉现在多少钱",
        ),
        (
            "TSLA",
            [HISTORY],
            "How has Tesla done this year?|Tesla's close on March 3|特斯拉涨了多少",
        ),
        ("AAPL", ["create_chart"], "plot aapl ytd|Draw Apple since March|画一下苹果今年的K线图"),
        (
            "NVDA AMD",
            [HISTORY, "create_comparison"],
            "nvda vs amd 1y|Which did better, Nvidia or AMD?|比较英伟达和AMD过去六个月的表现",
        ),
        (
            "AAPL MSFT",
            ["get_valuation"],
            "Compare the P/E of Apple and Microsoft|苹果和微软的市盈率",
        ),
        ("AAPL", [NEWS, "get_social_sentiment"], "Any news on Apple?|苹果最近有什么新闻"),
        ("AAPL", ["get_financials"], "Apple's latest earnings report|苹果的财报怎么样"),
        ("AAPL", ["get_financials"], "What did Apple report?"),
        ("AAPL", ["get_stock_info"], "What does Apple do?|介绍一下苹果"),
        ("NWSA", [PRICE], "News Corp price"),
        ("", ["get_macro"], "What is the US unemployment rate?|通胀率是多少"),
    ],
)
def test_common_requests(view, symbols, tools, questions):
    for question in questions.split("|"):
        reading = read_question(view, question)
        assert (reading.symbols, tools_for(reading)) == (symbols.split(), tools), question


def test_what_keywords_cannot_answer_gets_no_route_even_after_an_answer(view):
    before = read_question(view, "Tesla price")
    questions = """hello|thanks|Who is Apple's CEO?|Will Tesla go up?|Buy 10 shares of Apple
        |Tesla 52-week high|What's Zorblax's price?|zorblax news|Compare NVDA and Zorblax
        |What's the weather in Paris?|苹果的CEO是谁|特斯拉明天会涨吗
        |帮我买100股苹果|火星科技的股价"""
    for question in questions.split("|"):
        assert planned_route(read_question(view, question, before)) == [], question


def test_a_follow_up_keeps_what_it_leaves_out(view):
    two_years, reading = {"period": "2y"}, None
    for question, symbols, tools, span in [
        ("Tesla price", "TSLA", [PRICE], {}),
        ("那英伟达呢", "NVDA", [PRICE], {}),
        ("chart it", "NVDA", ["create_chart"], {}),
        ("over 2 years", "NVDA", ["create_chart"], two_years),
        ("compare it with Apple", "NVDA AAPL", [HISTORY, "create_comparison"], two_years),
        ("and AMD?", "NVDA AAPL AMD", [HISTORY, "create_comparison"], two_years),
        ("Chart Tesla", "TSLA", ["create_chart"], {}),
    ]:
        reading = read_question(view, question, reading)
        found = (reading.symbols, tools_for(reading), reading.span)
        assert found == (symbols.split(), tools, span), question


@pytest.mark.parametrize(
    ("texts", "span"),
    [
        ("over six months|6mo|the past half year|近半年|过去6个月", {"period": "6mo"}),
        ("over the last year|12 months|最近一年", {"period": "1y"}),
        ("this year|YTD|今年以来", {"period": "ytd"}),
        ("two weeks|the last 14 days|两周", {"start": "2025-05-19"}),
        ("since March|from 2025-03-01|3月以来", {"start": "2025-03-01"}),
        ("since November", {"start": "2024-11-01"}),
        ("in 2024|2024年|去年", {"start": "2024-01-01", "end": "2024-12-31"}),
        ("in Feb 2024|2024年2月", {"start": "2024-02-01", "end": "2024-02-29"}),
        ("from January to March", {"start": "2025-01-01", "end": "2025-03-31"}),
        ("on 2025-03-03|March 3rd|3 March 2025|3月3日", {"end": "2025-03-03"}),
        ("may I see the price|above $2000|on 2025-02-31", {}),
    ],
)
def test_spans(texts, span):
    for text in texts.split("|"):
        assert find_span(text, TODAY)[0] == span, text


@given(
    st.lists(
        st.sampled_from(
            "since in 0 13 999 2024 2099 - / may decades days 年 月 日 个 十二 ٣".split()
        ),
        max_size=6,
    ),
    st.sampled_from(["", " "]),
)
def test_any_words_give_real_dates_in_order(words, gap):
    span, _ = find_span(gap.join(words), TODAY)
    days = [date.fromisoformat(span[end]) for end in ("start", "end") if end in span]
    assert days == sorted(days)
