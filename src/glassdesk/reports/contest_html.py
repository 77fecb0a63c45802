"""A contest's result as one page, with no script and nothing to fetch."""

from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from glassdesk import __version__
from glassdesk.core.text import one_line
from glassdesk.reports import contest_tables as tables
from glassdesk.reports.contest_charts import Line, line_chart, luck_chart

Row = dict[str, Any]
_COLOURS = 8
_PERIODS_SHOWN = 260
_FINDINGS_SHOWN = 100


def contest_html(result: Row) -> str:
    rows = result["leaderboard"]
    styles = _styles(rows)
    costs = result.get("costs")
    sections = [
        _list("", tables.warnings(result), "warning"),
        _section(tables.ranking(rows)),
        _paragraph(one_line(f"Costs: {costs}", 1000), "caption") if costs else "",
        _curves(result, styles),
        _luck(rows, styles),
        *(_section(build(rows)) for build in (tables.repeats, tables.training)),
        *(_section(build(rows)) for build in (tables.risk, tables.activity)),
        "<h2>Contestants</h2>",
        *map(_details, rows),
        _list("Notes", tables.notes(rows)),
    ]
    page = files(__package__).joinpath("contest.html").read_text(encoding="utf-8")
    return Template(page).substitute(
        title=escape(one_line(result.get("title") or "Arena")),
        subtitle=escape(tables.subtitle(result)),
        summary=escape(_summary(rows)),
        body="\n".join(filter(None, sections)),
        version=__version__,
    )


def _summary(rows: list[Row]) -> str:
    players = [row for row in rows if row["kind"] != "baseline" and row["status"] != "failed"]
    if not players:
        return "No contestant has a result."
    best = players[0]
    lead = f"{tables.name_of(best)} returned {tables.percent(best['return_pct'])}"
    lead += ", the most of any contestant" if len(players) > 1 else ""
    if (index := best["benchmark_return_pct"]) is not None:
        lead += f", while {best['benchmark']} returned {tables.percent(index)}"
    if skilled := [tables.name_of(row) for row in players if row["luck"]["skilled"]]:
        return f"{lead}. The luck test finds evidence of skill in {', '.join(skilled)}."
    if any(row["luck"]["verdict"] == "skill or memory" for row in players):
        return f"{lead}. The luck test cannot tell skill from memory of the training data."
    if any(row["luck"]["tested"] for row in players):
        return f"{lead}. The luck test finds no detectable skill."
    return f"{lead}. The luck test could not be made."


def _styles(rows: list[Row]) -> dict[str, str]:
    ordered = sorted(rows, key=lambda row: row["kind"] == "baseline")
    return {
        row["name"]: f"c{place % _COLOURS}{' baseline' * (row['kind'] == 'baseline')}"
        for place, row in enumerate(ordered)
    }


def _curves(result: Row, styles: dict[str, str]) -> str:
    rows = [row for row in result["leaderboard"] if row["equity_curve"]]
    if not rows:
        return ""
    if index := result.get("benchmark_curve"):
        rows.append(index)
    labels = sorted({point["label"] for row in rows for point in row["equity_curve"]})
    places = {label: place for place, label in enumerate(labels, 1)}
    pairs = [
        _lines(row, "index baseline" if row is index else styles[row["name"]], places)
        for row in rows
    ]
    gains, falls = zip(*pairs, strict=True)
    keys = "".join(f'<span class="key {line.style}">{escape(line.name)}</span>' for line in gains)
    caption = "Return on the opening cash at each close."
    if any(line.seen for line in gains):
        caption += " Dotted stretches lie before the model's training cutoff."
    if any(line.failed for line in gains):
        caption += " Rings mark periods in which it failed."
    return (
        f'<h2>Equity</h2><p class="legend">{keys}</p>'
        f"{line_chart('Equity curves', labels, gains, 340, ends=True)}"
        f"{_paragraph(caption, 'caption')}"
        f"<h2>Drawdown</h2>{line_chart('Drawdown curves', labels, falls, 200)}"
        f"{_paragraph('Distance below the highest equity so far.', 'caption')}"
    )


def _lines(row: Row, style: str, places: dict[str, int]) -> tuple[Line, Line]:
    curve, cash = row["equity_curve"], row["initial_cash"]
    opening = [(places[curve[0]["label"]] - 1, 0.0)]
    gains = [(places[point["label"]], 100 * (point["equity"] / cash - 1)) for point in curve]
    falls = [(places[point["label"]], -point["drawdown_pct"]) for point in curve]
    seen = sum(bool(point.get("before_cutoff")) for point in curve)
    failed = frozenset(places[p["label"]] for p in curve if p.get("status") == "failed")
    name = tables.name_of(row)
    return Line(name, style, opening + gains, seen, failed), Line(
        name, style, opening + falls, seen
    )


def _luck(rows: list[Row], styles: dict[str, str]) -> str:
    tested = [row for row in rows if row["luck"]["tested"]]
    if not tested:
        return ""
    caption = (
        "The dot is the contestant's return. The bar covers the middle 90% of its random traders, "
        "the thick part the middle half, and the tick is their median."
    )
    return _section(tables.luck(rows), luck_chart(tested, styles) + _paragraph(caption, "caption"))


def _details(row: Row) -> str:
    curve = row["equity_curve"]
    shown = curve[-_PERIODS_SHOWN:]
    periods = tables.Table(
        "",
        ["Period", ">Equity", "Profit by position"],
        [[_period(p), tables.number(p["equity"]), _profits(p, 12)] for p in shown],
        f"The last {len(shown)} of {len(curve):,} periods." if len(shown) < len(curve) else "",
    )
    flagged = f", {len(row['flags']) or 'nothing'} flagged by the audit" if "flags" in row else ""
    parts = [
        _paragraph(f"{row['luck']['explanation']} {row['training']['note'] or ''}"),
        _list("", tables.findings(row, _FINDINGS_SHOWN)),
        _paragraph(f"Profit by position: {_profits(row, 200) or 'none'}"),
        _section(periods),
    ]
    heading = f"<b>{escape(tables.name_of(row))}</b>: {escape(row['luck']['verdict'] + flagged)}"
    return f"<details><summary>{heading}</summary>{''.join(parts)}</details>"


def _period(point: Row) -> str:
    marks = ["failed"] * (point["status"] == "failed")
    marks += ["before cutoff"] * bool(point["before_cutoff"])
    return f"{point['label']} ({', '.join(marks)})" if marks else str(point["label"])


def _profits(holder: Row, limit: int) -> str:
    largest = sorted(holder["profit_by_position"].items(), key=lambda item: -abs(item[1]))
    shown = largest[:limit]
    if rest := largest[limit:]:
        shown.append((f"{len(rest)} more", sum(profit for _, profit in rest)))
    return ", ".join(f"{one_line(name, 30)}\u00a0{profit:+z,.2f}" for name, profit in shown)


def _section(table: tables.Table, figure: str = "") -> str:
    if not table.rows:
        return ""
    sides = [' class="figure"' if name.startswith(">") else "" for name in table.columns]

    def cells(tag: str, texts: list[str]) -> str:
        pairs = zip(sides, texts, strict=True)
        return f"<tr>{''.join(f'<{tag}{side}>{escape(text)}</{tag}>' for side, text in pairs)}</tr>"

    head = cells("th", [name.lstrip(">") for name in table.columns])
    body = "\n".join(cells("td", row) for row in table.rows)
    return (
        f'{_heading(table.title)}{figure}<div class="scroll"><table><thead>{head}</thead>'
        f"<tbody>{body}</tbody></table></div>{_paragraph(table.caption, 'caption')}"
    )


def _list(title: str, items: list[str], style: str = "") -> str:
    listed = "".join(f"<li>{escape(item)}</li>" for item in items)
    return listed and f'{_heading(title)}<ul class="{style}">{listed}</ul>'


def _heading(title: str) -> str:
    return title and f"<h2>{escape(title)}</h2>"


def _paragraph(text: str, style: str = "") -> str:
    return text and f'<p class="{style}">{escape(text)}</p>'
