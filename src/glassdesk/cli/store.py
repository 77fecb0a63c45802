"""`glassdesk store`: see, back up, restore or move the store."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.output import IN_DEMO, AsJson, answer, console, table
from glassdesk.core.errors import UsageError
from glassdesk.core.text import printable

if TYPE_CHECKING:
    from glassdesk.store.database import Store

commands = typer.Typer(
    no_args_is_help=True,
    help="Back up, restore or move the store.",
    epilog="Example: glassdesk store backup desk.backup",
)


@commands.command()
def info(as_json: AsJson = False) -> None:
    """Show which database holds the store, and what is in it.

    \b
    Example:
      glassdesk store info --json
    """

    def work() -> object:
        from glassdesk.store.overview import overview

        with closing(_store()) as store:
            return overview(store, count=True)

    answer(as_json, work, _show_overview)


@commands.command()
def backup(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A new file, or a folder for a dated one.")
    ],
    as_json: AsJson = False,
) -> None:
    """Save the store as it is at one instant. Servers and workers may keep running.

    \b
    Examples:
      glassdesk store backup desk.backup
      glassdesk store backup /mnt/backups
    """

    def work() -> object:
        from os.path import isdir

        from glassdesk.core.clock import utc_now
        from glassdesk.wiring.backup import back_up

        dated = f"glassdesk-{'demo-' * IN_DEMO.get()}{utc_now():%Y%m%dT%H%M%SZ}.backup"
        with closing(_store()) as store:
            return back_up(store, (file / dated if isdir(file) else file).absolute())  # noqa: PTH112

    answer(as_json, work, _show_moved)


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup from either database.")],
    as_json: AsJson = False,
) -> None:
    """Fill an empty store from a backup. One that holds data is refused.

    \b
    Examples:
      GLASSDESK_HOME=new-home glassdesk store restore desk.backup
      GLASSDESK_DATABASE_URL=postgresql://desk@localhost/new glassdesk store restore desk.backup
    """

    def work() -> object:
        from glassdesk.wiring import backup

        with closing(_store()) as store:
            return backup.restore(file.absolute(), store, in_demo=IN_DEMO.get())

    answer(as_json, work, _show_moved)


@commands.command()
def copy(
    to: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The database, if not GLASSDESK_DATABASE_URL."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Copy the home's SQLite store to an empty PostgreSQL database. The file stays as it is.

    \b
    Examples:
      glassdesk store copy --to postgresql://desk@localhost/glassdesk
      GLASSDESK_DATABASE_URL=postgresql://desk@localhost/glassdesk glassdesk store copy
    """

    def work() -> object:
        from glassdesk.store.address import URL_SETTING, read_url
        from glassdesk.wiring.backup import copy_to_postgres

        if IN_DEMO.get():
            raise UsageError("The demo always stays in SQLite. Leave out --demo.")
        if to is not None:
            read_url(to, "--to")
        with closing(_store(to)) as target:
            if not target.shared:
                raise UsageError(f"Name the PostgreSQL database with --to, or set {URL_SETTING}.")
            moved = copy_to_postgres(target.path, target)
        if to:
            moved.notes.append(f"To use the copy, set {URL_SETTING} to that URL.")
        return moved

    answer(as_json, work, _show_moved)


def _store(url: str | None = None) -> "Store":
    """Neither made nor migrated by opening it, and the demo market is not built."""
    from glassdesk.app import DEMO_FOLDER
    from glassdesk.settings import Settings
    from glassdesk.store.database import Store
    from glassdesk.wiring.store import STORE_FILE

    settings = Settings.load()
    if IN_DEMO.get():
        return Store(settings.home / DEMO_FOLDER / STORE_FILE, prepare=False)
    return Store(settings.home / STORE_FILE, url or settings.database_url, prepare=False)


def _say(line: str) -> None:
    console().print(printable(line), soft_wrap=True)


def _show_overview(data: dict[str, Any]) -> None:
    _say(" ".join(filter(None, (data["database"], data["version"], "at", data["location"]))))
    if data["format"] is None:
        _say("It holds no store yet. One is made on first use.")
        return
    later = "" if data["rows"] else " It is migrated on its next use."
    _say(f"Format {data['format']}, {data['bytes'] / 1e6:,.1f} MB.{later}")
    rows = table("Table", ">Rows")
    for name, count in sorted(data["rows"].items()):
        if count:
            rows.add_row(name, f"{count:,}")
    if rows.row_count:
        console().print(rows)


def _show_moved(data: dict[str, Any]) -> None:
    _say(f"Copied {sum(data['rows'].values()):,} rows from {data['source']} to {data['target']}.")
    log = data["audit"]
    chain = " The audit log is intact." if log and log["entries"] else ""
    _say(f"Every table's count matches.{chain}")
    for note in data["notes"]:
        _say(note)
