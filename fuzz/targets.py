"""One function a parser. Each runs in a scratch folder, and checks what must hold of a result."""

import ast
import asyncio
import io
import json
import math
import re
import sqlite3
import zipfile
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import date
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from fuzz import seeds
from fuzz.running import Target
from glassdesk.agents.figures.answers import evidence_from_answer
from glassdesk.agents.figures.check import FigureChecker
from glassdesk.agents.outside_config import load_mcp_config
from glassdesk.api.a2a import calls, early
from glassdesk.api.a2a.errors import RpcError
from glassdesk.api.a2a.tasks import Tasks
from glassdesk.app import App
from glassdesk.arena.archive import archive_of, read_archive
from glassdesk.arena.config import load_config, parse_config
from glassdesk.arena.ledgers.score import score_ledgers
from glassdesk.arena.replay import replay
from glassdesk.core import secrets
from glassdesk.core.clock import Clock, wall_time
from glassdesk.core.env_file import read_env_file
from glassdesk.core.envelope import success
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.evidence import Evidence
from glassdesk.core.markets import MARKETS
from glassdesk.core.symbols import canonical_symbol, currency_of
from glassdesk.lab.strategy import Strategy
from glassdesk.lab.stress_config import read_config
from glassdesk.market.files.importer import ImportOptions, import_files
from glassdesk.market.resolve import resolve
from glassdesk.market.view import MarketView
from glassdesk.reports.markdown_blocks import blocks_markdown
from glassdesk.reports.prose import read_markdown
from glassdesk.reports.safe_html import safe_html
from glassdesk.research.ask.keywords import read_question
from glassdesk.research.options import horizon_days, horizon_in
from glassdesk.research.own_prompts import read_own_prompts
from glassdesk.store.database import Store
from glassdesk.store.schema import metadata
from glassdesk.tools.arithmetic import evaluate
from glassdesk.watch.holdings import read_holdings
from glassdesk.wiring.backup import back_up, restore

TARGETS: dict[str, Callable[[], Target]] = {}


def target(make: Callable[[], Target]) -> Callable[[], Target]:
    TARGETS[make.__name__.replace("_", "-")] = make
    return make


@target
def market_files() -> Target:
    return Target(lambda data: _import("ACME-ndx.csv", data), seeds.MARKET_FILES, 200_000)


@target
def workbook() -> Target:
    from openpyxl import Workbook

    Workbook().save(empty := io.BytesIO())

    def read(sheet: bytes) -> None:
        with zipfile.ZipFile(empty) as old, zipfile.ZipFile(book := io.BytesIO(), "w") as new:
            for name in old.namelist():
                new.writestr(name, sheet if name.endswith("sheet1.xml") else old.read(name))
        _import("ACME.xlsx", book.getvalue())

    return Target(read, seeds.SHEETS, 200_000)


@target
def symbols() -> Target:
    def read(data: bytes) -> None:
        symbol = canonical_symbol(_text(data))
        assert canonical_symbol(symbol) == symbol, "a symbol has two canonical spellings"
        currency_of(symbol)

    return Target(read, seeds.SYMBOLS, 1000)


@target
def mentions() -> Target:
    view = _companies()
    return Target(lambda data: _shown(resolve(view, _text(data))), seeds.QUESTIONS, 4000)


@target
def router() -> Target:
    view = _companies()
    return Target(lambda data: _shown(read_question(view, _text(data))), seeds.QUESTIONS, 4000)


@target
def figures() -> Target:
    """The input is both the report and a tool's answer."""
    revenue = Evidence("E1", "financials.revenue_ttm", 400.4e9, "USD", date(2025, 3, 29))

    def read(data: bytes) -> None:
        text, end = _text(data), 0
        for figure in FigureChecker([revenue, evidence_from_answer("T1", "a", text)]).check(text):
            assert end <= figure.start < figure.end <= len(text), "figures overlap"
            end = figure.end

    return Target(read, seeds.REPORTS, 50_000)


@target
def arena_config() -> Target:
    def read(data: bytes) -> None:
        config = load_config(_file("config.json", data))
        config.ignored_keys()
        stored = parse_config(json.loads(_shown(config.public()))["data"])
        assert stored.fingerprint() == config.fingerprint(), "it changes by being stored"

    return Target(_forgetting_keys(read), seeds.CONTESTS, 1_000_000)


@target
def ledger() -> Target:
    view = _demo().view()

    def read(data: bytes) -> None:
        _shown(score_ledgers([_file("position.jsonl", data)], view))

    return Target(read, seeds.LEDGERS, 200_000)


@target
def archive() -> Target:
    arena = _demo().arena
    played = asyncio.run(
        arena.run(parse_config(seeds.SHORT_CONTEST), Path("short.json").absolute())
    )
    exported = json.dumps(success(archive_of(arena, played["run_id"]))["data"])

    def read(data: bytes) -> None:
        _shown(asyncio.run(replay(read_archive(_file("contest.json", data)))))

    return Target(read, [exported, seeds.gzip_bomb(exported[:60])], 5_000_000)


@target
def env() -> Target:
    return Target(lambda data: read_env_file(_file("fuzzed.env", data)), seeds.ENV, 1_000_000)


@target
def mcp_config() -> Target:
    """No server is started."""
    read = _forgetting_keys(lambda data: load_mcp_config(_file("servers.json", data)))
    return Target(read, seeds.MCP_CONFIGS, 1_000_000)


@target
def stress_config() -> Target:
    return Target(lambda data: _shown(read_config(_text(data))), seeds.STRESS_CONFIGS, 5000)


@target
def strategy() -> Target:
    """Nothing is run."""

    def read(data: bytes) -> None:
        code = Strategy.read(_file("strategy.py", data))
        ast.parse(code.runnable)
        assert code.runnable.count("\n") == code.source.count("\n"), "its lines have moved"
        changes = dict.fromkeys(code.params, -7)
        assert code.with_params(changes).params == changes, "other values were set"

    return Target(read, seeds.STRATEGIES, 50_000)


@target
def clocks() -> Target:
    def read(data: bytes) -> None:
        text = _text(data)
        wall_time(text)
        horizon_in(text)
        with suppress(GlassdeskError):
            assert 1 <= horizon_days(text) <= 30 * 365
        for market in MARKETS.values():
            assert Clock.parse(text).fixed(market).now() <= Clock().now(), "it is in the future"

    return Target(read, seeds.TIMES, 2000)


@target
def calculator() -> Target:
    def read(data: bytes) -> None:
        assert math.isfinite(evaluate(_text(data)))

    return Target(read, seeds.SUMS, 2000)


@target
def holdings() -> Target:
    def read(data: bytes) -> None:
        for shares in read_holdings(_file("positions.csv", data)).shares.values():
            assert shares is None or math.isfinite(shares), "shares are not a number"

    return Target(read, seeds.HOLDINGS, 100_000)


@target
def own_prompts() -> Target:
    def read(data: bytes) -> None:
        _shown(read_own_prompts(_file("roles/market_analyst.md", data).parent))

    return Target(read, seeds.PROMPTS, 100_000)


@target
def markdown() -> Target:
    def read(data: bytes) -> None:
        html = safe_html(_text(data))
        assert not re.search(r"<(script|img|iframe)|<a href=\"[^#]", html), "it is active"
        assert len(html) < 1000 + 100 * len(data), "it has grown a hundredfold"
        blocks_markdown(read_markdown(_text(data)))

    return Target(read, seeds.MARKDOWN, 20_000)


@target
def backup() -> Target:
    """An input is a backup's bytes, or SQL that damages a whole one."""
    with closing(Store(Path("small.db"))) as store:
        import_files(store, [_file("ACME.csv", seeds.MARKET_FILES[0].encode())])
        back_up(store, Path("whole.db"))
    whole = Path("whole.db").read_bytes()

    def read(data: bytes) -> None:
        for left in Path().glob("restor*"):
            left.unlink()
        file = _file("restoring.db", data if data.startswith(b"SQLite") else whole)
        with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(file)) as connection:
            connection.executescript(data.decode())
        with closing(Store(Path("restored.db"), prepare=False)) as restored:
            _shown(restore(file, restored, in_demo=False))

    return Target(read, [whole, *seeds.DAMAGE], len(whole))


@target
def a2a() -> Target:
    """Runs are stored, and no worker plays them."""
    app = _demo()
    vars(app)["jobs"] = SimpleNamespace(start=lambda create: create(), place=lambda _: 1)
    tasks = Tasks(app)

    def read(data: bytes) -> None:
        calls.check(call := calls.parse(data))
        if early.speaks_it(call["method"], params := call.get("params", {})):
            _shown(early.answer(tasks, call["method"], params))

    return Target(read, seeds.CALLS, 1_000_000, (GlassdeskError, RpcError))


def _import(name: str, data: bytes) -> None:
    """Into one store, which is emptied again."""
    store, options = _market(), ImportOptions(known_at=Clock(date(2025, 12, 1)))
    files = [_file(name, data)]
    if b"informationTable" in data:  # which names only issuers
        files.append(_file("tickers.json", seeds.TICKERS.encode()))
    try:
        _shown(import_files(store, files, options))
    finally:
        with store.write() as connection:
            for table in reversed(metadata.sorted_tables):
                connection.execute(table.delete())


@cache
def _market() -> Store:
    return Store(Path("market.db").absolute())


@cache
def _demo() -> App:
    return App().demo()


@cache
def _companies() -> MarketView:
    store = Store(Path("companies.db").absolute())
    import_files(store, [_file("companies.csv", seeds.COMPANIES.encode())])
    return MarketView(store, Clock())


def _forgetting_keys(read: Callable[[bytes], object]) -> Callable[[bytes], None]:
    """A process remembers each key to mask it, and would slow down over thousands of configs."""

    def forgetful(data: bytes) -> None:
        secrets._known = ()
        read(data)

    return forgetful


def _shown(result: Any) -> bytes:
    """As a command would print or store it."""
    return json.dumps(success(result), allow_nan=False).encode()


def _text(data: bytes) -> str:
    """As an argument arrives: bytes that are not UTF-8 become lone surrogates."""
    return data.decode(errors="surrogateescape")


def _file(name: str, data: bytes) -> Path:
    (path := Path(name).absolute()).parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path
