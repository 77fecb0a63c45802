import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from glassdesk.trading.overview import overview
from tests.support.brokers.alpaca import stand_in
from tests.support.brokers.desk import LIVE, alpaca_data
from tests.support.brokers.exchange import Exchange
from tests.support.browser import checked_tab, running
from tests.support.serving import bearer

MARKUP = '<img src="/x.png" onerror="alert(1)"><script>alert(2)</script> {{ 1 + 1 }} ![a](/y.png)'


def held(site):
    positions = site.http.get("/api/portfolio").json()["data"]["positions"]
    return {position["symbol"]: position["amount"] for position in positions}


def events(site, query=""):
    url = f"{site.url.replace('http', 'ws')}/ws{query}"
    return connect(url, additional_headers=bearer(site.token), proxy=None, open_timeout=60)


def next_event(socket, kind):
    while (event := json.loads(socket.recv(60)))["type"] != kind:
        pass
    return event


def test_an_order_proposed_over_mcp_is_approved_on_the_page_and_another_rejected(tab, site):
    page = tab.open("/approvals")
    order = {"symbol": "KORVETH", "side": "buy"}
    proposed = site.tool("place_market_order", **order, amount=7, rationale=MARKUP)["data"]
    assert proposed["status"] == "pending_approval"
    site.tool("place_limit_order", **order, amount=3, price=210)

    ticket = page.get_by_role("article", name="Buy 7 KORVETH")  # it arrives without a reload
    for shown in ("Market", "$203.80", "$1,426.60", "Paper account", MARKUP):
        expect(ticket).to_contain_text(shown)
    expect(ticket.get_by_role("timer")).to_have_text(re.compile(r"[0-2]:\d\d left"))
    assert page.locator("main img, main script").count() == 0
    assert "KORVETH" not in held(site)
    other = page.get_by_role("article", name="Buy 3 KORVETH")
    expect(other).to_contain_text("Limit $210.00")

    # The first click of a double click can move this button under the second.
    other.get_by_role("button", name="Approve").dispatch_event("click", {"detail": 2})
    ticket.get_by_role("button", name="Approve").dblclick()
    expect(page.get_by_text("Filled: Buy 7 KORVETH")).to_be_visible()
    expect(ticket).to_be_hidden()
    other.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("row", name="Buy 3 KORVETH")).to_contain_text("Rejected")
    assert held(site)["KORVETH"] == 7


def test_the_portfolio_shows_the_account_and_takes_a_deposit(tab, site):
    before = site.http.get("/api/portfolio").json()["data"]
    page = tab.open("/portfolio")
    equity = page.get_by_role("group", name="Equity")
    expect(equity).to_contain_text(f"${before['equity']:,.2f}")
    expect(page.get_by_role("img", name="Equity curve").locator("svg")).to_be_visible()
    expect(page.get_by_role("row", name="Buy 101 NIMBREL")).to_contain_text("the limit is 5.00%")
    expect(page.get_by_role("region", name="Watched prices")).to_contain_text("$142.607 h old")
    largest = max(position["weight"] for position in before["positions"])
    meter = page.get_by_role("meter", name="Largest position")
    expect(meter).to_have_attribute("aria-valuenow", str(round(largest / 0.2 * 100)))

    page.get_by_role("button", name="Add funds").click()
    amount, add = page.get_by_label("Amount"), page.get_by_role("button", name="Add", exact=True)
    amount.fill("lots")
    add.click()
    expect(page.get_by_role("alert").filter(has_text="amount must be")).to_be_visible()
    amount.fill("250")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(amount).to_have_count(0)
    expect(equity).to_contain_text(f"${before['equity'] + 250:,.2f}")


def test_the_curve_and_its_deepest_fall_agree_with_the_fills_and_the_closes(site):
    day = "2025-07-03"
    with site.app() as app:
        account = overview(app.desk())
        fills = [order for order in app.desk().orders(200) if order["time"] < day]
        gain = sum(
            float(fill["amount"])
            * (app.view(day).quote(fill["symbol"]).price - float(fill["fill_price"]))
            - float(fill["fees"])
            for fill in fills
        )
    curve = {point["day"]: float(point["equity"]) for point in account["curve"]}
    assert len(fills) == 4
    assert curve[day] == pytest.approx(100_000 + gain, abs=0.01)
    closes = list(curve.values())[:-1]  # other tests pay in on the last day
    deepest = max(1 - equity / max(closes[: n + 1]) for n, equity in enumerate(closes))
    assert account["max_drawdown"] == pytest.approx(deepest)


def test_home_shows_what_waits_and_passes_a_question_on(tab):
    page = tab.open("/")
    expect(page.get_by_role("region", name="Waiting for you")).to_contain_text("Buy 20 NIMBREL")
    expect(page.get_by_role("region", name="Not set up yet")).to_contain_text("real market")
    expect(
        page.get_by_role("region", name="Recent runs").get_by_role("link").nth(1)
    ).to_be_visible()
    page.get_by_label("Company or question").fill("Is R&D up at QUILLON?")
    with page.expect_request(re.compile("/ask")) as asked:
        page.keyboard.press("Enter")
    assert parse_qs(urlsplit(asked.value.url).query) == {"q": ["Is R&D up at QUILLON?"]}


def test_ws_carries_prices_with_their_age_and_orders_from_another_process(site):
    with events(site, "?symbols=quillon,NOSUCH") as socket, site.app() as app:
        hello = next_event(socket, "hello")
        price, unknown = next_event(socket, "price"), next_event(socket, "price")
        assert (price["symbol"], price["price"]) == ("QUILLON", 142.6)
        assert price["age_seconds"] == 8 * 3600 - 1  # from the close to the end of the pinned day
        assert (unknown["price"], unknown["error"]["code"]) == (None, "unknown_symbol")

        order = site.tool("place_market_order", symbol="LUMBRIA", side="buy", amount=1)["data"]
        assert next_event(socket, "order")["order"]["status"] == "pending_approval"
        app.desk().reject(order["request_id"], None, "test")
        rejected = next_event(socket, "order")
        assert rejected["order"]["status"] == "rejected"
        assert order["confirm_token"] not in json.dumps(rejected)
    with events(site, f"?after={hello['seq']}") as socket:
        assert next_event(socket, "order") == rejected
    with events(site, "?after=soon") as socket:
        assert next_event(socket, "error")["error"]["code"] == "invalid_request"


def test_a_live_order_is_unmistakable_and_asks_twice(browser, tmp_path):
    exchange, token = Exchange(), "the-operators-own-token"
    exchange.hold("MSFT", 5, 300)
    policy = {**LIVE, "EXECUTION_APPROVAL_MODE": "approve_each", "API_OPERATOR_TOKEN": token}
    with (
        alpaca_data(exchange) as data,
        stand_in(exchange, tmp_path / "brokers") as broker,
        running(tmp_path, "serve", **(data | broker | policy)) as site,
        checked_tab(browser, site) as tab,
    ):
        site.tool("place_market_order", symbol="AAPL", side="buy", amount=10)
        page = tab.sign_in().open("/portfolio")
        expect(page.get_by_role("banner")).to_contain_text("LIVE")
        expect(page.get_by_role("region", name="Positions")).to_contain_text("MSFT")

        tab.open("/approvals").get_by_role("button", name="Approve").click()
        expect(page.get_by_role("dialog")).to_contain_text("Buy 10 AAPL goes to alpaca now.")
        assert not exchange.received
        page.get_by_role("button", name="Send it").click()
        expect(page.get_by_text("Filled: Buy 10 AAPL at $200.00.")).to_be_visible()
        assert len(exchange.received) == 1
