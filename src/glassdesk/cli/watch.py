"""`glassdesk watch`: the watchlist, its checks and their digests."""

from pathlib import Path
from typing import Annotated

import typer

from glassdesk.cli import watch_display as display
from glassdesk.cli.output import AsJson, AsOf, answer, open_app
from glassdesk.core.errors import GlassdeskError, UsageError
from glassdesk.market.files.reading import DecimalMark

commands = typer.Typer(
    no_args_is_help=True,
    help="Watch companies, and hear when a verdict no longer holds.",
    epilog="Example: glassdesk watch add AAPL",
)
Companies = Annotated[list[str], typer.Argument(help="Symbols, or names in quotes.")]
CheckId = Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: the newest check.")]
Language = Annotated[str | None, typer.Option(help="en or zh. Default: WATCH_LANG, or en.")]


@commands.command()
def add(companies: Companies, as_json: AsJson = False) -> None:
    """Put companies on the watchlist.

    Example: glassdesk watch add AAPL "Microsoft" 600036.SH
    """
    answer(as_json, lambda: open_app().watch.add(companies), display.show_added)


@commands.command()
def remove(companies: Companies, as_json: AsJson = False) -> None:
    """Take companies off the watchlist. Their analyses stay.

    Example: glassdesk watch remove AAPL
    """
    answer(as_json, lambda: open_app().watch.remove(companies), display.show_changes)


@commands.command("list")
def list_companies(as_of: AsOf = None, as_json: AsJson = False) -> None:
    """The watched companies, each with its latest verdict and what would overturn it.

    Example: glassdesk watch list
    """
    answer(as_json, lambda: open_app().watch.list(as_of), display.show_list)


@commands.command("import")
def import_holdings(
    file: Annotated[Path | None, typer.Argument(help="A CSV or xlsx file of positions.")] = None,
    broker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Read that broker's account.")
    ] = None,
    paper: Annotated[bool, typer.Option("--paper", help="Read the paper account.")] = False,
    account: Annotated[
        str, typer.Option(metavar="NAME", help="A name for the file's account, to keep several.")
    ] = "file",
    decimal: Annotated[DecimalMark | None, typer.Option(help="The file's decimal mark.")] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Stop watching what was imported and is now sold.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Watch what you hold.

    \b
    Examples:
      glassdesk watch import positions.csv
      glassdesk watch import --broker alpaca --prune
    """

    def work() -> object:
        if [bool(file), bool(broker), paper].count(True) != 1:
            raise UsageError("Give one of a file, --broker NAME and --paper.")
        watch = open_app().watch
        if file:
            return watch.import_file(file, account=account, decimal=decimal, prune=prune)
        return watch.import_account(broker or "paper", prune=prune)

    answer(as_json, work, display.show_import)


@commands.command()
def check(
    as_of: AsOf = None,
    max_cost: Annotated[
        float | None,
        typer.Option(metavar="USD", help="For all analyses together. Default: 1."),
    ] = None,
    max_reruns: Annotated[
        int | None, typer.Option(metavar="N", help="Analyses at most; 0 for none. Default: 5.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="Default: each verdict's own.")] = None,
    lang: Language = None,
    no_send: Annotated[bool, typer.Option("--no-send", help="Use no webhook or email.")] = False,
    as_json: AsJson = False,
) -> None:
    """Test each verdict in code, look for filings, and analyze again only where something changed.

    Example: glassdesk watch check --as-of 2025-04-03 --max-cost 0.50
    """

    def work() -> object:
        import asyncio

        from glassdesk.watch.request import CheckOptions

        options = CheckOptions(as_of, model, lang, max_cost, max_reruns, not no_send)
        try:
            result = asyncio.run(open_app().watch.check(options))
        except KeyboardInterrupt:
            message = "Interrupted. Finished work is kept, and the next check goes on."
            raise GlassdeskError(message, code="interrupted") from None
        if error := result["error"]:
            message = f"{error['message']} Finished work is kept, and the next check goes on."
            raise GlassdeskError(message, result, code=error["code"])
        return result

    answer(as_json, work, display.show_check)


@commands.command()
def digest(run_id: CheckId = None, lang: Language = None, as_json: AsJson = False) -> None:
    """Show a check's digest again.

    Example: glassdesk watch digest --lang zh
    """

    def work() -> object:
        from glassdesk.research.options import parse_language

        return open_app().watch.digest(run_id, lang and parse_language(lang, ""))

    answer(as_json, work, display.show_check)


@commands.command()
def send(run_id: CheckId = None, as_json: AsJson = False) -> None:
    """Send a digest by webhook and email, wherever it has not surely arrived.

    Example: glassdesk watch send
    """

    def work() -> object:
        result = open_app().watch.send(run_id)
        if errors := [each["error"] for each in result["deliveries"] if each["error"]]:
            raise GlassdeskError(" ".join(errors), result, code="not_delivered")
        return result

    answer(as_json, work, display.show_deliveries)


@commands.command()
def schedule(
    market: Annotated[str | None, typer.Option(help="us, cn, hk or crypto. Default: us.")] = None,
    at: Annotated[
        str | None,
        typer.Option(metavar="HH:MM", help="At the exchange. Default: an hour after the close."),
    ] = None,
    off: Annotated[bool, typer.Option("--off", help="End that market's schedule, or all.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check on each of a market's trading days, while `serve` or `worker` runs.

    Example: glassdesk watch schedule --market cn --at 16:30
    """

    def work() -> object:
        watch = open_app().watch
        return watch.unschedule(market) if off else watch.schedule(market or "us", at)

    answer(as_json, work, display.show_schedules)
