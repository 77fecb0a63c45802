"""What a simulated trade costs. The paper account, the arena and backtests all fill by this."""

from dataclasses import dataclass
from datetime import date
from decimal import ROUND_CEILING, Decimal
from typing import NamedTuple

from glassdesk.core.markets import CN, HK, Market
from glassdesk.trading.money import ONE, STEP, ZERO, floored, rounded
from glassdesk.trading.orders import Side

_CN_DUTY_HALVED = date(2023, 8, 28)
_HK_DUTY_LOWERED = date(2023, 11, 17)
_HK_FEE_AND_LEVIES = Decimal("0.0000565") + Decimal("0.000027") + Decimal("0.0000015")


@dataclass(frozen=True)
class Costs:
    """The defaults are the paper account's: no costs, and dividends paid."""

    commission: Decimal = ZERO  # a fraction of the value traded
    slippage: Decimal = ZERO  # a fraction of the price, against the trader
    duties: bool = False  # stamp duty and levies, where the market has them
    volume_cap: Decimal | None = None  # a day's trading, as a fraction of trailing daily volume
    dividends: bool = True


STANDARD_COSTS = Costs(Decimal("0.0005"), Decimal("0.0005"), duties=True, volume_cap=Decimal("0.1"))


class Fill(NamedTuple):
    price: Decimal
    fees: Decimal
    cash: Decimal  # the change in the balance, fees included


def simulate(
    side: Side, amount: Decimal, quoted: Decimal, costs: Costs, market: Market, day: date
) -> Fill:
    direction = 1 if side == "buy" else -1
    price = quoted * (ONE + direction * costs.slippage)
    value = amount * price
    fees = value * costs.commission + (_duty(side, value, market, day) if costs.duties else ZERO)
    # Rounding never favours the trader, or many tiny orders would mint money.
    spent = -floored(value) if side == "sell" else _raised(value)
    return Fill(price, rounded(fees), -spent - rounded(fees))


def affordable(cash: Decimal, quoted: Decimal, costs: Costs, market: Market, day: date) -> Decimal:
    """The most shares that `cash` buys, before any lot rule."""
    rate = costs.commission
    if costs.duties and market is HK:
        rate += _hk_stamp_rate(day) + _HK_FEE_AND_LEVIES
        cash -= ONE  # the duty is rounded up to a dollar
    slack = 2 * STEP if rate else ZERO
    return floored(max(cash - slack, ZERO) / (quoted * (ONE + costs.slippage) * (ONE + rate)))


def _raised(value: Decimal) -> Decimal:
    lower = floored(value)
    return lower if lower == value else lower + STEP


def _duty(side: Side, value: Decimal, market: Market, day: date) -> Decimal:
    if market is CN and side == "sell":
        return value * Decimal("0.0005" if day >= _CN_DUTY_HALVED else "0.001")
    if market is HK:
        stamp = (value * _hk_stamp_rate(day)).to_integral_value(ROUND_CEILING)
        return stamp + value * _HK_FEE_AND_LEVIES
    return ZERO


def _hk_stamp_rate(day: date) -> Decimal:
    return Decimal("0.001" if day >= _HK_DUTY_LOWERED else "0.0013")
