"""`glassdesk record`."""

from typing import Annotated, Any

import typer

from glassdesk.cli.output import (
    AsJson,
    AsOf,
    answer,
    console,
    example_symbol,
    open_app,
    suggested,
    table,
)
from glassdesk.core.text import one_line

_SHOWN = 30
_SECTIONS = {"at_the_time": "Calls made at the time", "hindsight": "Calls made in hindsight"}


def record(
    company: Annotated[str | None, typer.Argument(help="Only this symbol or name.")] = None,
    as_of: AsOf = None,
    limit: Annotated[
        int | None,
        typer.Option(min=0, help=f"Calls to list. Default: {_SHOWN}, or all with --json."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Every verdict, its return against the market's index, and how often the desk was right.

    Example: glassdesk record AAPL --as-of 2025-12-31
    """
    most = _SHOWN if limit is None and not as_json else limit
    answer(as_json, lambda: open_app().record(company, as_of, limit=most), _show)


def _show(data: dict[str, Any]) -> None:
    out = console()
    if not data["total"]:
        out.print(
            f"There are no calls yet. Make one with {suggested(f'analyze {example_symbol()}')}."
        )
    for name, title in _SECTIONS.items():
        if (section := data[name])["calls"]:
            out.print(title, style="bold underline")
            if section["caution"]:
                out.print(section["caution"], style="yellow")
            _show_calls([c for c in data["calls"] if c["hindsight"] == (name == "hindsight")])
            _show_section(section)
    if len(data["calls"]) < data["total"]:
        out.print(f"The newest {len(data['calls'])} of {data['total']:,} are listed. See --limit.")
    if data["fictional"]:
        out.print("Fictional demo market: these companies and their prices are invented.")


def _show_calls(calls: list[dict[str, Any]]) -> None:
    if not calls:
        return
    listing = _table("Run", "Called", "Symbol", "Verdict", ">Return", ">Index", "Outcome")
    for call in calls:
        outcome = call["outcome"] or {}
        listing.add_row(
            call["run_id"][:8],
            call["called_at"][:10],
            call["symbol"],
            f"{call['action']} {call['confidence']:.0%}" if call["action"] else call["status"],
            _change(outcome.get("stock_return")),
            _change(outcome.get("benchmark_return")),
            _ending(outcome) if outcome else "",
        )
    console().print(listing)
    remarks = ((c["outcome"] or {}).get(name) for c in calls for name in ("reason", "note"))
    for remark in dict.fromkeys(filter(None, remarks)):
        console().print(one_line(remark), style="dim")


def _ending(outcome: dict[str, Any]) -> str:
    if outcome["status"] == "scored":
        return {True: "right", False: "wrong", None: "not judged"}[outcome["hit"]]
    return f"due {outcome['exit_day']}" if outcome["status"] == "open" else "unscored"


def _show_section(section: dict[str, Any]) -> None:
    out, apart = console(), section["independent"]
    counts = section["actions"] | {name: section[name] for name in ("abstained", "failed")}
    out.print("Mix: " + ", ".join(f"{count:,} {name}" for name, count in counts.items()))
    states = ("scored", "open", "unscored")
    out.print("Verdicts: " + ", ".join(f"{section[name]:,} {name}" for name in states))
    if section["judged"]:
        out.print(f"Buys and sells that proved right: {_hits(section, section['judged'])}")
        out.print(f"Without overlapping calls: {_rate(apart)}, {_interval(apart)} at 95%")
        edge = " to ".join(map(_change, apart["edge_interval"] or ()))
        out.print(
            f"Their mean edge over the index: {_change(apart['mean_edge'])}"
            f"{f', {edge} at 95%' if edge else ''}. Brier score: {apart['brier']:.3f}"
        )
    if section["notice"]:
        out.print(section["notice"], style="yellow")
    if section["calibration"]:
        bands = _table("Confidence", ">Stated", ">Right", ">95% interval")
        for band in section["calibration"]:
            stated, span = f"{band['mean_confidence']:.0%}", f"{band['from']:.0%}-{band['to']:.0%}"
            bands.add_row(span, stated, _rate(band), _interval(band))
        out.print(bands)
    models = _table("Model", "Prompts", ">Buy/hold/sell", ">No call", ">Right", ">95% interval")
    for group in section["by_model"]:
        models.add_row(
            one_line(group["model"], 60),
            group["prompt_version"] or "",
            "/".join(map(str, group["actions"].values())),
            str(group["abstained"] + group["failed"]),
            _rate(group["independent"]),
            (_interval(group["independent"]) + "\ntoo few" * group["too_small"]).strip(),
        )
    out.print(models)


def _table(*columns: str) -> Any:
    made = table(*columns)
    made.collapse_padding, made.pad_edge = True, False
    return made


def _hits(counted: dict[str, Any], count: int) -> str:
    return f"{counted['hits']:,} of {count:,} ({counted['hit_rate']:.0%})" if count else ""


def _rate(counted: dict[str, Any]) -> str:
    return _hits(counted, counted["calls"])


def _interval(counted: dict[str, Any]) -> str:
    return " to ".join(f"{bound:.0%}" for bound in counted["interval"] or ())


def _change(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:+.1%}"
