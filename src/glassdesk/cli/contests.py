"""Plays, replays and shows contests, for `arena`, `runs` and `demo`."""

import os
from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.progress import MofNCompleteColumn, Progress, TextColumn

from glassdesk.arena.service import Arena, Watcher
from glassdesk.cli.arena_display import show_leaderboard
from glassdesk.cli.output import console, is_file_name, open_app, program
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.text import one_line
from glassdesk.reports.export import write_file

if TYPE_CHECKING:
    from glassdesk.arena.journal import Name
    from glassdesk.arena.record import Period

Result = dict[str, Any]


class _Progress(Watcher):
    """On stderr: a bar in a terminal, and otherwise a line for each period."""

    def __init__(self, quiet: bool) -> None:
        self.run_id: str | None = None
        self._quiet, self._out = quiet, console(stderr=True)
        self._awaited = ""
        columns = (MofNCompleteColumn(), TextColumn("{task.description}", markup=False))
        self.bar = Progress(
            *columns, console=self._out, transient=True, disable=not self._out.is_terminal
        )
        self._task = self.bar.add_task("Reading prices", total=None)

    def started(self, run_id: str, periods: int | None, notes: list[str]) -> None:
        self.run_id = run_id
        self.bar.update(self._task, total=periods, description="Playing")
        for line in () if self._quiet else (f"Contest {run_id}", *notes):
            self._say(line)

    def settled(self, periods: Mapping["Name", "Period"]) -> None:
        standing = ", ".join(
            f"{who.name} " + ("failed" if period.status == "failed" else f"{period.equity:,.2f}")
            for who, period in periods.items()
            if who.kind != "baseline"
        )
        line = one_line(f"{next(iter(periods.values())).label}  {standing}", 200)
        self.bar.update(self._task, advance=1, description=line)
        if self.bar.disable and not self._quiet:
            self._say(line)

    def waiting(self, what: str) -> None:
        if what != self._awaited:
            self._awaited = what
            self._say(f"Waiting for {what}. Ctrl-C stops, and the same command goes on.")

    def _say(self, text: str) -> None:
        self._out.print(one_line(text, 2000), style="dim", soft_wrap=True)


def play_contest(
    arena: Arena,
    start: Callable[[Watcher], Coroutine[Any, Any, Result]],
    *,
    as_json: bool,
    quiet: bool = False,
) -> Result:
    """Returns a completed contest. Any other is raised, whole, as the error's data."""
    import asyncio

    from glassdesk.cli.playing import leave_at_once, unfinished

    progress = _Progress(quiet)
    try:
        with progress.bar:
            result = asyncio.run(start(progress))
    except KeyboardInterrupt:
        if progress.run_id is None:
            leave_at_once(as_json)
        result = arena.read(progress.run_id)
    if result["status"] == "completed":
        return result
    if not as_json and result["leaderboard"]:
        show_leaderboard(result)
    raise unfinished(result, fictional=result["fictional"])


def show_contest(result: Result) -> None:
    show_leaderboard(result)
    out, glassdesk = console(), program(result["fictional"])
    if verdict := result.get("replay"):
        if verdict["matches"]:
            out.print("\nReplayed from the recorded orders: every period matches exactly.")
        return
    out.print(f"\nRun {result['run_id']} is {result['status']}.")
    if error := result.get("error"):
        out.print(one_line(error["message"], 2000), style="red", soft_wrap=True)
    out.print(one_line(f"Ledgers and transcripts: {result['log_path']}", 2000), soft_wrap=True)
    command = f"{glassdesk} runs export {result['run_id']} --out contest.html"
    out.print(one_line(f"Report: {result.get('report') or command}", 2000), soft_wrap=True)


def replay_contest(typed: str) -> Result:
    """From an exported file or a run's id. A mismatch is a failure."""
    import asyncio

    from glassdesk.arena.archive import archive_of, read_archive
    from glassdesk.arena.replay import replay

    from_file = is_file_name(typed)
    archive = read_archive(Path(typed)) if from_file else archive_of(open_app().arena, typed)
    return asyncio.run(replay(archive))


def check_writable(report: Path) -> None:
    """Checked first, since a contest may take hours. A file that exists is left as it is."""
    try:
        is_new = not os.path.lexists(report)
        report.parent.mkdir(parents=True, exist_ok=True)
        report.open("ab").close()
        if is_new:
            report.unlink()
    except OSError as error:
        raise InvalidRequest(
            f"Cannot write {report}: {error.strerror}. Choose another file with --html."
        ) from error


def write_report(arena: Arena, run_id: str, report: Path) -> Path:
    from glassdesk.reports.contest_export import contest_document

    write_file(contest_document(arena, run_id, "html"), report)
    return report.absolute()
