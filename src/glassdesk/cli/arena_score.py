"""`glassdesk arena score`."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

from glassdesk.cli.arena_display import show_leaderboard
from glassdesk.cli.output import AsJson, answer, console, open_app
from glassdesk.core.errors import UsageError
from glassdesk.core.text import printable


def score(
    ledgers: Annotated[
        list[Path],
        typer.Argument(metavar="LEDGER...", help="position.jsonl files, or folders of them."),
    ],
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Score to the close of this day.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write an HTML report.")
    ] = None,
    prices: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Read prices from this file or folder, storing none."),
    ] = None,
    benchmark: Annotated[
        str | None, typer.Option(metavar="SYMBOL", help="Measure alpha and beta against this.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the luck test.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Audit and score ledgers made elsewhere, and test them for luck.

    Example: glassdesk arena score data/agent_data --until 2025-10-29 --report report.html
    """

    def work() -> dict[str, Any]:
        from glassdesk.arena.ledgers.score import score_ledgers
        from glassdesk.market.view import MarketView
        from glassdesk.reports.contest_html import contest_html
        from glassdesk.reports.export import write_file

        last_day = None if until is None else _day(until)
        if report and report.suffix.lower() not in (".html", ".htm"):
            raise UsageError("--report writes a web page. Give it a name that ends in .html.")
        app = open_app()
        view = MarketView(app.store, app.clock())  # without a feed: scoring fetches nothing
        result = score_ledgers(
            ledgers, view, until=last_day, price_files=prices or (), benchmark=benchmark, seed=seed
        )
        if report:
            write_file(contest_html(result).encode(), report, "--report")
        return result | {"report": report}

    answer(as_json, work, _show)


def _day(typed: str) -> date:
    try:
        return date.fromisoformat(typed.strip())
    except ValueError:
        raise UsageError(f"--until {typed[:40]!r} is not a date such as 2025-10-29.") from None


def _show(result: dict[str, Any]) -> None:
    show_leaderboard(result)
    if result["report"]:
        console().print(printable(f"Report: {result['report']}"), soft_wrap=True)
