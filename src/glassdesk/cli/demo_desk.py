"""Half a year of work in the fictional market, for `glassdesk demo --web` to show."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from glassdesk.app import App
from glassdesk.arena.demo import demo_config
from glassdesk.core.clock import utc_now
from glassdesk.research.request import Options
from glassdesk.trading.guard import Refusal

_CALLER = "demo"
_OPENING_DAY, _OPENING_CASH = "2025-06-30", 100_000
_ORDERS = (
    ("2025-07-01", "buy", 4500, "QUILLON", "A first position in robotics."),
    ("2025-07-01", "buy", 4800, "ZEPHYRIX", "A first position in semiconductors."),
    ("2025-07-02", "buy", 4600, "TESSARQ", "A first position in payments."),
    ("2025-07-02", "buy", 4200, "OSTRAVEL", "A bet on a recovery in travel."),
    ("2025-07-15", "buy", 4700, "HALVORA", "A defensive holding."),
    ("2025-08-05", "buy", 4800, "PELLUCA", "A first position in health care."),
    ("2025-08-19", "buy", 4500, "ZEPHYRIX", "Adding to the position."),
    ("2025-09-16", "buy", 4400, "QUILLON", "Adding to the position."),
    ("2025-10-21", "sell", 1500, "OSTRAVEL", "Cutting the position."),
    ("2025-12-09", "buy", 18_000, "NIMBREL", "One large order, which the guard should stop."),
)
_ANALYSES = (("OSTRAVEL", "2025-06-02"), ("ZEPHYRIX", "2025-09-02"), ("BRAMBLO", None))
_FEATURED = "QUILLON"


def fill_demo_desk(app: App, model: str, lang: str | None) -> None:
    """Everything goes through the real desk and guard. What is already there is kept."""
    if not app.desk().orders(1):
        _trade(app)
    finished = [run for run in app.runs.newest(200) if run.status == "completed"]
    if not any(run.kind == "contest" for run in finished):
        asyncio.run(app.arena.run(demo_config(app.home), app.home / "demo.json"))
    analysed = {(run.summary.get("symbol"), run.summary.get("model")) for run in finished}
    for symbol, as_of in (*_ANALYSES, (_FEATURED, None)):
        player = model if symbol == _FEATURED else "rules"  # a paid model plays one analysis
        if (symbol, player) not in analysed:
            request = app.analysis_request(symbol, Options(as_of, player, lang=lang))
            asyncio.run(app.research.analyze(request))
    if not app.desk().pending():
        _propose(app)


def _trade(app: App) -> None:
    if app.desk().portfolio()["deposited"]:
        return
    app.desk(_OPENING_DAY).account.deposit("USD", _OPENING_CASH, _CALLER)
    for day, side, dollars, symbol, rationale in _ORDERS:
        amount = int(dollars / app.view(day).quote(symbol).price)
        order = {"symbol": symbol, "side": side, "amount": amount, "rationale": rationale}
        with suppress(Refusal):  # it is kept, and shown with its reason
            placed = app.desk(day).place(order, _CALLER)
            if "request_id" in placed:  # under EXECUTION_APPROVAL_MODE=approve_each
                app.desk(day).approve(placed["request_id"], None, _CALLER)


def _propose(app: App) -> None:
    why = "A smaller order, after the guard refused a large one. It waits for you to decide."
    order = {"symbol": "NIMBREL", "side": "buy", "amount": 20, "rationale": why}
    with suppress(Refusal):
        app.desk().place(order, _CALLER, hold_until=utc_now() + timedelta(days=1))
