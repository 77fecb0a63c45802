"""Tradier's API on loopback: forms in, errors as HTTP 200, and lists that change their shape."""

import re
from contextlib import contextmanager

from tests.support.brokers.exchange import Refused, Response, Server

TOKEN, ACCOUNT = "tradier-stand-in-token", "VA00000001"
PAGE = 25  # whatever `limit` asks for
STATUSES = {"cancelled": "canceled", "odd": "under_inspection"}


@contextmanager
def stand_in(exchange, folder):
    with Tradier(exchange) as server:
        yield server.settings


def errors(said):
    return Response(body={"errors": {"error": said}})


def collection(name, item, rows, request=None):
    if request:
        rows = rows[(int(request.query.get("page", 1)) - 1) * PAGE :][:PAGE]
    return Response(body={name: {item: rows if len(rows) > 1 else rows[0]} if rows else "null"})


class Tradier(Server):
    @property
    def settings(self):
        return {
            "TRADIER_ACCESS_TOKEN": TOKEN,
            "TRADIER_ACCOUNT_ID": ACCOUNT,
            "TRADIER_BASE_URL": self.url,
        }

    def route(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return None, lambda _: Response(401, "Invalid Access Token")
        if request.headers["Accept"] != "application/json":
            return None, lambda _: Response(body="<?xml version='1.0'?><response/>")
        path = re.sub(r"/\d+$", "/ID", request.path.replace(f"/v1/accounts/{ACCOUNT}/", ""))
        return {
            "GET balances": ("account", self.balances),
            "GET positions": ("account", self.positions),
            "GET /v1/markets/clock": ("clock", self.clock),
            "POST orders": ("place", self.place),
            "GET orders": ("look_up", self.orders),
            "GET orders/ID": ("look_up", self.order),
            "DELETE orders/ID": ("cancel", self.cancel),
        }[f"{request.method} {path}"]

    def refusal(self, fault):
        return {
            "expired": Response(401, {"fault": {"faultstring": "Access Token expired"}}),
            "throttled": Response(429, "Quota Violation"),
            "error_200": errors("An error occurred while communicating with the backend."),
        }[fault]

    def balances(self, _):
        balances = {
            "account_number": ACCOUNT,
            "total_equity": self.exchange.equity,
            "total_cash": self.exchange.cash,
            "equity": 0,
            "margin": {"stock_buying_power": self.exchange.cash * 2},
        }
        return Response(body={"balances": balances})

    def positions(self, _):
        rows = [
            {
                "symbol": symbol.replace(".", "/"),
                "quantity": held.amount,
                "cost_basis": held.amount * held.average_cost,
            }
            for symbol, held in self.exchange.positions.items()
        ]
        return collection("positions", "position", rows)

    def clock(self, _):
        return Response(body={"clock": {"state": "open" if self.exchange.is_open else "premarket"}})

    def place(self, request):
        assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"
        sent = request.form()
        assert (sent["class"], sent["duration"]) == ("equity", "day")
        assert ("price" in sent) == (sent["type"] == "limit")
        if not sent["quantity"].isdigit() or "." in sent["symbol"]:
            return Response(400, "Invalid parameter, quantity or symbol: is not valid.")
        symbol = sent["symbol"].replace("/", ".")
        try:
            order = self.exchange.submit(
                sent.get("tag"), symbol, sent["side"], sent["quantity"], sent.get("price")
            )
        except Refused as refusal:
            return errors(["Backoffice rejected override of the order.", str(refusal)])
        return Response(body={"order": {"id": order.id, "status": "ok"}})

    def orders(self, request):
        rows = [self.written(order, request) for order in self.exchange.orders.values()]
        return collection("orders", "order", rows, request)

    def order(self, request):
        return Response(body={"order": self.written(self.find(request), request)})

    def cancel(self, request):
        order = self.find(request)
        if not self.exchange.cancel(order):
            return Response(400, f"order already in finalized state: {order.state}")
        return Response(body={"order": {"id": order.id, "status": "OK"}})

    def find(self, request):
        return self.exchange.orders[int(request.path.rpartition("/")[2])]

    def written(self, order, request):
        working = "partially_filled" if order.filled else "open"
        row = {
            "id": order.id,
            "class": "equity",
            "symbol": order.symbol.replace(".", "/"),
            "side": order.side,
            "quantity": order.amount,
            "status": {**STATUSES, "working": working}.get(order.state, order.state),
            "exec_quantity": order.filled,
            "avg_fill_price": order.fill_price or 0.0,
            "create_date": order.placed_at.isoformat(),
        }
        if order.reason:
            row["reason_description"] = order.reason
        if order.client_id and request.query.get("includeTags") == "true":
            row["tag"] = order.client_id
        return row
