"""How a strategy would have done on one symbol."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.symbols import currency_of
from glassdesk.lab import files
from glassdesk.lab.answers import BacktestAnswer, Metrics, Point, Sweep, Trade
from glassdesk.lab.bars import Bars
from glassdesk.lab.fills import Account, trade
from glassdesk.lab.report import metrics_of, percent, short, trades_of
from glassdesk.lab.sandbox import TIME_LIMIT, Sandbox, Signals, Target
from glassdesk.lab.strategy import Strategy
from glassdesk.lab.sweep import DEFAULT_FOLDS, Grid, run_sweep, variants
from glassdesk.trading.simulator import STANDARD_COSTS, Costs

CAPITAL, MOST_CAPITAL = 10_000.0, 1e11
BRIEF_TRADES, BRIEF_POINTS, BRIEF_TRIALS = 30, 25, 5


@dataclass(frozen=True)
class Backtest:
    """Both accounts are measured from the strategy's first call."""

    strategy: Strategy
    bars: Bars
    capital: float
    signals: Signals
    account: Account
    held: Account  # buy-and-hold, bought at the first open at which the strategy could trade
    metrics: Metrics
    buy_and_hold: Metrics
    sweep: Sweep | None

    @property
    def trades(self) -> list[Trade]:
        return trades_of(self.account.fills, self.bars)

    def answer(self, outputs: Path | None = None, *, brief: bool = False) -> BacktestAnswer:
        """Writes the trades, the curve and a chart into `outputs`. `brief` fits a model."""
        bars, fills, trades = self.bars, self.account.fills, self.trades
        profits = [fill.profit for fill in fills if fill.profit is not None]
        final = float(self.account.equity[-1])
        start, end = bars.labels([0, -1])
        answer: BacktestAnswer = {
            "symbol": bars.symbol,
            "timeframe": bars.timeframe,
            "currency": currency_of(bars.symbol) or None,
            "source": bars.source,
            "start": start,
            "end": end,
            "bars": len(bars),
            "params": self.strategy.params,
            "initial_capital": self.capital,
            "final_equity": round(final, 4),
            "pnl": round(final - self.capital, 4),
            "pnl_percent": percent(final / self.capital - 1),
            "total_trades": len(fills),
            "round_trips": len(profits),
            "win_rate": short(sum(p > 0 for p in profits) / len(profits)) if profits else None,
            "exposure": round(float(np.mean(self.account.shares[self.signals.first + 1 :] > 0)), 4),
            "fees": round(float(sum(fill.fees for fill in fills)), 4),
            "dividends": round(self.account.dividends, 4),
            "metrics": self.metrics,
            "buy_and_hold": self.buy_and_hold,
            "trades_log": trades[-BRIEF_TRADES:] if brief else trades,
            "equity_curve": self._curve(BRIEF_POINTS if brief else len(bars)),
            "notes": self._notes(brief),
            "artifacts": self._save(outputs, trades) if outputs else {},
        }
        if self.signals.printed:
            answer["printed"] = self.signals.printed
        if self.sweep:
            answer["sweep"] = self.sweep.copy()
            answer["sweep"]["in_sample"] = self.sweep["in_sample"][
                : BRIEF_TRIALS if brief else None
            ]
        return answer

    def _curve(self, points: int) -> list[Point]:
        chosen = np.unique(np.linspace(0, len(self.bars) - 1, points).round().astype(int))
        equity, held = (a.equity[chosen].round(4).tolist() for a in (self.account, self.held))
        rows = zip(self.bars.labels(chosen.tolist()), equity, held, strict=True)
        return [{"date": day, "equity": own, "buy_and_hold": other} for day, own, other in rows]

    def _notes(self, brief: bool) -> list[str]:
        notes, targets, fills = list(self.bars.notes), self.signals.targets, self.account.fills
        if self.account.held_back:
            notes.append(
                f"On {self.account.held_back} bars an order waited or was cut, by the volume cap, "
                "a price limit, T+1 or a missing open."
            )
        if not fills and any(target.bar < len(self.bars) - 1 for target in targets):
            notes.append("No order filled. The capital may be too small for one lot.")
        if self.account.shares[-1]:
            notes.append("The last position is still open, and is valued at the last close.")
        if targets and targets[-1].bar == len(self.bars) - 1:
            notes.append(f"The last bar's signal (weight {targets[-1].weight:g}) has not filled.")
        if brief:
            cut = f" and the log has the last {BRIEF_TRADES} trades" * (len(fills) > BRIEF_TRADES)
            notes.append(f"The curve is sampled{cut}. The artifacts hold everything.")
        return notes

    def _save(self, folder: Path, trades: list[Trade]) -> dict[str, str]:
        bars = self.bars
        name = "backtest-" + re.sub(r"[^\w.-]", "_", bars.symbol, flags=re.A)
        curves = [account.equity.round(4).tolist() for account in (self.account, self.held)]
        rows = zip(bars.labels(), bars.close.tolist(), *curves, strict=True)
        header = ("date", "close", "equity", "buy_and_hold")
        saved = {
            "equity_csv": files.save_csv(folder, f"{name}-equity", header, rows),
            "trades_json": files.save_json(folder, f"{name}-trades", trades),
        }
        if self.sweep:
            trials = self.sweep["in_sample"]
            saved["sweep_json"] = files.save_json(folder, f"{name}-in-sample", trials)

        def draw() -> bytes:
            from glassdesk.lab.charts import backtest_chart

            return backtest_chart(bars, self.account, self.held)

        shows = (Path(saved["equity_csv"]).name + Path(saved["trades_json"]).name).encode()
        return saved | {"chart": files.save_chart(folder, name, shows, draw)}


def backtest(
    strategy: Strategy | str,
    bars: Bars,
    *,
    capital: float = CAPITAL,
    costs: Costs = STANDARD_COSTS,
    sweep: Grid | None = None,
    folds: int = DEFAULT_FOLDS,
    time_limit: float = TIME_LIMIT,
) -> Backtest:
    """`strategy` may be source text. The result is that of its own PARAMS, also with a `sweep`."""
    strategy = Strategy(strategy) if isinstance(strategy, str) else strategy
    if not 1 <= capital <= MOST_CAPITAL:
        raise InvalidRequest(f"The capital must be from 1 to {MOST_CAPITAL:,.0f}.")
    if np.isnan(bars.open).all():
        raise MarketDataError(f"{bars.symbol} has no opens to fill at. Import prices with opens.")
    trials = variants(strategy, sweep, folds, len(bars)) if sweep else None
    with Sandbox(time_limit) as sandbox:
        signals = sandbox.run(sandbox.load(strategy), bars)
        if signals.first >= len(bars) - 1:
            raise MarketDataError(
                f"These {len(bars)} bars are too few for the strategy's indicators, or lack a "
                "column that they read. Ask for more bars, or use shorter periods."
            )
        swept = trials and run_sweep(sandbox, trials, signals, bars, capital, costs, folds)
    account = trade(bars, signals.targets, capital, costs)
    held = trade(bars, [Target(signals.first, 1.0)], capital, costs)
    own, other = (
        metrics_of(each.equity[signals.first :], held.equity[signals.first :], bars.periods_a_year)
        for each in (account, held)
    )
    return Backtest(strategy, bars, capital, signals, account, held, own, other, swept or None)
