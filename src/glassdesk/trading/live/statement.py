"""A broker's account in the shape of the paper one. What the broker does not tell is None."""

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from glassdesk.core.brokerage import Holding
from glassdesk.core.errors import GlassdeskError
from glassdesk.trading.live.equity import Reading
from glassdesk.trading.money import ZERO, rounded
from glassdesk.trading.prices import Prices


def live_statement(reading: Reading, prices: Prices) -> dict[str, Any]:
    account, history = reading.account, reading.history
    positions = [
        _position(symbol, held, account.equity, prices)
        for symbol, held in sorted(account.holdings.items())
        if held.amount
    ]
    profits = [position["unrealized_pnl"] for position in positions]
    return {
        "as_of": reading.started.isoformat("T", "seconds"),
        "currency": "USD",
        "cash": account.cash,
        "equity": account.equity,
        "balances": {"USD": account.cash},
        "positions": positions,
        "deposited": None,
        "realized_pnl": None,
        "unrealized_pnl": None if None in profits else sum(profits, ZERO),
        "dividends": None,
        "daily_return": history and rounded(history.daily_return),
        "drawdown": history and rounded(history.drawdown),
        "history_since": history and history.began.isoformat("T", "seconds"),
        "transfers_known_from": history and ("cash" if history.reported is None else "broker"),
        "warnings": [text for text in (account.blocked, reading.problem) if text],
    }


def _position(symbol: str, held: Holding, equity: Decimal, prices: Prices) -> dict[str, Any]:
    latest = None
    if held.price is None:  # some brokers give no mark
        with suppress(GlassdeskError):
            latest = prices.latest(symbol)
            held = replace(held, price=latest.value)
    cost = None if held.average_cost is None else rounded(held.amount * held.average_cost)
    worth = None if held.price is None else rounded(held.amount * held.price)
    return {
        "symbol": symbol,
        "amount": held.amount,
        "currency": "USD",
        "average_cost": held.average_cost,
        "cost_basis": cost,
        "price": held.price,
        "price_time": latest.quote.time if latest and latest.quote else None,
        "stale": bool(latest and latest.value and latest.problem),
        "market_value": worth,
        "unrealized_pnl": None if worth is None or cost is None else worth - cost,
        "weight": None if worth is None or equity <= 0 else rounded(worth / equity),
    }
