"""A conversation in the terminal."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.text import Text

from glassdesk.cli.output import console, table
from glassdesk.core.markup import inert
from glassdesk.core.text import printable

_WIDEST = 110
Document = dict[str, Any]


def show_step(event: Document) -> None:
    if event["role"] != "supervisor" and event["state"] != "done":
        detail = "failed" if event["state"] == "failed" else event["task"]
        line = f"  {event['title']}: {detail}" if detail else f"  {event['title']}"
        console(stderr=True).print(line, style="dim", soft_wrap=True)


def show_turn(turn: Document) -> None:
    out = console()
    out.print(_outcome(turn), width=min(out.width, _WIDEST))
    out.print()
    _show_files(out, turn)
    for line in (*turn["warnings"], *_provenance(turn)):
        out.print(printable(line), style="dim", soft_wrap=True)


def show_turns(conversation: Document) -> None:
    out = console()
    for turn in conversation["turns"]:
        out.print(f"ask> {turn['question']}", style="bold")
        show_turn(turn)
        out.print()


def show_comparison(document: Document) -> None:
    turns = document["comparison"]
    rows: dict[str, Callable[[Document], str]] = {
        "Route": _route,
        "Model calls": lambda turn: str(turn["usage"]["model_calls"]),
        "Tool calls": lambda turn: str(sum(len(step["tool_calls"]) for step in turn["steps"])),
        "Tokens": lambda turn: _tokens(turn["usage"]),
        "Cost": lambda turn: _cost(turn["usage"]),
        "Time": lambda turn: f"{turn['seconds']:.1f} s",
        "Figures": _figures,
        "Run": lambda turn: turn["run_id"],
        "Notes": lambda turn: printable("\n".join(turn["warnings"])),
    }
    sides = table("", *turns)
    sides.expand = True
    for column in sides.columns[1:]:
        column.ratio = 1
    for name, cell in rows.items():
        if any(cells := [cell(turn) for turn in turns.values()]):
            sides.add_row(name, *cells)
    out = console()
    out.print(sides)
    # Below the table, since half of a terminal's width would cut the figures in an answer's tables.
    answers = {turn["answer"] for turn in turns.values()}
    agreed = len(answers) == 1 and None not in answers
    for routing, turn in ({"both": next(iter(turns.values()))} if agreed else turns).items():
        out.print(f"Answer ({routing})", style="bold")
        out.print(_outcome(turn), width=min(out.width, _WIDEST))
        out.print()
    _show_files(out, document)
    if document["rule_based"]:
        out.print("With `rules`, keywords choose the route, so both are the same.", style="dim")


def _outcome(turn: Document) -> RenderableType:
    if turn["answer"] is not None:
        return Markdown(inert(turn["answer"]), hyperlinks=False)
    reason = turn["error"]["message"] if turn["error"] else f"The question is {turn['status']}."
    return Text(f"No answer. {printable(reason)}", "red")


def _show_files(out: Console, turn: Document) -> None:
    for path in map(Path, turn["files"]):
        near = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        out.print(f"{'Chart' if path.suffix == '.png' else 'Report'}: {near}", soft_wrap=True)


def _provenance(turn: Document) -> list[str]:
    usage = turn["usage"]
    lines = ["Fictional demo market: all of this data is invented."] * turn["fictional"]
    if turn["sources"]:
        lines.append(f"Sources: {', '.join(turn['sources'])}.")
    used = f"{turn['model']}: {usage['model_calls']} calls, {_tokens(usage)}, {_cost(usage)}"
    if turn["rule_based"]:
        used = "Rule-based, no model"
    facts = (f"Route: {_route(turn)}", f"Figures: {_figures(turn)}", used, f"Run {turn['run_id']}")
    return [*lines, ". ".join(facts)]


def _route(turn: Document) -> str:
    return " → ".join(turn["route"]) or "no specialist"


def _figures(turn: Document) -> str:
    figures = turn["figures"]
    return f"{figures['verified']} verified, {len(figures['unverified'])} unverified"


def _tokens(usage: Document) -> str:
    return f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out"


def _cost(usage: Document) -> str:
    return "price unknown" if usage["cost_usd"] is None else f"${usage['cost_usd']:.4f}"
