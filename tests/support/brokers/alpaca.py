"""Alpaca's trading API on loopback: amounts are strings, and a client id is taken once."""

import json
import re
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

from tests.support.brokers.desk import AlpacaData
from tests.support.brokers.exchange import Refused, Response, Server

KEY, SECRET = "PKSTANDINKEY0001", "alpaca-stand-in-secret"
STATUSES = {"cancelled": "canceled", "odd": "under_inspection"}


@contextmanager
def stand_in(exchange, folder):
    with Alpaca(exchange) as server:
        yield server.settings


def error(status, code, message):
    return Response(status, {"code": code, "message": message})


class Alpaca(Server):
    @property
    def settings(self):
        return {"ALPACA_API_KEY": KEY, "ALPACA_API_SECRET": SECRET, "ALPACA_BASE_URL": self.url}

    def route(self, request):
        keys = request.headers["APCA-API-KEY-ID"], request.headers["APCA-API-SECRET-KEY"]
        if keys != (KEY, SECRET):
            return None, lambda _: Response(403, {"message": "forbidden."})
        return {
            "GET /v2/account": ("account", self.account),
            "GET /v2/positions": ("account", self.positions),
            "GET /v2/clock": ("clock", self.clock),
            "GET /v2/account/activities": ("transfers", self.activities),
            "POST /v2/orders": ("place", self.place),
            "GET /v2/orders:by_client_order_id": ("look_up", self.look_up),
            "GET /v2/orders/ID": ("look_up", self.look_up),
            "DELETE /v2/orders/ID": ("cancel", self.cancel),
        }.get(
            f"{request.method} {re.sub('[0-9a-f-]{36}', 'ID', request.path)}",
            (None, lambda _: error(404, 40410000, "endpoint not found")),
        )

    def refusal(self, fault):
        return {
            "expired": error(401, 40110000, "request is not authorized"),
            "throttled": error(429, 42910000, "rate limit exceeded"),
            "error_200": error(200, 50010000, "internal server error occurred"),
        }[fault]

    def account(self, _):
        account = {
            "id": str(UUID(int=1)),
            "account_number": "PA0000000001",
            "status": "ACTIVE",
            "currency": "USD",
            "equity": str(self.exchange.equity),
            "cash": str(self.exchange.cash),
            "buying_power": str(self.exchange.cash * 4),
            "trading_blocked": False,
        }
        return Response(body=account)

    def positions(self, _):
        rows = [
            {
                "symbol": symbol,
                "asset_class": "us_equity",
                "qty": str(held.amount),
                "side": "long" if held.amount > 0 else "short",
                "avg_entry_price": str(held.average_cost),
                "current_price": str(self.exchange.prices[symbol]),
            }
            for symbol, held in self.exchange.positions.items()
        ]
        coin = {"symbol": "BTCUSD", "asset_class": "crypto", "qty": "0.000000001", "side": "long"}
        return Response(body=[*rows, coin])

    def clock(self, _):
        now = datetime.now(UTC).isoformat()
        return Response(body={"timestamp": now, "is_open": self.exchange.is_open})

    def activities(self, request):
        query = request.query
        rows = [
            {
                "id": f"{index:08d}",
                "activity_type": "CSD" if amount > 0 else "CSW",
                "created_at": moment.isoformat(),
                "net_amount": str(amount),
                "status": "executed",
            }
            for index, (moment, amount) in enumerate(self.exchange.transfers)
            if moment > datetime.fromisoformat(query["after"])
        ]
        later = [row for row in rows if row["id"] > query.get("page_token", "")]
        return Response(body=later[: int(query["page_size"])])

    def place(self, request):
        sent = json.loads(request.body)
        amount, limit, lasts = Decimal(sent["qty"]), sent.get("limit_price"), sent["time_in_force"]
        if self.exchange.by_client_id(sent["client_order_id"]):
            return error(422, 40010001, "client_order_id must be unique")
        if amount % 1 and (lasts, sent["type"]) != ("day", "market"):
            return error(422, 40010001, "fractional orders must be DAY market orders")
        if limit and Decimal(limit) % Decimal("0.01" if Decimal(limit) >= 1 else "0.0001"):
            return error(422, 42210000, "sub-penny increment does not fulfill minimum pricing")
        try:
            order = self.exchange.submit(
                sent["client_order_id"], sent["symbol"], sent["side"], amount, limit, lasts == "ioc"
            )
        except Refused as refusal:
            return error(403, 40310000, str(refusal))
        pending = {"status": "pending_new", "filled_qty": "0", "filled_avg_price": None}
        return Response(body=written(order) | pending)

    def look_up(self, request):
        order = self.find(request)
        return Response(body=written(order)) if order else error(404, 40410000, "order not found")

    def cancel(self, request):
        if self.exchange.cancel(self.find(request)):
            return Response(204)
        return error(422, 42210000, "order is not cancelable")

    def find(self, request):
        if client_id := request.query.get("client_order_id"):
            return self.exchange.by_client_id(client_id)
        return self.exchange.orders.get(UUID(request.path.rpartition("/")[2]).int)


class BareAlpaca(Alpaca):
    """Trading and prices on one host, with no endpoint or field beyond the essential ones."""

    EXTRAS = ("id", "account_number", "status", "currency", "asset_class", "current_price")

    @property
    def settings(self):
        return super().settings | {"ALPACA_DATA_BASE_URL": self.url}

    def route(self, request):
        if request.path in ("/v2/stocks/trades/latest", "/v2/stocks/bars"):
            return AlpacaData(self.exchange).route(request)
        call, handle = super().route(request)
        return (None, lambda _: Response(404)) if call == "transfers" else (call, handle)

    def account(self, request):
        return Response(body=self._bare(super().account(request).body))

    def positions(self, request):
        stocks = super().positions(request).body[:-1]
        return Response(body=[self._bare(row) for row in stocks])

    def _bare(self, row):
        return {name: value for name, value in row.items() if name not in self.EXTRAS}


def written(order):
    working = "partially_filled" if order.filled else "new"
    return {
        "id": str(UUID(int=order.id)),
        "client_order_id": order.client_id,
        "symbol": order.symbol,
        "side": order.side,
        "qty": str(order.amount),
        "notional": None,
        "type": "market" if order.limit_price is None else "limit",
        "time_in_force": "ioc" if order.ioc else "day",
        "status": {**STATUSES, "working": working}.get(order.state, order.state),
        "filled_qty": str(order.filled),
        "filled_avg_price": order.fill_price and str(order.fill_price),
    }
