"""`glassdesk arena probe`: which months' prices a model already knows."""

from contextlib import AbstractContextManager
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.analyze import MaxCost
from glassdesk.cli.output import AsJson, answer, console, open_app, table
from glassdesk.core.clock import Clock
from glassdesk.core.errors import GlassdeskError, InvalidRequest, MarketDataError, UsageError
from glassdesk.core.markets import MARKETS
from glassdesk.core.symbols import canonical_symbol
from glassdesk.core.text import printable

if TYPE_CHECKING:
    from glassdesk.agents.choice import ModelChoice
    from glassdesk.app import App
    from glassdesk.arena.probe import Probe

MAX_QUESTIONS = 5000
USUAL_MONTHS = 24


def probe(
    model: Annotated[str | None, typer.Option(help="Default: MODEL_NAME.")] = None,
    symbols: Annotated[
        str | None, typer.Option(metavar="A,B", help="Default: the market's stored symbols.")
    ] = None,
    market: Annotated[str, typer.Option(help=f"One of {', '.join(MARKETS)}.")] = "us",
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help=f"Default: the last {USUAL_MONTHS} stored months."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day asked for.")
    ] = None,
    per_month: Annotated[int, typer.Option(min=1, max=500, help="Questions a month.")] = 10,
    seed: Annotated[int, typer.Option(help="The same seed asks the same questions.")] = 0,
    max_cost: MaxCost = None,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with a probe that stopped.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Ask a model for past closes, with no tools, and compare it with a naive guess by month."""

    def work() -> object:
        from glassdesk.wiring.research import check_max_cost

        check_max_cost(max_cost)
        app = open_app()
        if resume:
            run_id = app.runs.get(resume).run_id
            with app.runs.hold(run_id):
                return _play(app, run_id, max_cost, as_json)
        chosen = _model(app, model)
        with _start(
            app, chosen, _symbols(symbols), market, since, until, per_month, seed
        ) as run_id:
            return _play(app, run_id, max_cost, as_json)

    answer(as_json, work, show_probe)


def _model(app: "App", name: str | None) -> "ModelChoice":
    from glassdesk.agents.choice import choose_model

    model = choose_model(name, app.settings.text)
    if model.is_rules:
        raise UsageError("A probe needs a language model. Pass --model, or set MODEL_NAME.")
    model.check()
    return model


def _symbols(typed: str | None) -> list[str]:
    return list(dict.fromkeys(map(canonical_symbol, (typed or "").replace(",", " ").split())))


def _start(
    app: "App",
    model: "ModelChoice",
    symbols: list[str],
    market: str,
    since: str | None,
    until: str | None,
    per_month: int,
    seed: int,
) -> AbstractContextManager[str]:
    from glassdesk.arena.probe import KIND
    from glassdesk.arena.probe_questions import NAIVE_BARS_BACK, draw_questions
    from glassdesk.market.view import MarketView

    if market not in MARKETS:
        raise UsageError(f"--market is one of {', '.join(MARKETS)}.")
    first = Clock.parse(since, "--since").today() if since else date.min
    last = Clock.parse(until, "--until").today() if until else date.max
    if last < first:
        raise UsageError("--until is before --since.")
    view = app.view() if symbols else MarketView(app.store, app.clock())
    asked = symbols or view.symbols(MARKETS[market])
    months = None if since else USUAL_MONTHS
    questions = draw_questions(view, asked, (first, last), months, per_month, seed)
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
    return app.runs.start(KIND, "Recall probe", inputs, {"model": model.label})


def _play(app: "App", run_id: str, max_cost: float | None, as_json: bool) -> dict[str, Any]:
    import asyncio
    from functools import partial

    from rich.progress import Progress

    from glassdesk.arena.probe import KIND, Probe
    from glassdesk.arena.probe_questions import Question
    from glassdesk.core.envelope import jsonable
    from glassdesk.store.journal import Journal

    run, out = app.runs.get(run_id), console(stderr=True)
    if run.kind != KIND:
        raise InvalidRequest(f"Run {run_id} is not a probe: its kind is {run.kind}.")
    model = _model(app, run.inputs["model"])
    questions = [Question(**question) for question in run.inputs["questions"]]
    again = f"`glassdesk arena probe --resume {run_id}` goes on."
    if max_cost is None and not (run.result and run.result["status"] == "stopped"):
        max_cost = run.inputs.get("max_cost")  # it stays, unless it is what stopped the probe
    app.runs.update(run_id, status="running", inputs=run.inputs | {"max_cost": max_cost})
    with Progress(console=out, transient=True, disable=not out.is_terminal) as bar:
        advance = partial(bar.advance, bar.add_task("Asking", total=len(questions)))
        asking = Probe(questions, model, Journal(app.store, run_id), max_cost, advance)
        try:
            result: dict[str, Any] = jsonable(asyncio.run(_unless_cancelled(app, run_id, asking)))
        except KeyboardInterrupt:
            raise GlassdeskError(f"Interrupted. {again}", code="interrupted") from None
    result |= {"seed": run.inputs["seed"], "warnings": run.inputs["warnings"]}
    app.runs.update(run_id, status=result["status"], result=result)
    if error := result["error"]:
        if not as_json and result["months"]:
            show_probe(result)
        raise GlassdeskError(f"{error['message']} {again}", result, code=error["code"])
    return result


async def _unless_cancelled(app: "App", run_id: str, asking: "Probe") -> dict[str, Any]:
    import asyncio

    from glassdesk.store.cancelling import until_cancelled

    task = asyncio.create_task(asking.run())
    await until_cancelled(app.runs, run_id, task)
    return task.result()


def show_probe(data: dict[str, Any]) -> None:
    from glassdesk.arena.probe import RECALLED_WITHIN
    from glassdesk.arena.probe_questions import NAIVE_BARS_BACK

    counts = ("asked", "answered", "refused", "unreadable", "failed")
    grid = table("Month", *(f">{name.title()}" for name in counts), ">Recalled", ">Error %", "")
    grid.collapse_padding, grid.pad_edge, grid.show_edge = True, False, False
    for row in (*data["months"], {"month": "All", "remembers": False, **data["total"]}):
        errors = (row["median_error_pct"], row["naive_median_error_pct"])
        grid.add_row(
            row["month"],
            *(str(row[name]) for name in counts),
            f"{row['recalled']} ({row['naive_recalled']})" if row["answered"] else "-",
            "{:.1f} ({:.1f})".format(*errors) if row["answered"] else "-",
            "knows" if row["remembers"] else "",
        )
    usage, out = data["usage"], console()
    cost = "unknown cost" if usage["cost_usd"] is None else f"${usage['cost_usd']:.4f}"
    out.print(f"What {printable(data['model'])} recalls of past closes", style="bold")
    out.print(grid)
    out.print(
        f"Recalled: within {RECALLED_WITHIN:.0%}. Error: the median. In brackets: the close "
        f"{NAIVE_BARS_BACK} bars earlier, as a naive guess on the same questions. "
        f"{usage['model_calls']:,} model calls, {cost}, seed {data['seed']}.",
        style="dim",
    )
    for warning in data["warnings"]:
        out.print(warning, style="yellow")
    out.print(data["verdict"])
