"""Charles Schwab's Trader API. It has no sandbox and takes no client order id."""

from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from glassdesk.brokers import caution, terms
from glassdesk.brokers.fields import Setting, number, price, symbol_from, understanding
from glassdesk.brokers.http import Client, Reply, quoted, segment
from glassdesk.brokers.schwab_login import NAME, SchwabLogin
from glassdesk.brokers.tokens import TokenFile
from glassdesk.core.brokerage import (
    Broker,
    BrokerAccount,
    BrokerError,
    Capabilities,
    Holding,
    Report,
    Ticket,
)
from glassdesk.core.clock import utc_now

CAPABILITIES = Capabilities(
    fractional_market=False,
    fractional_limit=False,
    ioc_market=False,  # IOC is listed, but nothing says that a market order may carry it
    ioc_limit=True,
    has_clock=True,
    has_sandbox=False,
    finds_by_client_id=False,
)

# REPLACED is left out: someone changed the order at Schwab, and its successor may still fill.
_FINAL: dict[str, Literal["filled", "cancelled", "rejected"]] = {
    "FILLED": "filled",
    "CANCELED": "cancelled",
    "EXPIRED": "cancelled",
    "REJECTED": "rejected",
}
_STOCKS_AND_FUNDS = ("EQUITY", "COLLECTIVE_INVESTMENT", "MUTUAL_FUND")
_TRANSFERS = (
    "ACH_RECEIPT,ACH_DISBURSEMENT,CASH_RECEIPT,CASH_DISBURSEMENT,ELECTRONIC_FUND,"
    "WIRE_IN,WIRE_OUT,JOURNAL"
)
_MOST_ROWS = 3000  # where Schwab cuts a listing off, without saying so
_LONGEST_SPAN = timedelta(days=59)


def connect(setting: Setting, folder: Path) -> Broker:
    return Schwab(SchwabLogin(setting, folder), setting("SCHWAB_ACCOUNT_ID"))


def login(
    setting: Setting, folder: Path, show: Callable[[str], None], ask: Callable[[str], str]
) -> None:
    SchwabLogin(setting, folder).sign_in(show, ask)


def login_expires(folder: Path) -> datetime | None:
    return TokenFile(folder, "schwab").login_expires()


class Schwab:
    name = "schwab"
    sandbox = False
    capabilities = CAPABILITIES

    def __init__(self, session: SchwabLogin, chosen: str | None) -> None:
        self._tokens = session.file
        self._client = Client(NAME, session.host, session.headers, session.file.hint)
        self._chosen = chosen
        self._path = ""

    def account(self) -> BrokerAccount:
        body = self._read(self._account_path(), {"fields": "positions"})
        with understanding(NAME, "the account"):
            account = body["securitiesAccount"]
            balances = account["currentBalances"]
            borrowed = min(number(balances.get("marginBalance", 0)), Decimal(0))
            return BrokerAccount(
                account_id=str(account["accountNumber"]),
                equity=number(balances["liquidationValue"]),
                cash=number(balances["cashBalance"]) + borrowed,
                holdings=_holdings(account.get("positions", [])),
            )

    def market_open(self, symbol: str) -> bool | None:
        body = self._read("/marketdata/v1/markets", {"markets": "equity"})
        with understanding(NAME, "market hours"):
            # `isOpen` is true all through a trading day, so the hours decide.
            return any(
                datetime.fromisoformat(hours["start"])
                <= utc_now()
                < datetime.fromisoformat(hours["end"])
                for product in body["equity"].values()
                if product["isOpen"]
                for hours in product["sessionHours"]["regularMarket"]
            )

    def net_transfers(self, since: datetime) -> Decimal | None:
        amounts: dict[object, Decimal] = {}
        start, now = since, utc_now() + timedelta(seconds=1)
        while start < now:
            end = min(start + _LONGEST_SPAN, now)
            span = {"startDate": _stamp(start), "endDate": _stamp(end), "types": _TRANSFERS}
            with understanding(NAME, "transfers"):
                for row in self._listing("transactions", span):
                    counts = row.get("status", "VALID") == "VALID"
                    if counts and datetime.fromisoformat(row["time"]) >= since:
                        amounts[row["activityId"]] = number(row["netAmount"])
            start = end
        return sum(amounts.values(), Decimal(0))

    def place(self, ticket: Ticket) -> Report:
        with caution.before_sending():
            order, path = _order(ticket), f"{self._account_path()}/orders"
        reply = self._client.write("POST", path, json=order)
        if reply.status not in (200, 201):
            raise self._failure(reply)
        _, marker, broker_id = reply.headers.get("Location", "").rpartition("/orders/")
        if not (marker and broker_id.isdecimal()):
            raise BrokerError(f"{NAME} answered without an order id. {_complaint(reply)}".strip())
        return Report(broker_id, "working")

    def look_up(
        self, ticket: Ticket, broker_id: str | None, taken: Collection[str] = ()
    ) -> Report | None:
        with understanding(NAME, "the order"):
            if broker_id:
                reply = self._client.read(self._order_path(broker_id))
                if reply.status == 404:
                    raise caution.unlisted(NAME)
                return _report(self._body(reply))
            start, end = caution.search_span(ticket)
            span = {"fromEnteredTime": _stamp(start), "toEnteredTime": _stamp(end)}
            orders = {str(order["orderId"]): order for order in self._listing("orders", span)}
            listing = [_listed(order) for order in orders.values() if _is_plain(order)]
            found = caution.recognise(NAME, ticket, listing, taken)
            return _report(orders[found]) if found else None

    def cancel(self, ticket: Ticket, broker_id: str) -> None:
        reply = self._client.write("DELETE", self._order_path(broker_id))
        if reply.status not in (200, 204) or _complaint(reply):
            raise self._failure(reply)

    def _account_path(self) -> str:
        if not self._path:
            body = self._read("/trader/v1/accounts/accountNumbers")
            with understanding(NAME, "your accounts"):
                hashes = {str(row["accountNumber"]): row["hashValue"] for row in body}
            chosen = caution.one_account(NAME, "SCHWAB_ACCOUNT_ID", self._chosen, hashes)
            self._path = f"/trader/v1/accounts/{segment(hashes[chosen])}"
        return self._path

    def _order_path(self, broker_id: str) -> str:
        return f"{self._account_path()}/orders/{segment(broker_id)}"

    def _listing(self, what: str, params: Mapping[str, str]) -> list[Any]:
        rows = self._read(f"{self._account_path()}/{what}", params)
        if not isinstance(rows, list) or len(rows) >= _MOST_ROWS:
            raise caution.incomplete(NAME, what)
        return rows

    def _read(self, path: str, params: Mapping[str, str] | None = None) -> Any:
        return self._body(self._client.read(path, params))

    def _body(self, reply: Reply) -> Any:
        if reply.status != 200 or _complaint(reply):
            raise self._failure(reply)
        return reply.json()

    def _failure(self, reply: Reply) -> BrokerError:
        if reply.status == 401:
            self._tokens.refused()
        return self._client.failure(reply, _complaint(reply))


def _complaint(reply: Reply) -> str:
    body = reply.json()
    if not isinstance(body, dict):
        return ""
    errors = body.get("errors") or body.get("error") or []
    words = [
        error.get("detail") or error.get("title") or error if isinstance(error, dict) else error
        for error in (errors if isinstance(errors, list) else [errors])
    ]
    return quoted("; ".join(str(word) for word in [body.get("message"), *words] if word))


def _stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S}.000Z"


def _holdings(positions: list[Any]) -> dict[str, Holding]:
    holdings = {}
    for row in positions:
        amount = number(row["longQuantity"]) - number(row["shortQuantity"])
        if amount and row["instrument"]["assetType"] in _STOCKS_AND_FUNDS:
            value = price(row.get("marketValue"))
            holdings[symbol_from(row["instrument"]["symbol"])] = Holding(
                amount, price(row.get("averagePrice")), abs(value / amount) if value else None
            )
    return holdings


def _order(ticket: Ticket) -> dict[str, Any]:
    limit = terms.limit_price(ticket)
    leg = {
        "instruction": ticket.side.upper(),
        "quantity": int(terms.quantity(ticket, NAME, CAPABILITIES)),
        "instrument": {"symbol": ticket.symbol.replace(".", "/"), "assetType": "EQUITY"},
    }
    return {
        "orderType": "LIMIT" if limit else "MARKET",
        "session": "NORMAL",
        "duration": "IMMEDIATE_OR_CANCEL" if limit else "DAY",
        "orderStrategyType": "SINGLE",
        "orderLegCollection": [leg],
        **({"price": limit} if limit else {}),
    }


def _is_plain(order: Any) -> bool:
    """Whether it is of a kind that glassdesk sends."""
    return (
        order["orderStrategyType"] == "SINGLE"
        and order["orderType"] in ("MARKET", "LIMIT")
        and len(order["orderLegCollection"]) == 1
    )


def _listed(order: Any) -> caution.Listed:
    leg = order["orderLegCollection"][0]
    return caution.Listed(
        broker_id=str(order["orderId"]),
        symbol=symbol_from(leg["instrument"]["symbol"]),
        side=leg["instruction"].lower().partition("_")[0],
        amount=number(leg["quantity"]),
        limit_price=number(order["price"]) if order["orderType"] == "LIMIT" else None,
        entered_at=datetime.fromisoformat(order["enteredTime"]),
    )


def _report(order: Any) -> Report:
    # A cancel is listed as an execution too, at a price of zero.
    fills = [
        (number(leg["quantity"]), number(leg["price"]))
        for activity in order.get("orderActivityCollection", [])
        if activity.get("executionType", "FILL") == "FILL"
        for leg in activity.get("executionLegs", [])
        if leg["price"]
    ]
    shares = sum(amount for amount, _ in fills)
    reason = order.get("statusDescription")
    return Report(
        broker_id=str(order["orderId"]),
        state=_FINAL.get(order["status"], "working"),
        filled_amount=number(order["filledQuantity"]),
        fill_price=sum(amount * paid for amount, paid in fills) / number(shares)
        if shares
        else None,
        reason=quoted(reason) if reason else None,
    )
