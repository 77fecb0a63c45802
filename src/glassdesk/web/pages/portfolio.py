"""Portfolio: the paper account or a broker's, its limits, its orders and live prices."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlencode

from nicegui import ui

from glassdesk.core.brokerages import UNCHOSEN
from glassdesk.trading.account import CURRENCIES
from glassdesk.watch.live_prices import followed_symbols, live_prices
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import account_parts as parts
from glassdesk.web.pages.account_parts import Data

t = kit.Phrases("portfolio")
_ORDERS_SHOWN, _PRICE_SECONDS = 50, 5
_NEARLY_USED = 0.8
_RULES = {
    "daily_loss": t.later("Loss today"),
    "drawdown": t.later("Drawdown"),
    "position_size": t.later("Largest position"),
    "daily_orders": t.later("Orders today"),
}


@kit.page("/portfolio")
async def portfolio(broker: str = "") -> None:
    accounts = await kit.fetch(_accounts)
    chosen = broker or accounts["usual"]
    every = await kit.fetch(partial(parts.seconds_between_readings, chosen))
    is_paper = not (chosen or accounts["live"])

    async def add_funds() -> None:
        await _deposit(account.refresh)

    subtitle = (
        t("Play money, with simulated fills.") if is_paper else t("As your broker reports it.")
    )
    with kit.heading(t("Portfolio"), subtitle):
        _account_choice(accounts["all"], chosen)
        if is_paper:
            kit.button(t("Add funds"), add_funds, icon="add")
    draw = partial(_account, add_funds=add_funds)
    account = kit.Region(partial(parts.read_account, chosen), draw, every=every)
    with kit.grid("main-side"):
        newest = t("The newest {n}", n=_ORDERS_SHOWN)
        with kit.box("gd-orders"), kit.card(t("Orders and refusals"), newest, flush=True):
            kit.Region(partial(_read_orders, chosen), _orders, every=every)
        with kit.card(t("Watched prices"), t("Holdings and the watchlist"), flush=True):
            kit.Region(_read_prices, _prices, every=_PRICE_SECONDS)


def _accounts() -> Data:
    """The paper account is the empty name."""
    app = kit.current_app()
    brokers = [] if app.view().fictional else app.brokers.configured()
    if not app.policy.live:
        return {"live": False, "all": ["", *brokers], "usual": ""}
    if (usual := app.brokers.default()) == UNCHOSEN:
        usual = next(iter(brokers), "")
    return {"live": True, "all": brokers, "usual": usual}


def _account_choice(names: list[str], chosen: str) -> None:
    if len(names) < 2:
        return
    with kit.box("gd-segments", role="group", aria_label=t("Account")):
        for name in names:
            path = f"/portfolio?{urlencode({'broker': name})}" if name else "/portfolio"
            link = kit.link(name or t("Paper"), path, "")
            if name == chosen:
                link.props["aria-current"] = "true"


def _account(account: Data, add_funds: Callable[[], Awaitable[None]]) -> None:
    if parts.is_unfunded(account):
        hint = t("Add play money, and you and your agents can trade without risk.")
        with kit.card(), kit.empty(t("The paper account is empty"), hint, "account_balance_wallet"):
            kit.button(t("Add play money"), add_funds, kind="primary")
        return
    if account.get("read_only"):
        kit.notice(t("Read-only: live trading is off, so no order goes to this broker."))
    for warning in account["warnings"]:
        kit.notice(warning, "warn")
    with kit.stats():
        parts.equity_stat(account)
        parts.today_stat(account)
        parts.unrealised_stat(account)
        if account["realized_pnl"] is not None:
            currency = account["currency"]
            paid = t("Dividends {amount}", amount=f.money(account["dividends"], currency))
            parts.profit_stat(t("Realised profit"), account["realized_pnl"], currency, paid)
        parts.drawdown_stat(account)
    with kit.grid("main-side").classes("gd-level"):
        with kit.card(t("Equity curve"), t("In {currency}, by day", currency=account["currency"])):
            parts.equity_curve(account, 250)
        with kit.card(t("Limits"), t("At a limit the guard refuses to buy, but allows selling.")):
            _limits(account)
    with kit.card(t("Positions"), flush=True):
        _positions(account["positions"])


def _limits(account: Data) -> None:
    for use in account["limit_use"]:
        shown = f.shares if use["rule"] == "daily_orders" else _short_percent
        name, share = t(_RULES[use["rule"]]), use["share"] or 0
        with kit.stack("gd-tight"):
            with kit.row("gd-between"):
                with kit.row():
                    kit.text(name)
                    if use["symbol"]:
                        kit.text(use["symbol"], "gd-small gd-muted")
                    if use["waived"]:
                        kit.badge(t("Waived"), "warn")
                amounts = t("{used} of {limit}", used=shown(use["used"]), limit=shown(use["limit"]))
                kit.text(amounts, "gd-small gd-muted")
            kit.meter(
                name, share, "bad" if share >= 1 else "warn" if share >= _NEARLY_USED else "info"
            )
    if limits := account.get("limits"):
        size = _short_percent(limits["order_size"])
        kit.text(t("One order may be at most {size} of equity.", size=size), "gd-small gd-muted")


def _short_percent(fraction: float | None) -> str:
    return f.percent(fraction).replace(".00%", "%")


def _positions(positions: list[Data]) -> None:
    if not positions:
        hint = t("An order from an agent, or an approved proposal, opens the first.")
        kit.empty(t("No positions"), hint, "pie_chart")
        return

    def amount(field: str) -> Callable[[Data], str]:
        return lambda held: f.money(held[field], held["currency"])

    def profit(held: Data) -> ui.element:
        value = held["unrealized_pnl"]
        return kit.text(f.money(value, held["currency"], signed=True), f.direction(value))

    number = partial(kit.Column, numeric=True)
    kit.table(
        [
            kit.Column(t("Symbol"), _held_symbol),
            number(t("Shares"), lambda held: f.shares(held["amount"])),
            number(t("Average cost"), amount("average_cost"), phone=False),
            number(t("Price"), amount("price"), phone=False),
            number(t("Value"), amount("market_value")),
            number(t("Profit"), profit),
            number(t("Weight"), lambda held: f.percent(held["weight"], 1), phone=False),
        ],
        sorted(positions, key=lambda held: -(held["weight"] or 0)),
    )


def _held_symbol(held: Data) -> None:
    with kit.row():
        kit.text(held["symbol"], "gd-strong")
        if held["stale"]:
            kit.badge(t("Old price"), "warn")


def _read_orders(broker: str) -> list[Data]:
    app = kit.current_app()
    if not broker:
        return app.desk().orders(_ORDERS_SHOWN)
    return app.live_desk().orders(_ORDERS_SHOWN, venue=broker)


def _orders(orders: list[Data]) -> None:
    if orders:
        parts.orders_table(orders)
    else:
        hint = t("Every order appears here, and so does each refusal with its reason.")
        kit.empty(t("No orders yet"), hint, "receipt_long")


def _read_prices() -> list[Data]:
    app = kit.current_app()
    return live_prices(app.tool_context(caller="web"), followed_symbols(app.desk()))


def _prices(prices: list[Data]) -> None:
    if not prices:
        with kit.empty(t("Nothing is watched"), icon_name="visibility"):
            kit.button(t("Open the watchlist"), path="/watchlist")
        return
    with kit.box("gd-list"):
        for price in prices:
            _price(price)


def _price(price: Data) -> None:
    with kit.box("gd-quote"):
        kit.text(price["symbol"], "gd-strong")
        kit.text(f.money(price["price"], price.get("currency", "USD")))
        if "error" in price:
            problem = kit.for_a_page(price["error"]["message"])
            kit.text(problem, "gd-small gd-warn gd-quote-problem")
            return
        age = kit.text(t("{time} old", time=f.duration(price["age_seconds"])), "gd-small gd-muted")
        age.props["title"] = f"{price['time']} · {price['source']}"
        change = None if price["change_pct"] is None else price["change_pct"] / 100
        kit.text(f.percent(change, signed=True), f"gd-small {f.direction(change)}")


async def _deposit(afterwards: Callable[[], Awaitable[None]]) -> None:
    async def add() -> None:
        async with adding:
            if not dialog.value:  # a second press, after the first has paid in
                return
            given = currency.value, amount.value
            if await kit.attempt(
                lambda: kit.current_app().desk().account.deposit(*given, kit.OPERATOR),
                t("The funds were added."),
            ):
                dialog.close()
                await afterwards()

    adding = asyncio.Lock()
    with kit.dialog(t("Add play money")) as dialog:
        with kit.row():
            amount = ui.input(t("Amount"), value="100000").classes("gd-grow")
            kit.on_enter(amount.props("autofocus inputmode=decimal maxlength=24"), add)
            currency = ui.select(list(CURRENCIES), label=t("Currency"), value="USD")
            currency.style("width: 120px")
        with kit.row("gd-end"):
            kit.button(t("Cancel"), dialog.close)
            kit.button(t("Add"), add, kind="primary")
