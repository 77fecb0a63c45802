"""What every command shares: one JSON document or a display, and the exit status."""

import json
import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from glassdesk.core.envelope import Envelope, failure, success
from glassdesk.core.errors import GlassdeskError, UsageError
from glassdesk.core.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

    from glassdesk.app import App

IN_DEMO = ContextVar("in_demo", default=False)


def _not_blank(typed: str | None) -> str | None:
    """A script's unset variable must not turn a run on the past into one on the present."""
    if typed is not None and not typed.strip():
        raise typer.BadParameter("it is empty. Write a date such as 2025-06-02, or leave it out.")
    return typed


AsJson = Annotated[bool, typer.Option("--json", help="Answer with one JSON document.")]
AsOf = Annotated[
    str | None,
    typer.Option(
        "--as-of",
        metavar="DATE",
        callback=_not_blank,
        help="See only what was known by the end of this day, or by this time.",
    ),
]


def open_app() -> "App":
    """Imported here, so that `--help` loads no database."""
    from glassdesk.app import App
    from glassdesk.wiring.telemetry import observe

    app = App()
    observe(app.settings)
    return app.demo() if IN_DEMO.get() else app


def is_file_name(typed: str) -> bool:
    """As opposed to a run's id."""
    return any(mark in typed for mark in "./\\") or (len(typed) < 200 and Path(typed).is_file())


def program(in_demo: bool) -> str:
    """How a suggested command begins, so that it stays in the same market."""
    return "glassdesk --demo" if in_demo else "glassdesk"


def suggested(command: str) -> str:
    """A command for running text, in the market that this one runs in."""
    return f"`{program(IN_DEMO.get())} {command}`"


def example_symbol() -> str:
    return "QUILLON" if IN_DEMO.get() else "AAPL"


def console(*, stderr: bool = False) -> "Console":
    """Markup is off, so that brackets in a headline or a reply stay text."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def table(*columns: str, title: str | None = None) -> "Table":
    """A column whose name starts with `>` is aligned to the right."""
    from rich import box
    from rich.table import Table

    made = Table(title=title, box=box.SIMPLE_HEAD, title_justify="left", title_style="bold")
    for column in columns:
        justify: Any = "right" if column.startswith(">") else "left"
        made.add_column(column.lstrip(">"), justify=justify, overflow="fold")
    return made


def answer(as_json: bool, work: Callable[[], object], show: Callable[[Any], None]) -> None:
    """Do a command's work. `show` gets the same plain data that `--json` would print."""
    try:
        envelope = success(work())
    except GlassdeskError as error:
        fail(as_json, error)
    if as_json:
        print_json(envelope)
    else:
        show(envelope["data"])


def fail(as_json: bool, error: GlassdeskError) -> NoReturn:
    envelope = failure(error)
    if as_json:
        print_json(envelope)
    else:
        text = printable(f"{envelope['error']['message']} [{error.code}]")
        console(stderr=True).print(f"Error: {text}", style="red", soft_wrap=True)
    raise typer.Exit(2 if isinstance(error, UsageError) else 1)


def print_json(envelope: Envelope) -> None:
    is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    text = json.dumps(envelope, indent=2 if sys.stdout.isatty() else None, ensure_ascii=not is_utf8)
    # A lone surrogate from a model's reply cannot be encoded, but its escape is valid JSON.
    print(text.encode("utf-8", "backslashreplace").decode(), flush=True)
