import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

from glassdesk.core.markets import CN, HK, US
from glassdesk.core.records import QUOTE, Bar, Basis, Listing, PriceSeries, Snapshot
from glassdesk.core.sourcing import Need
from glassdesk.trading import switches
from glassdesk.trading.simulator import Costs, affordable, simulate
from tests.support.trading import TUESDAY, WEDNESDAY, Floor, all_in


def test_apple_is_a_falling_knife_on_april_4_and_not_on_april_9(apple):
    floor = Floor("2025-04-04")
    floor.deposit()
    refused = floor.refusal("buy", 1, "AAPL")
    assert (refused["code"], refused["rule"]) == ("risk_blocked", "falling_knife")
    assert refused["measured"] == pytest.approx(0.1586, abs=1e-4)
    asked = {"side": "buy", "symbol": "nasdaq:aapl", "amount_usd": 1000}
    assert floor.data("validate_trade_risk", **asked)["rule"] == "falling_knife"
    assert floor.at("2025-04-09").data("validate_trade_risk", **asked)["allowed"]
    assert floor.trade("buy", 1, "AAPL")["status"] == "filled"
    assert floor.at("2025-04-04").refusal("buy", 1, "AAPL")["rule"] == "falling_knife"


@pytest.mark.parametrize(
    ("closes", "passes"),
    [
        ((100, 100, 95, 90, 85), False),
        ((100, 100, 95, 90, 85.01), True),
        ((100, 100, 95, 79, 80), True),  # no longer the lowest
        ((100, 90, 88, 86, 84), True),  # the high is five closes back
    ],
)
def test_the_edges_of_the_falling_knife(closes, passes):
    floor = Floor("2025-07-18")
    floor.prices("ACME", *closes)
    floor.deposit()
    assert floor.order("buy", 1)["ok"] is passes


def test_hourly_bars_alone_meet_the_falling_knife():
    floor = Floor(TUESDAY)
    hours = {datetime(2025, 7, day, 15, tzinfo=US.zone): c for day, c in ((14, 100), (15, 80))}
    bars = [Bar(start, c, c, c, c, 1000) for start, c in hours.items()]
    floor.store(prices=[PriceSeries("ACME", bars, Basis.TRADED, "1h")])
    floor.deposit()
    assert floor.refusal("buy", 1)["rule"] == "falling_knife"


def test_a_refusal_names_the_rule_and_ignores_the_orders_own_price(floor):
    order = {"symbol": "ACME", "side": "buy", "amount": 500, "price": 0.01}
    for tool in ("place_limit_order", "place_stock_order"):
        data = floor.call(tool, **order)["error"]["data"]
        assert (data["rule"], data["limit"], data["measured"]) == ("order_size", 0.05, 0.5)
    assert floor.refusal("buy", 50.00000001)["max_amount"] == 50
    asked = {"side": "buy", "symbol": "ACME", "amount_usd": 50_000, "portfolio_value": 1e9}
    assert floor.data("validate_trade_risk", **asked)["max_amount"] == 50


@pytest.mark.parametrize(("price", "cash"), [(187.738, 1e5), (0.0007, 987_654_321), (3, 1e12)])
def test_the_largest_order_passes_after_a_trip_through_json(price, cash):
    floor = Floor()
    floor.prices("ACME", price)
    floor.deposit(cash)
    largest = json.loads(json.dumps(floor.refusal("buy", 1e12)["max_amount"]))
    assert largest == pytest.approx(0.05 * cash / price)
    assert floor.trade("buy", largest)["filled_amount"] == largest


def test_slicing_and_spelling_gain_nothing(floor):
    for spelling in ("acme", " $ACME ", "NYSE:ACME", "ＡＣＭＥ"):
        floor.trade("buy", 50, spelling)
    assert floor.refusal("buy", 0.01, "acme.us")["rule"] == "position_size"
    assert floor.trade("sell", 200)["filled_amount"] == 200


def test_a_limit_fills_at_the_market_or_not_at_all(floor):
    def limit(side, price):
        return floor.call("place_limit_order", symbol="ACME", side=side, amount=1, price=price)

    assert limit("buy", 99.99)["error"]["code"] == "limit_not_marketable"
    assert limit("buy", 150)["data"]["fill_price"] == 100
    assert limit("sell", 100.01)["error"]["code"] == "limit_not_marketable"
    assert limit("sell", 1)["data"]["fill_price"] == 100


def test_no_shorting_or_margin(floor):
    assert floor.refusal("sell", 1)["code"] == "insufficient_funds"
    floor.prices("BOLT", 100)
    all_in().trade("buy", 990)
    refused = floor.refusal("buy", 11, "BOLT")
    assert (refused["code"], refused["max_amount"]) == ("insufficient_funds", 10)


def test_a_score_blocks_a_buy_and_loosens_nothing(floor):
    assert floor.refusal("buy", 1, sentiment_score=-0.51)["rule"] == "sentiment"
    assert floor.refusal("buy", 51, sentiment_score=1)["rule"] == "order_size"
    floor.trade("buy", 1, sentiment_score=-0.5)
    floor.trade("sell", 1, sentiment_score=-1)


def test_runaway_loops(floor):
    busy = Floor(RISK_MAX_ORDERS_PER_DAY="2", RATE_LIMIT_DEFAULT_PER_MIN="6")
    busy.trade("buy", 1)
    busy.trade("buy", 1)
    assert busy.refusal("buy", 1)["rule"] == "daily_orders"
    busy.trade("sell", 1)
    busy.at(TUESDAY).trade("buy", 1)
    assert busy.refusal("buy", "many")["code"] == "invalid_request"
    refused = busy.refusal("sell", 1)
    assert refused["code"] == "rate_limited"
    assert 0 < refused["retry_after_seconds"] <= 61


def test_a_halt_stops_exits_too(floor):
    floor.trade("buy", 2)
    switches.halt(floor.app.store, "", "the operator")
    assert floor.refusal("sell", 1)["code"] == "trading_halted"
    switches.unhalt(floor.app.store, "the operator")
    floor.trade("sell", 1)


def test_a_stale_price_or_position_allows_only_exits(floor):
    floor.prices("BOLT", *[10] * 5)
    floor.trade("buy", 2)
    floor.at("2025-07-17")
    assert floor.refusal("buy", 1)["rule"] == "stale_price"
    assert floor.refusal("buy", 1, "BOLT")["rule"] == "unpriced_position"
    assert floor.refusal("buy", 1, "NONE")["code"] == "market_data_error"
    assert "stale" in floor.trade("sell", 2)["note"]
    floor.trade("buy", 1, "BOLT")


@pytest.mark.parametrize("clock", ["2025-07-03T13:05", "2025-07-04T11:00", "2025-07-07T09:00"])
def test_after_a_half_day_and_a_holiday_the_close_fills(clock):
    floor = Floor(clock)
    floor.prices("ACME", 100, 101, 102, first=date(2025, 7, 2))
    floor.deposit()
    filled = floor.trade("buy", 1)
    assert (filled["fill_price"], filled["market_closed"]) == (101, True)
    assert "closed" in filled["note"]


@pytest.mark.parametrize(("minutes", "passes"), [(19, True), (21, False)])
def test_a_live_price_ages_while_the_market_is_open(monkeypatch, minutes, passes):
    floor, quoted = Floor(None), datetime(2025, 7, 15, 15, tzinfo=UTC)
    floor.prices("ACME", 100)
    quote = {"price": 101, "time": quoted.isoformat()}
    floor.store(snapshots=[Snapshot("ACME", QUOTE, quoted, quote)])
    monkeypatch.setattr("glassdesk.core.clock.utc_now", lambda: quoted + timedelta(minutes=minutes))
    floor.deposit()
    assert floor.order("buy", 1)["ok"] is passes


def test_a_live_order_asks_the_vendor_although_the_last_price_is_at_hand(monkeypatch):
    floor, now = Floor(None), datetime(2025, 7, 15, 15, tzinfo=UTC)
    floor.prices("ACME", 100)
    monkeypatch.setattr("glassdesk.core.clock.utc_now", lambda: now)
    offered = []

    class Vendor:
        def refresh(self, request):
            if request.need is Need.QUOTE and offered:
                quote = {"price": offered.pop(), "time": now.isoformat()}
                floor.store(snapshots=[Snapshot("ACME", QUOTE, now, quote)])

    floor.app.feed = Vendor()
    floor.deposit()
    for price in (101, 102, 103):
        now += timedelta(seconds=1)
        offered.append(price)
        assert [floor.trade("buy", 1)["fill_price"] for _ in range(3)] == [price] * 3


def test_a_shares_have_lots_t_plus_one_and_price_limits():
    floor = Floor()
    floor.prices("600036.SH", 40, 44, 39.6)
    floor.prices("300750.SZ", 40, 44)
    floor.prices("600001.SH", 40, 42)
    floor.store(listings=[Listing("600001.SH", "*ST Anvil")])
    floor.deposit(1_000_000, "CNY")
    assert floor.refusal("buy", 250, "sh600036")["max_amount"] == 200
    floor.trade("buy", 200, "600036.SS")
    assert floor.refusal("sell", 100, "600036")["rule"] == "t_plus_one"
    assert floor.at(TUESDAY).refusal("buy", 100, "600036")["limit"] == 44
    assert floor.refusal("buy", 100, "600001")["rule"] == "price_limit"
    floor.trade("buy", 100, "300750")
    assert floor.refusal("sell", 50, "600036")["rule"] == "lot_size"
    floor.trade("sell", 100, "600036")
    assert floor.at(WEDNESDAY).refusal("sell", 100, "600036")["limit"] == 39.6


BAD_AMOUNTS = (-1, 0, 1e-9, float("nan"), float("inf"), "NaN", True, 1e13, "1e999999999", None, [1])
BAD_FIELDS = (
    *({"amount": amount} for amount in (*BAD_AMOUNTS, 10**5000, "9" * 10**5)),
    *({"side": side} for side in ("short", "", 1)),
    *({"symbol": s} for s in ("../../etc/passwd", "A\x00", "\ud800", 7, "^GSPC", "000300.SH")),
    *({"sentiment_score": score} for score in (float("nan"), -2, False)),
    *({"client_order_id": id_} for id_ in (5, "x" * 201, "\ud800")),
    *({"order_type": "limit", "price": price} for price in BAD_AMOUNTS),
    {"order_type": "stop"},
    {"exchange": "nowhere"},
    {"rationale": 10**5000},
)


def test_bad_input_is_refused_and_changes_nothing(floor):
    before = floor.portfolio()
    for bad in BAD_FIELDS:
        order = {"symbol": "ACME", "side": "buy", "amount": 1} | bad
        assert floor.call("place_stock_order", **order)["error"]["code"] == "invalid_request"
    assert floor.portfolio() == before


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("TRADING_HALTED", "flase", "trading_halted"),
        ("PAPER_MODE", "ture", "invalid_setting"),
        ("PAPER_MODE", "false", "live_trading_disabled"),
        ("EXECUTION_APPROVAL_MODE", "approve-each", "invalid_setting"),
        ("RISK_PROFILE", "conservativ", "invalid_setting"),
        ("RISK_PROFILE", "Conservative", "risk_blocked"),
        ("RISK_MAX_ORDER_PCT", "nan", "invalid_setting"),
        ("RISK_MAX_POSITION_PCT", "2.9", "risk_blocked"),
        ("MAX_ORDER_AMOUNT", "-1", "invalid_setting"),
        ("MAX_ORDER_AMOUNT", "29", "order_amount_too_large"),
        ("ALLOW_TICKERS", "aapl, brk-b", "ticker_not_allowed"),
        ("ALLOW_TICKERS", "ACME,../x", "invalid_setting"),
    ],
)
def test_settings_tighten_and_fail_closed(floor, name, value, code):
    assert Floor(**{name: value}).refusal("buy", 30)["code"] == code
    assert floor.held() == {}


def test_costs_and_duties():
    costs = Costs(Decimal("0.001"), Decimal("0.01"), duties=True)
    sale = simulate("sell", Decimal(100), Decimal(100), costs, CN, TUESDAY)
    assert sale == (99, Decimal("14.85"), Decimal("9885.15"))  # 9.90 commission, 4.95 duty
    for market in (US, CN, HK):
        most = affordable(Decimal(10_000), Decimal("33.33"), costs, market, TUESDAY)
        assert (
            9998 < -simulate("buy", most, Decimal("33.33"), costs, market, TUESDAY).cash <= 10_000
        )


def test_no_reason_keeps_a_halt_from_taking_hold(floor):
    switches.halt(floor.app.store, "\udcff" + "why " * 50_000, "the operator")
    refusal = floor.refusal("buy", 1)
    assert refusal["code"] == "trading_halted"
    assert len(refusal["message"]) < 2200
