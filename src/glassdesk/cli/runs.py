"""`glassdesk runs`: list, read, resume, replay, cancel and export."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.analyze import MaxCost
from glassdesk.cli.arena import show_contest
from glassdesk.cli.arena_probe import show_probe
from glassdesk.cli.output import AsJson, answer, console, is_file_name, open_app, table
from glassdesk.cli.playing import play, show_everything, show_verdict
from glassdesk.core.errors import UsageError
from glassdesk.core.text import one_line, printable

if TYPE_CHECKING:
    from glassdesk.app import App

CONTEST, PROBE = "contest", "probe"
commands = typer.Typer(no_args_is_help=True, help="Earlier runs: read, resume, replay or export.")
RunId = Annotated[str, typer.Argument(metavar="ID", help="A run's id, its start, or `last`.")]


@commands.command("list")
def list_runs(
    limit: Annotated[
        int | None, typer.Option(min=1, help="How many. Default: 20, or all with --json.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""

    def work() -> object:
        runs = open_app().runs.newest(limit or (None if as_json else 20))
        fields = ("run_id", "kind", "status", "created_at", "title")
        return {"runs": [{name: getattr(r, name) for name in fields} | r.summary for r in runs]}

    answer(as_json, work, _show_list)


@commands.command()
def show(run_id: RunId, as_json: AsJson = False) -> None:
    """Show a run's verdict and every report, or a contest's leaderboard, as far as it got."""
    answer(as_json, lambda: _read(open_app(), run_id), partial(_show, show_everything))


@commands.command()
def resume(
    run_id: RunId,
    max_cost: MaxCost = None,
    uncapped: Annotated[
        bool, typer.Option("--no-max-cost", help="Lift the run's cost limit.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Finish a run that stopped, failed or was killed. Finished model calls are not repeated.

    A run that --max-cost stopped goes on without a cap, unless you give a new one.
    """

    def work() -> object:
        from glassdesk.research.service import NO_CAP
        from glassdesk.wiring.research import check_max_cost

        check_max_cost(max_cost)
        if uncapped and max_cost is not None:
            raise UsageError("Give --max-cost or --no-max-cost, not both.")
        app, cap = open_app(), NO_CAP if uncapped else max_cost
        if _is_contest(app, run_id):
            from glassdesk.cli.contests import play_contest

            return play_contest(app.arena, partial(app.arena.resume, run_id, cap), as_json=as_json)
        return play(app.research, partial(app.research.resume, run_id, cap), as_json=as_json)

    answer(as_json, work, partial(_show, show_verdict))


@commands.command()
def replay(run_id: RunId, as_json: AsJson = False) -> None:
    """Work a run's result out again from its journal, with no model and no network.

    In place of an id, give the file of an exported contest.
    """

    def work() -> object:
        if is_file_name(run_id) or _is_contest(app := open_app(), run_id):
            from glassdesk.cli.contests import replay_contest

            return replay_contest(run_id, lambda: open_app().arena)
        research = app.research
        replayed, stored = research.replay(run_id), research.read(run_id)
        differing = [name for name in stored if stored[name] != replayed.get(name)]
        outcome = f"differs in {', '.join(differing)}" if differing else "is the same"
        console(stderr=True).print(f"Replayed from the journal: the result {outcome}.", style="dim")
        return replayed

    answer(as_json, work, partial(_show, show_verdict))


@commands.command()
def cancel(run_id: RunId, as_json: AsJson = False) -> None:
    """Stop a run, also one in another process. It can be resumed."""

    def work() -> object:
        app = open_app()
        found = app.runs.get(run_id).run_id
        app.runs.cancel(found)
        return _read(app, found)

    answer(as_json, work, lambda run: console().print(f"Run {run['run_id']} is cancelled."))


@commands.command()
def export(
    run_id: RunId,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format", help="md or json; for a contest json or html. Default: by the file's name."
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Default: under outputs/reports.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a run to a file.

    Example: glassdesk runs export last --out apple.md
    """

    def work() -> object:
        from glassdesk.reports.export import export, format_for

        if _is_contest(app := open_app(), run_id):
            from glassdesk.cli.contests import export_contest

            return export_contest(app.arena, run_id, format_name, out)
        chosen = format_for(format_name, out)
        analysis = app.research.read(run_id)
        name = f"{analysis['instrument']['symbol']}-{analysis['run_id']}.{chosen}"
        path = out or Path("outputs", "reports", name)
        export(analysis, chosen, path)
        return analysis | {"file": path.absolute()}

    answer(as_json, work, lambda data: console().print(f"Wrote {data['file']}", soft_wrap=True))


def _is_contest(app: "App", run_id: str) -> bool:
    return app.runs.get(run_id).kind == CONTEST


def _read(app: "App", run_id: str) -> dict[str, Any]:
    run = app.runs.get(run_id)
    if run.kind == PROBE:
        return {**(run.result or {}), "run_id": run.run_id, "kind": PROBE, "status": run.status}
    return app.arena.read(run_id) if run.kind == CONTEST else app.research.read(run_id)


def _show(show_analysis: Callable[[Any], None], result: dict[str, Any]) -> None:
    kind = result.get("kind")
    if kind != PROBE:
        (show_contest if kind == CONTEST else show_analysis)(result)
    elif result.get("months"):
        show_probe(result)
    else:
        resume = f"`glassdesk arena probe --resume {result['run_id']}`"
        console().print(f"This probe is {result['status']}. {resume} goes on.")


def _show_list(data: dict[str, Any]) -> None:
    if not data["runs"]:
        console().print("No runs yet. Start one with `glassdesk analyze AAPL`.")
        return
    listing = table("Run", "Started", "Subject", "As of", "Model", "Status", "Verdict")
    listing.collapse_padding, listing.pad_edge, listing.show_edge = True, False, False
    for column in listing.columns:
        column.no_wrap = column.header not in ("Subject", "Model")
    for run in data["runs"]:
        listing.add_row(
            run["run_id"],
            f"{datetime.fromisoformat(run['created_at']).astimezone():%m-%d %H:%M}",
            CONTEST if run["kind"] == CONTEST else printable(run.get("symbol") or run["title"]),
            (run.get("as_of") or "")[:10],
            one_line(run.get("model") or "", 40),
            run["status"],
            run.get("action") or "",
        )
    console().print(listing)
