"""The work in the fictional market that `glassdesk demo` shows."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Any

from glassdesk.app import App
from glassdesk.arena.demo import demo_config
from glassdesk.core.clock import utc_now
from glassdesk.core.errors import GlassdeskError
from glassdesk.lab.answers import BacktestAnswer
from glassdesk.lab.strategy import Strategy
from glassdesk.research.request import Options
from glassdesk.tools.backtesting import backtest_symbol

_CALLER = "demo"
_OPENING_DAY, _OPENING_CASH = "2025-06-30", 100_000
_ORDERS = (
    # So small that the featured verdict still has shares to buy.
    ("2025-07-01", "buy", 500, "QUILLON", "A small first position in robotics."),
    ("2025-07-01", "buy", 4800, "ZEPHYRIX", "A first position in semiconductors."),
    ("2025-07-02", "buy", 4600, "TESSARQ", "A first position in payments."),
    ("2025-07-02", "buy", 4200, "OSTRAVEL", "A bet on a recovery in travel."),
    ("2025-07-15", "buy", 4700, "HALVORA", "A defensive holding."),
    ("2025-08-05", "buy", 4800, "PELLUCA", "A first position in health care."),
    ("2025-08-19", "buy", 4500, "ZEPHYRIX", "Adding to the position."),
    ("2025-09-16", "buy", 4400, "PELLUCA", "Adding to the position."),
    ("2025-10-21", "sell", 1500, "OSTRAVEL", "Cutting the position."),
    ("2025-12-09", "buy", 18_000, "NIMBREL", "One large order, which the guard should stop."),
)
_ANALYSES = (("OSTRAVEL", "2025-06-02"), ("ZEPHYRIX", "2025-09-02"), ("BRAMBLO", None))
_FEATURED = "QUILLON"
_WATCHED = ("BRAMBLO", "ZEPHYRIX")
_STRATEGY = """
INDICATORS = {"fast": ("sma", 20), "slow": ("sma", 50)}

def on_bar(bar, state):
    return 1 if bar.fast > bar.slow else 0
"""


def try_the_guard(app: App) -> list[dict[str, Any]]:
    """An order that is too large, and one that is not. Its client id makes a repeat harmless."""
    _trade(app)
    orders = (
        {"amount": 300, "rationale": "Far too much at once."},
        {"amount": 10, "rationale": "A size within the limits.", "client_order_id": "demo"},
    )
    return [_outcome(app, {"symbol": _FEATURED, "side": "buy", **order}) for order in orders]


def try_a_strategy(app: App) -> BacktestAnswer:
    return backtest_symbol(app.view(), Strategy(_STRATEGY), _FEATURED)


def fill_demo_desk(app: App, model: str, lang: str | None) -> None:
    """Everything goes through the real desk and guard. What is already there is kept."""
    _trade(app)
    finished = [run for run in app.runs.newest(200) if run.status == "completed"]
    if not any(run.kind == "contest" for run in finished):
        asyncio.run(app.arena.run(demo_config(app.home), app.home / "demo.json"))
    analysed = {(run.summary.get("symbol"), run.summary.get("model")) for run in finished}
    if analysed.isdisjoint((symbol, "rules") for symbol in _WATCHED):
        app.watch.add(_WATCHED)
    for symbol, as_of in (*_ANALYSES, (_FEATURED, None)):
        player = model if symbol == _FEATURED else "rules"  # a paid model plays one analysis
        if (symbol, player) not in analysed:
            request = app.analysis_request(symbol, Options(as_of, player, lang=lang))
            asyncio.run(app.research.analyze(request))
    if not app.desk().pending():
        _propose(app)


def _trade(app: App) -> None:
    if app.desk().orders(1) or app.desk().portfolio()["deposited"]:
        return
    app.desk(_OPENING_DAY).account.deposit("USD", _OPENING_CASH, _CALLER)
    for day, side, dollars, symbol, rationale in _ORDERS:
        amount = int(dollars / app.view(day).quote(symbol).price)
        order = {"symbol": symbol, "side": side, "amount": amount, "rationale": rationale}
        _outcome(app, order, day)


def _outcome(app: App, order: dict[str, Any], day: str | None = None) -> dict[str, Any]:
    try:
        placed = app.desk(day).place(order, _CALLER)
        if placed["status"] == "pending_approval":  # under EXECUTION_APPROVAL_MODE=approve_each
            placed = app.desk(day).approve(placed["request_id"], None, _CALLER)
    except GlassdeskError as error:
        refusal = {"code": error.code, "message": error.message, "data": error.data}
        return order | {"status": "refused", "error": refusal}
    return order | placed


def _propose(app: App) -> None:
    why = "A smaller order, after the guard refused a large one. It waits for you to decide."
    order = {"symbol": "NIMBREL", "side": "buy", "amount": 20, "rationale": why}
    with suppress(GlassdeskError):
        app.desk().place(order, _CALLER, hold_until=utc_now() + timedelta(days=1))
