"""How Home, Portfolio and Approvals show an account and its orders."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from nicegui import ui

from glassdesk.core.errors import SettingsError
from glassdesk.trading.overview import overview
from glassdesk.web import kit
from glassdesk.web.kit import formats as f

t = kit.Phrases("account")
Data = dict[str, Any]


def read_account(broker: str | None = None) -> Data:
    app = kit.current_app()
    account = overview(app.live_desk() if broker else app.desk(), broker or None)
    return account | {"as_of": None}  # it moves every second, which would redraw the page


def seconds_between_readings(broker: str = "") -> int:
    """Each reading of a live account is a call to its broker."""
    with suppress(SettingsError):  # the reading shows it, and the rest of the page still opens
        if not (broker or kit.current_app().policy.live):
            return 5
    return 30


def is_unfunded(account: Data) -> bool:
    return account["mode"] == "paper" and not account["deposited"]


def equity_stat(account: Data) -> None:
    currency = account["currency"]
    cash = t("{amount} in cash", amount=f.money(account["cash"], currency))
    kit.stat(t("Equity"), f.money(account["equity"], currency), cash)


def today_stat(account: Data) -> None:
    today = account["daily_return"]
    kit.stat(
        t("Today"), f.percent(today, signed=True), t("Since the last close"), f.direction(today)
    )


def profit_stat(label: str, profit: float | None, currency: str, note: str) -> None:
    kit.stat(label, f.money(profit, currency, signed=True), note, f.direction(profit))


def unrealised_stat(account: Data) -> None:
    count = len(account["positions"])
    note = t("1 position") if count == 1 else t("{n} positions", n=count)
    profit_stat(t("Unrealised profit"), account["unrealized_pnl"], account["currency"], note)


def drawdown_stat(account: Data) -> None:
    deepest = t("Deepest {percent}", percent=f.percent(account["max_drawdown"]))
    kit.stat(t("Drawdown"), f.percent(account["drawdown"]), deepest)


def equity_curve(account: Data, height: int) -> None:
    curve = account["curve"]
    if len(curve) < 2:
        kit.empty(t("No curve yet"), t("It starts after the first full trading day."), "show_chart")
        return
    line = kit.Line(t("Equity"), [point["equity"] for point in curve])
    kit.line_chart(t("Equity curve"), [point["day"] for point in curve], [line], height=height)


def terms(order: Data) -> str:
    side, amount = kit.action_name(order["side"]), f.shares(order["amount"])
    return t("{side} {amount} {symbol}", side=side, amount=amount, symbol=order["symbol"])


def mode_badge(order: Data) -> ui.element:
    if order["mode"] == "paper":
        return kit.badge(t("Paper"))
    if order.get("sandbox"):
        return kit.badge(t("LIVE, in the broker's sandbox"), "warn")
    return kit.badge(t("LIVE, real money")).classes("gd-real-money")


def orders_table(orders: Sequence[Data]) -> None:
    kit.table(
        [
            kit.Column(t("Date"), lambda order: f.day(order["time"]), phone=False),
            kit.Column(t("Order"), _order_cell, wrap=True),
            kit.Column(t("Fill price"), _fill_price, numeric=True, phone=False),
            kit.Column(t("Status"), lambda order: kit.status_badge(order["status"]), numeric=True),
        ],
        orders,
    )


def _order_cell(order: Data) -> None:
    with kit.row("gd-order"):
        kit.text(terms(order), "gd-strong")
        kit.text(f.day(order["time"]), "gd-small gd-muted gd-phone-only")
        if order["status"] == "partially_filled":
            kit.text(t("{amount} filled", amount=f.shares(order["filled_amount"])), "gd-muted")
        if order["mode"] != "paper":
            mode_badge(order)
    if "error" in order:
        kit.text(kit.for_a_page(order["error"]["message"]), "gd-small gd-bad")
    elif order["status"] in ("unknown", "sending"):
        kit.text(may_have_traded(), "gd-small gd-warn")
    elif order["rationale"]:
        kit.text(order["rationale"], "gd-small gd-muted gd-two-lines")


def may_have_traded() -> str:
    return t("The broker has not confirmed it. It may have traded, so do not send it again.")


def _fill_price(order: Data) -> str:
    return f.money(order["fill_price"], order.get("currency", "USD"))
