"""`glassdesk facts`: a company's figures and SWOT, with no model involved."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.output import AsJson, AsOf, answer, console, open_app, table
from glassdesk.core.formatting import format_value, to_the_minute
from glassdesk.core.text import one_line, printable

if TYPE_CHECKING:
    from rich.console import Console

Data = dict[str, Any]
_HEADLINES_SHOWN = 8


def facts(
    company: Annotated[str, typer.Argument(help="A symbol or a name, such as AAPL or Apple.")],
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """Show a company's figures, where each came from, and a SWOT derived from them.

    Example: glassdesk facts Apple --as-of 2025-06-02
    """

    def work() -> object:
        from glassdesk.market.baskets.collect import facts_about

        return facts_about(open_app().view(as_of), company)

    answer(as_json, work, show_facts)


def show_facts(data: Data) -> None:
    out = console()
    instrument = data["instrument"]
    name, symbol = instrument["name"], instrument["symbol"]
    label = f"{name} ({symbol})" if name else symbol
    out.print(printable(f"{label}, as of {to_the_minute(data['as_of'])}"), style="bold")
    if instrument["fictional"]:
        out.print("Fictional: this company and all of its figures are invented.", style="yellow")
    for warning in data["warnings"]:
        out.print(printable(warning), style="yellow")
    for title, basket in data["metrics"].items():
        out.print(f"\n{title.capitalize()}", style="bold")
        _show_values(out, basket)
        _show_headlines(out, basket)
        _show_missing(out, basket)
    for quadrant, points in data["swot"].items():
        out.print(f"\n{quadrant.capitalize()}", style="bold")
        lines = [f"{point['text']} ({point['metric']})" for point in points]
        _show_list(out, lines or ["No rule applies to the figures at hand."])
    out.print(
        "\n+N counts further sources. --json lists them, and how each figure was derived.",
        style="dim",
    )


def _show_values(out: "Console", basket: Data) -> None:
    shown = table("Metric", ">Value", "Period end", "Known", "Source")
    shown.show_edge = False
    shown.padding = (0, 0, 0, 1)
    for column in shown.columns[:-1]:
        column.no_wrap = True
    for name, fact in basket.items():
        if fact["value"] is not None and not isinstance(fact["value"], list):
            shown.add_row(
                name,
                printable(format_value(fact["value"], fact["unit"])),
                fact["period_end"] or "",
                (fact["known_at"] or "")[:10],
                _brief(fact["source"] or "") + _mark(fact),
            )
    if shown.row_count:
        out.print(shown)
    if any(fact["parts"].get("possibly_revised") for fact in basket.values()):
        out.print(" * Possibly revised since that day: the value has no vintage.", style="dim")


def _mark(fact: Data) -> str:
    from glassdesk.market.baskets.swot import is_stale

    if is_stale(fact["note"]):
        return " (stale)"
    return " *" if fact["parts"].get("possibly_revised") else ""


def _brief(source: str) -> str:
    first, *others = one_line(source).replace(" filed ", " ").split(", ")
    return f"{first} +{len(others)}" if others else first


def _show_headlines(out: "Console", basket: Data) -> None:
    articles = basket.get("articles", {}).get("value") or []
    _show_list(out, [_headline(article) for article in articles[:_HEADLINES_SHOWN]])


def _headline(article: Data) -> str:
    return f"{article['published_at'][:10]} {one_line(article['title'], 200)}"


def _show_missing(out: "Console", basket: Data) -> None:
    names_by_reason: dict[str, list[str]] = {}
    for name, fact in basket.items():
        if fact["value"] is None:
            names_by_reason.setdefault(fact["reason"], []).append(name)
    lines = [
        f"Missing {'everything' if len(names) == len(basket) else ', '.join(names)}. {reason}"
        for reason, names in names_by_reason.items()
    ]
    _show_list(out, lines, style="dim")


def _show_list(out: "Console", lines: list[str], style: str = "") -> None:
    from rich.table import Table

    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for line in lines:
        grid.add_row(" -", printable(line), style=style)
    if lines:
        out.print(grid)
