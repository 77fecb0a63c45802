"""The terms that a contest trades under, as the desk's policy and in words."""

from decimal import Decimal

from glassdesk.arena.config import Config
from glassdesk.core.markets import CN, HK
from glassdesk.core.records import DAILY
from glassdesk.trading.policy import PROFILES, Policy

_CN_RULES = (
    "A-shares trade in lots of 100 (on the STAR market, from 200 shares in steps of 1). Shares "
    "bought today can be sold from the next session, and nothing fills at a daily price limit."
)


def policy_of(config: Config, *, guarded: bool) -> Policy:
    """A baseline is never guarded: it puts everything into one order."""
    return Policy(
        limits=PROFILES.get(config.guard) if guarded else None,
        costs=config.trading_costs,
        calls_a_minute=None,
        obeys_halt=False,
        exits_at_stale_prices=False,
    )


def costs_in_words(config: Config) -> str:
    costs = config.trading_costs
    parts = [
        f"commission {_percent(costs.commission)}" if costs.commission else "no commission",
        f"slippage {_percent(costs.slippage)}" if costs.slippage else "no slippage",
    ]
    if costs.duties and config.exchange in (CN, HK):
        parts.append("stamp duty")
    if costs.volume_cap:
        parts.append(
            f"a day's trades at most {_percent(costs.volume_cap)} of 20-day average volume"
        )
    parts.append("splits applied, dividends " + ("paid" if costs.dividends else "not paid"))
    return ", ".join(parts)


def rules_in_words(config: Config) -> str:
    bar = "trading day" if config.bar_size == DAILY else f"{config.bar_size} bar"
    lots = {CN: _CN_RULES, HK: "Shares trade whole."}
    sentences = [
        f"There is one turn at the open of each {bar}, and orders fill at that open.",
        "There is no shorting and no margin.",
        lots.get(config.exchange, "Fractional amounts are allowed."),
        f"Costs: {costs_in_words(config)}.",
    ]
    if limits := PROFILES.get(config.guard):
        sentences.append(
            f"A purchase may be at most {_percent(limits.order_size)} of equity and a position "
            f"{_percent(limits.position_size)}. Buying stops after a loss of "
            f"{_percent(limits.daily_loss)} in a day or {_percent(limits.drawdown)} from the peak, "
            f"and in a symbol that has just fallen {_percent(limits.falling_knife)}."
        )
    return " ".join(sentences)


def _percent(fraction: Decimal) -> str:
    return f"{float(fraction) * 100:g}%"
