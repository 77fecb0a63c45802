"""What a contestant did, period by period. Contests and outside ledgers both become this."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import Literal


@dataclass(frozen=True)
class Trade:
    symbol: str
    side: Literal["buy", "sell"]
    amount: float
    price: float  # paid or received per share, slippage included
    quoted: float  # the market's price
    fees: float


@dataclass(frozen=True)
class Holding:
    amount: float
    value: float  # at the period's close
    stale: bool = False  # halted or delisted, so valued at its last price


@dataclass(frozen=True)
class Period:
    """One bar of a contest. Trades fill at its open, and the rest is as of its close."""

    label: str  # "2025-10-06", or with an intraday bar's start "2025-10-06 10:00:00"
    day: date
    status: Literal["played", "failed"]  # a model's failure is never recorded as holding
    cash: float
    holdings: dict[str, Holding] = field(default_factory=dict)
    trades: list[Trade] = field(default_factory=list)
    dividends: dict[str, float] = field(default_factory=dict)  # cash received, by symbol
    error: str | None = None

    @property
    def equity(self) -> float:
        return self.cash + sum(holding.value for holding in self.holdings.values())

    def profits_since(self, previous: "Period | None") -> dict[str, float]:
        """By symbol, after costs and with dividends, so they add up to the change in equity."""
        profit: dict[str, float] = defaultdict(float, self.dividends)
        for symbol, holding in self.holdings.items():
            profit[symbol] += holding.value
        for symbol, holding in (previous.holdings if previous else {}).items():
            profit[symbol] -= holding.value
        for trade in self.trades:
            paid = trade.amount * trade.price
            profit[trade.symbol] += (paid if trade.side == "sell" else -paid) - trade.fees
        return profit


@dataclass(frozen=True)
class Play:
    """One contestant's run from the opening cash to the last period."""

    name: str
    initial_cash: float
    periods: list[Period]
    repeat: int = 1
    kind: Literal["model", "desk", "custom", "outside", "strategy", "baseline", "ledger"] = "model"
    training_cutoff: date | None = None
    model_calls: int = 0
    model_cost_usd: float | None = 0.0  # None when the model's price is unknown
