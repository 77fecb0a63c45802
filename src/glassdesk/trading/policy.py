"""The limits and switches that an account trades under. Settings set them; no tool can."""

from dataclasses import dataclass, field
from decimal import Decimal

from glassdesk.trading.simulator import Costs


@dataclass(frozen=True)
class Limits:
    """Fractions of equity, unless the name says otherwise."""

    order_size: Decimal = Decimal("0.05")
    position_size: Decimal = Decimal("0.20")
    daily_loss: Decimal = Decimal("0.05")
    drawdown: Decimal = Decimal("0.10")
    falling_knife: Decimal = Decimal("0.15")  # a fall in the price
    least_sentiment: Decimal = Decimal("-0.5")
    orders_a_day: int = 100


def _profile(*fractions: str, orders_a_day: int) -> Limits:
    order_size, position_size, daily_loss, drawdown, knife, sentiment = map(Decimal, fractions)
    return Limits(order_size, position_size, daily_loss, drawdown, knife, sentiment, orders_a_day)


WAIVABLE_RULES = ("daily_loss", "drawdown", "falling_knife")
PROFILES = {
    "default": Limits(),
    "conservative": _profile("0.02", "0.10", "0.02", "0.05", "0.10", "-0.3", orders_a_day=20),
    "aggressive": _profile("0.10", "0.35", "0.10", "0.20", "0.25", "-0.8", orders_a_day=300),
}


@dataclass(frozen=True)
class Policy:
    limits: Limits | None = field(default_factory=Limits)  # None leaves solvency and market rules
    costs: Costs = field(default_factory=Costs)
    calls_a_minute: int | None = 120
    max_price_age_seconds: int = 20 * 60  # while the market is open; free feeds lag 15 minutes
    approve_each: bool = False
    approval_seconds: float = 120
    halted_by_setting: bool = False
    obeys_halt: bool = True  # a contest on history is no trading, and goes on
    exits_at_stale_prices: bool = True
    live: bool = False
    live_enabled: bool = False
    max_order_amount: Decimal | None = None
    allowed_symbols: frozenset[str] | None = None
    allowed_brokerages: frozenset[str] | None = None
    waived_rules: frozenset[str] = frozenset()  # live only

    @property
    def mode(self) -> str:
        return "live" if self.live else "paper"
