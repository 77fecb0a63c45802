"""E*TRADE: signed requests, a preview before each order, 204 for an empty list, short pages."""

import hmac
import re
import secrets
from base64 import b64encode
from contextlib import contextmanager
from datetime import datetime
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit
from zoneinfo import ZoneInfo

from glassdesk.brokers import etrade
from tests.support.brokers.exchange import Refused, Response, Server
from tests.support.brokers.grants import sign_in

KEY, SECRET = "etrade-consumer-key", "etrade-consumer-secret"
VERIFIER = "A1B2C"
PAGE = 2
STATUS = {
    "working": "OPEN",
    "filled": "EXECUTED",
    "cancelled": "CANCELLED",
    "rejected": "REJECTED",
    "odd": "UNDER_REVIEW",
}


def signature(method, url, params, consumer_secret, token_secret):
    """RFC 5849's HMAC-SHA1, worked out here without the library that the adapter uses."""

    def joined(*parts):
        return "&".join(quote(part, safe="") for part in parts)

    pairs = sorted((joined(name), joined(value)) for name, value in params.items())
    text = joined(method, url, "&".join(f"{name}={value}" for name, value in pairs))
    key = joined(consumer_secret, token_secret)
    return b64encode(hmac.digest(key.encode(), text.encode(), "sha1")).decode()


def oauth_fields(request):
    found = re.findall(r'(oauth_\w+)="([^"]*)"', request.headers["Authorization"])
    return {name: unquote(value) for name, value in found}


def error(status, code, message):
    return Response(status, {"Error": {"code": code, "message": message}})


class StandIn(Server):
    def __init__(self, exchange):
        super().__init__(exchange)
        self.accounts = ["11112222"]
        self.secrets = {None: ""}  # by token
        self.nonces = set()
        self.previews = []
        self.asleep = False  # as after two idle hours

    @property
    def settings(self):
        keys = {"ETRADE_CONSUMER_KEY": KEY, "ETRADE_CONSUMER_SECRET": SECRET}
        return {**keys, "ETRADE_BASE_URL": self.url}

    def consent(self, page):
        asked = dict(parse_qsl(urlsplit(page).query))
        assert asked["key"] == KEY
        assert asked["token"] in self.secrets
        return VERIFIER

    def route(self, request):
        signing_in = request.path.startswith("/oauth/")
        if not self.is_signed(request) or (self.asleep and not signing_in):
            return None, lambda _: self.refusal("expired")
        if signing_in:
            return None, self.oauth
        if request.path == "/v1/accounts/list.json":
            return None, self.list_accounts
        what = re.fullmatch(r"/v1/accounts/KEY\d+/(.+)\.json", request.path)[1]
        return {
            ("GET", "balance"): ("account", self.balance),
            ("GET", "portfolio"): (None, self.portfolio),
            ("POST", "orders/preview"): (None, self.preview),
            ("POST", "orders/place"): ("place", self.place),
            ("GET", "orders"): ("look_up", self.listing),
            ("PUT", "orders/cancel"): ("cancel", self.cancel),
        }[request.method, what]

    def refusal(self, fault):
        return {
            "expired": error(401, 401, "oauth_problem=token_expired"),
            "throttled": error(429, 429, "Too many requests"),
            "error_200": error(200, 100, "The service is not available"),
        }[fault]

    def is_signed(self, request):
        fields = oauth_fields(request)
        given, secret = fields.pop("oauth_signature"), self.secrets.get(fields.get("oauth_token"))
        assert fields["oauth_nonce"] not in self.nonces
        self.nonces.add(fields["oauth_nonce"])
        url, params = request.url.partition("?")[0], {**request.query, **fields}
        return secret is not None and given == signature(
            request.method, url, params, SECRET, secret
        )

    def oauth(self, request):
        fields = oauth_fields(request)
        if request.path == "/oauth/renew_access_token":
            self.asleep = False
            return Response(200, "Access Token has been renewed")
        if request.path == "/oauth/request_token":
            assert fields["oauth_callback"] == "oob"
        elif fields["oauth_verifier"] != VERIFIER:
            return Response(401, "oauth_problem=verifier_invalid")
        token, secret = (f"{secrets.token_hex(12)}+/=" for _ in range(2))
        self.secrets[token] = secret
        return Response(200, urlencode({"oauth_token": token, "oauth_token_secret": secret}))

    def list_accounts(self, request):
        rows = [
            {"accountId": number, "accountIdKey": f"KEY{number}", "accountStatus": status}
            for number, status in [("90", "CLOSED"), *((n, "ACTIVE") for n in self.accounts)]
        ]
        return Response(200, {"AccountListResponse": {"Accounts": {"Account": rows}}})

    def balance(self, request):
        assert request.query == {"instType": "BROKERAGE", "realTimeNAV": "true"}
        computed = {
            "netCash": self.exchange.cash,
            "cashAvailableForInvestment": self.exchange.cash,
            "RealTimeValues": {"totalAccountValue": self.exchange.equity},
        }
        return Response(200, {"BalanceResponse": {"Computed": computed}})

    def portfolio(self, request):
        rows = [
            {
                "Product": {"symbol": symbol, "securityType": "EQ"},
                "quantity": held.amount,
                "positionType": "LONG" if held.amount > 0 else "SHORT",
                "pricePaid": held.average_cost,
                "Quick": {"lastTrade": self.exchange.prices[symbol]},
            }
            for symbol, held in self.exchange.positions.items()
        ]
        if not rows:
            return Response(204)
        start = (int(request.query.get("pageNumber", 1)) - 1) * PAGE
        page = {"Position": rows[start : start + PAGE], "totalPages": -(-len(rows) // PAGE)}
        return Response(200, {"PortfolioResponse": {"AccountPortfolio": [page]}})

    def preview(self, request):
        order = request.json()["PreviewOrderRequest"]
        assert re.fullmatch(r"[A-Za-z0-9]{1,20}", order["clientOrderId"])
        self.previews.append(order)
        ids = [{"previewId": len(self.previews)}]
        return Response(200, {"PreviewOrderResponse": {"PreviewIds": ids}})

    def place(self, request):
        body = request.json()["PlaceOrderRequest"]
        (preview,) = body.pop("PreviewIds")
        assert body == self.previews[preview["previewId"] - 1]
        (detail,) = body["Order"]
        (instrument,) = detail["Instrument"]
        ioc = {"GOOD_FOR_DAY": False, "IMMEDIATE_OR_CANCEL": True}[detail["orderTerm"]]
        assert detail["priceType"] == "LIMIT" or not ioc
        assert detail["marketSession"] == "REGULAR"
        if self.exchange.by_client_id(body["clientOrderId"]):
            return error(400, 1028, "This is a duplicate order.")
        try:
            order = self.exchange.submit(
                body["clientOrderId"],
                instrument["Product"]["symbol"],
                {"BUY": "buy", "SELL": "sell"}[instrument["orderAction"]],
                int(instrument["quantity"]),
                detail.get("limitPrice"),
                ioc,
            )
        except Refused as refusal:
            return error(400, 8400, str(refusal))
        return Response(200, {"PlaceOrderResponse": {"OrderIds": [{"orderId": order.id}]}})

    def listing(self, request):
        eastern = ZoneInfo("America/New_York")
        first, last = (
            datetime.strptime(request.query[name], "%m%d%Y").replace(tzinfo=eastern).date()
            for name in ("fromDate", "toDate")
        )
        orders = [
            wire(order)
            for order in reversed(self.exchange.orders.values())
            if first <= order.placed_at.astimezone(eastern).date() <= last
        ]
        if not orders:
            return Response(204)
        start = int(request.query.get("marker", 0))
        more = {"marker": str(start + PAGE)} if start + PAGE < len(orders) else {}
        return Response(200, {"OrdersResponse": {"Order": orders[start : start + PAGE], **more}})

    def cancel(self, request):
        number = request.json()["CancelOrderRequest"]["orderId"]
        if self.exchange.cancel(self.exchange.orders[number]):
            return Response(200, {"CancelOrderResponse": {"orderId": number}})
        return error(400, 5001, "This order can no longer be cancelled.")


def wire(order):
    instrument = {
        "Product": {"symbol": order.symbol, "securityType": "EQ"},
        "orderAction": order.side.upper(),
        "orderedQuantity": order.amount,
        "filledQuantity": order.filled,
        "averageExecutionPrice": order.fill_price or 0,
    }
    detail = {
        "placedTime": int(order.placed_at.timestamp() * 1000),
        "status": "INDIVIDUAL_FILLS" if order.live and order.filled else STATUS[order.state],
        "priceType": "LIMIT" if order.limit_price else "MARKET",
        "limitPrice": order.limit_price or 0,
        "Instrument": [instrument],
    }
    return {"orderId": order.id, "orderType": "EQ", "OrderDetail": [detail]}


@contextmanager
def stand_in(exchange, folder):
    with StandIn(exchange) as server:
        sign_in(etrade, server.settings, folder, server.consent)
        yield server.settings
