from sqlalchemy import delete

from glassdesk.store.market_tables import bars
from tests.support.trading import all_in


def test_a_waiting_buy_keeps_its_cash_when_its_prices_vanish():
    floor = all_in(EXECUTION_APPROVAL_MODE="approve_each")
    floor.prices("GONE", 100)
    floor.deposit(1000)
    assert floor.trade("buy", 8, "GONE")["status"] == "pending_approval"
    with floor.app.store.write() as connection:
        connection.execute(delete(bars))
    floor.prices("ACME", 100)
    refusal = floor.refusal("buy", 3)
    assert (refusal["code"], refusal["max_amount"]) == ("insufficient_funds", 2)
