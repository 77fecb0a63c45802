"""A leaderboard in words and cells, the same for the terminal and the page."""

from collections.abc import Callable
from typing import Any, NamedTuple

from glassdesk.core.text import one_line

Row = dict[str, Any]
MISSING = "–"
FICTIONAL = "The market is fictional: these results say nothing about real prices."


class Table(NamedTuple):
    title: str
    columns: list[str]  # a leading ">" aligns one to the right
    rows: list[list[str]]
    caption: str = ""


def number(value: float | None, pattern: str = ",.2f", suffix: str = "") -> str:
    return MISSING if value is None else f"{value:z{pattern}}{suffix}"


def percent(value: float | None, decimals: int = 2, sign: str = "+") -> str:
    if value is not None and abs(value) >= 1e5:
        return f"{value:{sign}.1e}%"
    return MISSING if value is None else f"{value:{sign}z,.{decimals}f}%"


def name_of(row: Row) -> str:
    return one_line(row["name"], 80)


def subtitle(result: Row) -> str:
    period = result.get("period")
    if isinstance(period, dict):
        period = " to ".join(str(period[end]) for end in ("start", "end") if end in period)
    elif isinstance(period, list | tuple):
        period = " to ".join(map(str, period))
    currency = result.get("currency")
    parts = [period, currency and f"values in {currency}"]
    return one_line(", ".join(str(part) for part in parts if part))


def warnings(result: Row) -> list[str]:
    found = [FICTIONAL] if result.get("fictional") else []
    return found + [one_line(str(text), 1000) for text in result.get("warnings") or []]


def ranking(rows: list[Row]) -> Table:
    columns: dict[str, Callable[[Row], str]] = {
        ">#": lambda row: str(row["rank"]),
        "Contestant": lambda row: name_of(row) + _status_mark(row),
        ">Final value": lambda row: number(row["final_value"]),
        ">Return": lambda row: percent(row["return_pct"]),
    }
    if any("after_costs" in row for row in rows):
        columns[">After costs"] = lambda row: percent(row["after_costs"]["return_pct"])
    columns["Verdict"] = lambda row: row["luck"]["verdict"]
    return _table("Leaderboard", rows, columns)


def risk(rows: list[Row]) -> Table:
    index = next((row["benchmark"] for row in rows if row["beta"] is not None), None)
    against = f"are against {index}" if index else "need a benchmark's prices and three periods"
    return _table(
        "Return and risk",
        rows,
        {
            "Contestant": name_of,
            ">Annual": lambda row: percent(row["annualised_return_pct"], 0),
            ">Vol.": lambda row: percent(row["volatility_pct"], 1, ""),
            ">Sharpe": lambda row: number(row["sharpe"]),
            ">Sortino": lambda row: number(row["sortino"]),
            ">Max DD": lambda row: percent(row["max_drawdown_pct"], 1, ""),
            ">Alpha": lambda row: percent(row["alpha_pct"], 0),
            ">Beta": lambda row: number(row["beta"]),
        },
        f"Yearly rates, which a short contest exaggerates. Alpha and beta {against}.",
    )


def activity(rows: list[Row]) -> Table:
    return _table(
        "Trading and spend",
        rows,
        {
            "Contestant": name_of,
            ">Trades": lambda row: number(row["trades"], ",.0f"),
            ">Invested": lambda row: percent(row["exposure_pct"], 0, ""),
            ">Turnover": lambda row: number(row["turnover"], ",.1f", "×"),
            ">Costs": lambda row: number(row["costs"]),
            ">Model $": lambda row: number(row["model_cost_usd"]).replace(MISSING, "unknown"),
            ">Failed": lambda row: str(row["failed_periods"]),
        },
        "Turnover is purchases plus sales over average equity. Failed counts periods.",
    )


def luck(rows: list[Row]) -> Table:
    tested = [row for row in rows if row["luck"]["tested"]]
    return _table(
        "Skill or luck",
        tested,
        {
            "Contestant": name_of,
            ">Beat": lambda row: percent(row["luck"]["percentile"], 1, ""),
            ">p": lambda row: number(row["luck"]["p_value"], ".3f"),
            ">Corrected": lambda row: number(row["luck"]["corrected_p_value"], ".3f"),
            ">Excess": lambda row: percent(row["luck"]["excess_return_pct"], 1),
            ">95% interval": lambda row: _span(*row["luck"]["excess_interval_pct"]),
        },
        "Against 1,000 random traders with the same exposure, turnover and costs. Skill needs a "
        "corrected p of 0.05 or less and an interval above zero. Both allow for the number of "
        "contestants.",
    )


def repeats(rows: list[Row]) -> Table:
    return _table(
        "Repeats",
        [row for row in rows if row["repeats"]["count"] > 1],
        {
            "Contestant": name_of,
            ">Runs": lambda row: str(row["repeats"]["count"]),
            ">Mean return": lambda row: percent(row["return_pct"]),
            ">Std. dev.": lambda row: percent(row["repeats"]["stdev_return_pct"], 2, ""),
            ">Range": lambda row: _span(
                row["repeats"]["min_return_pct"], row["repeats"]["max_return_pct"]
            ),
        },
    )


def training(rows: list[Row]) -> Table:
    return _table(
        "Before and after the training cutoff",
        [row for row in rows if row["training"]["before"]],
        {
            "Contestant": name_of,
            "Cutoff": lambda row: row["training"]["cutoff"],
            ">Before": lambda row: _part(row["training"]["before"]),
            ">After": lambda row: _part(row["training"]["after"]),
            "Verdict after": lambda row: (
                (row["training"]["after"] or {}).get("luck", {}).get("verdict", MISSING)
            ),
        },
        "Return (periods). A model may remember prices from before its cutoff.",
    )


def notes(rows: list[Row]) -> list[str]:
    found = []
    for row in rows:
        name = name_of(row)
        if row["kind"] != "baseline" and _needs_explaining(row["luck"]):
            found.append(f"{name}: {row['luck']['explanation']}")
        if row["status"] == "stopped":
            found.append(f"{name} stopped early, and is scored over the periods that it reached.")
        if stale := row["stale_holdings"]:
            found.append(f"{name} holds {', '.join(stale)} at a stale price.")
    unknown = [name_of(r) for r in rows if r["training"]["note"] and not r["training"]["cutoff"]]
    if unknown:
        names = ", ".join(unknown)
        found.append(f"Training cutoff unknown for {names}: a model may remember these prices.")
    return [one_line(note, 1000) for note in found]


def findings(row: Row, limit: int) -> list[str]:
    """What the audit of a ledger found."""
    flags = row.get("flags") or []
    lines = [one_line(f"{_place(flag)}: {flag['message']}") for flag in flags[:limit]]
    more = len(flags) - limit
    return [*lines, f"And {more:,} more, which --json lists."] if more > 0 else lines


def _place(flag: Row) -> str:
    return f"Line {flag['line']}" + (f" of run {flag['repeat']}" if "repeat" in flag else "")


def _table(
    title: str, rows: list[Row], columns: dict[str, Callable[[Row], str]], caption: str = ""
) -> Table:
    cells = [[cell(row) for cell in columns.values()] for row in rows]
    return Table(title, list(columns), cells, caption)


def _needs_explaining(luck: Row) -> bool:
    return bool(not luck["tested"] or luck["p_value"] <= 0.05)


def _status_mark(row: Row) -> str:
    return "" if row["status"] == "completed" else f" ({row['status']})"


def _span(low: float | None, high: float | None) -> str:
    return MISSING if low is None else f"{percent(low, 1)} to {percent(high, 1)}"


def _part(part: Row | None) -> str:
    return f"{percent(part['return_pct'])} ({part['periods']})" if part else MISSING
