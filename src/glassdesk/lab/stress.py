"""How a strategy does across many invented markets."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glassdesk.lab import answers, files
from glassdesk.lab.answers import Effect, Regime, Spread, StressAnswer, Summary, Tuning
from glassdesk.lab.fills import Account
from glassdesk.lab.report import percent, short, trades_of
from glassdesk.lab.sandbox import TIME_LIMIT, Sandbox
from glassdesk.lab.scenarios import play, tail_loss
from glassdesk.lab.strategy import Strategy
from glassdesk.lab.stress_config import StressConfig
from glassdesk.lab.synthetic import REGIMES, Scenario, periods_a_year, scenario, seeds_of
from glassdesk.lab.tuning import tune, untried
from glassdesk.market.history import Floats
from glassdesk.trading.performance import measure

BRIEF_SEEDS = 200
_BATCH = 100  # scenarios held at once


@dataclass(frozen=True)
class StressTest:
    strategy: Strategy
    config: StressConfig
    scenarios: list[answers.Scenario]
    equity: Floats  # a row for each scenario
    summary: Summary
    tuning: Tuning
    worst_market: Scenario
    worst_account: Account

    @property
    def recommendations(self) -> list[Effect]:
        """Alternatives, each measured as it stands. The best comes first."""
        return [effect for effect in self.tuning["tried"] if effect["helped"]]

    @property
    def improved(self) -> Strategy | None:
        best = self.recommendations[:1]
        return self.strategy.with_params(best[0]["changes"]) if best else None

    def answer(self, outputs: Path | None = None, *, brief: bool = False) -> StressAnswer:
        """Writes the artifacts into `outputs`. `brief` fits a model."""
        seeds = [row["seed"] for row in self.scenarios]
        notes = [
            "These markets are invented. They show how the strategy breaks, not what it earns."
        ]
        if brief and len(seeds) > BRIEF_SEEDS:
            seeds = seeds[:BRIEF_SEEDS]
            notes.append(f"The first {BRIEF_SEEDS} seeds are listed. scenarios_csv has them all.")
        if self.config.write_strategy and not self.recommendations:
            notes.append("No strategy was written, as there is no recommendation to apply.")
        return {
            "summary": self.summary,
            "seeds": {"master_seed": self.config.master_seed, "scenario_seeds": seeds},
            "artifacts": self._save(outputs) if outputs else {},
            "recommendations": self.recommendations,
            "tuning": self.tuning,
            "params": self.strategy.params,
            "config": self.config.model_dump(),
            "notes": notes,
        }

    def _save(self, folder: Path) -> dict[str, str]:
        bars, account = self.worst_market.bars, self.worst_account
        regimes = [REGIMES[kind] for kind in self.worst_market.regimes.tolist()]
        columns = (bars.close.round(8).tolist(), account.equity.round(4).tolist())
        curve = zip(range(len(bars)), regimes, *columns, strict=True)
        rows = (row.values() for row in self.scenarios)
        saved = {
            "scenarios_csv": files.save_csv(folder, "stress-scenarios", self.scenarios[0], rows),
            "worst_equity_csv": files.save_csv(
                folder, "stress-worst-equity", ("bar", "regime", "close", "equity"), curve
            ),
            "worst_trades_json": files.save_json(
                folder, "stress-worst-trades", trades_of(account.fills, bars)
            ),
        }

        def draw() -> bytes:
            from glassdesk.lab.charts import fan_chart

            return fan_chart(self.equity, account.equity, self.summary["worst"]["seed"])

        shows = "".join(Path(path).name for path in saved.values()).encode()
        saved["fan_chart"] = files.save_chart(folder, "stress-fan", shows, draw)
        if self.config.write_strategy and (improved := self.improved):
            saved["strategy"] = files.save_text(folder, "strategy-tuned.py", improved.source)
        return saved


def stress_test(
    strategy: Strategy | str, config: StressConfig | None = None, *, time_limit: float = TIME_LIMIT
) -> StressTest:
    """`strategy` may be source text. Equal strategies and configs give equal results."""
    config = config or StressConfig()
    config.check_size()
    strategy = Strategy(strategy) if isinstance(strategy, str) else strategy
    alone = config.scenario_seed
    seeds = seeds_of(config.master_seed, config.scenarios) if alone is None else [alone]
    tally = _Tally(len(seeds), config)
    with Sandbox(time_limit) as sandbox:
        loaded = sandbox.load(strategy)
        sandbox.allow(len(seeds) * config.length)
        for first in range(0, len(seeds), _BATCH):
            markets = [scenario(seed, config) for seed in seeds[first : first + _BATCH]]
            for market, account in zip(
                markets, play(sandbox, loaded, markets, config), strict=True
            ):
                tally.add(market, account)
        if alone is not None:
            tuning = untried("A replay of one scenario makes no recommendation.")
        elif config.recommend:
            tuning = tune(sandbox, loaded, config, seeds, tally.returns())
        else:
            tuning = untried("Recommendations were not asked for.")
    return StressTest(
        strategy, config, tally.rows, tally.equity, tally.summary(), tuning, *tally.worst[1:]
    )


class _Tally:
    worst: tuple[answers.Scenario, Scenario, Account]

    def __init__(self, count: int, config: StressConfig) -> None:
        self.rows: list[answers.Scenario] = []
        self.equity = np.empty((count, config.length))
        self._periods_a_year = periods_a_year(config)
        self._by_regime = np.zeros((4, len(REGIMES)))

    def add(self, market: Scenario, account: Account) -> None:
        equity, close = account.equity, market.bars.close
        found = measure(equity, self._periods_a_year)
        row: answers.Scenario = {
            "seed": market.seed,
            "return_pct": percent(found.total_return or 0.0),
            "max_drawdown_pct": percent(found.max_drawdown or 0.0),
            "sharpe": short(found.sharpe),
            "final_equity": round(float(equity[-1]), 4),
            "trades": len(account.fills),
            "market_return_pct": percent(close[-1] / close[0] - 1),
            "crashes": market.crashes,
            "blow_offs": market.blow_offs,
        }
        if not self.rows or row["return_pct"] < self.worst[0]["return_pct"]:
            self.worst = row, market, account
        self.equity[len(self.rows)] = equity
        self.rows.append(row)
        growth = (np.log(curve[1:] / curve[:-1]) for curve in (equity, close))
        for total, each in zip(
            self._by_regime, (None, account.shares[1:] > 0, *growth), strict=True
        ):
            total += np.bincount(market.regimes[1:], each, len(REGIMES))

    def returns(self) -> Floats:
        return self.equity[:, -1] / self.equity[:, 0] - 1

    def summary(self) -> Summary:
        rows, returns = self.rows, self.returns()
        return {
            "scenarios": len(rows),
            "length": self.equity.shape[1],
            "return_pct": _spread([row["return_pct"] for row in rows]),
            "max_drawdown_pct": _spread([row["max_drawdown_pct"] for row in rows]),
            "market_return_pct": _spread([row["market_return_pct"] for row in rows]),
            "tail_loss_pct": percent(tail_loss(returns)),
            "loss_probability": round(float(np.mean(returns < 0)), 4),
            "mean_trades": round(sum(row["trades"] for row in rows) / len(rows), 2),
            "by_regime": {
                name: _regime(*totals)
                for name, totals in zip(REGIMES, self._by_regime.T.tolist(), strict=True)
                if totals[0]
            },
            "worst": self.worst[0],
        }


def _regime(bars: float, held: float, own: float, market: float) -> Regime:
    return {
        "bars": int(bars),
        "exposure": round(held / bars, 4),
        "return_per_100_bars_pct": percent(np.expm1(100 * own / bars)),
        "market_per_100_bars_pct": percent(np.expm1(100 * market / bars)),
    }


def _spread(values: list[float]) -> Spread:
    low, p5, p25, p50, p75, p95, high = np.percentile(values, [0, 5, 25, 50, 75, 95, 100]).round(4)
    return {
        "mean": round(float(np.mean(values)), 4),
        "min": float(low),
        "p5": float(p5),
        "p25": float(p25),
        "p50": float(p50),
        "p75": float(p75),
        "p95": float(p95),
        "max": float(high),
    }
