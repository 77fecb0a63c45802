"""Yardsticks. They trade through the same desk and pay the same costs as the contestants."""

from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.arena.contestant import Briefing, Seat
from glassdesk.arena.contestants.ordering import order_up_to
from glassdesk.arena.tape import Tape
from glassdesk.trading.market_rules import lot_of
from glassdesk.trading.money import exact
from glassdesk.trading.simulator import Costs, affordable

LOOK_BACK, SHORTEST_LOOK_BACK = 20, 5  # sessions
MOMENTUM_SHARE, MOMENTUM_MOST = 0.2, 10  # of the universe, and in symbols


class Cash:
    async def play(self, seat: Seat) -> None:
        return None


@dataclass(frozen=True)
class Hold:
    """Equal amounts at the first open, never rebalanced. Without `symbols`, of the universe."""

    tape: Tape
    costs: Costs
    symbols: Sequence[str] = ()

    async def play(self, seat: Seat) -> None:
        briefing = seat.briefing
        if not briefing.positions:
            wanted = [s for s in self.symbols or briefing.opens if s in briefing.opens]
            await _spread(seat, wanted, briefing.cash, self.tape, self.costs)


@dataclass(frozen=True)
class Momentum:
    """The best performers of the last 20 sessions, chosen anew each week."""

    tape: Tape
    costs: Costs

    async def play(self, seat: Seat) -> str | None:
        briefing = seat.briefing
        week = f"Chosen in week {briefing.now:%G-W%V}."
        leaders = [] if briefing.notes and briefing.notes[-1][1] == week else self._leaders()
        if not leaders:
            return None
        cash = briefing.cash
        for symbol, amount in briefing.positions.items():
            if symbol not in leaders:
                answer = await seat.call("sell", symbol=symbol, amount=amount)
                cash = answer["data"]["cash"] if answer["ok"] else cash
        joining = [symbol for symbol in leaders if symbol not in briefing.positions]
        await _spread(seat, joining, cash, self.tape, self.costs)
        return week

    def _leaders(self) -> list[str]:
        gains = {}
        for symbol in self.tape.tradable:
            days = self.tape.earlier_days(symbol)[-LOOK_BACK - 1 :]
            if len(days) > SHORTEST_LOOK_BACK:
                gains[symbol] = days[-1].close / days[0].close
        count = min(max(round(len(gains) * MOMENTUM_SHARE), 1), MOMENTUM_MOST)
        return sorted(gains, key=lambda symbol: (-gains[symbol], symbol))[:count]


async def _spread(seat: Seat, symbols: list[str], cash: float, tape: Tape, costs: Costs) -> None:
    """The dearest lots go first, so that the cash which they cannot use goes to the others."""
    briefing = seat.briefing
    queue = sorted(symbols, key=lambda symbol: (-_lot_price(briefing, symbol), symbol))
    for index, symbol in enumerate(queue):
        share, price = exact(cash / (len(queue) - index)), exact(briefing.opens[symbol])
        most = affordable(share, price, costs, tape.market, tape.opening.day)
        amount = float(lot_of(symbol).round_down(most))
        cash = await order_up_to(seat, "buy", symbol, amount, cash)


def _lot_price(briefing: Briefing, symbol: str) -> float:
    return float(lot_of(symbol).least) * briefing.opens[symbol]
