"""An analysis in the terminal: its progress while it runs, then the verdict."""

import time
from typing import Self

from rich.live import Live
from rich.markdown import Markdown
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from glassdesk.cli.output import console, program
from glassdesk.core.formatting import to_the_minute
from glassdesk.core.text import printable
from glassdesk.reports import markdown
from glassdesk.research.desk import Progress
from glassdesk.research.dossier import Dossier
from glassdesk.research.request import AnalysisRequest, Seat
from glassdesk.research.result import Analysis
from glassdesk.research.roster import role
from glassdesk.research.service import Watcher

_MARKS = {"done": ("✓", "green"), "failed": ("✗", "red"), "skipped": ("-", "dim")}


class LiveProgress(Watcher):
    """On a terminal, a table that updates in place. Elsewhere, a line for each finished turn."""

    def __init__(self) -> None:
        self.run_id: str | None = None
        self._console = console(stderr=True)
        self._titles: dict[Seat, str] = {}
        self._latest: dict[Seat, Progress] = {}
        self._began: dict[Seat, float] = {}
        self._ended: dict[Seat, float] = {}
        self._spinner = Spinner("dots", style="cyan")
        self._live = Live(
            console=self._console,
            get_renderable=self._table,
            transient=True,
            redirect_stdout=False,
        )

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def started(self, run_id: str, request: AnalysisRequest, dossier: Dossier) -> None:
        self.run_id = run_id
        self._titles = {
            seat: role(seat.role).title_in(request.lang) + f" ({seat.round})" * (seat.round > 1)
            for seat in request.seats()
        }
        company = (
            printable(dossier.instrument.label) + " (fictional)" * dossier.instrument.fictional
        )
        models = ", ".join(request.models()) + f", {request.samples} samples" * (
            request.samples > 1
        )
        heading = f"{company} as of {dossier.as_of:%Y-%m-%d}, with {models}. Run {run_id}"
        self._console.print(heading, style="dim", soft_wrap=True)

    def progressed(self, progress: Progress) -> None:
        seat = progress.seat
        (self._began if progress.state == "working" else self._ended)[seat] = time.monotonic()
        self._latest[seat] = progress
        if progress.state != "working" and not self._console.is_terminal:
            self._console.print(f"  {self._titles[seat]}: {progress.state} {self._timing(seat)}")

    def _table(self) -> Table:
        grid = Table.grid(padding=(0, 1))
        if not self._titles:
            grid.add_row(self._spinner, Text("Gathering the evidence"))
        for seat in self._rows():
            title, progress = self._titles[seat], self._latest.get(seat)
            if progress is None:
                grid.add_row(Text("·", "dim"), Text(title, "dim"))
            else:
                mark = (
                    self._spinner if progress.state == "working" else Text(*_MARKS[progress.state])
                )
                grid.add_row(mark, Text(title), Text(self._timing(seat), "dim"))
        return grid

    def _rows(self) -> list[Seat]:
        """Each role's latest turn, so that a long debate still fits a small terminal."""
        seats = list(self._titles)
        shown = {seat.role: seat for seat in seats if seat.round == 1 or seat in self._latest}
        return list(shown.values())

    def _timing(self, seat: Seat) -> str:
        if seat not in self._began:
            return "(from the journal)" if self._latest[seat].recalled else ""
        return f"({self._ended.get(seat, time.monotonic()) - self._began[seat]:.1f} s)"


def show_analysis(analysis: Analysis, *, full: bool) -> None:
    """The verdict first. Without one, the reports are the result, so they are shown too."""
    full = full or (
        analysis["decision"]["status"] == "abstained" and analysis["status"] == "completed"
    )
    parts = [
        markdown.verdict(analysis),
        *(markdown.discussion(analysis) if full else ()),
        markdown.checks(analysis),
    ]
    out = console()
    out.print(Markdown("\n\n".join(parts), hyperlinks=False), width=min(out.width, 110))
    out.print()
    if analysis.get("proposal"):
        out.print(_proposal(analysis), style="bold", soft_wrap=True)
    out.print(markdown.usage_line(analysis), style="dim", soft_wrap=True)
    if analysis["status"] == "waiting":
        ask = f"It waits for an MCP client. Ask that to go on with run {analysis['run_id']}."
        out.print(ask, style="bold", soft_wrap=True)
    if not full:
        glassdesk = program(analysis["instrument"]["fictional"])
        hint = f"Every report: {glassdesk} runs show {analysis['run_id']}"
        out.print(hint, style="dim", soft_wrap=True)


def _proposal(analysis: Analysis) -> str:
    proposal = analysis["proposal"]
    if proposal["status"] != "pending_approval":
        return printable(f"No order waits. {proposal.get('reason', '')}")
    glassdesk = program(analysis["instrument"]["fictional"])
    return (
        f"Proposed on {proposal['venue']}: {proposal['side']} {proposal['amount']:,g} "
        f"{proposal['symbol']}, about {proposal['amount'] * proposal['price']:,.0f} "
        f"{proposal['currency']}. It waits until {to_the_minute(proposal['expires_at'])} "
        "at the exchange.\n"
        f"To approve it: {glassdesk} approvals approve {proposal['request_id']}"
    )
