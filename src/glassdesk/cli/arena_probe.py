"""`glassdesk arena probe`: which months' prices a model already knows."""

import re
from calendar import monthrange
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.analyze import MaxCost, NoMaxCost, limit_on_resuming
from glassdesk.cli.output import AsJson, answer, console, open_app, table
from glassdesk.core.clock import Clock
from glassdesk.core.errors import GlassdeskError, UsageError
from glassdesk.core.markets import MARKETS
from glassdesk.core.symbols import canonical_symbol
from glassdesk.core.text import printable

if TYPE_CHECKING:
    from glassdesk.agents.choice import ModelChoice
    from glassdesk.app import App

USUAL_MONTHS = 24
_MONTH = re.compile(r"([12]\d{3})-(0[1-9]|1[0-2])")


def probe(
    model: Annotated[str | None, typer.Option(help="Default: MODEL_NAME.")] = None,
    symbols: Annotated[
        str | None, typer.Option(metavar="A,B", help="Default: the market's stored symbols.")
    ] = None,
    market: Annotated[str, typer.Option(help=f"One of {', '.join(MARKETS)}.")] = "us",
    since: Annotated[
        str | None,
        typer.Option(
            metavar="DATE",
            help=f"A day or a month. Default: the last {USUAL_MONTHS} stored months.",
        ),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day or month asked for.")
    ] = None,
    per_month: Annotated[int, typer.Option(min=1, max=500, help="Questions a month.")] = 10,
    seed: Annotated[int, typer.Option(help="The same seed asks the same questions.")] = 0,
    max_cost: MaxCost = None,
    uncapped: NoMaxCost = False,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with a probe that stopped.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Ask a model for past closes, with no tools, and compare it with a naive guess by month.

    Example: glassdesk arena probe --model openai/gpt-5 --max-cost 1
    """

    def work() -> object:
        from glassdesk.arena.probe_runs import start_probe
        from glassdesk.market.view import MarketView

        cap = limit_on_resuming(max_cost, uncapped)
        app = open_app()
        if resume:
            run_id = app.runs.get(resume).run_id
            with app.runs.hold(run_id):
                return _play(app, run_id, cap, as_json)
        chosen, named = _model(app, model), _symbols(symbols)
        if market not in MARKETS:
            raise UsageError(f"--market is one of {', '.join(MARKETS)}.")
        with start_probe(
            app.store,
            app.view() if named else MarketView(app.store, app.clock()),  # fetch only what is named
            chosen,
            symbols=named,
            market=MARKETS[market],
            span=_span(since, until),
            months=None if since else USUAL_MONTHS,
            per_month=per_month,
            seed=seed,
        ) as run_id:
            return _play(app, run_id, cap, as_json)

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


def _span(since: str | None, until: str | None) -> tuple[date, date]:
    first = _days_of(since, "--since")[0] if since else date.min
    last = _days_of(until, "--until")[1] if until else date.max
    if last < first:
        raise UsageError("--until is before --since.")
    return first, last


def _days_of(typed: str, flag: str) -> tuple[date, date]:
    """The first and the last day of a month, or one day twice."""
    if found := _MONTH.fullmatch(typed.strip()):
        year, month = map(int, found.groups())
        return date(year, month, 1), date(year, month, monthrange(year, month)[1])
    day = Clock.parse(typed, flag).today()
    return day, day


def _play(app: "App", run_id: str, max_cost: float | None, as_json: bool) -> dict[str, Any]:
    import asyncio

    from rich.progress import Progress

    from glassdesk.arena.probe_runs import play_probe

    out, again = console(stderr=True), f"`glassdesk arena probe --resume {run_id}` goes on."
    with Progress(console=out, transient=True, disable=not out.is_terminal) as bar:
        task = bar.add_task("Asking", total=None)

        def advance(total: int) -> None:
            bar.update(task, total=total, advance=1)

        try:
            playing = play_probe(app.store, run_id, partial(_model, app), max_cost, advance)
            result = asyncio.run(playing)
        except KeyboardInterrupt:
            raise GlassdeskError(f"Interrupted. {again}", code="interrupted") from None
    if error := result["error"]:
        if not as_json and result["months"]:
            show_probe(result)
        raise GlassdeskError(f"{error['message']} {again}", result, code=error["code"])
    return result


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
