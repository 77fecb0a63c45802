"""A small invented market, verdicts on it, and loopback stand-ins for a webhook and for mail."""

import base64
import email
import email.policy
import json
import shutil
import ssl
import threading
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address
from socketserver import StreamRequestHandler, TCPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from glassdesk.app import App
from glassdesk.core.clock import utc_now
from glassdesk.core.records import Bar, Basis, Batch, Filing, Listing, PriceSeries
from glassdesk.market.ingest import ingest
from glassdesk.market.price_writer import Policy
from glassdesk.store.database import Store
from glassdesk.wiring.store import STORE_FILE, open_store
from tests.support.cli import data_of
from tests.support.desk import plan, script

# New York has no holiday from 7 July to 29 August 2025. The 14th of July is a Monday.
CALL_DAY = "2025-07-14"
WEEKDAYS = [day for n in range(54) if (day := date(2025, 7, 7) + timedelta(n)).weekday() < 5]


@pytest.fixture(scope="session")
def blank_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("blank") / STORE_FILE
    Store(path).close()
    return path


@pytest.fixture(autouse=True)
def one_store_a_home(blank_store, monkeypatch):
    """Creating a store, and compiling its statements for each command, is most of a test's time."""
    opened = {}

    def open_once(settings):
        path = settings.home / STORE_FILE
        if path not in opened:
            if not path.exists():
                settings.home.mkdir(exist_ok=True)
                shutil.copy(blank_store, path)
            opened[path] = open_store(settings)
        return opened[path]

    monkeypatch.setattr("glassdesk.app.open_store", open_once)
    yield
    for store in opened.values():
        store.close()


def july(day):
    return date(2025, 7, day)


def put(**records):
    batch = Batch("an invented market", **records)
    ingest(App().store, [batch], Policy(basis_stated=True, saved_on=date(2025, 9, 1)))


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
        self.tls, self.logins = None, []  # with a context, the mail server offers STARTTLS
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
        while line := self.rfile.readline():
            verb, code = line[:4].upper(), 250
            if verb == b"EHLO" and stand_in.tls:
                self.wfile.write(b"250-hello\r\n250-STARTTLS\r\n250-AUTH PLAIN\r\n")
            elif verb == b"STAR":
                if not self._encrypt(stand_in.tls):
                    return
                continue
            elif verb == b"AUTH":
                stand_in.logins.append(base64.b64decode(line.split()[-1]).split(b"\0")[1:])
                code = 235
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                raw = b"".join(iter(self.rfile.readline, b".\r\n"))
                if stand_in.answer in (250, None):
                    message = email.message_from_bytes(raw, policy=email.policy.default)
                    stand_in.received.append(message)
                if (code := stand_in.answer) is None:
                    return
            self.wfile.write(b"%d said\r\n" % code)

    def _encrypt(self, context):
        self.wfile.write(b"220 go on\r\n")
        try:
            self.request = context.wrap_socket(self.request, server_side=True)
        except OSError:  # the client does not trust the certificate
            return False
        self.setup()
        return True

    def finish(self):
        super().finish()
        self.request.close()


def self_signed(path):
    """Writes a key and certificate for 127.0.0.1, and returns a server's context with them."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "stand-in")])
    valid = (utc_now() - timedelta(1), utc_now() + timedelta(1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
    certificate = builder.add_extension(address, False).sign(key, hashes.SHA256())
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(certificate.public_bytes(Encoding.PEM) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
