"""An account's figures as plain data."""

from collections.abc import Sequence
from typing import overload

from glassdesk.lab.answers import Metrics, Trade
from glassdesk.lab.bars import Bars
from glassdesk.lab.fills import Fill
from glassdesk.market.history import Floats
from glassdesk.trading.performance import measure


@overload
def percent(ratio: float) -> float: ...
@overload
def percent(ratio: None) -> None: ...
def percent(ratio: float | None) -> float | None:
    return None if ratio is None else round(float(ratio) * 100, 4) + 0.0  # never -0.0


def short(value: float | None) -> float | None:
    return None if value is None else round(float(value), 4)


def metrics_of(equity: Floats, benchmark: Floats, periods_a_year: float) -> Metrics:
    found = measure(equity, periods_a_year, benchmark)
    return {
        "final_equity": round(float(equity[-1]), 4),
        "return_pct": percent(found.total_return),
        "annualised_return_pct": percent(found.annualised_return),
        "volatility_pct": percent(found.volatility),
        "sharpe": short(found.sharpe),
        "sortino": short(found.sortino),
        "max_drawdown_pct": percent(found.max_drawdown),
        "alpha_pct": percent(found.alpha),
        "beta": short(found.beta),
    }


def trades_of(fills: Sequence[Fill], bars: Bars) -> list[Trade]:
    return [
        {
            "date": label,
            "bar": fill.bar,
            "side": fill.side,
            "amount": float(fill.amount),
            "price": float(f"{fill.price:.10g}"),
            "fees": round(float(fill.fees), 4),
            "cash": round(float(fill.cash), 4),
            "position": float(fill.position),
            "profit": None if fill.profit is None else round(float(fill.profit), 4),
        }
        for fill, label in zip(fills, bars.labels([fill.bar for fill in fills]), strict=True)
    ]
