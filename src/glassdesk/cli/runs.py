"""`glassdesk runs`: list, read, resume, replay, cancel, export and delete."""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from glassdesk.cli.analyze import MaxCost, NoMaxCost, limit_on_resuming
from glassdesk.cli.output import AsJson, answer, console, example_symbol, open_app, suggested, table
from glassdesk.cli.playing import show_everything, show_verdict
from glassdesk.cli.run_kinds import replay_run, resume_run, show_run
from glassdesk.core.text import one_line

commands = typer.Typer(
    no_args_is_help=True,
    help="Earlier runs: read, resume, replay or export.",
    epilog="Example: glassdesk runs show last",
)
RunId = Annotated[str, typer.Argument(metavar="ID", help="A run's id, its start, or `last`.")]
_ALL = 2**31 - 1


@commands.command("list")
def list_runs(
    search: Annotated[
        str, typer.Option(metavar="WORDS", help="In the title, or the start of the id.")
    ] = "",
    kind: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="analysis, contest, probe, conversation, brief, watch."),
    ] = None,
    status: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="queued, running, completed, failed, …")
    ] = None,
    action: Annotated[str | None, typer.Option(help="buy, hold or sell.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=_ALL, help="How many. Default: 20, or all with --json.")
    ] = None,
    offset: Annotated[int, typer.Option(min=0, max=_ALL, help="Skip this many.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first.

    Example: glassdesk runs list --search apple --action buy
    """

    def work() -> object:
        from glassdesk.wiring.history import listing

        most = limit or (_ALL if as_json else 20)
        return listing(open_app().runs, search, kind or (), status or (), action, most, offset)

    filtered = bool(search or kind or status or action or offset)
    answer(as_json, work, partial(_show_list, filtered=filtered))


@commands.command()
def show(
    run_id: RunId,
    sample: Annotated[
        int | None,
        typer.Option(metavar="N", help="Of an analysis with samples, this one's debate."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a run as far as it got: a verdict with every report, a leaderboard, a conversation.

    Example: glassdesk runs show last
    """

    def work() -> object:
        app = open_app()
        return app.read_run(run_id) if sample is None else app.research.read(run_id, sample)

    answer(as_json, work, partial(show_run, show_everything))


@commands.command()
def resume(
    run_id: RunId,
    max_cost: MaxCost = None,
    uncapped: NoMaxCost = False,
    as_json: AsJson = False,
) -> None:
    """Finish a run that stopped, failed or was killed. Finished model calls are not repeated.

    A run that --max-cost stopped goes on without a cap, unless you give a new one.

    Example: glassdesk runs resume last --max-cost 2
    """

    def work() -> object:
        cap = limit_on_resuming(max_cost, uncapped)
        return resume_run(open_app(), run_id, cap, as_json=as_json)

    answer(as_json, work, partial(show_run, show_verdict))


@commands.command()
def replay(run_id: RunId, as_json: AsJson = False) -> None:
    """Work an analysis or a contest out again from its journal, with no model and no network.

    In place of an id, give the file of an exported contest.

    Example: glassdesk runs replay last
    """
    answer(as_json, partial(replay_run, run_id), partial(show_run, show_verdict))


@commands.command()
def cancel(run_id: RunId, as_json: AsJson = False) -> None:
    """Stop a run, also one in another process or in the queue. It can be resumed.

    Example: glassdesk runs cancel last
    """

    def work() -> object:
        app = open_app()
        found = app.runs.get(run_id).run_id
        app.runs.cancel(found)
        return app.read_run(found)

    answer(as_json, work, lambda run: console().print(f"Run {run['run_id']} is cancelled."))


@commands.command()
def export(
    run_id: RunId,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            help="md, html, pdf, docx or json; for a contest json or html; for others json. "
            "Default: by the file's name.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Default: under outputs/reports.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a run to a file.

    Example: glassdesk runs export last --out apple.pdf
    """

    def work() -> object:
        from glassdesk.reports.export import write_file
        from glassdesk.wiring.history import exported

        app = open_app()
        run = app.runs.get(run_id)
        file = exported(app, run, format_name, out)
        path = out or Path("outputs", "reports", file.file_name)
        write_file(file.content, path)
        return app.read_run(run.run_id) | {"file": path.absolute()}

    answer(as_json, work, lambda data: console().print(f"Wrote {data['file']}", soft_wrap=True))


@commands.command()
def delete(
    run_id: RunId,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Delete a run and its journal for good. Its orders and exported files stay.

    Example: glassdesk runs delete 3f2a --yes
    """

    def work() -> object:
        runs = open_app().runs
        run = runs.get(run_id)
        if not (yes or as_json) and sys.stdin.isatty():
            typer.confirm(f"Delete run {run.run_id} ({one_line(run.title, 80)})?", abort=True)
        runs.delete(run.run_id)
        return {"run_id": run.run_id, "deleted": True}

    answer(as_json, work, lambda run: console().print(f"Run {run['run_id']} is deleted."))


def _show_list(data: dict[str, Any], *, filtered: bool) -> None:
    if not data["runs"]:
        first = f"No runs yet. Start one with {suggested(f'analyze {example_symbol()}')}."
        console().print("No run matches." if filtered else first)
        return
    listing = table("Run", "Started", "Subject", "As of", "Model", "Status", "Verdict")
    listing.collapse_padding, listing.pad_edge, listing.show_edge = True, False, False
    for column in listing.columns:
        column.no_wrap = column.header not in ("Subject", "Model", "Verdict")
    for run in data["runs"]:
        listing.add_row(
            run["run_id"],
            f"{datetime.fromisoformat(run['created_at']).astimezone():%m-%d %H:%M}",
            one_line(_subject(run), 40),
            (run.get("as_of") or "")[:10],
            "one model (host)"
            if run.get("played_by_one_model")
            else one_line(run.get("model") or "", 40),
            run["status"],
            run.get("samples") or run.get("action") or "",
        )
    console().print(listing)
    if len(data["runs"]) < data["total"]:
        more = f"{len(data['runs'])} of {data['total']:,}. --limit and --offset show the others."
        console().print(more, style="dim")


def _subject(run: dict[str, Any]) -> str:
    if run["kind"] == "contest":
        return "contest"
    subject: str = run.get("symbol") or run["title"]
    return f"{subject} (brief)" if run["kind"] == "brief" else subject
