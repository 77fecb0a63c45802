from datetime import date

import pytest

from glassdesk.core.records import Basis, Dividend, Split
from glassdesk.trading import audit
from glassdesk.trading.policy import Policy
from tests.support.cli import data_of
from tests.support.trading import (
    FRIDAY,
    MONDAY,
    SATURDAY,
    SUNDAY,
    THURSDAY,
    TUESDAY,
    WEDNESDAY,
    Floor,
    all_in,
)


def holding(*closes, shares=40, **options):
    floor = all_in()
    floor.prices("ACME", *closes, **options)
    floor.deposit()
    floor.trade("buy", shares)
    return floor


def test_cost_basis_and_profit(floor):
    floor.trade("buy", 30)
    floor.at(TUESDAY).trade("buy", 10)
    floor.trade("sell", 12.5)
    account = floor.portfolio()
    (position,) = account["positions"]
    assert (position["amount"], position["average_cost"]) == (27.5, 102.5)
    assert (account["realized_pnl"], account["unrealized_pnl"]) == (12.5 * 7.5, 27.5 * 7.5)
    assert (account["cash"], account["equity"]) == (100_000 - 4100 + 1375, 100_300)
    assert account["daily_return"] == 0.003


@pytest.mark.parametrize(
    ("closes", "basis"), [((100, 25, 25), Basis.TRADED), ((25, 25, 25), Basis.SPLIT_ADJUSTED)]
)
def test_a_split_then_a_dividend_count_once(closes, basis):
    floor = Floor()
    floor.store(splits=[Split("ACME", TUESDAY, 4)], dividends=[Dividend("ACME", TUESDAY, 0.5)])
    floor.prices("ACME", *closes, basis=basis)
    floor.deposit()
    assert floor.trade("buy", 40)["fill_price"] == 100
    floor.at(TUESDAY).trade("buy", 10)
    floor.at(WEDNESDAY).trade("sell", 20)
    account = floor.portfolio()
    assert floor.held() == {"ACME": 150}
    assert (account["dividends"], account["equity"], account["drawdown"]) == (80, 100_080, 0)


def test_actions_that_arrive_after_a_trade_count_for_the_shares_held_before():
    floor = holding(100, 25, 25)
    floor.at(TUESDAY).trade("sell", 10)
    floor.store(splits=[Split("ACME", TUESDAY, 4)], dividends=[Dividend("ACME", TUESDAY, 0.5)])
    assert floor.at(WEDNESDAY).held() == {"ACME": 150}
    assert floor.portfolio()["equity"] == 100_080


def test_a_late_split_makes_no_shares_out_of_prices_that_held_it_already():
    floor = holding(25, 25, 25, basis=Basis.SPLIT_ADJUSTED)
    floor.store(splits=[Split("ACME", TUESDAY, 4)])
    assert floor.at(WEDNESDAY).portfolio()["equity"] == 100_000


def test_a_split_dated_on_a_weekend_is_not_applied_to_shares_bought_after_it():
    floor = Floor(SUNDAY)
    floor.prices("ACME", 100, 50, first=FRIDAY)
    floor.store(splits=[Split("ACME", SATURDAY, 2)])
    floor.deposit()
    assert floor.trade("buy", 10)["fill_price"] == 50
    assert floor.at("2025-07-21").held() == {"ACME": 10}


def test_a_reverse_split_of_dust_leaves_a_readable_account():
    floor = holding(100, 1000, shares=1e-8)
    floor.store(splits=[Split("ACME", TUESDAY, 0.1)])
    assert floor.at(TUESDAY).held() == {"ACME": 1e-8}


def test_prices_adjusted_for_dividends_pay_none():
    floor = holding(100, 100, basis=Basis.ADJUSTED)
    floor.store(dividends=[Dividend("ACME", TUESDAY, 1)])
    assert floor.at(TUESDAY).portfolio()["dividends"] == 0


def test_a_dividend_is_paid_once_over_months_of_trading():
    floor = holding(*[100] * 60)
    floor.store(dividends=[Dividend("ACME", TUESDAY, 1)])
    for day in ("2025-07-16", "2025-08-14", "2025-08-15", "2025-09-15", "2025-09-16"):
        floor.at(day).trade("buy", 1)
    assert floor.portfolio()["dividends"] == 40


def test_a_peak_that_nobody_saw_sets_the_drawdown_and_a_deposit_ends_no_halt():
    floor = holding(100, 125, 116, 110, shares=1000)
    floor.at(THURSDAY).deposit(9_000_000)
    refused = floor.refusal("buy", 1)
    assert (refused["rule"], refused["measured"]) == ("drawdown", pytest.approx(0.12))
    assert [mark.equity for mark in floor.desk.account.equity_history()] == [1e5, 125e3, 116e3]
    floor.trade("sell", 1)
    floor.desk.account.accept_drawdown("the operator")
    assert floor.refusal("buy", 1)["rule"] == "daily_loss"


def test_a_daily_loss_lasts_through_deposits_and_the_weekend():
    floor = holding(100, 100, 100, 100, 95, 95, shares=1000)
    floor.at(FRIDAY).deposit(777_777.77)
    for clock in (FRIDAY, SUNDAY, "2025-07-21T09:29"):
        assert floor.at(clock).refusal("buy", 1)["rule"] == "daily_loss"
    floor.at("2025-07-21T09:30").trade("buy", 1)


def test_trading_in_and_out_of_crypto_starts_no_second_day():
    floor = Floor(SATURDAY)
    floor.prices("BTC-USD", 200, 200, 200, 200, 100, 94, first=TUESDAY)
    floor.prices("ACME", *[100] * 5)
    floor.deposit()
    floor.app.policy = Policy(limits=None)
    floor.trade("buy", 1000, "BTC-USD")
    assert floor.portfolio()["drawdown"] == 0  # Friday's 200 was before the purchase
    floor.at(SUNDAY).trade("sell", 1000, "BTC-USD")
    floor.trade("buy", 1)
    floor.trade("buy", 1, "BTC-USD")
    assert floor.portfolio()["daily_return"] == -0.06


def test_a_missing_rate_is_an_error_but_an_exit_works():
    floor = Floor()
    floor.prices("600036.SH", *[40] * 15)
    floor.prices("ACME", *[100] * 15)
    floor.deposit()
    missing = floor.call("deposit_paper_funds", asset="CNY", amount=80_000)["error"]
    assert (missing["code"], missing["data"]["rule"]) == ("market_data_error", "exchange_rate")
    floor.prices("USDCNY=X", 8)
    assert floor.deposit(80_000, "cny")["equity"] == 110_000
    assert floor.refusal("buy", 1200, "600036.SH")["max_amount"] == 1100  # 5,500 dollars
    floor.trade("buy", 1100, "600036.SH")
    floor.at("2025-07-28")
    assert floor.refusal("buy", 1)["rule"] == "exchange_rate"
    assert floor.call("get_portfolio")["error"]["code"] == "market_data_error"
    assert floor.trade("sell", 1100, "600036.SH")["status"] == "filled"


def test_past_days_are_valued_at_their_own_rate():
    floor = Floor()
    floor.prices("EURUSD=X", 1.0, 1.5, 1.2, 1.2)
    floor.deposit(1000)
    floor.deposit(1000, "EUR")
    assert floor.at(THURSDAY).portfolio()["drawdown"] == pytest.approx(1 - 2200 / 2500)


def test_a_reset_empties_the_account_and_keeps_the_counts():
    floor = Floor(RISK_MAX_ORDERS_PER_DAY="1")
    floor.prices("ACME", 100)
    floor.deposit()
    floor.trade("buy", 1)
    assert floor.data("reset_paper_wallet")["equity"] == 0
    assert floor.deposit(500)["positions"] == []
    assert floor.refusal("buy", 0.1)["rule"] == "daily_orders"


def fallen(*closes):
    """All in ACME since Monday, at 100."""
    floor = all_in()
    floor.prices("ACME", 100, *closes)
    floor.deposit(1000)
    floor.trade("buy", 10)
    return floor.at(WEDNESDAY)


@pytest.mark.parametrize(("closes", "rule"), [((100, 94), "daily_loss"), ((89, 89), "drawdown")])
def test_only_the_operator_resets_past_a_loss_limit(closes, rule):
    floor = fallen(*closes)
    floor.trade("sell", 10)
    refused = floor.call("reset_paper_wallet")["error"]
    assert (refused["code"], refused["data"]["rule"]) == ("risk_blocked", rule)
    assert audit.newest(floor.app.store, 1)[0]["event"] == "refusal"
    assert floor.refusal("buy", 1)["rule"] == rule
    assert data_of("account", "reset", "--yes")["equity"] == 0
    floor.deposit(1000)
    assert floor.trade("buy", 1)["status"] == "filled"


def test_a_loss_that_nobody_has_looked_at_stops_a_reset_until_it_lifts():
    floor = fallen(100, 94, 94)
    assert floor.call("reset_paper_wallet")["error"]["data"]["rule"] == "daily_loss"
    assert floor.at(THURSDAY).data("reset_paper_wallet")["equity"] == 0


def test_a_reset_at_an_earlier_clock_tells_of_no_later_loss():
    floor = fallen(89, 89)
    floor.trade("sell", 1)
    assert floor.at(MONDAY).data("reset_paper_wallet")["equity"] == 0


def test_an_earlier_clock_sees_no_later_price(floor):
    floor.at(TUESDAY).trade("buy", 1, client_order_id="one")
    Floor(TUESDAY, EXECUTION_APPROVAL_MODE="approve_each").trade("buy", 1)
    floor.at(MONDAY)
    assert floor.call("get_portfolio")["error"]["code"] == "clock_behind_account"
    assert floor.data("get_orders")["orders"] == floor.desk.pending() == []
    for client_order_id in ("one", "two"):
        refused = floor.refusal("buy", 1, client_order_id=client_order_id)
        assert refused["code"] == "clock_behind_account"
    verdict = floor.data("validate_trade_risk", side="buy", symbol="ACME", amount_usd=10)
    assert (verdict["allowed"], verdict["rule"]) == (False, "clock")


def test_an_account_with_only_cash_may_go_back():
    floor = Floor()
    floor.deposit()
    floor.at(FRIDAY).deposit()
    assert floor.at(date(2025, 7, 1)).portfolio()["cash"] == 200_000
    assert floor.desk.account.equity_history() == []


@pytest.mark.parametrize(
    ("asset", "amount"), [("USD", -1), ("USD", True), ("USD", 1e12), ("AAPL", 1), (None, 1)]
)
def test_a_bad_deposit_is_refused_and_audited(floor, asset, amount):
    answer = floor.call("deposit_paper_funds", asset=asset, amount=amount)
    assert answer["error"]["code"] == "invalid_request"
    assert floor.portfolio()["cash"] == 100_000
    assert [entry["event"] for entry in audit.newest(floor.app.store, 2)] == ["refusal", "request"]


def test_live_mode_leaves_the_paper_account_alone_and_audits_the_attempt(floor):
    answer = Floor(PAPER_MODE="false").call("reset_paper_wallet")
    assert answer["error"]["code"] == audit.newest(floor.app.store, 1)[0]["code"]
    assert floor.portfolio()["cash"] == 100_000
