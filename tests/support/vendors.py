"""Loopback stand-ins for the data vendors. They answer with real recorded replies."""

import gzip
import json
import socket
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from glassdesk.sources.http import Limits
from glassdesk.sources.live import PROVIDERS
from tests.support.shared import shared

QUICK = Limits(interval=0, pauses=(0, 0))
BASE_URL_SETTINGS = sorted({name for provider in PROVIDERS for name in provider.base_urls})
FRED_PATH = "/fred/series/observations"


class Call(NamedTuple):
    path: str
    query: dict
    headers: dict
    body: bytes = b""


class Answer(NamedTuple):
    body: object = b""  # bytes, or a value to send as JSON; None hangs up instead
    status: int = 200
    headers: tuple = ()


class Vendors:
    """One server for every vendor. A path without an answer gets a 404."""

    def __init__(self):
        self.calls = []
        self._answers = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.vendors = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.answer("/v1/test/getcrumb", b"crumb")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, *answers):
        """In turn, and the last for good. Each is a body, an Answer, or a function of the Call."""
        self._answers[path] = list(answers)

    def calls_to(self, path):
        return [call for call in self.calls if call.path == path]

    def respond(self, call):
        self.calls.append(call)
        waiting = self._answers.get(call.path) or [Answer(status=404)]
        answer = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        answer = answer(call) if callable(answer) else answer
        return answer if isinstance(answer, Answer) else Answer(answer)

    def serve_sec(self, symbol="AAPL", cik=320193):
        """The ticker list is cut to its first fifty rows, which keeps tests quick."""
        tickers = recorded("sec/company_tickers.json")
        self.answer("/files/company_tickers.json", {str(i): tickers[str(i)] for i in range(50)})
        self.answer(f"/submissions/CIK{cik:010}.json", recorded(f"sec/submissions/{symbol}.json"))
        facts = shared(f"data/sec/companyfacts/{symbol}.json.gz").read_bytes()
        compressed = Answer(facts, headers=(("Content-Encoding", "gzip"),))
        self.answer(f"/api/xbrl/companyfacts/CIK{cik:010}.json", compressed)

    def serve_chart(self, symbol, chart):
        self.answer(f"/v8/finance/chart/{symbol}", chart)

    def serve_profile(self):
        self.answer("/v10/finance/quoteSummary/AAPL", yahoo_reply("quoteSummary-all-AAPL"))
        self.answer("/v7/finance/quote", yahoo_reply("quote-AAPL"))
        self.answer("/ws/fundamentals-timeseries/v1/finance/timeseries/AAPL", {"timeseries": {}})


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_error(404)

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        url = urlsplit(self.path)
        call = Call(unquote(url.path), dict(parse_qsl(url.query)), dict(self.headers), sent)
        body, status, headers = self.server.vendors.respond(call)
        if body is None:
            return
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (("Content-Length", len(content)), *headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def dead_url(*, silent):
    """A port of our own that refuses connections, or that accepts them and never answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if silent:
            held.listen(32)
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def go_online(monkeypatch, url):
    """Point every vendor of the App at `url`."""
    monkeypatch.setenv("GLASSDESK_OFFLINE", "false")
    for name in BASE_URL_SETTINGS:
        monkeypatch.setenv(name, url)


def recorded(relative):
    raw = shared(f"data/{relative}").read_bytes()
    return json.loads(gzip.decompress(raw) if relative.endswith(".gz") else raw)


def yahoo_reply(name):
    return recorded(f"responses/yahoo/{name}.json")


def rss(items):
    """The recorded feeds were saved as JSON. This writes their items as XML again."""
    fields = ("title", "link", "description", "pubDate")
    entries = "".join(
        f"<item>{''.join(f'<{n}>{escape(item[n])}</{n}>' for n in fields if n in item)}</item>"
        for item in items
    )
    return f'<?xml version="1.0"?><rss version="2.0"><channel>{entries}</channel></rss>'.encode()


def yahoo_news(items):
    """No reply of the present endpoint is recorded. This has the shape that yfinance reads."""
    assets = [
        {
            "__typename": "Story",
            "title": item["title"],
            "contentAttributes": {
                "publishTime": (stamp := item.get("providerPublishTime"))
                and datetime.fromtimestamp(stamp, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
                "canonicalUrl": item["link"],
                "provider": {"displayName": item["publisher"]},
            },
        }
        for item in items
    ]
    edges = [{"node": {"asset": asset}} for asset in assets]
    return {"data": {"lightyearList": {"main": {"edges": edges}}}}


def fred_vintages(page_size=100_000):
    """Answers as ALFRED is documented to: every real vintage of GDP, cut to the asked window."""
    rows = recorded("macro/api/GDP_all_vintages.json")["observations"]

    def answer(call):
        start, end = call.query["realtime_start"], call.query["realtime_end"]
        kept = [
            row | {"realtime_start": max(row["realtime_start"], start)}
            for row in rows
            if row["realtime_start"] <= end
            and row["realtime_end"] >= start
            and row["date"] >= call.query["observation_start"]
        ]
        offset = int(call.query["offset"])
        return {"count": len(kept), "observations": kept[offset : offset + page_size]}

    return answer
