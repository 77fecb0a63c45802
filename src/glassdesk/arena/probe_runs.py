"""A probe as a stored run: drawn once, then played until every question has an answer."""

import asyncio
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import date
from typing import Any

from glassdesk.agents.choice import ModelChoice
from glassdesk.arena.probe import KIND, Probe
from glassdesk.arena.probe_questions import NAIVE_BARS_BACK, Question, draw_questions
from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import MarketDataError, UsageError
from glassdesk.core.markets import Market
from glassdesk.market.view import MarketView
from glassdesk.store.cancelling import until_cancelled
from glassdesk.store.database import Store
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Runs

MAX_QUESTIONS = 5000


def start_probe(
    store: Store,
    view: MarketView,
    model: ModelChoice,
    *,
    symbols: Sequence[str],
    market: Market,
    span: tuple[date, date],
    months: int | None,
    per_month: int,
    seed: int,
) -> AbstractContextManager[str]:
    """Gives the id of a new run, and holds it. Without `symbols`, it asks about the market's."""
    questions = draw_questions(view, symbols or view.symbols(market), span, months, per_month, seed)
    if not questions:
        raise MarketDataError(
            f"There is no close to ask for: each needs {NAIVE_BARS_BACK} daily bars before it. Add "
            "prices with `glassdesk data import` or `data fetch`, or widen --since and --until."
        )
    if len(questions) > MAX_QUESTIONS:
        raise UsageError(
            f"That is {len(questions):,} model calls, and a probe makes at most {MAX_QUESTIONS:,}. "
            "Lower --per-month, or shorten the span."
        )
    warnings = []
    if absent := sorted(set(symbols) - {question.symbol for question in questions}):
        warnings.append(f"No question is about {', '.join(absent)}.")
    if adjusted := sorted({q.symbol for q in questions if q.dividend_adjusted}):
        warnings.append(
            f"The stored closes of {', '.join(adjusted[:10])} are adjusted for dividends, so a "
            "model that recalls them as traded will seem wrong."
        )
    inputs = {"model": model.label, "seed": seed, "questions": questions, "warnings": warnings}
    return Runs(store).start(KIND, "Recall probe", inputs, {"model": model.label})


async def play_probe(
    store: Store,
    run_id: str,
    choose_model: Callable[[str], ModelChoice],
    max_cost: float | None,
    on_answer: Callable[[int], None],
) -> dict[str, Any]:
    """The caller holds the run. `on_answer` is told how many questions there are in all."""
    runs = Runs(store)
    run = runs.get(run_id).of_kind(KIND, "a probe")
    model = choose_model(run.inputs["model"])
    questions = [Question(**question) for question in run.inputs["questions"]]
    if max_cost == math.inf:
        max_cost = None
    elif max_cost is None and not (run.result and run.result["status"] == "stopped"):
        max_cost = run.inputs.get("max_cost")  # it stays, unless it is what stopped the probe
    runs.update(run_id, status="running", result=None, inputs=run.inputs | {"max_cost": max_cost})
    journal = Journal(store, run_id)
    probe = Probe(questions, model, journal, max_cost, lambda: on_answer(len(questions)))
    asking = asyncio.create_task(probe.run())
    await until_cancelled(runs, run_id, asking)
    result: dict[str, Any] = jsonable(asking.result())
    result |= {"seed": run.inputs["seed"], "warnings": run.inputs["warnings"]}
    runs.update(run_id, status=result["status"], result=result)
    return result
