"""A strategy file as a contestant. It runs in the lab's sandbox, once for each symbol."""

import asyncio
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from glassdesk.arena.config import Symbol
from glassdesk.arena.contestant import Seat
from glassdesk.arena.contestants.ordering import order_up_to
from glassdesk.arena.setup import Setup
from glassdesk.core.errors import GlassdeskError, MarketDataError
from glassdesk.core.records import DAILY
from glassdesk.core.symbols import market_of
from glassdesk.lab.strategy import BacktestError, Params, Strategy
from glassdesk.market.view import MarketView
from glassdesk.trading.market_rules import lot_of
from glassdesk.trading.money import exact
from glassdesk.trading.simulator import Costs, affordable

if TYPE_CHECKING:
    from glassdesk.lab.sandbox import Loaded

DAILY_WARM_UP, INTRADAY_WARM_UP = 365, 30  # days


class StrategyOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    file: str = Field(min_length=1, max_length=1000)
    symbols: list[Symbol] | None = Field(None, min_length=1, max_length=2000)
    params: Params = {}
    warm_up_days: int | None = Field(None, ge=0, le=10_000)


@dataclass(frozen=True)
class StrategyContestant:
    """Keeps no state: each turn replays the strategy from one fixed day, so a resume agrees."""

    loaded: "Loaded"
    symbols: list[str] | None
    timeframe: str
    since: date
    costs: Costs

    async def play(self, seat: Seat) -> None:
        briefing = seat.briefing
        symbols = self.symbols or sorted({*briefing.opens, *briefing.positions})
        tradable = [symbol for symbol in symbols if symbol in briefing.opens]
        wishes = await asyncio.to_thread(self._wishes, seat.view, tradable)
        changes = {}
        for symbol, (weight, is_new) in wishes.items():
            held = exact(briefing.positions.get(symbol, 0))
            if is_new or bool(weight) != bool(held):
                value = weight * briefing.equity / len(symbols)
                changes[symbol] = exact(value / briefing.opens[symbol]) - held
        cash = briefing.cash
        for symbol in sorted(changes, key=lambda symbol: changes[symbol] > 0):  # sales first
            cash = await self._order(seat, symbol, changes[symbol], cash)

    def _wishes(self, view: MarketView, symbols: list[str]) -> dict[str, tuple[float, bool]]:
        """Each symbol's target weight, and whether the last close changed it."""
        from glassdesk.lab.bars import read_bars
        from glassdesk.lab.sandbox import Sandbox

        wishes = {}
        with Sandbox() as sandbox:
            sandbox.allow(len(symbols) * 1000)
            for symbol in symbols:
                try:
                    bars = read_bars(view, symbol, self.timeframe, start=self.since)
                    targets = sandbox.run(self.loaded, bars).targets
                except MarketDataError:  # it has no finished bar yet
                    continue
                except BacktestError as error:
                    raise BacktestError(f"On {symbol}: {error.message}", **error.data) from None
                if targets:
                    wishes[symbol] = targets[-1].weight, targets[-1].bar == len(bars) - 1
        return wishes

    async def _order(self, seat: Seat, symbol: str, change: Decimal, cash: float) -> float:
        """Returns the cash afterwards."""
        briefing, lot = seat.briefing, lot_of(symbol)
        price, held = exact(briefing.opens[symbol]), briefing.positions.get(symbol, 0)
        most = affordable(exact(cash), price, self.costs, market_of(symbol), briefing.now.date())
        amount = held if change == -exact(held) else float(lot.round_down(abs(min(change, most))))
        return await order_up_to(seat, "buy" if change > 0 else "sell", symbol, amount, cash)


def strategy_contestant(setup: Setup) -> StrategyContestant:
    from glassdesk.lab.sandbox import Sandbox

    config = setup.config
    try:
        options = StrategyOptions.model_validate(setup.options)
    except ValidationError as error:
        problem, keys = error.errors()[0], ", ".join(StrategyOptions.model_fields)
        key = str(problem["loc"][0])[:60]
        raise setup.wrong(key, f"{problem['msg']}. A strategy takes {keys}.") from None
    if outside := config.symbols and sorted(set(options.symbols or ()) - set(config.symbols)):
        raise setup.wrong("symbols", f"{outside[0]} is not among the contest's symbols.")
    try:
        strategy = Strategy.read(setup.folder / options.file).with_params(options.params)
        with Sandbox() as sandbox:
            loaded = sandbox.load(strategy)
    except GlassdeskError as error:
        raise setup.wrong("file", error.message) from None
    days = options.warm_up_days
    if days is None:
        days = DAILY_WARM_UP if config.bar_size == DAILY else INTRADAY_WARM_UP
    since = date.fromisoformat(config.date_range.init_date[:10]) - timedelta(days)
    return StrategyContestant(loaded, options.symbols, config.bar_size, since, config.trading_costs)
