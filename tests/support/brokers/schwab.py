"""Schwab's Trader API: hashed account numbers, and an order id only in the Location header."""

from base64 import b64encode
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from glassdesk.brokers import schwab
from tests.support.brokers.exchange import Refused, Response, Server
from tests.support.brokers.grants import Grants, sign_in

KEY, SECRET = "schwab-app-key", "schwab-app-secret"
STATUS = {
    "working": "WORKING",
    "filled": "FILLED",
    "cancelled": "CANCELED",
    "rejected": "REJECTED",
    "odd": "AWAITING_SOMETHING_NEW",
}


class StandIn(Server):
    def __init__(self, exchange):
        super().__init__(exchange)
        self.grants = Grants(single_use=False)
        self.consent = self.grants.consent
        self.accounts = ["11112222"]
        self.gives_location = True

    @property
    def settings(self):
        return {"SCHWAB_APP_KEY": KEY, "SCHWAB_APP_SECRET": SECRET, "SCHWAB_BASE_URL": self.url}

    def route(self, request):
        if request.path == "/v1/oauth/token":
            return None, self.token
        if not self.grants.admits(request):
            return None, lambda _: self.refusal("expired")
        if request.path == "/marketdata/v1/markets":
            return "clock", self.hours
        match request.method, request.path.removeprefix("/trader/v1/accounts/").split("/"):
            case "GET", ["accountNumbers"]:
                rows = [{"accountNumber": n, "hashValue": f"HASH{n}"} for n in self.accounts]
                return None, lambda _: Response(200, rows)
            case _, [hashed, *_] if not hashed.startswith("HASH"):
                raise AssertionError("paths take the account's hash")
            case "GET", [hashed]:
                return "account", lambda r: self.account(r, hashed.removeprefix("HASH"))
            case "GET", [_, "transactions"]:
                return "transfers", self.transactions
            case "POST", [_, "orders"]:
                return "place", self.place
            case "GET", [_, "orders"]:
                return "look_up", self.listing
            case "GET", [_, "orders", number]:
                return "look_up", lambda _: self.one(int(number))
            case "DELETE", [_, "orders", number]:
                return "cancel", lambda _: self.cancel(int(number))
        raise AssertionError(f"no such call: {request.method} {request.path}")

    def refusal(self, fault):
        status, title = {
            "expired": (401, "Unauthorized"),
            "throttled": (429, "Too Many Requests"),
            "error_200": (200, "Service unavailable"),
        }[fault]
        return Response(status, {"errors": [{"status": status, "title": title}]})

    def token(self, request):
        basic = b64encode(f"{KEY}:{SECRET}".encode()).decode()
        if request.headers["Authorization"] != f"Basic {basic}":
            return Response(401, {"error": "invalid_client"})
        return self.grants.token(request.form())

    def hours(self, request):
        assert request.query == {"markets": "equity"}
        end = datetime.now(UTC) + timedelta(hours=1 if self.exchange.is_open else -1)
        session = {"start": (end - timedelta(hours=6.5)).isoformat(), "end": end.isoformat()}
        day = {"isOpen": True, "sessionHours": {"regularMarket": [session]}}  # even after hours
        return Response(200, {"equity": {"EQ": day}})

    def account(self, request, number):
        balances = {"liquidationValue": self.exchange.equity, "cashBalance": self.exchange.cash}
        account = {"accountNumber": number, "currentBalances": balances}
        if self.exchange.positions and request.query.get("fields") == "positions":
            account["positions"] = [
                {
                    "instrument": instrument(symbol),
                    "longQuantity": max(held.amount, 0),
                    "shortQuantity": max(-held.amount, 0),
                    "averagePrice": held.average_cost,
                    "marketValue": held.amount * self.exchange.prices[symbol],
                }
                for symbol, held in self.exchange.positions.items()
            ]
        return Response(200, {"securitiesAccount": account})

    def transactions(self, request):
        rows = [
            {"activityId": n, "time": moment.isoformat(), "status": "VALID", "netAmount": amount}
            for n, (moment, amount) in enumerate(self.exchange.transfers)
            if within(request, "startDate", moment, "endDate")
        ]
        return Response(200, rows)

    def place(self, request):
        body = request.json()
        (leg,) = body["orderLegCollection"]
        assert (body["session"], body["orderStrategyType"]) == ("NORMAL", "SINGLE")
        assert body["duration"] in ("DAY", "IMMEDIATE_OR_CANCEL")
        assert isinstance(body.get("price"), str) == (body["orderType"] == "LIMIT")
        assert "." not in leg["instrument"]["symbol"]
        try:
            order = self.exchange.submit(
                None,
                leg["instrument"]["symbol"].replace("/", "."),
                {"BUY": "buy", "SELL": "sell"}[leg["instruction"]],
                leg["quantity"],
                body.get("price"),
                body["duration"] != "DAY",
            )
        except Refused as refusal:
            return Response(400, {"message": str(refusal)})
        location = {"Location": f"{request.url}/{order.id}"} if self.gives_location else {}
        return Response(201, None, location)

    def listing(self, request):
        orders = [
            wire(order)
            for order in self.exchange.orders.values()
            if within(request, "fromEnteredTime", order.placed_at, "toEnteredTime")
        ]
        return Response(200, orders)

    def one(self, number):
        order = self.exchange.orders.get(number)
        return Response(200, wire(order)) if order else Response(404, {"message": "Not found"})

    def cancel(self, number):
        if self.exchange.cancel(self.exchange.orders[number]):
            return Response(200)
        return Response(400, {"message": "Order cannot be canceled"})


def within(request, first, moment, last):
    start, end = (datetime.fromisoformat(request.query[name]) for name in (first, last))
    return start <= moment <= end


def instrument(symbol):
    return {"symbol": symbol.replace(".", "/"), "assetType": "EQUITY"}


def wire(order):
    executions = [("FILL", order.filled, order.fill_price)] if order.filled else []
    if order.state == "cancelled":
        executions.append(("CANCELED", order.amount - order.filled, 0))
    leg = {"instruction": order.side.upper(), "quantity": order.amount}
    body = {
        "orderId": order.id,
        "status": STATUS[order.state],
        "statusDescription": order.reason,
        "enteredTime": f"{order.placed_at:%Y-%m-%dT%H:%M:%S%z}",
        "orderType": "LIMIT" if order.limit_price else "MARKET",
        "price": order.limit_price,
        "orderStrategyType": "SINGLE",
        "filledQuantity": order.filled,
        "orderLegCollection": [{**leg, "instrument": instrument(order.symbol)}],
        "orderActivityCollection": [
            {"executionType": kind, "executionLegs": [{"quantity": amount, "price": price}]}
            for kind, amount, price in executions
        ],
    }
    return {name: value for name, value in body.items() if value not in (None, [])}


@contextmanager
def stand_in(exchange, folder):
    with StandIn(exchange) as server:
        sign_in(schwab, server.settings, folder, server.consent)
        yield server.settings
