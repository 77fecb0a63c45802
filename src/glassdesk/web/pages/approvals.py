"""Approvals: orders that wait for a person, and what became of earlier ones."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial

from nicegui import ui

from glassdesk.api.routes import decide
from glassdesk.core.clock import utc_now
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import account_parts as parts
from glassdesk.web.pages.account_parts import Data

t = kit.Phrases("approvals")
Decide = Callable[[Data, bool], Awaitable[None]]
_POLL_SECONDS, _URGENT_SECONDS = 1, 30
_ORDERS_SEARCHED, _DECIDED_SHOWN = 200, 10


@kit.page("/approvals")
async def approvals() -> None:
    async def on_decision(order: Data, approve: bool) -> None:
        await _decide(order, approve)
        await waiting.refresh()
        await decided.refresh()

    kit.heading(t("Approvals"), t("When you approve, the guard runs again on fresh prices."))
    waiting = kit.Region(_read_tickets, partial(_waiting, on_decision), every=_POLL_SECONDS)
    with kit.card(t("Recently decided"), flush=True):
        every = await kit.fetch(parts.seconds_between_readings)
        decided = kit.Region(_read_decided, _decided, every=every)


def read_waiting() -> list[Data]:
    """Without the seconds left, which would redraw the buttons under the pointer."""
    return [order | {"seconds_left": None} for order in kit.current_app().desk().pending()]


def countdown(order: Data, classes: str = "") -> None:
    def tick() -> None:
        left = max(
            int((datetime.fromisoformat(order["expires_at"]) - utc_now()).total_seconds()), 0
        )
        time = f"{left // 60}:{left % 60:02}" if left < 3600 else f.duration(left)
        shown.text = t("{time} left", time=time)
        if left <= _URGENT_SECONDS:
            shown.classes("gd-bad")

    shown = kit.text("", classes).props("role=timer")
    tick()
    ui.timer(1, tick)


def _read_tickets() -> list[Data]:
    halted = kit.current_app().desk().status()["halted"]
    return [order | {"halted": halted} for order in read_waiting()]


def _waiting(on_decision: Decide, orders: list[Data]) -> None:
    if not orders:
        hint = t(
            "An order that you propose from a result waits here. With "
            "EXECUTION_APPROVAL_MODE=approve_each, so does every order from an agent."
        )
        with kit.card():
            kit.empty(t("Nothing waits for approval"), hint, "verified_user")
    for order in orders:
        _ticket(order, on_decision)


def _ticket(order: Data, on_decision: Decide) -> None:
    currency, limit = order["currency"], order["limit_price"]
    kind = t("Limit {price}", price=f.money(limit, currency)) if limit else t("Market")
    with kit.box("gd-card gd-ticket", "article", aria_label=parts.terms(order)) as ticket:
        ticket.props["data-mode"] = order["mode"]
        with kit.row("gd-between"):
            with kit.row():
                kit.action_badge(order["side"])
                kit.text(order["symbol"], tag="h2")
                parts.mode_badge(order)
            with kit.row("gd-muted gd-tight"):
                kit.icon("schedule")
                countdown(order)
        kit.facts(
            (t("Shares"), f.shares(order["amount"])),
            (t("Type"), kind),
            (t("Price when proposed"), f.money(order["price"], currency)),
            (t("Estimated value"), f.money(order["amount"] * order["price"], currency)),
            (t("Venue"), t("Paper account") if order["mode"] == "paper" else order["venue"]),
        )
        with kit.box():
            kit.text(t("Reason"), "gd-label")
            kit.text(order["rationale"] or t("No reason was given."), "gd-pre gd-ticket-reason")
        for warning in order.get("warnings", ()):
            kit.notice(warning, "warn")
        if order["halted"]:  # approving now would be refused, and a refusal is final
            kit.notice(t("Lift the halt to approve this order."), "warn")
        with kit.row("gd-ticket-foot"):
            kit.text(_price_note(order), "gd-small gd-muted")
            kit.button(t("Reject"), partial(on_decision, order, False))
            kit.button(
                t("Approve"), partial(on_decision, order, True), kind="primary", icon="check"
            ).set_enabled(not order["halted"])


def _price_note(order: Data) -> str:
    source = t(
        "Price of {time}, from {source}.",
        time=f.local_time(order["price_time"]),
        source=order["price_source"],
    )
    return f"{source} {t('The market was closed.')}" if order["market_closed"] else source


async def _decide(order: Data, approve: bool) -> None:
    if approve and order["mode"] != "paper" and not await _confirmed_live(order):
        return
    app, server = kit.current_app(), kit.current_server()
    outcome = await kit.attempt(
        lambda: decide(app, server, order["request_id"], None, kit.OPERATOR, approve=approve)
    )
    if outcome:
        kit.toast(*_told(outcome))


async def _confirmed_live(order: Data) -> bool:
    what = t("{order} goes to {venue} now.", order=parts.terms(order), venue=order["venue"])
    money = t("This is the broker's sandbox.") if order.get("sandbox") else t("This is real money.")
    return await kit.confirm(t("Send a live order?"), f"{what} {money}", t("Send it"), danger=True)


def _told(order: Data) -> tuple[str, kit.Tone]:
    terms = parts.terms(order)
    price = f.money(order["fill_price"], order.get("currency", "USD"))
    if order["status"] == "rejected":
        return t("Rejected: {order}.", order=terms), "info"
    if order["status"] == "filled":
        return t("Filled: {order} at {price}.", order=terms, price=price), "good"
    if order["status"] == "partially_filled":
        amount = f.shares(order["filled_amount"])
        said = t(
            "Partly filled: {order}, of which {n} at {price}.", order=terms, n=amount, price=price
        )
        return said, "warn"
    return f"{terms}: {parts.may_have_traded()}", "warn"


def _read_decided() -> list[Data]:
    orders = kit.current_app().desk().orders(_ORDERS_SEARCHED)
    asked = [
        each for each in orders if "request_id" in each and each["status"] != "pending_approval"
    ]
    return asked[:_DECIDED_SHOWN]


def _decided(orders: list[Data]) -> None:
    if orders:
        parts.orders_table(orders)
    else:
        kit.empty(t("No decisions yet"), icon_name="history")
