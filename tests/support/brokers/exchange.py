"""One account and order book in memory, which each broker's stand-in puts in its wire format.

A test scripts two things: what becomes of the next orders (`fates`), and how the next calls go
wrong (`fail`). `received` lists every order that arrived, whatever became of it.
"""

import json
import threading
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

CALLS = ("account", "clock", "transfers", "place", "look_up", "cancel")
# The broker turns the call away, in words of its own.
REFUSALS = ("expired", "throttled", "error_200")
# With "_after" the call takes effect first, and only its answer is lost.
BREAKS = ("5xx", "drop", "hang", "garbled")
FAULTS = (*REFUSALS, *BREAKS, *(f"{name}_after" for name in BREAKS))
# partial: half fills. rest: nothing fills. refuse: turned away, and no order exists.
# reject: acknowledged, then rejected. odd: stays live, in a status that no document lists.
FATES = ("fill", "partial", "rest", "refuse", "reject", "odd")


class Refused(Exception):
    """The broker's certain no."""


@dataclass
class Position:
    amount: Decimal
    average_cost: Decimal


@dataclass
class Order:
    id: int
    client_id: str | None
    symbol: str  # canonical
    side: str  # buy or sell
    amount: Decimal
    limit_price: Decimal | None
    ioc: bool
    state: str = "working"  # or filled, cancelled, rejected, odd
    filled: Decimal = Decimal(0)
    fill_price: Decimal | None = None
    reason: str | None = None
    placed_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def live(self):
        return self.state in ("working", "odd")


class Exchange:
    def __init__(self, cash="100000"):
        self.lock = threading.RLock()
        self.cash = Decimal(cash)
        self.prices = {"AAPL": Decimal("200"), "MSFT": Decimal("400"), "BRK.B": Decimal("500")}
        self.positions = {}
        self.transfers = []  # (moment, signed amount)
        self.is_open = True
        self.signed_in = True  # False: every call is "expired"
        self.honours_cancels = True  # False: a cancel is acknowledged and nothing happens
        self.orders = {}  # by id
        self.received = []  # the body of every order request, as it came
        self.fates = deque()
        self._faults = defaultdict(deque)

    def hold(self, symbol, amount, average_cost):
        self.positions[symbol] = Position(Decimal(amount), Decimal(average_cost))

    def transfer(self, amount, moment=None):
        self.cash += Decimal(amount)
        self.transfers.append((moment or datetime.now(UTC), Decimal(amount)))

    @property
    def equity(self):
        return self.cash + sum(p.amount * self.prices[s] for s, p in self.positions.items())

    def fail(self, call, *faults):
        """The next calls of this kind meet these faults in turn. None lets one through."""
        assert call in CALLS
        assert set(faults) <= {*FAULTS, None}
        self._faults[call].extend(faults)

    def heal(self):
        self._faults.clear()

    def next_fault(self, call):
        with self.lock:
            if call in CALLS and not self.signed_in:
                return "expired"
            return self._faults[call].popleft() if self._faults[call] else None

    def submit(self, client_id, symbol, side, amount, limit_price=None, ioc=False):
        """Never deduplicates. While the market is closed an order queues, as real ones do."""
        with self.lock:
            fate = self.fates.popleft() if self.fates else "fill"
            assert fate in FATES
            if symbol not in self.prices:
                raise Refused(f"unknown symbol {symbol}")
            if fate == "refuse":
                raise Refused("insufficient buying power")
            limit = None if limit_price is None else Decimal(str(limit_price))
            amount = Decimal(str(amount))
            order = Order(1001 + len(self.orders), client_id, symbol, side, amount, limit, ioc)
            self.orders[order.id] = order
            if fate == "reject":
                order.state, order.reason = "rejected", "insufficient buying power"
            elif fate == "odd":
                order.state = "odd"
            elif self.is_open:
                if fate != "rest" and self._marketable(order):
                    self.fill(order, amount if fate == "fill" else amount // 2)
                if ioc and order.live:
                    order.state = "cancelled"
            return order

    def fill(self, order, amount):
        if not amount:
            return
        with self.lock:
            price = self.prices[order.symbol]
            paid = order.filled * (order.fill_price or 0) + amount * price
            order.filled += amount
            order.fill_price = paid / order.filled
            if order.filled == order.amount:
                order.state = "filled"
            self._book(order.symbol, amount if order.side == "buy" else -amount, price)

    def cancel(self, order):
        """False if it is too late."""
        with self.lock:
            if not order.live:
                return False
            if self.honours_cancels:
                order.state = "cancelled"
            return True

    def by_client_id(self, client_id):
        return next((o for o in self.orders.values() if o.client_id == client_id), None)

    def _marketable(self, order):
        price, limit = self.prices[order.symbol], order.limit_price
        return limit is None or (price <= limit if order.side == "buy" else price >= limit)

    def _book(self, symbol, change, price):
        self.cash -= change * price
        held = self.positions.setdefault(symbol, Position(Decimal(0), price))
        total = held.amount + change
        if change > 0 and held.amount >= 0:
            held.average_cost = (held.amount * held.average_cost + change * price) / total
        held.amount = total
        if not total:
            del self.positions[symbol]


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes
    url: str

    def json(self):
        return json.loads(self.body)

    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Response:
    status: int = 200
    body: object = None  # text as it is; anything else as JSON, with Decimals as numbers
    headers: dict = field(default_factory=dict)


class Server:
    """A loopback server. A stand-in supplies `route` and `refusal`; the breaks are common."""

    def __init__(self, exchange):
        self.exchange = exchange
        self.requests = []
        self._crashes = []
        self._closing = threading.Event()

    def route(self, request):
        """(One of CALLS, or None for one that never fails; a function of the request)."""
        raise NotImplementedError

    def refusal(self, fault):
        """The Response for one of REFUSALS."""
        raise NotImplementedError

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.stand_in = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()
        if self._crashes:  # such as a request that broke the broker's contract
            raise self._crashes[0]

    def answer(self, request):
        """None closes the connection without a word."""
        self.requests.append(request)
        try:
            return self._answer(request)
        except Exception as crash:
            self._crashes.append(crash)
            return None

    def _answer(self, request):
        call, handle = self.route(request)
        if call == "place":
            self.exchange.received.append(request.body)
        fault = self.exchange.next_fault(call)
        if fault in REFUSALS:
            return self.refusal(fault)
        if fault is None or fault.endswith("_after"):
            with self.exchange.lock:
                response = handle(request)
            if fault is None:
                return response
        if fault.startswith("hang"):
            self._closing.wait(60)
        if fault.startswith("5xx"):
            return Response(504, "<html>Gateway Time-out</html>")
        return Response(200, '{"order": {"i') if fault.startswith("garbled") else None


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        server, parts = self.server.stand_in, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        query, url = dict(parse_qsl(parts.query)), server.url + self.path
        response = server.answer(
            Request(self.command, unquote(parts.path), query, self.headers, body, url)
        )
        if response is None:
            return
        plain = response.body is None or isinstance(response.body, str)
        content = response.body or "" if plain else json.dumps(response.body, default=float)
        headers = {"Content-Type": "text/plain" if plain else "application/json"}
        self.send_response(response.status)
        for name, value in {**headers, **response.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content.encode())))
        self.end_headers()
        self.wfile.write(content.encode())

    do_GET = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass
