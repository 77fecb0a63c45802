"""Robinhood's Agentic account, through its MCP endpoint. It has no sandbox, clock or IOC."""

import re
import uuid
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal
from urllib.parse import parse_qs, urlsplit

from glassdesk.brokers import caution, terms
from glassdesk.brokers.fields import Setting, number, price, symbol_from, understanding
from glassdesk.brokers.http import quoted
from glassdesk.brokers.robinhood_login import NAME, RobinhoodLogin
from glassdesk.brokers.robinhood_tools import PLACE
from glassdesk.brokers.tokens import TokenFile
from glassdesk.core.brokerage import (
    Broker,
    BrokerAccount,
    Capabilities,
    Holding,
    NotConfigured,
    NotSent,
    Report,
    Ticket,
)

CAPABILITIES = Capabilities(
    fractional_market=True,
    fractional_limit=False,
    ioc_market=False,
    ioc_limit=False,
    has_clock=False,
    has_sandbox=False,
    finds_by_client_id=False,  # `ref_id` is used when a listing shows it, which is unconfirmed
)

_FINAL: dict[str, Literal["filled", "cancelled", "rejected"]] = {
    "filled": "filled",
    "cancelled": "cancelled",
    "canceled": "cancelled",
    "partially_filled_rest_cancelled": "cancelled",
    "rejected": "rejected",
    "failed": "rejected",
}
# A tool's error has no code, and may be a timeout behind the endpoint. Only these are a sure no.
_SURE_REFUSAL = re.compile(
    r"(insufficient|not enough) (buying power|funds|shares)|(unknown|invalid) symbol", re.IGNORECASE
)
_MOST_PAGES = 20


def connect(setting: Setting, folder: Path) -> Broker:
    session = RobinhoodLogin(setting, folder)
    if not session.file.path.exists():  # it has no keys, so the sign-in is its whole set-up
        raise NotConfigured(f"{NAME} is not set up. {session.file.hint}")
    return Robinhood(session, setting("ROBINHOOD_ACCOUNT_ID"))


def login(
    setting: Setting, folder: Path, show: Callable[[str], None], ask: Callable[[str], str]
) -> None:
    RobinhoodLogin(setting, folder).sign_in(show, ask)


def login_expires(folder: Path) -> datetime | None:
    """None even when signed in, since Robinhood does not say how long a sign-in lasts."""
    return TokenFile(folder, "robinhood").login_expires()


class Robinhood:
    name = "robinhood"
    sandbox = False
    capabilities = CAPABILITIES

    def __init__(self, session: RobinhoodLogin, chosen: str | None) -> None:
        self._session = session
        self._chosen = chosen
        self._number = ""
        self._blocked: str | None = None

    def account(self) -> BrokerAccount:
        with understanding(NAME, "the account"):
            portfolio = self._call("get_portfolio", self._in_account())
            holdings = {
                symbol_from(row["symbol"]): _holding(row)
                for row in self._listing("positions")
                if number(row["quantity"])
            }
            equity, cash = number(portfolio["total_value"]), number(portfolio["cash"])
        return BrokerAccount(self._number, equity, cash, holdings, self._blocked)

    def market_open(self, symbol: str) -> bool | None:
        return None

    def net_transfers(self, since: datetime) -> Decimal | None:
        return None

    def place(self, ticket: Ticket) -> Report:
        from glassdesk.brokers.robinhood_link import ToolFailed

        with caution.before_sending():
            order = {**_order(ticket), **self._in_account()}
        try:
            placed = self._call(PLACE, order, market_hours="regular_hours")
        except ToolFailed as error:
            if _SURE_REFUSAL.search(error.message):
                raise NotSent(error.message) from error
            raise
        with understanding(NAME, "the order"):
            return Report(_id(placed.get("order", placed)), "working")

    def look_up(
        self, ticket: Ticket, broker_id: str | None, taken: Collection[str] = ()
    ) -> Report | None:
        since = f"{caution.search_span(ticket)[0].astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        hints = {"order_id": broker_id} if broker_id else {"created_at_gte": since}
        with understanding(NAME, "the order"):
            orders = {_id(order): order for order in self._listing("orders", **hints)}
            if broker_id and broker_id not in orders:
                raise caution.unlisted(NAME)
            found = broker_id or _recognise(ticket, orders, taken)
            return _report(orders[found]) if found else None

    def cancel(self, ticket: Ticket, broker_id: str) -> None:
        self._call("cancel_equity_order", {**self._in_account(), "order_id": broker_id})

    def _in_account(self) -> dict[str, str]:
        if not self._number:
            with understanding(NAME, "your accounts"):
                agentic = [
                    str(row["account_number"])
                    for row in self._call("get_accounts", {})["accounts"]
                    if row.get("agentic_allowed") is True and not row.get("deactivated")
                ]
            self._number = caution.one_account(
                f"{NAME} Agentic", "ROBINHOOD_ACCOUNT_ID", self._chosen, agentic
            )
        return {"account_number": self._number}

    def _listing(self, what: str, **hints: str) -> list[Any]:
        rows: list[Any] = []
        for _ in range(_MOST_PAGES):
            page = self._call(f"get_equity_{what}", self._in_account(), **hints)
            if not isinstance(page[what], list):
                break
            rows += page[what]
            if not (following := page.get("next") or page.get("next_cursor")):
                return rows
            cursor = parse_qs(urlsplit(following).query).get("cursor", [following])[0]
            if cursor == hints.get("cursor"):
                break
            hints["cursor"] = cursor
        raise caution.incomplete(NAME, what)

    def _call(self, tool: str, arguments: dict[str, str], **hints: str) -> Any:
        from glassdesk.brokers.robinhood_link import Call  # the MCP client is slow to import

        call = Call(tool, arguments, hints)
        data = call.make(self._session)
        self._blocked = call.refusal() if call.misfits else None
        return data


def _ref_id(ticket: Ticket) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, ticket.client_id))


def _id(order: Any) -> str:
    if not order["id"]:
        raise ValueError("no id")
    return str(order["id"])


def _holding(row: Any) -> Holding:
    amount = number(row["quantity"])
    signed = -abs(amount) if row.get("type") == "short" else amount
    return Holding(signed, price(row.get("average_buy_price")))


def _order(ticket: Ticket) -> dict[str, str]:
    limit = terms.limit_price(ticket)
    return {
        "symbol": ticket.symbol,
        "side": ticket.side,
        "type": "limit" if limit else "market",
        "quantity": terms.quantity(ticket, NAME, CAPABILITIES),
        "time_in_force": "gfd",
        "ref_id": _ref_id(ticket),
        **({"limit_price": limit} if limit else {}),
    }


def _recognise(ticket: Ticket, orders: dict[str, Any], taken: Collection[str]) -> str | None:
    for broker_id, order in orders.items():
        if order.get("ref_id") == _ref_id(ticket):
            return broker_id
    # An order for a sum of dollars has no quantity, and is never ours.
    listing = [_listed(order) for order in orders.values() if order["quantity"]]
    found = caution.recognise(NAME, ticket, listing, taken)
    if not found and ticket.limit_price is None:
        # Robinhood may turn a market order into a limit at a price of its own.
        unpriced = [replace(order, limit_price=None) for order in listing]
        if rewritten := caution.recognise(NAME, ticket, unpriced, taken):
            raise caution.undecided(NAME, [rewritten])
    if found and orders[found].get("ref_id"):  # another's, unless Robinhood replaces ours
        raise caution.undecided(NAME, [found])
    return found


def _listed(order: Any) -> caution.Listed:
    limited = order["type"] == "limit"  # a market order may show a price too
    return caution.Listed(
        broker_id=_id(order),
        symbol=symbol_from(order["symbol"]),
        side=order["side"],
        amount=number(order["quantity"]),
        limit_price=number(order.get("limit_price") or order["price"]) if limited else None,
        entered_at=datetime.fromisoformat(order["created_at"]),
    )


def _report(order: Any) -> Report:
    reason = order.get("reject_reason")
    return Report(
        broker_id=_id(order),
        state=_FINAL.get(order["state"], "working"),
        filled_amount=number(order["cumulative_quantity"]),
        fill_price=price(order.get("average_price")),
        reason=quoted(reason) if reason else None,
    )
