"""Turns target weights into trades and an equity curve, by the paper simulator's rules."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glassdesk.core.markets import CN
from glassdesk.lab.bars import Bars
from glassdesk.lab.sandbox import Target
from glassdesk.market.history import Floats, day_from_number
from glassdesk.trading.market_rules import lot_of, price_limit_of
from glassdesk.trading.money import ONE, STEP, ZERO, exact, floored, rounded
from glassdesk.trading.orders import Side
from glassdesk.trading.prices import TRAILING_DAYS
from glassdesk.trading.simulator import Costs, affordable, simulate

_HALF_A_TICK = Decimal("0.005")  # a price limit is rounded to the fen


class Fill(NamedTuple):
    bar: int
    side: Side
    amount: Decimal
    price: Decimal
    fees: Decimal
    cash: Decimal  # afterwards
    position: Decimal
    profit: Decimal | None  # of the round trip that this ends, with its fees and dividends


@dataclass(frozen=True)
class Account:
    fills: list[Fill]
    equity: Floats  # at each bar's close
    shares: Floats
    dividends: float
    held_back: int  # bars on which a rule of the market stopped or cut an order


def trade(bars: Bars, targets: Sequence[Target], capital: float, costs: Costs) -> Account:
    """An order that cannot fill in full at the next open stands until the target changes."""
    book = _Book(bars, exact(capital), costs)
    ends = [*(target.bar for target in targets[1:]), len(bars) - 1]
    for (decided, weight), last in zip(targets, ends, strict=False):
        for bar in range(decided + 1, last + 1):
            book.settle(bar)
            if book.move_to(weight, bar):
                break
            book.held_back += 1
    book.settle(len(bars) - 1)
    starts, cash, shares = np.array(book.states).T
    lengths = np.diff(starts, append=len(bars)).astype(np.int64)
    held = shares.repeat(lengths)
    equity = cash.repeat(lengths) + held * bars.close
    return Account(book.fills, equity, held, float(book.dividends), book.held_back)


def wanted_change(
    weight: float, cash: Decimal, shares: Decimal, price: Decimal, most: Decimal
) -> Decimal:
    """Shares to buy, or if negative to sell. `most` is what the cash can pay for."""
    if weight in (0, 1):
        return most if weight else -shares
    return min(exact(weight) * (cash / price + shares) - shares, most)


class _Book:
    def __init__(self, bars: Bars, cash: Decimal, costs: Costs) -> None:
        self.fills: list[Fill] = []
        self.states = [(0, float(cash), 0.0)]  # from this bar on: cash and shares
        self.dividends = ZERO
        self.held_back = 0
        self._bars, self._costs = bars, costs
        self._lot = lot_of(bars.symbol or "SPY")
        self._actions = deque(bars.actions)
        self._cash = self._cash_when_flat = cash
        self._shares = ZERO
        self._day = date.min
        self._traded_today = self._bought_today = ZERO

    def settle(self, bar: int) -> None:
        while self._actions and self._actions[0].bar <= bar:
            action = self._actions.popleft()
            if action.kind == "split":
                self._shares = rounded(self._shares * exact(action.value))
            elif self._costs.dividends:
                paid = floored(self._shares * exact(action.value))
                self._cash += paid
                self.dividends += paid
            self._record(action.bar)

    def move_to(self, weight: float, bar: int) -> bool:
        """Whether the order is done with."""
        quoted = float(self._bars.open[bar])
        if not quoted > 0:
            return False
        price, day = exact(quoted), day_from_number(self._bars.days[bar])
        if day != self._day:
            self._day, self._traded_today, self._bought_today = day, ZERO, ZERO
        market = self._bars.market
        most = affordable(self._cash, price, self._costs, market, day) if weight else ZERO
        change = wanted_change(weight, self._cash, self._shares, price, most)
        side: Side = "buy" if change > 0 else "sell"
        wanted = self._lot.round_down(abs(change)) if weight else self._shares
        if wanted * price < 100 * STEP and weight:  # what rounding left over
            return True
        room = self._room(side, price, bar)
        amount = wanted if room is None or wanted <= room else self._lot.round_down(room)
        if amount:
            self._fill(side, amount, price, bar)
        return amount == wanted

    def _fill(self, side: Side, amount: Decimal, price: Decimal, bar: int) -> None:
        fill = simulate(side, amount, price, self._costs, self._bars.market, self._day)
        self._cash += fill.cash
        self._shares += amount if side == "buy" else -amount
        self._traded_today += amount
        self._bought_today += amount if side == "buy" else ZERO
        profit = None
        if not self._shares:
            profit, self._cash_when_flat = self._cash - self._cash_when_flat, self._cash
        self.fills.append(
            Fill(bar, side, amount, fill.price, fill.fees, self._cash, self._shares, profit)
        )
        self._record(bar)

    def _record(self, bar: int) -> None:
        self.states.append((bar, float(self._cash), float(self._shares)))

    def _room(self, side: Side, price: Decimal, bar: int) -> Decimal | None:
        """The most that the market's rules let through, if they limit it."""
        limits = []
        if self._costs.volume_cap is not None and (volume := self._usual_volume[bar]) > 0:
            limits.append(max(self._costs.volume_cap * exact(volume) - self._traded_today, ZERO))
        if self._bars.market is CN:
            if self._at_price_limit(side, price, bar):
                return ZERO
            if side == "sell":
                limits.append(self._shares - self._bought_today)
        return min(limits, default=None)

    def _at_price_limit(self, side: Side, price: Decimal, bar: int) -> bool:
        bars = self._bars
        before = int(np.searchsorted(bars.days, bars.days[bar])) - 1
        if before < 0:
            return False
        splits = bars.shares_per_first[bar] / bars.shares_per_first[before]
        direction = 1 if side == "buy" else -1
        band = price_limit_of(bars.symbol, bars.name, self._day)
        edge = exact(bars.close[before] / splits) * (ONE + direction * band)
        return (price - edge) * direction > -_HALF_A_TICK

    @cached_property
    def _usual_volume(self) -> Floats:
        """For each bar, the mean daily volume of the sessions before its own, or 0."""
        bars = self._bars
        volume = bars.seen("volume")
        day_of_bar = np.cumsum(np.diff(bars.days, prepend=bars.days[0]) > 0)
        totals = np.bincount(day_of_bar, np.nan_to_num(volume))
        known = np.bincount(day_of_bar, np.isfinite(volume)) > 0
        window = np.r_[0.0, np.ones(TRAILING_DAYS)]
        means = np.convolve(totals, window) / np.maximum(np.convolve(known, window), 1)
        return np.asarray(means[day_of_bar] * bars.shares_per_first)
