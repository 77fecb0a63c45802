"""E*TRADE. An order is previewed, then placed; its client id is never echoed."""

from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from glassdesk.brokers import caution, terms
from glassdesk.brokers.etrade_login import NAME, EtradeLogin
from glassdesk.brokers.fields import Setting, number, price, symbol_from, understanding
from glassdesk.brokers.http import Client, Reply, quoted, segment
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
from glassdesk.core.markets import US

CAPABILITIES = Capabilities(
    fractional_market=False,
    fractional_limit=False,
    ioc_market=False,
    ioc_limit=True,
    has_clock=False,
    has_sandbox=True,
    finds_by_client_id=False,
)

_FINAL: dict[str, Literal["filled", "cancelled", "rejected"]] = {
    "EXECUTED": "filled",
    "CANCELLED": "cancelled",
    "EXPIRED": "cancelled",
    "REJECTED": "rejected",
}
_MOST_PAGES = 20
_PAGE = 100


def connect(setting: Setting, folder: Path) -> Broker:
    return Etrade(EtradeLogin(setting, folder), setting("ETRADE_ACCOUNT_ID"))


def login(
    setting: Setting, folder: Path, show: Callable[[str], None], ask: Callable[[str], str]
) -> None:
    EtradeLogin(setting, folder).sign_in(show, ask)


def login_expires(folder: Path) -> datetime | None:
    return TokenFile(folder, "etrade").login_expires()


class Etrade:
    name = "etrade"
    capabilities = CAPABILITIES

    def __init__(self, session: EtradeLogin, chosen: str | None) -> None:
        self.sandbox = session.sandbox
        self._tokens = session.file
        self._client = Client(NAME, session.host, session.headers, session.file.hint)
        self._chosen = chosen
        self._account: tuple[str, str] | None = None

    def account(self) -> BrokerAccount:
        body = self._read(self._path("balance"), {"instType": "BROKERAGE", "realTimeNAV": "true"})
        with understanding(NAME, "the account"):
            balance = body["BalanceResponse"]["Computed"]
            # Either may be missing, and the second may count what could be borrowed.
            cash = [balance.get("netCash"), balance.get("cashAvailableForInvestment")]
            return BrokerAccount(
                account_id=self._number_and_key()[0],
                equity=number(balance["RealTimeValues"]["totalAccountValue"]),
                cash=min(number(amount) for amount in cash if amount is not None),
                holdings=_holdings(self._positions()),
            )

    def market_open(self, symbol: str) -> bool | None:
        return None

    def net_transfers(self, since: datetime) -> Decimal | None:
        return None

    def place(self, ticket: Ticket) -> Report:
        with caution.before_sending(), understanding(NAME, "the preview"):
            order, path = _order(ticket), self._path("orders/place")
            preview = self._client.write(
                "POST", self._path("orders/preview"), json={"PreviewOrderRequest": order}
            )
            previews = self._body(preview)["PreviewOrderResponse"]["PreviewIds"]
            order["PreviewIds"] = [{"previewId": previews[0]["previewId"]}]
        reply = self._client.write("POST", path, json={"PlaceOrderRequest": order})
        if "duplicate" in _complaint(reply).lower():  # which says that an order exists
            raise BrokerError(f"{NAME} may hold this order already: {_complaint(reply)}")
        with understanding(NAME, "the order"):
            placed = self._body(reply)["PlaceOrderResponse"]["OrderIds"]
            return Report(str(int(placed[0]["orderId"])), "working")

    def look_up(
        self, ticket: Ticket, broker_id: str | None, taken: Collection[str] = ()
    ) -> Report | None:
        with understanding(NAME, "the order"):
            orders = {str(order["orderId"]): order for order in self._orders(ticket)}
            if broker_id and broker_id not in orders:
                raise caution.unlisted(NAME)
            listing = (_listed(order) for order in orders.values() if _is_plain(order))
            found = broker_id or caution.recognise(NAME, ticket, listing, taken)
            return _report(orders[found]) if found else None

    def cancel(self, ticket: Ticket, broker_id: str) -> None:
        with understanding(NAME, "the order"):
            request = {"CancelOrderRequest": {"orderId": int(broker_id)}}
        self._body(self._client.write("PUT", self._path("orders/cancel"), json=request))

    def _number_and_key(self) -> tuple[str, str]:
        if self._account is None:
            body = self._read("/v1/accounts/list.json")
            with understanding(NAME, "your accounts"):
                keys = {
                    str(row["accountId"]): row["accountIdKey"]
                    for row in body["AccountListResponse"]["Accounts"]["Account"]
                    if row.get("accountStatus") != "CLOSED"
                }
            chosen = caution.one_account(NAME, "ETRADE_ACCOUNT_ID", self._chosen, keys)
            self._account = chosen, keys[chosen]
        return self._account

    def _path(self, what: str) -> str:
        return f"/v1/accounts/{segment(self._number_and_key()[1])}/{what}.json"

    def _positions(self) -> list[Any]:
        rows: list[Any] = []
        for page in range(1, _MOST_PAGES + 1):
            reply = self._client.read(self._path("portfolio"), {"count": _PAGE, "pageNumber": page})
            if reply.status == 204 and page == 1:
                return rows
            (portfolio,) = self._body(reply)["PortfolioResponse"]["AccountPortfolio"]
            rows += portfolio["Position"]
            if page >= portfolio.get("totalPages", 1) and not portfolio.get("nextPageNo"):
                return rows
        raise caution.incomplete(NAME, "positions")

    def _orders(self, ticket: Ticket) -> list[Any]:
        start, end = caution.search_span(ticket)
        last = min(end + timedelta(days=1), max(utc_now(), ticket.recorded_at))
        params = {"fromDate": _day(start), "toDate": _day(last), "count": str(_PAGE)}
        orders: list[Any] = []
        for _ in range(_MOST_PAGES):
            reply = self._client.read(self._path("orders"), params)
            if reply.status == 204:
                return orders
            page = self._body(reply)["OrdersResponse"]
            orders += page["Order"]
            if not page.get("marker"):
                if page.get("next"):
                    break
                return orders
            params["marker"] = page["marker"]
        raise caution.incomplete(NAME, "orders")

    def _read(self, path: str, params: Mapping[str, str] | None = None) -> Any:
        return self._body(self._client.read(path, params))

    def _body(self, reply: Reply) -> Any:
        if reply.status == 401:
            self._tokens.refused()
        if reply.status != 200 or _complaint(reply):
            raise self._client.failure(reply, _complaint(reply))
        return reply.json()


def _complaint(reply: Reply) -> str:
    body = reply.json()
    if not isinstance(body, dict) or "Error" not in body:
        return ""
    error = body["Error"]
    return quoted(error.get("message") or error if isinstance(error, dict) else error)


def _day(moment: datetime) -> str:
    return f"{US.day_of(moment):%m%d%Y}"


def _holdings(positions: list[Any]) -> dict[str, Holding]:
    holdings: dict[str, Holding] = {}
    for row in positions:
        if row["Product"]["securityType"] not in ("EQ", "MF"):
            continue
        symbol, amount = symbol_from(row["Product"]["symbol"]), number(row["quantity"])
        if row.get("positionType") == "SHORT":
            amount = -abs(amount)
        cost = price(row.get("pricePaid"))
        if symbol in holdings:  # held both for cash and on margin
            amount, cost = amount + holdings[symbol].amount, None
        holdings[symbol] = Holding(amount, cost, price(row.get("Quick", {}).get("lastTrade")))
    return holdings


def _order(ticket: Ticket) -> dict[str, Any]:
    limit = terms.limit_price(ticket)
    instrument = {
        "Product": {"securityType": "EQ", "symbol": ticket.symbol},
        "orderAction": ticket.side.upper(),
        "quantityType": "QUANTITY",
        "quantity": terms.quantity(ticket, NAME, CAPABILITIES),
    }
    detail = {
        "allOrNone": "false",
        "priceType": "LIMIT" if limit else "MARKET",
        "orderTerm": "IMMEDIATE_OR_CANCEL" if limit else "GOOD_FOR_DAY",
        "marketSession": "REGULAR",
        "Instrument": [instrument],
        **({"limitPrice": limit} if limit else {}),
    }
    return {"orderType": "EQ", "clientOrderId": ticket.client_id, "Order": [detail]}


def _is_plain(order: Any) -> bool:
    """Whether it is of a kind that glassdesk sends."""
    return order["orderType"] == "EQ" and order["OrderDetail"][0]["priceType"] in (
        "MARKET",
        "LIMIT",
    )


def _listed(order: Any) -> caution.Listed:
    detail = order["OrderDetail"][0]
    instrument = detail["Instrument"][0]
    return caution.Listed(
        broker_id=str(order["orderId"]),
        symbol=symbol_from(instrument["Product"]["symbol"]),
        side=instrument["orderAction"].lower().partition("_")[0],
        amount=number(instrument["orderedQuantity"]),
        limit_price=number(detail["limitPrice"]) if detail["priceType"] == "LIMIT" else None,
        entered_at=datetime.fromtimestamp(int(detail["placedTime"]) / 1000, UTC),
    )


def _report(order: Any) -> Report:
    (detail,) = order["OrderDetail"]
    (instrument,) = detail["Instrument"]
    state: Any = _FINAL.get(detail["status"], "working")
    filled = number(
        instrument["filledQuantity"] if state == "filled" else instrument.get("filledQuantity", 0)
    )
    if state == "filled" and filled < number(instrument["orderedQuantity"]):
        state = "cancelled"  # an IOC whose rest has lapsed
    return Report(
        broker_id=str(order["orderId"]),
        state=state,
        filled_amount=filled,
        fill_price=price(instrument.get("averageExecutionPrice")) if filled else None,
        reason=f"{NAME} rejected the order; its website says why." if state == "rejected" else None,
    )
