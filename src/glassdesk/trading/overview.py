"""An account with its equity curve, and how much of each limit it has used."""

import json
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from sqlalchemy import select

from glassdesk.store.trading_tables import live_accounts
from glassdesk.trading.account import Account
from glassdesk.trading.desk import Answer, OrderDesk
from glassdesk.trading.live.desk import LiveDesk
from glassdesk.trading.marking import Mark
from glassdesk.trading.money import ZERO
from glassdesk.trading.performance import drawdowns
from glassdesk.trading.records import Records


@dataclass(frozen=True)
class LimitUse:
    rule: str
    limit: Decimal | int
    used: Decimal | int | None  # None where the broker does not tell
    share: float | None  # of the limit; at 1 the guard refuses more
    waived: bool
    symbol: str | None = None


def overview(desk: OrderDesk, broker: str | None = None) -> Answer:
    """`broker` picks among a live desk's accounts."""
    account = desk.account
    if isinstance(desk, LiveDesk):
        key, portfolio = desk.keyed_portfolio(broker)
        with account.store.read() as connection:
            marks = Records(connection, key).marks()
    else:
        portfolio = desk.portfolio()
        marks = account.equity_history() if portfolio["deposited"] else []
    return portfolio | _history(marks, portfolio) | {"limit_use": _limit_use(account, portfolio)}


def held_symbols(desk: OrderDesk) -> list[str]:
    """Asks no broker: a live account's are those of its last reading."""
    if not isinstance(desk, LiveDesk):
        return sorted(desk.account.inspect(lambda records, _: records.book().positions))
    with desk.account.store.read() as connection:
        histories = connection.scalars(select(live_accounts.c.history)).all()
    return sorted({symbol for history in histories for symbol in json.loads(history)["shares"]})


def _history(marks: list[Mark], portfolio: Answer) -> dict[str, Any]:
    """Drawdown follows the value of a unit, so that no deposit or withdrawal changes it."""
    curve = {mark.day.isoformat(): mark.equity for mark in marks}
    if portfolio["mode"] == "paper" and portfolio["deposited"]:  # its marks end with yesterday
        curve[portfolio["as_of"][:10]] = portfolio["equity"]
    deepest = None
    if portfolio["drawdown"] is not None:
        units = np.array([1.0, *(float(mark.unit_value) for mark in marks)])
        deepest = max(float(drawdowns(units).max()), float(portfolio["drawdown"]))
    points = [{"day": day, "equity": equity} for day, equity in curve.items()]
    return {"curve": points, "max_drawdown": deepest}


def _limit_use(account: Account, portfolio: Answer) -> list[LimitUse]:
    limits = account.policy.limits
    if limits is None:
        return []

    def use(rule: str, limit: Any, used: Any, symbol: str | None = None) -> LimitUse:
        share = None if used is None else float(used / limit) if limit else 1.0
        return LimitUse(
            rule, limit, used, share, rule in portfolio.get("inactive_rules", ()), symbol
        )

    weights = {each["symbol"]: each["weight"] for each in portfolio["positions"]}
    is_known = None not in weights.values()
    largest = max(weights, key=weights.__getitem__, default=None) if is_known else None
    today, day = portfolio["daily_return"], account.now().date()
    orders = account.inspect(lambda records, _: records.counters.orders_on(day))
    return [
        use("daily_loss", limits.daily_loss, None if today is None else max(-today, ZERO)),
        use("drawdown", limits.drawdown, portfolio["drawdown"]),
        use(
            "position_size",
            limits.position_size,
            weights.get(largest, ZERO) if is_known else None,
            largest,
        ),
        use("daily_orders", limits.orders_a_day, orders),
    ]
