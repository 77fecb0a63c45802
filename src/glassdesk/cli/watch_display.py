"""The watchlist and its digests in the terminal."""

from typing import Any

from glassdesk.cli.output import console, example_symbol, suggested, table
from glassdesk.core.formatting import format_value
from glassdesk.core.text import printable

_STYLES = {"gaps": "bold yellow", "reruns": "bold yellow"}


def show_check(result: dict[str, Any]) -> None:
    out = console()
    if "text" not in result:
        state = "was skipped: the market was closed" if result["skipped"] else "has no digest yet"
        out.print(f"Check {result['run_id']} ({result['status']}) {state}.")
        if result["error"]:
            out.print(printable(result["error"]["message"]), style="red")
        return
    out.print(result["title"], style="bold", soft_wrap=True)
    for section in result["sections"]:
        out.print(f"\n{section['title']}", style=_STYLES.get(section["name"], "bold"))
        for line in section["lines"]:
            out.print(f"- {line}", soft_wrap=not out.is_terminal)
    if result["footer"]:
        out.print("\n" + "\n".join(result["footer"]), style="dim", soft_wrap=True)
    if not result["companies"]:
        out.print(_how_to_start())
    show_deliveries(result)


def _how_to_start() -> str:
    return f"Start with {suggested(f'watch add {example_symbol()}')}."


def show_deliveries(result: dict[str, Any]) -> None:
    for each in result["deliveries"]:
        line = f"{each['channel'].capitalize()}: {each['status']}."
        if each["error"]:
            line += f" {each['error']} `glassdesk watch send {result['run_id']}` tries again."
        console().print(line, style="yellow" if each["error"] else "dim", soft_wrap=True)


def show_changes(data: dict[str, Any]) -> None:
    for name in ("added", "already_watched", "no_longer_held", "removed"):
        if data.get(name):
            console().print(f"{name.replace('_', ' ').capitalize()}: {', '.join(data[name])}")


def show_added(data: dict[str, Any]) -> None:
    show_changes(data)
    console().print(f"{suggested('watch check')} says what has changed.", style="dim")


def show_import(data: dict[str, Any]) -> None:
    console().print(f"Holdings read: {len(data['holdings'])}")
    show_changes(data)
    for row in data["skipped"]:
        place = f" line {row['line']}" if row["line"] else ""
        console().print(f"Skipped{place}, {row['reason']}: {row['text']}", style="yellow")
    for note in data["notes"]:
        console().print(printable(note), style="yellow")


def show_list(data: dict[str, Any]) -> None:
    if not data["companies"]:
        console().print(f"Nothing is watched yet. {_how_to_start()}")
    else:
        listing = table("Symbol", ">Shares", ">Price", "Verdict", "Watching for")
        for company in data["companies"]:
            price, verdict, shares = company["price"], company["verdict"], company["shares"]
            listing.add_row(
                company["symbol"],
                "" if shares is None else f"{shares:,.10g}",
                f"{format_value(price['value'], price['unit'])}\n{price['day']}" if price else "",
                _verdict(verdict) if verdict else "none",
                "\n".join(map(_trigger, verdict["triggers"])) if verdict else "",
            )
        console().print(listing)
    if data["schedules"]:
        show_schedules(data)


def _verdict(verdict: dict[str, Any]) -> str:
    ending = f"{'until' if verdict['open'] else 'ended'} {verdict['due']}"
    return f"{verdict['action']} {verdict['confidence']:.0%}\n{verdict['called_at'][:10]}\n{ending}"


def _trigger(trigger: dict[str, Any]) -> str:
    if trigger["fired_on"]:
        return f"{trigger['text']} (met {trigger['fired_on']})"
    untested = len(trigger["untested_days"])
    return f"{trigger['text']} (untested days: {untested})" if untested else str(trigger["text"])


def show_schedules(data: dict[str, Any]) -> None:
    for each in data["schedules"]:
        console().print(
            f"Checks at {each['at']} {each['zone']} on trading days ({each['market']}), while "
            "`glassdesk serve` or `glassdesk worker` runs."
        )
    if not data["schedules"]:
        console().print("No check is scheduled.")
