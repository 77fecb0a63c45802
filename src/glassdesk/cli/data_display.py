"""How the `data` commands' answers look in a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from glassdesk.cli.output import console, table
from glassdesk.core.formatting import to_the_minute
from glassdesk.core.sourcing import Need
from glassdesk.core.text import printable

Data = dict[str, Any]
_ADJUSTMENTS = {
    "none": "as traded",
    "splits": "adjusted for splits",
    "all": "adjusted for splits and dividends",
}


def show_import(data: Data) -> None:
    out = console()
    for report in data["files"]:
        out.print(printable(report["file"]), style="bold", soft_wrap=True)
        for line in _account(report):
            out.print(f"  {printable(line)}", soft_wrap=True)
        for warning in report["warnings"]:
            out.print(f"  Warning: {printable(warning)}", style="yellow", soft_wrap=True)
    added = sum(sum(report["added"].values()) for report in data["files"])
    out.print(
        f"Added {_counted(added, 'rows')}." if added else "Nothing new: the store is unchanged."
    )


def _account(report: Data) -> Iterator[str]:
    symbols = report["symbols"]
    about = ", ".join(symbols[:5]) + (" and more" if len(symbols) > 5 else "")
    span = report["first"] and f"{report['first']} to {report['last']}"
    basis = report["basis"] and report["basis"] + (" (assumed)" if report["basis_assumed"] else "")
    sizes = ", ".join(size for size in report["timeframes"] if size != "1d")
    yield "; ".join(filter(None, (report["kind"], sizes, about, span, basis)))
    if report["columns"]:
        yield "Columns: " + ", ".join(
            meaning if heading.casefold() == meaning else f"{meaning} ({heading})"
            for meaning, heading in report["columns"].items()
        )
    if report["read"]:
        yield "Read: " + ", ".join(
            f"{_counted(count, kind)} ({report['added'].get(kind, 0):,} new)"
            for kind, count in report["read"].items()
        )
    for skipped in report["skipped"]:
        examples = "; ".join(skipped["examples"])
        yield f"Skipped {_counted(skipped['rows'], 'rows')}: {skipped['reason']} ({examples})"
    yield from report["notes"]


def _counted(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


def show_bars(data: Data, tail: int) -> None:
    bars, out = data["bars"], console()
    shown = bars[-tail:]
    decimals = 2 if shown[-1]["close"] >= 10 else 4 if shown[-1]["close"] >= 0.1 else 6
    about = (data["symbol"], data["name"], data["currency"], data["fictional"] and "fictional")
    grid = table(
        "Date" if data["timeframe"] == "1d" else "Starts",
        ">Open",
        ">High",
        ">Low",
        ">Close",
        ">Volume",
    )
    for bar in shown:
        prices = (_figure(bar[name], decimals) for name in ("open", "high", "low", "close"))
        grid.add_row(to_the_minute(bar["date"]), *prices, _figure(bar["volume"], 0))
    out.print(printable(", ".join(filter(None, about))), style="bold")
    out.print(grid)
    for action in data["corporate_actions"]:
        if action["ex_date"] >= shown[0]["date"][:10]:
            unit = "for 1" if action["kind"] == "split" else "a share"
            out.print(f"{action['ex_date']}: {action['kind']} of {action['value']:g} {unit}")
    adjustment = _ADJUSTMENTS[data["adjust"]]
    if data["stored_basis"] == "adjusted":
        adjustment = f"{_ADJUSTMENTS['all']} by their source"
    elif data["stored_basis"] != "traded" and data["adjust"] == "none":
        adjustment = "with the stored splits taken out"
    out.print(
        f"The last {len(shown):,} of {_counted(len(bars), 'bars')} since {bars[0]['date'][:10]}, "
        f"{adjustment}, as of {data['as_of'][:10]}. Source: {printable(data['source'])}."
    )


def _figure(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"


def show_inventory(data: Data) -> None:
    out = console()
    grid = table("Name", "Data", ">Rows", "From", "To")
    for held in data["holdings"]:
        kind = held["detail"] or held["kind"]
        name = printable(held["name"]) or "(market)"
        grid.add_row(name, kind, f"{held['rows']:,}", held["first"], held["last"])
    if data["holdings"]:
        out.print(grid)
    if data["listings"]:
        out.print(f"{_counted(data['listings'], 'listings')} of company names.")
    elif not data["holdings"]:
        out.print("Nothing is stored. Add data with `glassdesk data import` or `data fetch`.")


def show_export(data: Data) -> None:
    counts = _counted(data["bars"], "bars"), _counted(len(data["symbols"]), "symbols")
    console().print(f"Wrote {' of '.join(counts)} to {printable(data['file'])}.", soft_wrap=True)


def with_progress(steps: Sequence[tuple[str, Need]]) -> Iterator[tuple[str, Need]]:
    """A bar on stderr, where that is a terminal."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    out = console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=out, transient=True, disable=not out.is_terminal) as progress:
        task = progress.add_task("", total=len(steps))
        for done, (symbol, need) in enumerate(steps):
            progress.update(task, completed=done, description=f"{symbol:10} {need:10}")
            yield symbol, need


def show_fetch(data: Data) -> None:
    """Of a whole universe, only the problems are listed."""
    out, results = console(), data["results"]
    failed = [result for result in results if result["failure"]]
    grid = table("Symbol", "Data", ">New", ">Stored", "Problem")
    for result in failed if data["universe"] else results:
        counts = (f"{result[name]:,}" for name in ("added", "stored"))
        grid.add_row(result["symbol"], result["need"], *counts, printable(result["failure"] or ""))
    if grid.rows:
        out.print(grid)
    if data["universe"]:
        added = _counted(sum(result["added"] for result in results), "rows")
        out.print(f"Fetched {len(results) - len(failed)} of {len(results)}, and added {added}.")
    if data["warning"]:
        out.print(data["warning"], style="yellow")
