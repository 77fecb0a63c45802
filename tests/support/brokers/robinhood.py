"""Robinhood: a real MCP server, behind a loopback gateway that signs people in and has faults."""

import hashlib
import json
import uuid
from base64 import urlsafe_b64encode
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.testclient import TestClient

from glassdesk.brokers import robinhood
from tests.support.brokers.exchange import Refused, Response, Server
from tests.support.brokers.grants import Grants, sign_in

PAGE = 2
CALLS = {
    "get_portfolio": "account",
    "place_equity_order": "place",
    "get_equity_orders": "look_up",
    "cancel_equity_order": "cancel",
}


def answer(data):
    return json.dumps({"data": data, "guide": "Advice for a model."}, default=str)


def paged(name, rows, cursor):
    start = int(cursor or 0)
    more = f"https://robinhood.invalid/?cursor={start + PAGE}" if start + PAGE < len(rows) else None
    return answer({name: rows[start : start + PAGE], "next": more})


class Tools:
    def __init__(self, gateway):
        self.gateway, self.exchange = gateway, gateway.exchange

    def get_accounts(self):
        agentic = [{"account_number": n, "agentic_allowed": True} for n in self.gateway.accounts]
        return answer({"accounts": [{"account_number": "90", "agentic_allowed": False}, *agentic]})

    def get_portfolio(self, account_number: str):
        self._admit(account_number)
        return answer({"total_value": self.exchange.equity, "cash": self.exchange.cash})

    def get_equity_positions(self, account_number: str, cursor: str = ""):
        self._admit(account_number)
        rows = [
            {"symbol": symbol, "quantity": held.amount, "average_buy_price": held.average_cost}
            for symbol, held in self.exchange.positions.items()
        ]
        return paged("positions", rows, cursor)

    def get_equity_orders(
        self, account_number: str, order_id: str = "", created_at_gte: str = "", cursor: str = ""
    ):
        self._admit(account_number)
        rows = [
            self._wire(order)
            for order in reversed(self.exchange.orders.values())
            if order_id in ("", str(order.id))
            and (not created_at_gte or order.placed_at >= datetime.fromisoformat(created_at_gte))
        ]
        return paged("orders", rows, cursor)

    def place_equity_order(
        self,
        account_number: str,
        symbol: str,
        side: Literal["buy", "sell"],
        type: Literal["market", "limit"],
        quantity: str,
        limit_price: str | None = None,
        time_in_force: Literal["gfd", "gtc"] = "gtc",
        ref_id: str = "",
    ):
        self._admit(account_number)
        assert time_in_force == "gfd"
        assert (type == "limit") == (limit_price is not None)
        try:
            order = self.exchange.submit(
                str(uuid.UUID(ref_id)), symbol, side, quantity, limit_price
            )
        except Refused as refusal:
            raise ToolError(str(refusal)) from None
        return answer({"order": {"id": str(order.id), "state": "queued"}})

    def cancel_equity_order(self, account_number: str, order_id: str):
        self._admit(account_number)
        if not self.exchange.cancel(self.exchange.orders[int(order_id)]):
            raise ToolError("The order cannot be cancelled.")
        return answer({"accepted": True})

    def _admit(self, account_number):
        if account_number not in self.gateway.accounts:
            raise ToolError("This is not an Agentic account.")

    def _wire(self, order):
        working = "partially_filled" if order.filled else "queued"
        return {
            "id": str(order.id),
            "symbol": order.symbol,
            "side": order.side,
            "type": "limit" if order.limit_price else "market",
            "state": working if order.state == "working" else order.state,
            "quantity": f"{order.amount:.6f}",
            "price": order.limit_price,
            "cumulative_quantity": f"{order.filled:.6f}",
            "average_price": order.fill_price,
            "reject_reason": order.reason,
            "created_at": order.placed_at.isoformat(),
            **({"ref_id": order.client_id} if self.gateway.echoes_ref_id else {}),
        }


class StandIn(Server):
    def __init__(self, exchange):
        super().__init__(exchange)
        self.grants = Grants(single_use=True)
        self.consent = self.grants.consent
        self.accounts = ["11112222"]
        self.echoes_ref_id = False
        self.mcp = MCPServer("robinhood", log_level="ERROR")
        tools = Tools(self)
        for name in ("get_accounts", "get_equity_positions", *CALLS):
            self.mcp.add_tool(getattr(tools, name), structured_output=False)

    @property
    def settings(self):
        return {"ROBINHOOD_BASE_URL": self.url}

    def __enter__(self):
        super().__enter__()
        app = self.mcp.streamable_http_app(json_response=True, stateless_http=True)
        self._stack = ExitStack()
        self._inner = self._stack.enter_context(TestClient(app, base_url=self.url))
        return self

    def __exit__(self, *details):
        with self._stack:
            super().__exit__(*details)

    def route(self, request):
        if request.path != "/mcp/trading":
            return None, self.oauth
        if not self.grants.admits(request):
            return None, lambda _: self.refusal("expired")
        if request.method != "POST":
            return None, lambda _: Response(405)
        self._message = message = request.json()
        tool = message["params"]["name"] if message["method"] == "tools/call" else None
        return CALLS.get(tool), self.forward

    def refusal(self, fault):
        if fault == "error_200":
            content = [{"type": "text", "text": "The service is unavailable."}]
            result = {"content": content, "isError": True, "resultType": "complete"}
            return Response(200, {"jsonrpc": "2.0", "id": self._message["id"], "result": result})
        return Response(401 if fault == "expired" else 429, {"error": fault})

    def forward(self, request):
        self.exchange.lock.release()  # the tools run in another thread, and take it there
        try:
            reply = self._inner.post("/mcp", content=request.body, headers=dict(request.headers))
        finally:
            self.exchange.lock.acquire()
        return Response(reply.status_code, reply.json() if reply.content else None)

    def oauth(self, request):
        match request.path:
            case "/.well-known/oauth-protected-resource/mcp/trading":
                return Response(200, {"authorization_servers": [self.url]})
            case "/.well-known/oauth-authorization-server":
                steps = ("authorization", "token", "registration")
                endpoints = {f"{step}_endpoint": f"{self.url}/{step}/" for step in steps}
                return Response(200, {**endpoints, "code_challenge_methods_supported": ["S256"]})
            case "/registration/":
                return Response(201, {**request.json(), "client_id": "registered"})
            case "/token/":
                form = request.form()
                assert form["client_id"] == "registered"
                assert form["resource"] == f"{self.url}/mcp/trading"
                return self.grants.token(form, lambda asked: proves(form, asked))
        return Response(404)


def proves(form, asked):
    digest = hashlib.sha256(form["code_verifier"].encode()).digest()
    return urlsafe_b64encode(digest).decode().rstrip("=") == asked["code_challenge"]


@contextmanager
def stand_in(exchange, folder):
    with StandIn(exchange) as server:
        sign_in(robinhood, server.settings, folder, server.consent)
        yield server.settings
