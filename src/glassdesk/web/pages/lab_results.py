"""What a backtest and a stress test found."""

from collections.abc import Callable

from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.kit.charts import MUTED, SERIES_COLOURS
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.score_parts import Data, number_column, points

t = kit.Phrases("lab")
_TRADES_A_PAGE = 10
_REGIMES = {
    "trending_up": t.later("Rising"),
    "trending_down": t.later("Falling"),
    "ranging": t.later("Sideways"),
    "volatile": t.later("Volatile"),
    "black_swan": t.later("Crash"),
    "parabolic": t.later("Bubble"),
}


def backtest(answer: Data) -> None:
    _backtest_stats(answer)
    about = [parts.span(answer["start"], answer["end"]), answer["source"]]
    about += [t("adjusted for splits")] * answer["split_adjusted"]
    title = t("Trades on {symbol}", symbol=answer["symbol"])
    with kit.card(title, " · ".join(about)) as beside:
        with beside:
            kit.text(f"▲ {kit.action_name('buy')}", "gd-small gd-up")
            kit.text(f"▼ {kit.action_name('sell')}", "gd-small gd-down")
        marks = [kit.Trade(**mark) for mark in answer["marks"]]
        kit.candle_chart(title, answer["candles"], trades=marks, visible=250)
    with kit.grid("main-side").classes("gd-level"):
        with kit.card(t("Beside buy-and-hold"), t("The account's value after each close")):
            curve = answer["equity_curve"]
            lines = [
                kit.Line(t("Strategy"), [point["equity"] for point in curve]),
                kit.Line(t("Buy-and-hold"), [p["buy_and_hold"] for p in curve], colour=MUTED),
            ]
            kit.line_chart(t("Beside buy-and-hold"), [point["date"] for point in curve], lines)
        with kit.card(t("Return and risk")):
            _measures(answer)
    with kit.card(t("Trades"), flush=True):
        _trades(answer)
    if printed := answer.get("printed"):
        with kit.card(t("What it printed")):
            kit.text(printed, "gd-code")
    parts.notes(answer["notes"])


def _backtest_stats(answer: Data) -> None:
    own, held, currency = answer["metrics"], answer["buy_and_hold"], answer["currency"] or "USD"
    with kit.stats():
        for label, metrics in ((t("Strategy"), own), (t("Buy-and-hold"), held)):
            gain, final = metrics["return_pct"], f.money(metrics["final_equity"], currency)
            kit.stat(label, points(gain, signed=True), final, f.direction(gain))
        beside = t("Buy-and-hold {value}", value=points(held["max_drawdown_pct"]))
        kit.stat(t("Max drawdown"), points(own["max_drawdown_pct"]), beside)
        trips = t("Round trips: {n}", n=answer["round_trips"])
        kit.stat(t("Win rate"), f.percent(answer["win_rate"], 0), trips)
        fees = t("Fees {amount}", amount=f.money(answer["fees"], currency))
        kit.stat(t("Time invested"), f.percent(answer["exposure"], 0), fees)


def _measures(answer: Data) -> None:
    rows = [
        (t("Yearly return"), "annualised_return_pct"),
        (t("Volatility"), "volatility_pct"),
        (t("Sharpe"), "sharpe"),
        (t("Sortino"), "sortino"),
        (t("Alpha"), "alpha_pct"),
        (t("Beta"), "beta"),
    ]

    def of(account: str) -> Callable[[tuple[str, str]], str]:
        return lambda row: (points if "_pct" in row[1] else f.number)(answer[account][row[1]])

    kit.table(
        [
            kit.Column(t("Measure"), lambda row: row[0]),
            number_column(t("Strategy"), of("metrics")),
            number_column(t("Buy-and-hold"), of("buy_and_hold")),
        ],
        rows,
    )


def _trades(answer: Data) -> None:
    trades, currency = answer["trades_log"][::-1], answer["currency"] or "USD"
    if not trades:
        kit.empty(t("No trades"), t("The strategy never bought in these bars."), "swap_vert")
        return

    def profit(trade: Data) -> None:
        kit.text(f.money(trade["profit"], currency, signed=True), f.direction(trade["profit"]))

    columns = [
        kit.Column(t("Date"), lambda trade: trade["date"].replace("T", " ")),
        kit.Column(t("Side"), lambda trade: kit.action_badge(trade["side"])),
        number_column(t("Shares"), lambda trade: f.shares(round(trade["amount"], 4)), phone=False),
        number_column(t("Price"), lambda trade: f.money(trade["price"], currency)),
        number_column(t("Fees"), lambda trade: f.money(trade["fees"], currency), phone=False),
        number_column(t("Profit"), profit),
    ]

    async def page(offset: int) -> list[Data]:
        return list(trades[offset : offset + _TRADES_A_PAGE])

    first = trades[:_TRADES_A_PAGE]
    parts.Pages(first, len(trades), _TRADES_A_PAGE, page, lambda rows: kit.table(columns, rows))
    if len(trades) < answer["total_trades"]:
        cut = t("The newest {n} of {all} are listed.", n=len(trades), all=answer["total_trades"])
        kit.text(cut, "gd-small gd-muted gd-score-foot")


def stress_test(answer: Data, apply: Callable[[], None]) -> None:
    summary = answer["summary"]
    kit.notice(t("These markets are invented. They show how it breaks, not what it earns."))
    _stress_stats(summary)
    size = t("{n} scenarios of {bars} bars", n=summary["scenarios"], bars=summary["length"])
    with kit.card(t("Return by bar"), size):
        _fan(answer["fan"])
    with kit.grid("2").classes("gd-level"):
        with kit.card(t("By kind of market"), t("Return per 100 bars"), flush=True):
            _regimes(summary["by_regime"])
        with kit.card(t("Recommendations"), t("Tried on fresh seeds, beside the original")):
            _tuning(answer["tuning"])
            if answer["improved_source"]:
                kit.button(t("Apply the best to the code"), apply, icon="edit")


def _stress_stats(summary: Data) -> None:
    median, worst = summary["return_pct"]["p50"], summary["worst"]
    falls, tail = summary["max_drawdown_pct"], summary["tail_loss_pct"]
    with kit.stats():
        market = t("Market {value}", value=points(summary["market_return_pct"]["p50"], signed=True))
        kit.stat(t("Median return"), points(median, signed=True), market, f.direction(median))
        losing = f.percent(summary["loss_probability"], 0)
        kit.stat(t("Chance of a loss"), losing, t("Share of the scenarios"))
        kit.stat(t("Tail loss"), points(tail), t("Mean of the worst 5%"))
        deepest = t("Deepest {value}", value=points(falls["max"]))
        kit.stat(t("Median drawdown"), points(falls["p50"]), deepest)
        least, seed = worst["return_pct"], t("Seed {n}", n=worst["seed"])
        kit.stat(t("Worst scenario"), points(least, signed=True), seed, f.direction(least))


def _fan(fan: Data) -> None:
    lines = [
        kit.Line(t("95th percentile"), fan["p95"], dashed=True, colour=MUTED),
        kit.Line(t("Median"), fan["p50"], colour=SERIES_COLOURS[0]),
        kit.Line(t("5th percentile"), fan["p5"], dashed=True, colour=MUTED),
        kit.Line(t("Worst scenario"), fan["worst"], colour=SERIES_COLOURS[1]),
    ]
    bars = [str(bar) for bar in fan["bars"]]
    chart = kit.line_chart(t("Return by bar"), bars, lines, percent=True, height=320)
    chart.options["xAxis"]["axisLabel"]["interval"] = max(len(bars) // 10 - 1, 0)
    unseen = {
        "type": "line",
        "stack": "band",
        "stackStrategy": "all",
        "symbol": "none",
        "lineStyle": {"opacity": 0},
        "tooltip": {"show": False},
        "emphasis": {"disabled": True},
    }
    widths = [round(high - low, 5) for low, high in zip(fan["p5"], fan["p95"], strict=True)]
    filled = {"data": widths, "areaStyle": {"color": SERIES_COLOURS[0], "opacity": 0.08}}
    chart.options["series"] += [unseen | {"data": fan["p5"]}, unseen | filled]


def _regimes(regimes: Data) -> None:
    def change(field: str) -> Callable[[Data], object]:
        return lambda regime: parts.change(parts.fraction(regime[field]))

    kit.table(
        [
            kit.Column(t("Spell"), lambda regime: t(_REGIMES[regime["name"]])),
            number_column(t("Strategy"), change("return_per_100_bars_pct")),
            number_column(t("Market"), change("market_per_100_bars_pct")),
            number_column(t("Time invested"), lambda regime: f.percent(regime["exposure"], 0)),
        ],
        [{"name": name, **regime} for name, regime in regimes.items()],
    )


def _tuning(tuning: Data) -> None:
    def changes(effect: Data) -> None:
        kit.text(", ".join(f"{k} = {v}" for k, v in effect["changes"].items()), "gd-mono")
        if effect["helped"]:
            kit.badge(t("Recommended"), "good")

    def gain(effect: Data) -> None:
        kit.text(f.number(effect["return_change_pct"], signed=True))
        ends = (
            f.number(effect[f"return_change_{end}_pct"], signed=True) for end in ("low", "high")
        )
        kit.text(parts.span(*ends), "gd-small gd-muted")

    def tail(effect: Data) -> str:
        return f.number(effect["tail_loss_change_pct"], signed=True)

    kit.text(tuning["statement"], tag="p")
    if tuning["tried"]:
        columns = [number_column(t("Mean return"), gain), number_column(t("Tail loss"), tail)]
        kit.table([kit.Column(t("Change"), changes, wrap=True), *columns], tuning["tried"])
        units = t("Changes in percentage points, with a 99% interval.")
        kit.text(units, "gd-small gd-muted")
