"""Alpaca's trading API. Called directly, because its SDK resends orders after a 429 or a 504."""

import hashlib
from collections.abc import Collection
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from glassdesk.brokers import http, terms
from glassdesk.brokers.fields import (
    Setting,
    in_sandbox,
    number,
    price,
    required,
    symbol_from,
    understanding,
)
from glassdesk.core.brokerage import (
    Broker,
    BrokerAccount,
    BrokerError,
    Capabilities,
    Holding,
    LoginExpired,
    Report,
    Ticket,
)
from glassdesk.core.secrets import register_secret

CAPABILITIES = Capabilities(
    fractional_market=True,
    fractional_limit=False,
    ioc_market=True,
    ioc_limit=True,
    has_clock=True,
    has_sandbox=True,
    finds_by_client_id=True,
)

_NAME = "Alpaca"
_HOSTS = {True: "https://paper-api.alpaca.markets", False: "https://api.alpaca.markets"}
_KEYS_HINT = (
    "Check ALPACA_API_KEY and ALPACA_API_SECRET. Paper and live keys differ: see ALPACA_PAPER."
)
_BLOCKS = {
    "account_blocked": "Alpaca has blocked this account.",
    "trading_blocked": "Alpaca has blocked trading in this account.",
    "trade_suspended_by_user": "Trading is suspended in this account's settings at Alpaca.",
}
_TRANSFERS = "CSD,CSW,JNLC,ACATC"  # deposits, withdrawals, and cash moved between accounts
_NOT_OFFERED = (404, 405)
_PAGE = 100
_MAX_PAGES = 50


def connect(setting: Setting, folder: Path) -> Broker:
    key, secret = required(setting, _NAME, "ALPACA_API_KEY", "ALPACA_API_SECRET")
    register_secret(key)
    register_secret(secret)
    paper = in_sandbox(setting, "ALPACA_PAPER")
    url = http.venue_url(
        setting, "ALPACA_BASE_URL", "ALPACA_PAPER", _HOSTS[paper], _HOSTS[not paper]
    )
    keys = {"APCA-API-KEY-ID": key, "APCA-API-SECRET-KEY": secret}
    client = http.Client(_NAME, url.removesuffix("/v2"), lambda *_: keys, _KEYS_HINT)
    return Alpaca(client, paper, hashlib.sha256(key.encode()).hexdigest()[:12])


class Alpaca:
    name = "alpaca"
    capabilities = CAPABILITIES

    def __init__(self, client: http.Client, sandbox: bool, key_digest: str) -> None:
        self._client = client
        self._key_digest = key_digest  # a key opens one account, so it can stand for its number
        self.sandbox = sandbox

    def account(self) -> BrokerAccount:
        account, positions = self._read("/v2/account"), self._read("/v2/positions")
        with understanding(_NAME, "the account"):
            return BrokerAccount(
                account_id=str(
                    account.get("account_number") or account.get("id") or self._key_digest
                ),
                equity=number(account["equity"]),
                cash=number(account["cash"]),
                holdings={
                    symbol_from(row["symbol"].replace(".", "/")): _holding(row)
                    for row in _listed(positions)
                    if row.get("asset_class", "us_equity") == "us_equity"
                },
                blocked=next((why for flag, why in _BLOCKS.items() if account.get(flag)), None),
            )

    def market_open(self, symbol: str) -> bool:
        clock = self._read("/v2/clock")
        with understanding(_NAME, "the clock"):
            return clock["is_open"] is True

    def net_transfers(self, since: datetime) -> Decimal | None:
        query = {
            "activity_types": _TRANSFERS,
            "after": f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "direction": "asc",
            "page_size": _PAGE,
        }
        total = Decimal(0)
        with understanding(_NAME, "transfers"):
            for _ in range(_MAX_PAGES):
                reply = self._client.read("/v2/account/activities", query)
                if reply.status in _NOT_OFFERED and "page_token" not in query:
                    return None
                page = _listed(self._body(reply))
                total += sum(number(row["net_amount"]) for row in page if _counts(row, since))
                if len(page) < _PAGE:
                    return total
                query["page_token"] = page[-1]["id"]
        raise BrokerError("Alpaca lists more transfers than can be read.")

    def place(self, ticket: Ticket) -> Report:
        reply = self._client.write("POST", "/v2/orders", json=_order(ticket))
        if reply.status == 422 and "must be unique" in reply.text:
            return self._original(ticket)
        return _report(self._body(reply), ticket)

    def look_up(
        self, ticket: Ticket, broker_id: str | None, taken: Collection[str] = ()
    ) -> Report | None:
        if broker_id:
            return _report(self._read(f"/v2/orders/{http.segment(broker_id)}"), ticket)
        query = {"client_order_id": ticket.client_id}
        reply = self._client.read("/v2/orders:by_client_order_id", query)
        # Any other 404 may come from a proxy or a wrong URL.
        if reply.status == 404 and "order not found" in _message(reply).lower():
            return None
        return _report(self._body(reply), ticket)

    def cancel(self, ticket: Ticket, broker_id: str) -> None:
        reply = self._client.write("DELETE", f"/v2/orders/{http.segment(broker_id)}")
        if reply.status not in (204, 422):  # 422: too late
            raise self._failure(reply)

    def _original(self, ticket: Ticket) -> Report:
        """An order with this id exists, so no failure here may pass for a refusal."""
        try:
            if report := self.look_up(ticket, None):
                return report
        except BrokerError:
            pass
        raise BrokerError("Alpaca already has an order with this id, but did not show it.")

    def _read(self, path: str, query: dict[str, Any] | None = None) -> Any:
        return self._body(self._client.read(path, query))

    def _body(self, reply: http.Reply) -> Any:
        if reply.status != 200:
            raise self._failure(reply)
        return reply.json()

    def _failure(self, reply: http.Reply) -> BrokerError:
        # A 403 is also how Alpaca says that funds are short.
        if reply.status == 403 and _message(reply).lower().startswith("forbidden"):
            return LoginExpired(f"Alpaca refused the keys. {_KEYS_HINT}")
        return self._client.failure(reply, _message(reply))


def _order(ticket: Ticket) -> dict[str, str]:
    order = {
        "client_order_id": ticket.client_id,
        "symbol": terms.symbol_for(ticket.symbol, "."),
        "side": ticket.side,
        "qty": terms.quantity(ticket, _NAME, CAPABILITIES),
        "type": "market",
        "time_in_force": "day" if terms.is_fractional(ticket) else "ioc",
    }
    if limit := terms.limit_price(ticket):
        order |= {"type": "limit", "limit_price": limit}
    return order


def _report(order: Any, ticket: Ticket) -> Report:
    with understanding(_NAME, "the order"):
        if order.get("client_order_id", ticket.client_id) != ticket.client_id:
            raise BrokerError("Alpaca answered about another order.")
        order_id, status = str(order["id"]), order["status"]
        filled, paid = number(order["filled_qty"]), price(order.get("filled_avg_price"))
    if status == "filled":
        return Report(order_id, "filled", filled, paid)
    if status == "rejected" and not filled:
        return Report(order_id, "rejected", reason="Alpaca rejected the order.")
    if status == "replaced":
        reason = "Someone replaced the order at Alpaca. Check its successor there."
        return Report(order_id, "cancelled", filled, paid, reason)
    ended = status in ("canceled", "expired", "rejected")
    return Report(order_id, "cancelled" if ended else "working", filled, paid)


def _holding(row: Any) -> Holding:
    amount = number(row["qty"])
    return Holding(
        -abs(amount) if row["side"] == "short" else amount,
        price(row.get("avg_entry_price")),
        price(row.get("current_price")),
    )


def _counts(transfer: Any, since: datetime) -> bool:
    # The query is cut to the second.
    created = transfer.get("created_at")
    earlier = created and datetime.fromisoformat(created) <= since
    return not earlier and transfer.get("status") != "canceled"


def _listed(body: Any) -> list[Any]:
    if not isinstance(body, list):
        raise TypeError("not a list")
    return body


def _message(reply: http.Reply) -> str:
    body = reply.json()
    return str(body.get("message", "")) if isinstance(body, dict) else ""
