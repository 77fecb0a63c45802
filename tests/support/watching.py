"""A small invented market, verdicts on it, and loopback stand-ins for a webhook and for mail."""

import email
import email.policy
import json
import threading
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import StreamRequestHandler, TCPServer

from glassdesk.app import App
from glassdesk.core.records import Bar, Basis, Batch, Filing, Listing, PriceSeries
from glassdesk.market.ingest import ingest
from glassdesk.market.price_writer import Policy
from tests.support.cli import data_of
from tests.support.desk import plan, script

# New York has no holiday from 7 July to 29 August 2025. The 14th of July is a Monday.
CALL_DAY = "2025-07-14"
WEEKDAYS = [day for n in range(54) if (day := date(2025, 7, 7) + timedelta(n)).weekday() < 5]


def july(day):
    return date(2025, 7, day)


def put(**records):
    app = App()
    batch = Batch("an invented market", **records)
    ingest(app.store, [batch], Policy(basis_stated=True, saved_on=date(2025, 9, 1)))
    app.store.close()


def bars(symbol, changes=None, days=WEEKDAYS, basis=Basis.TRADED):
    """Flat at 100. A change is a day's price, its (open, high, low, close), or None for no bar."""
    prices = {day: (changes or {}).get(day, 100) for day in days}
    listed = [
        Bar(day, *(price if isinstance(price, tuple) else [price] * 4), 1000)
        for day, price in prices.items()
        if price is not None
    ]
    return PriceSeries(symbol, listed, basis)


def company(symbol, changes=None, splits=(), **options):
    put(
        prices=[bars(symbol, changes, **options)],
        splits=list(splits),
        listings=[Listing(symbol, f"{symbol.title()} Works", "NYSE", "USD", filer=symbol)],
        filings=[Filing(symbol, f"{symbol}-old", "10-Q", date(2025, 5, 1))],
    )


def deciding(model, **changes):
    model.script = script(risk_manager=lambda body: plan(body, **changes))


def verdict(model, symbol, *flags, as_of=CALL_DAY, **changes):
    """By default a buy at 100 with a stop at 90 and a target of 120, for one model call."""
    deciding(model, **({"conditions": []} | changes))
    return data_of("analyze", symbol, "--as-of", as_of, "--agents", "risk_manager", *flags)


def watched(model, symbol, changes=None, *flags, **terms):
    company(symbol, changes)
    data_of("watch", "add", symbol)
    return verdict(model, symbol, *flags, **terms)


def check(day, *flags):
    return data_of("watch", "check", "--as-of", day, *flags)


def fired(digest):
    return [
        (event["kind"], event["day"])
        for each in digest["companies"]
        for event in each["events"]
        if event["kind"] != "rerun"
    ]


def gaps(digest):
    return [gap["kind"] for each in digest["companies"] for gap in each["gaps"]]


def lines(digest, section):
    return next((each["lines"] for each in digest["sections"] if each["name"] == section), [])


class _StandIn:
    """`answer` is a status code, or None to hang up once the message has been read."""

    def __init__(self, server_type, handler, answer):
        self.received, self.answer = [], answer
        self._server = server_type(("127.0.0.1", 0), handler)
        self._server.stand_in = self
        self.port = self._server.server_address[1]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def webhook_server():
    return _StandIn(HTTPServer, _Webhook, 200)


def mail_server():
    return _StandIn(TCPServer, _Mail, 250)


class _Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        stand_in = self.server.stand_in
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if stand_in.answer in (200, None):
            stand_in.received.append(body | {"key": self.headers["Idempotency-Key"]})
        if stand_in.answer:
            self.send_response(stand_in.answer)
            self.end_headers()

    def log_message(self, *_):
        pass


class _Mail(StreamRequestHandler):
    def handle(self):
        stand_in = self.server.stand_in
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            code = 221 if line.upper().startswith(b"QUIT") else 250
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                raw = b"".join(iter(self.rfile.readline, b".\r\n"))
                if stand_in.answer in (250, None):
                    stand_in.received.append(
                        email.message_from_bytes(raw, policy=email.policy.default)
                    )
                if (code := stand_in.answer) is None:
                    return
            self.wfile.write(b"%d said\r\n" % code)
