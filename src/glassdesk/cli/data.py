"""`glassdesk data`: import files, fetch from vendors, and see what is stored."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from glassdesk.cli import data_display
from glassdesk.cli.output import AsJson, AsOf, answer, open_app
from glassdesk.core.clock import Clock
from glassdesk.core.errors import MarketDataError, UsageError
from glassdesk.core.markets import MARKETS
from glassdesk.core.records import DAILY, TIMEFRAMES, Basis
from glassdesk.core.sourcing import Need
from glassdesk.core.symbols import canonical_symbol
from glassdesk.market.files.reading import DateOrder, DecimalMark, ImportOptions

commands = typer.Typer(
    no_args_is_help=True,
    help="Import, fetch and inspect market data.",
    epilog="Example: glassdesk data fetch AAPL",
)


class Adjustment(StrEnum):
    NONE = "none"
    SPLITS = "splits"
    ALL = "all"


class Universe(StrEnum):
    NASDAQ100 = "nasdaq100"


def _known_timeframe(typed: str) -> str:
    if typed not in TIMEFRAMES:
        raise typer.BadParameter(f"use one of {', '.join(TIMEFRAMES)}.")
    return typed


Timeframe = Annotated[
    str, typer.Option(callback=_known_timeframe, help=f"The bar size: {', '.join(TIMEFRAMES)}.")
]


@commands.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files or folders.")],
    symbol: Annotated[
        str | None, typer.Option(help="The symbol. Otherwise from the content, then the name.")
    ] = None,
    series: Annotated[
        str | None, typer.Option(metavar="ID", help="The macro series, such as UNRATE.")
    ] = None,
    basis: Annotated[Basis | None, typer.Option(help="How the prices are adjusted.")] = None,
    known_at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="When the file was saved. Undated headlines count from then, and adjusted "
            "prices hold the splits up to then.",
        ),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let the files overrule what is stored.")
    ] = False,
    date_order: Annotated[
        DateOrder | None, typer.Option(help="How to read a date such as 01/02/2024.")
    ] = None,
    decimal: Annotated[
        DecimalMark | None, typer.Option(help="The decimal mark, where 1,234 leaves it open.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store prices, SEC files, FRED series, headlines, splits, dividends and index members.

    \b
    Examples:
      glassdesk data import AAPL.csv companyfacts/ UNRATE.csv
      glassdesk data import prices.csv --symbol MSFT --basis traded
    """

    def work() -> object:
        from glassdesk.market.files.importer import import_files

        saved = None if known_at is None else Clock.parse(known_at, "--known-at")
        options = ImportOptions(symbol, series, basis, saved, replace, date_order, decimal)
        return {"files": import_files(open_app().store, paths, options)}

    answer(as_json, work, data_display.show_import)


@commands.command()
def show(
    symbol: str,
    as_of: AsOf = None,
    timeframe: Timeframe = DAILY,
    adjust: Annotated[
        Adjustment,
        typer.Option(help="none: as traded. splits: for splits so far. all: for dividends too."),
    ] = Adjustment.SPLITS,
    tail: Annotated[int, typer.Option(min=1, help="Bars to display; --json gives all.")] = 15,
    as_json: AsJson = False,
) -> None:
    """Show a symbol's bars, as they were known at the clock.

    Example: glassdesk data show AAPL --as-of 2025-06-02
    """

    def work() -> object:
        view = open_app().view(as_of)
        history = view.history(symbol, timeframe, adjust=adjust.value)
        instrument = view.instrument(symbol)
        return {
            "symbol": history.symbol,
            "name": instrument.name,
            "currency": instrument.currency,
            "fictional": instrument.fictional,
            "as_of": view.now(history.symbol),
            "timeframe": timeframe,
            "adjust": adjust,
            "stored_basis": history.basis,
            "source": history.source,
            "corporate_actions": view.corporate_actions(symbol),
            "bars": history.rows(),
        }

    answer(as_json, work, lambda data: data_display.show_bars(data, tail))


@commands.command()
def export(
    symbols: Annotated[
        list[str] | None, typer.Argument(metavar="[SYMBOL]...", help="Default: the whole market.")
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A name that ends in .gz is gzipped.")
    ] = Path("merged.jsonl"),
    market: Annotated[str, typer.Option(help=f"One of {', '.join(MARKETS)}.")] = "us",
    timeframe: Timeframe = DAILY,
    as_of: AsOf = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite the file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write stored prices as AI-Trader's merged.jsonl.

    Example: glassdesk data export AAPL MSFT --out merged.jsonl
    """

    def work() -> object:
        from glassdesk.market.files.merged import export_merged
        from glassdesk.market.view import MarketView

        if market not in MARKETS:
            raise UsageError(f"--market is one of {', '.join(MARKETS)}.")
        if out.is_dir() or (out.exists() and not replace):
            raise UsageError(f"{out} exists. Name another file with --out, or add --replace.")
        app = open_app()
        stored = MarketView(app.store, app.clock(as_of))
        named = list(dict.fromkeys(map(canonical_symbol, symbols or ())))
        if not (chosen := named or stored.symbols(MARKETS[market], timeframe)):
            raise MarketDataError(
                f"No {timeframe} bars of the {market} market are stored. `glassdesk data list` "
                "shows what is; choose with --market and --timeframe."
            )
        return export_merged(stored, chosen, timeframe, out)

    answer(as_json, work, data_display.show_export)


@commands.command("list")
def list_(as_json: AsJson = False) -> None:
    """List what is stored.

    Example: glassdesk data list
    """

    def work() -> object:
        from glassdesk.market.inventory import take_inventory

        return take_inventory(open_app().store)

    answer(as_json, work, data_display.show_inventory)


@commands.command()
def fetch(
    symbols: Annotated[list[str] | None, typer.Argument(metavar="[SYMBOL]...")] = None,
    universe: Annotated[
        Universe | None, typer.Option(help="Only prices, for an index's members and its benchmark.")
    ] = None,
    timeframe: Timeframe = DAILY,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="The day whose members --universe takes.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Fetch prices, profile, filings, holders, products and news into the store.

    \b
    Examples:
      glassdesk data fetch AAPL MSFT
      glassdesk data fetch --universe nasdaq100
    """

    def work() -> object:
        from glassdesk.market.prefetch import FETCHED, prefetch_and_count

        if not (symbols or universe):
            raise UsageError("Name symbols to fetch, or --universe nasdaq100.")
        app = open_app()
        wanted = [(canonical_symbol(symbol), need) for symbol in symbols or () for need in FETCHED]
        warning = None
        if universe:
            from glassdesk.market.universe import NASDAQ_100_FUND, nasdaq100

            members, warning = nasdaq100(app.view(as_of))
            wanted += [(symbol, Need.PRICES) for symbol in (NASDAQ_100_FUND, *members)]
        steps = data_display.with_progress(list(dict.fromkeys(wanted)))
        results = [
            prefetch_and_count(app.store, app.view(), need, symbol, timeframe)
            for symbol, need in steps
        ]
        if all(result["failure"] and not result["added"] for result in results):
            causes = _each_once(list(dict.fromkeys(result["failure"] for result in results))[:6])
            raise MarketDataError(f"Nothing was fetched. {causes}", {"results": results})
        return {"results": results, "universe": universe, "warning": warning}

    answer(as_json, work, data_display.show_fetch)


def _each_once(failures: list[str]) -> str:
    """Of a repeated sentence the last stays, so that the shared advice comes at the end."""
    sentences = re.split(r"(?<=\.) ", " ".join(failures))
    return " ".join(reversed(dict.fromkeys(reversed(sentences))))
