"""`glassdesk doctor`."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from glassdesk.cli.output import AsJson, answer, console, open_app, table
from glassdesk.core.errors import UsageError
from glassdesk.core.text import printable

_SECTIONS = {
    "desk": "Desk",
    "models": "Models",
    "sources": "Data sources, in the order in which they are asked",
    "brokers": "Brokers",
    "settings": "Other settings",
    "plugins": "Plug-ins",
}
_STYLES = {"works": "green", "ready": "green", "off": "dim", "warning": "yellow", "problem": "red"}


def doctor(
    online: Annotated[
        bool, typer.Option("--online", help="Try each configured source and model.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="Check this model instead.")] = None,
    pull: Annotated[
        bool, typer.Option("--pull", help="With --online: let Ollama download a missing model.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what is configured, where each setting came from, and what to do next.

    \b
    Examples:
      glassdesk doctor
      glassdesk doctor --online
    """

    def consent(name: str) -> Callable[[str, float | None], None] | None:
        can_ask = not as_json and sys.stdin.isatty()
        question = f"Ollama lacks {name}. Download it now? It may be several gigabytes."
        return _progress() if pull or (can_ask and typer.confirm(question, err=True)) else None

    def work() -> object:
        from glassdesk.wiring.doctor import diagnose
        from glassdesk.wiring.store import STORE_FILE

        if pull and not online:
            raise UsageError("--pull needs a connection. Add --online.")
        app = open_app()
        return diagnose(app.settings, app.home / STORE_FILE, model, online=online, consent=consent)

    answer(as_json, work, _show)


def _progress() -> Callable[[str, float | None], None]:
    """A line for each step and each tenth of it."""
    said: set[str] = set()

    def report(step: str, share: float | None) -> None:
        line = step if share is None else f"{step} {int(share * 10) * 10}%"
        if line not in said:
            said.add(line)
            console(stderr=True).print(line)

    return report


def _show(data: dict[str, Any]) -> None:
    from rich.text import Text

    out = console()
    for section, title in _SECTIONS.items():
        rows = table("Name", "Status", "Details")
        rows.show_header, rows.box = False, None
        for finding in data[section]:
            status = Text(finding["status"], _STYLES[finding["status"]])
            rows.add_row(finding["name"], status, printable(_details(finding)))
        if data[section]:
            out.print(title, style="bold")
            out.print(rows)
            out.print()
    counts = f"Problems: {data['problems']}. Warnings: {data['warnings']}."
    untried = (
        "" if data["online"] else " No model, source or broker was tried; add --online for that."
    )
    out.print(counts + untried, soft_wrap=True)


def _details(finding: dict[str, Any]) -> str:
    lines = [finding["detail"]]
    for setting in finding["settings"]:
        name, value = setting["name"], setting["value"]
        if name == finding["name"]:
            if setting["origin"] in finding["detail"]:
                continue
            what = value or "Set"
        else:
            what = f"{name}={value}" if value else f"{name} is set"
        lines.append(f"{what}, from {setting['origin']}")
    lines.append(finding["next_step"] and f"Next: {finding['next_step']}")
    return "\n".join(filter(None, lines))
