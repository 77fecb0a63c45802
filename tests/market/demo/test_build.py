import re
from datetime import date

import pytest

from glassdesk.core.errors import DataConflict
from glassdesk.market.baskets.collect import BASKETS, collect_facts
from glassdesk.market.baskets.volatility import volatility
from glassdesk.market.demo import build
from glassdesk.market.demo.build import DEMO_CLOCK, DEMO_QUERY, build_demo_market
from glassdesk.market.demo.companies import INDEX, companies
from glassdesk.market.resolve import resolve
from glassdesk.market.view import MarketView
from tests.support.signals import demo_store, made_bars, series, view_of


@pytest.fixture
def view():
    return MarketView(demo_store(), DEMO_CLOCK)


def facts_of(view, symbol):
    baskets = collect_facts(view, view.instrument(symbol), list(BASKETS)).metrics
    return {name: fact for basket in baskets.values() for name, fact in basket.items()}


def test_the_demo_query_finds_a_company_with_every_fact(view):
    instrument = resolve(view, DEMO_QUERY)
    facts = facts_of(view, instrument.symbol)
    assert instrument.fictional
    assert [name for name, fact in facts.items() if not fact.known] == []
    assert all(fact.known_at <= view.now() for fact in facts.values())
    sourced = ("close", "articles", "vix", "revenue_ttm", "pe")
    assert all("fictional" in facts[name].source for name in sourced)
    assert all(fact.known_at.date() <= view.now().date() for fact in facts.values())


@pytest.mark.parametrize("company", companies()[::4], ids=lambda company: company.symbol)
def test_the_baskets_recover_what_a_company_was_made_from(view, company):
    value = {name: fact.value for name, fact in facts_of(view, company.symbol).items()}
    assert value["price"] == company.price
    assert value["revenue_ttm"] == pytest.approx(company.revenue_billions * 1e9, rel=1e-3)
    assert value["ps"] == pytest.approx(company.price_to_sales, rel=1e-3)
    assert value["operating_margin"] == pytest.approx(company.operating_margin, abs=0.005)
    assert value["beta"] == pytest.approx(company.beta, abs=0.35)
    lines = sum(line["revenue_ttm"] for line in value["products"])
    assert lines == pytest.approx(value["revenue_ttm"], rel=1e-3)


def test_no_symbol_could_be_a_real_one():
    symbols = {company.symbol for company in companies()}
    assert len(symbols) == 20
    assert all(re.fullmatch("[A-Z]{6,}", symbol) for symbol in (*symbols, INDEX))


def test_the_split_changes_the_price_and_not_the_value():
    before, after = (facts_of(view_of(demo_store(), f"2024-06-{d}"), "QUILLON") for d in ("07", 10))
    assert before["price"].value / after["price"].value == pytest.approx(4, rel=0.05)
    for name in ("market_cap", "pe", "dividend_yield"):
        assert after[name].value == pytest.approx(before[name].value, rel=0.05)


def test_the_crash_shows_in_prices_the_vix_and_the_news():
    view = view_of(demo_store(), "2024-09-25")
    basket = volatility(view, INDEX)
    assert basket["max_drawdown_1y"].value < -0.2
    assert basket["vix"].value > 40
    assert any("plunge" in article.title for article in view.articles())


def test_prices_are_on_sessions_and_headlines_fit_them(view):
    bars = view.history("MIRELLO").rows()
    days = [bar["date"] for bar in bars]
    assert len(days) == 250 + 252 + 250
    assert date(2025, 1, 9) not in days  # the exchange was shut for a day of mourning
    assert all(b["low"] <= min(b["open"], b["close"]) <= b["high"] for b in bars)
    moves = [a for a in view.articles("MIRELLO", 1100, 1000) if re.search("jump|slide", a.title)]
    assert moves
    for article in moves:
        at = days.index(article.known_at.date())
        change = bars[at]["close"] / bars[at - 1]["close"] - 1
        size = float(re.search(r"([\d.]+)%", article.title)[1]) / 100
        assert change == pytest.approx(size if "jump" in article.title else -size, abs=0.002)


@pytest.fixture
def one_company(monkeypatch):
    demo_store()  # the shared one must be whole
    monkeypatch.setattr(build, "companies", lambda: companies()[:1])


@pytest.mark.usefixtures("one_company")
def test_an_interrupted_build_leaves_nothing_and_the_next_gives_the_same_market(
    store, view, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(build, "upsert", interrupt)
        with pytest.raises(KeyboardInterrupt):
            build_demo_market(store)
    assert view_of(store).instrument("QUILLON").name is None
    build_demo_market(store)
    build_demo_market(store)
    assert facts_of(MarketView(store, DEMO_CLOCK), "QUILLON") == facts_of(view, "QUILLON")


@pytest.mark.usefixtures("one_company")
def test_a_store_with_real_data_is_refused(store):
    view = view_of(store, prices=series(AAPL=made_bars([200])))
    with pytest.raises(DataConflict, match="real market data"):
        build_demo_market(store)
    assert not view.fictional
    assert view.instrument("QUILLON").name is None
