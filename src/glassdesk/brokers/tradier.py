"""Tradier's brokerage API. It has no IOC and does not deduplicate, so each order gets a tag."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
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
    NotSent,
    Report,
    Throttled,
    Ticket,
)
from glassdesk.core.secrets import register_secret

CAPABILITIES = Capabilities(
    fractional_market=False,
    fractional_limit=False,
    ioc_market=False,
    ioc_limit=False,
    has_clock=True,
    has_sandbox=True,
    finds_by_client_id=True,
)

_NAME = "Tradier"
_HOSTS = {True: "https://sandbox.tradier.com", False: "https://api.tradier.com"}
_TOKEN_HINT = "Check TRADIER_ACCESS_TOKEN. Sandbox and live tokens differ: see TRADIER_SANDBOX."
_OPTION = re.compile(r".+\d{6}[CP]\d{8}")
# Tradier's own faults come in the same envelope as its refusals, so only these words are a no.
_REFUSAL = re.compile(
    r"reject|invalid param|insufficient|not enough|buying power|margin|unknown symbol", re.I
)
_BAD_TOKEN = re.compile(r"invalid access token|access token (expired|not approved)", re.I)
_OVER_QUOTA = re.compile(r"quota (limit )?violation|rate limit", re.I)
_CLOCK_SKEW = timedelta(minutes=2)
_PAGE = 1000
_MAX_PAGES = 40


def connect(setting: Setting, folder: Path) -> Broker:
    token, account = required(setting, _NAME, "TRADIER_ACCESS_TOKEN", "TRADIER_ACCOUNT_ID")
    register_secret(token)
    sandbox = in_sandbox(setting, "TRADIER_SANDBOX")
    url = http.venue_url(
        setting, "TRADIER_BASE_URL", "TRADIER_SANDBOX", _HOSTS[sandbox], _HOSTS[not sandbox]
    )
    bearer = {"Authorization": f"Bearer {token}"}
    client = http.Client(_NAME, url.removesuffix("/v1") + "/v1", lambda *_: bearer, _TOKEN_HINT)
    return Tradier(client, account, sandbox)


class Tradier:
    name = "tradier"
    capabilities = CAPABILITIES

    def __init__(self, client: http.Client, account_id: str, sandbox: bool) -> None:
        self._client = client
        self._account_id = account_id
        self._path = f"/accounts/{http.segment(account_id)}"
        self.sandbox = sandbox

    def account(self) -> BrokerAccount:
        with understanding(_NAME, "the account"):
            balances = self._read(f"{self._path}/balances")["balances"]
            positions = _items(self._read(f"{self._path}/positions")["positions"], "position")
            return BrokerAccount(
                account_id=self._account_id,
                equity=number(balances["total_equity"]),
                cash=number(balances["total_cash"]),
                holdings={
                    symbol_from(row["symbol"]): _holding(row)
                    for row in positions
                    if number(row["quantity"]) and not _OPTION.fullmatch(row["symbol"])
                },
            )

    def market_open(self, symbol: str) -> bool:
        with understanding(_NAME, "the clock"):
            return bool(self._read("/markets/clock")["clock"]["state"] == "open")

    def net_transfers(self, since: datetime) -> None:
        """Its history comes a night late, which would show a deposit as a gain and then a loss."""

    def place(self, ticket: Ticket) -> Report:
        body = self._body(self._client.write("POST", f"{self._path}/orders", form=_order(ticket)))
        with understanding(_NAME, "the order"):
            return Report(str(int(body["order"]["id"])), "working")  # "ok" is not a fill

    def look_up(
        self, ticket: Ticket, broker_id: str | None, taken: Collection[str] = ()
    ) -> Report | None:
        with understanding(_NAME, "the order"):
            if broker_id:
                return _report(self._read(self._order_path(broker_id))["order"])
            in_doubt = False
            for order in self._orders():
                if order.get("tag") == ticket.client_id:
                    return _report(order)
                in_doubt |= str(order["id"]) not in taken and _could_be(order, ticket)
        if in_doubt:
            raise BrokerError("Tradier has an order like this one, without a tag. Check it there.")
        if not terms.recorded_today(ticket):
            raise BrokerError("Tradier lists only today's orders. Check this one there.")
        return None

    def cancel(self, ticket: Ticket, broker_id: str) -> None:
        reply = self._client.write("DELETE", self._order_path(broker_id))
        if "finalized state" not in reply.text:  # too late
            self._body(reply)

    def _order_path(self, broker_id: str) -> str:
        return f"{self._path}/orders/{http.segment(broker_id)}"

    def _orders(self) -> Iterator[Any]:
        """Until a page is empty or repeats, since `limit` or `page` may be ignored."""
        previous = None
        for page in range(1, _MAX_PAGES + 1):
            query = {"includeTags": "true", "page": page, "limit": _PAGE}
            items = _items(self._read(f"{self._path}/orders", query)["orders"], "order")
            if not items or items == previous:
                return
            yield from items
            previous = items
        raise BrokerError("Tradier's list of orders is too long to read.")

    def _read(self, path: str, query: dict[str, Any] | None = None) -> Any:
        return self._body(self._client.read(path, query))

    def _body(self, reply: http.Reply) -> Any:
        body = reply.json()
        complaint = _complaint(body) if isinstance(body, dict) else reply.text or "nothing"
        if reply.status == 200 and not complaint:
            return body
        said = http.quoted(complaint)
        if reply.status in (200, 400, 403):
            if _BAD_TOKEN.search(said):
                raise LoginExpired(f"Tradier refused the token. {_TOKEN_HINT}")
            if _OVER_QUOTA.search(said):
                raise Throttled("Tradier is limiting requests. Wait a minute.")
            # A 200 that was cut short, or that names an order, is never a refusal.
            whole = reply.status != 200 or (isinstance(body, dict) and "order" not in body)
            if whole and _REFUSAL.search(said):
                raise NotSent(f"Tradier refused the request: {said}")
            raise BrokerError(f"Tradier gave no usable answer (HTTP {reply.status}: {said}).")
        raise self._client.failure(reply, said)


def _order(ticket: Ticket) -> dict[str, str]:
    order = {
        "class": "equity",
        "symbol": terms.symbol_for(ticket.symbol, "/"),
        "side": ticket.side,
        "quantity": terms.quantity(ticket, _NAME, CAPABILITIES),
        "type": "market",
        "duration": "day",
        "tag": ticket.client_id,
    }
    if limit := terms.limit_price(ticket):
        order |= {"type": "limit", "price": limit}
    return order


def _report(order: Any) -> Report:
    order_id, status = str(order["id"]), order["status"].lower()
    filled, paid = number(order["exec_quantity"]), price(order.get("avg_fill_price"))
    reason = http.quoted(order.get("reason_description") or "") or None
    if status == "filled":
        return Report(order_id, "filled", filled, paid)
    if status in ("rejected", "error") and not filled:
        return Report(order_id, "rejected", reason=reason or "Tradier rejected the order.")
    ended = status in ("canceled", "expired", "rejected", "error")
    return Report(order_id, "cancelled" if ended else "working", filled, paid, reason)


def _could_be(order: Any, ticket: Ticket) -> bool:
    """That listings show tags is unconfirmed, so an untagged twin may be ours."""
    return (
        not order.get("tag")
        and order.get("class") == "equity"
        and (symbol_from(order["symbol"]), order["side"]) == (ticket.symbol, ticket.side)
        and number(order["quantity"]) == ticket.amount
        and datetime.fromisoformat(order["create_date"]) >= ticket.recorded_at - _CLOCK_SKEW
    )


def _holding(row: Any) -> Holding:
    amount, cost = number(row["quantity"]), price(row.get("cost_basis"))
    return Holding(amount, None if cost is None else abs(cost / amount))


def _items(collection: Any, name: str) -> list[Any]:
    """None of them is the string "null", and one of them is not a list."""
    if collection in ("null", None):
        return []
    found = collection[name]
    return found if isinstance(found, list) else [found]


def _complaint(body: dict[str, Any]) -> str:
    for envelope, name in (("errors", "error"), ("fault", "faultstring")):
        if said := body.get(envelope):
            said = said.get(name, said) if isinstance(said, dict) else said
            return "; ".join(map(str, said)) if isinstance(said, list) else str(said)
    return ""
