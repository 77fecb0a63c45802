"""A contest's result in the terminal."""

from typing import Any

from glassdesk.cli.output import console, table
from glassdesk.core.text import one_line
from glassdesk.reports import contest_tables as tables

_FINDINGS_SHOWN = 5


def show_ranking(result: dict[str, Any]) -> None:
    out = console()
    out.print(one_line(result.get("title") or "Arena"), style="bold")
    if subtitle := tables.subtitle(result):
        out.print(subtitle)
    if costs := result.get("costs"):
        out.print(one_line(f"Costs: {costs}", 1000))
    if index := result.get("benchmark_curve"):
        out.print(f"Benchmark: {index['name']} {tables.percent(index['return_pct'])}")
    _show_table(tables.ranking(result["leaderboard"]))


def show_leaderboard(result: dict[str, Any]) -> None:
    out, rows = console(), result["leaderboard"]
    show_ranking(result)
    builders = (tables.luck, tables.repeats, tables.training)
    for build in (*builders, tables.risk, tables.activity):
        _show_table(build(rows))
    out.print()
    for row in rows:
        _show_audit(row)
    for note in tables.notes(rows):
        out.print(note)
    for warning in tables.warnings(result):
        out.print(warning, style="yellow")


def _show_table(content: tables.Table) -> None:
    if not content.rows:
        return
    made = table(*content.columns, title=content.title)
    made.show_edge = made.pad_edge = False
    made.padding = (0, 1, 0, 0)
    for column in made.columns:
        column.no_wrap = column.justify == "right"  # a long name folds, and figures stay whole
    for cells in content.rows:
        made.add_row(*cells)
    out = console()
    out.print()
    out.print(made)
    if content.caption:
        out.print(content.caption, style="dim")


def _show_audit(row: dict[str, Any]) -> None:
    if "flags" not in row:
        return
    out, count = console(), len(row["flags"])
    out.print(f"Audit of {tables.name_of(row)}: {count or 'nothing'} flagged.", style="bold")
    for line in tables.findings(row, _FINDINGS_SHOWN):
        out.print(f"  {line}", style="yellow")
