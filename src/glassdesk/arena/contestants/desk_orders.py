"""The rule that turns the desk's verdicts into orders."""

from collections.abc import Mapping
from typing import Literal

from glassdesk.arena.contestant import Seat
from glassdesk.arena.contestants.desk_analysis import Call
from glassdesk.trading.market_rules import lot_of
from glassdesk.trading.money import exact

SIZE_IF_NONE_GIVEN = 0.05
_SPENDABLE = 0.99  # of the cash; the rest is for costs
_SMALLEST_TOP_UP = 0.25  # of the target, so that drift alone causes no trade


async def act_on(calls: Mapping[str, Call], seat: Seat, size: float | Literal["verdict"]) -> str:
    """`sell` closes the position and `buy` raises it to its size. Returns what came of each."""
    briefing, cash = seat.briefing, seat.briefing.cash
    lines: dict[str, str] = {symbol: call.action for symbol, call in calls.items()}
    for symbol in sorted(calls, key=lambda symbol: calls[symbol].action != "sell"):
        call, amount = calls[symbol], briefing.positions.get(symbol, 0.0)
        if call.action == "buy":
            stated = SIZE_IF_NONE_GIVEN if call.size is None else call.size
            target = briefing.equity * (stated if size == "verdict" else size)
            amount = _to_buy(symbol, briefing.opens[symbol], amount, target, cash)
        if call.action not in ("buy", "sell") or not amount:
            continue
        answer = await seat.call(call.action, symbol=symbol, amount=amount)
        if answer["ok"]:
            cash = answer["data"]["cash"]
            lines[symbol] += f", {answer['data']['filled_amount']:.10g} filled"
        else:
            lines[symbol] += f", refused ({answer['error']['code']})"
    return "; ".join(f"{symbol}: {line}" for symbol, line in lines.items())


def _to_buy(symbol: str, price: float, held: float, target: float, cash: float) -> float:
    spend = min(target - held * price, cash * _SPENDABLE)
    if spend < target * _SMALLEST_TOP_UP:
        return 0.0
    return float(lot_of(symbol).round_down(exact(round(spend / price, 6))))
