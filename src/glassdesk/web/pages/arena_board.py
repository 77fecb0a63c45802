"""A contest's result: the leaderboard with its luck test, and the curves."""

from collections.abc import Callable

from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.kit.charts import SERIES_COLOURS
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.score_parts import Data, number_column, points

t = kit.Phrases("arena")
_VERDICTS: dict[str, tuple[str, kit.Tone]] = {
    "evidence of skill": (t.later("Evidence of skill"), "good"),
    "skill or memory": (t.later("Skill or memory"), "warn"),
    "no detectable skill": (t.later("No detectable skill"), "neutral"),
    "no trades to test": (t.later("No trades to test"), "neutral"),
    "one symbol, no test": (t.later("One symbol, no test"), "neutral"),
    "too few periods": (t.later("Too few periods"), "neutral"),
}
_BASELINES = {
    "equal weight": t.later("Equal weight"),
    "momentum": t.later("Momentum"),
    "cash": t.later("Cash"),
}


def name_of(name: str, kind: str) -> str:
    if kind != "baseline":
        return name
    name = name.removesuffix(" (baseline)")
    if name.startswith("index "):
        return t("Index {symbol}", symbol=name.removeprefix("index "))
    return t(_BASELINES.get(name, name))


def about(result: Data) -> str:
    period = result["period"]
    return f"{parts.market_name(result['market'])} · {parts.span(period['start'], period['end'])}"


def summary(result: Data) -> None:
    players = [row for row in result["leaderboard"] if row["kind"] != "baseline"]
    best, usage = players[0], result["usage"]
    tested = [row for row in players if row["luck"]["tested"]]
    with kit.stats():
        if best["status"] != "failed":
            _return_stat(t("Best contestant"), best["return_pct"], best["name"])
        if index := result["benchmark"]:
            note = t("{symbol}, before costs", symbol=index)
            _return_stat(t("Index"), best["benchmark_return_pct"], note)
        skilled = sum(row["luck"]["skilled"] for row in tested)
        count = t("{n} of {all}", n=skilled, all=len(tested)) if tested else f.MISSING
        note = t("By the luck test") if tested else t("The luck test could not be made")
        kit.stat(t("Evidence of skill"), count, note)
        calls = t("Model calls: {n}", n=f"{usage['model_calls']:,}")
        kit.stat(t("Model spend"), _spend(usage["cost_usd"]), calls)


def _return_stat(label: str, percent: float | None, note: str) -> None:
    kit.stat(label, points(percent, signed=True), note, f.direction(percent))


def _spend(dollars: float | None) -> str:
    return t("Unknown") if dollars is None else f.money(dollars)


def ranking(result: Data) -> None:
    rows = result["leaderboard"]
    ends = [abs(end) for row in rows for end in row["luck"]["excess_interval_pct"] or ()]
    reach = max(ends, default=1)

    def excess(row: Data) -> None:
        if (luck := row["luck"])["tested"]:
            with kit.row("gd-score-estimate"):
                interval = luck["excess_interval_pct"]
                parts.interval_bar(luck["excess_return_pct"], interval, (-reach, reach), 0)
                kit.text(_interval(luck), "gd-small")

    kit.table(
        [
            _contestant_column(rows, with_remarks=True),
            number_column(t("Return"), _return),
            number_column(t("Final value"), _money("final_value", result), phone=False),
            number_column(t("Max drawdown"), lambda r: points(r["max_drawdown_pct"]), phone=False),
            number_column(t("Lead over random traders, 95% interval"), excess, phone=False),
            number_column(t("Skill or luck"), _luck),
        ],
        rows,
    )
    method = t(
        "Each contestant is set against 1,000 random traders with its exposure, turnover and "
        "costs. Skill needs a corrected p of 0.05 or less, and an interval above zero."
    )
    kit.text(method, "gd-small gd-muted gd-score-foot", "p")


def short_ranking(result: Data) -> None:
    rows = result["leaderboard"]
    columns = [number_column(t("Return"), _return), number_column(t("Skill or luck"), _verdict)]
    kit.table([_contestant_column(rows), *columns], rows)


def _colours(rows: list[Data]) -> dict[str, str]:
    """By name and not by rank, so that a line keeps its colour while the contest runs."""
    ordered = sorted(rows, key=lambda row: (row["kind"] == "baseline", row["name"]))
    return {row["name"]: SERIES_COLOURS[n % len(SERIES_COLOURS)] for n, row in enumerate(ordered)}


def _contestant_column(rows: list[Data], *, with_remarks: bool = False) -> kit.Column:
    colours = _colours(rows)

    def contestant(row: Data) -> None:
        with kit.box("gd-arena-name"):
            kit.text(str(row["rank"]), "gd-muted")
            kit.box("gd-arena-key").style(f"background: {colours[row['name']]}")
            with kit.box():
                is_baseline = row["kind"] == "baseline"
                kit.text(name_of(row["name"], row["kind"]), "" if is_baseline else "gd-strong")
                if with_remarks:
                    _remarks(row)

    return kit.Column(t("Contestant"), contestant, wrap=True)


def _remarks(row: Data) -> None:
    if failed := row["failed_periods"]:
        kit.text(t("Failed periods: {n}", n=failed), "gd-small gd-bad")
    if (repeats := row["repeats"])["count"] > 1:
        ends = (points(repeats[f"{end}_return_pct"], 1, signed=True) for end in ("min", "max"))
        runs = t("Mean of {n} runs, {span}", n=repeats["count"], span=parts.span(*ends))
        kit.text(runs, "gd-small gd-muted")


def _return(row: Data) -> None:
    failed = row["status"] == "failed"  # its untouched cash is no result
    parts.change(None if failed else parts.fraction(row["return_pct"]))


def _money(field: str, result: Data) -> Callable[[Data], str]:
    return lambda row: f.money(row[field], result["currency"])


def _interval(luck: Data) -> str:
    return parts.span(*(points(end, 1, signed=True) for end in luck["excess_interval_pct"]))


def _verdict(row: Data) -> None:
    if row["kind"] == "baseline":
        kit.text(t("Baseline"), "gd-muted")
    elif row["status"] == "failed":
        kit.status_badge("failed")
    else:
        label, tone = _VERDICTS[row["luck"]["verdict"]]
        kit.badge(t(label), tone).props["title"] = row["luck"]["explanation"]


def _luck(row: Data) -> None:
    _verdict(row)
    if (luck := row["luck"])["tested"]:
        share, p = points(luck["percentile"], 0), f.number(luck["corrected_p_value"], 3)
        kit.text(t("Beat {share}, p = {p}", share=share, p=p), "gd-small gd-muted")
        kit.text(_interval(luck), "gd-small gd-muted gd-phone-only")


def curves(result: Data, height: int) -> None:
    rows = result["leaderboard"]
    colours = _colours(rows)
    lines = [
        kit.Line(
            name_of(row["name"], row["kind"]),
            [0, *(round(p["equity"] / row["initial_cash"] - 1, 6) for p in row["equity_curve"])],
            dashed=row["kind"] == "baseline",
            colour=colours[row["name"]],
        )
        for row in rows
        if row["status"] != "failed"
    ]
    labels = [t("Start"), *(point["label"][:16] for point in rows[0]["equity_curve"])]
    chart = kit.line_chart(t("Equity curves"), labels, lines, percent=True, height=height)
    for line, series in zip(lines, chart.options["series"], strict=True):
        series["lineStyle"] |= {"width": 1.25, "opacity": 0.75} if line.dashed else {"width": 2.25}


def details(result: Data) -> None:
    from glassdesk.reports.contest_tables import notes

    rows = result["leaderboard"]
    yearly = t("Rates are yearly, which a short contest exaggerates.")
    with kit.card(t("Risk and trading"), yearly, flush=True):
        wide = {"phone": False}
        kit.table(
            [
                _contestant_column(rows),
                number_column(t("Volatility"), lambda r: points(r["volatility_pct"], 1), **wide),
                number_column(t("Sharpe"), lambda r: f.number(r["sharpe"])),
                number_column(t("Alpha"), lambda r: points(r["alpha_pct"], 1, signed=True), **wide),
                number_column(t("Beta"), lambda r: f.number(r["beta"]), **wide),
                number_column(t("Invested"), lambda r: points(r["exposure_pct"], 0), **wide),
                number_column(t("Trades"), lambda r: f.number(r["trades"], 0)),
                number_column(t("Trading costs"), _money("costs", result)),
                number_column(t("Model spend"), lambda r: _spend(r["model_cost_usd"]), **wide),
            ],
            rows,
        )
        cutoffs = [f"{r['name']}: {r['training']['note']}" for r in rows if r["training"]["cutoff"]]
        with kit.box("gd-score-foot"):
            parts.notes([t("Costs: {terms}.", terms=result["costs"]), *notes(rows), *cutoffs])
