"""An account's cash and positions. No I/O: every change also yields a ledger entry."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from glassdesk.trading.money import ONE, STEP, ZERO, floored, rounded
from glassdesk.trading.orders import Side
from glassdesk.trading.simulator import Fill

# How long after its day a split or dividend may arrive and still count, in a traded position.
LATE_ACTIONS = timedelta(days=30)


class Entry(NamedTuple):
    kind: str
    day: date
    symbol: str | None
    shares: Decimal
    currency: str
    cash: Decimal
    order_id: str | None = None


@dataclass
class Position:
    currency: str
    amount: Decimal
    cost: Decimal  # of the shares still held, fees included
    last_price: Decimal  # values the position if its prices vanish
    opened_on: date
    opened_at: Decimal
    settles_after: date  # splits and dividends up to this day no longer count
    settled: set[tuple[date, str]] = field(default_factory=set)  # those since that were applied
    changes: dict[date, Decimal] = field(default_factory=dict)  # in shares, since that day
    bought_on: date | None = None
    bought_that_day: Decimal = ZERO

    def held_before(self, day: date) -> Decimal:
        since = sum(change for when, change in self.changes.items() if when >= day)
        return max(self.amount - since, ZERO)

    def change(self, day: date, shares: Decimal) -> None:
        self.amount += shares
        self.changes[day] = self.changes.get(day, ZERO) + shares

    def forget_up_to(self, day: date) -> None:
        self.settles_after = day = max(self.settles_after, day)
        self.changes = {when: change for when, change in self.changes.items() if when >= day}
        self.settled = {action for action in self.settled if action[0] > day}


@dataclass
class Book:
    """Performance is the value of a unit, as in a fund: a deposit buys units, so it is no gain."""

    currency: str = "USD"
    balances: dict[str, Decimal] = field(default_factory=dict)
    positions: dict[str, Position] = field(default_factory=dict)
    realised: dict[str, Decimal] = field(default_factory=dict)  # by currency, as is the next
    dividends: dict[str, Decimal] = field(default_factory=dict)
    rates: dict[str, Decimal] = field(default_factory=dict)  # the last known, into `currency`
    deposited: Decimal = ZERO
    units: Decimal = ZERO
    peak_unit_value: Decimal = ONE
    day: date | None = None  # the trading day that the book has been brought up to
    day_start_unit_value: Decimal = ONE
    traded_today: dict[str, Decimal] = field(default_factory=dict)  # shares, by symbol
    knows_prices_of: datetime | None = None  # an earlier clock must not see this book

    def cash(self, currency: str) -> Decimal:
        return self.balances.get(currency, ZERO)

    def held(self, symbol: str) -> Decimal:
        return self.positions[symbol].amount if symbol in self.positions else ZERO

    def unit_value(self, equity: Decimal) -> Decimal:
        return equity / self.units if self.units else ONE

    def deposit(
        self, currency: str, amount: Decimal, worth: Decimal, equity: Decimal, day: date
    ) -> Entry:
        """`worth` and `equity` (before the deposit) are in the account's currency."""
        if equity <= 0:  # nothing is left to measure from
            self.units, self.peak_unit_value, self.day_start_unit_value = ZERO, ONE, ONE
        self.units += worth / self.unit_value(equity)
        self.deposited += worth
        _add(self.balances, currency, amount)
        return Entry("deposit", day, None, ZERO, currency, amount)

    def trade(
        self, symbol: str, currency: str, side: Side, amount: Decimal, fill: Fill, day: date
    ) -> Entry:
        position = self.positions.setdefault(
            symbol, Position(currency, ZERO, ZERO, fill.price, day, fill.price, day)
        )
        if side == "buy":
            position.change(day, amount)
            position.cost -= fill.cash
            earlier = position.bought_that_day if position.bought_on == day else ZERO
            position.bought_on, position.bought_that_day = day, earlier + amount
        else:
            cost_of_sold = rounded(position.cost * amount / position.amount)
            position.change(day, -amount)
            position.cost -= cost_of_sold
            _add(self.realised, currency, fill.cash - cost_of_sold)
        position.forget_up_to(day - LATE_ACTIONS)
        if not position.amount:
            del self.positions[symbol]
        _add(self.balances, currency, fill.cash)
        _add(self.traded_today, symbol, amount)
        return Entry(side, day, symbol, amount if side == "buy" else -amount, currency, fill.cash)

    def split(self, symbol: str, ratio: Decimal, day: date) -> Entry:
        position = self.positions[symbol]
        change = max(rounded(position.held_before(day) * (ratio - ONE)), STEP - position.amount)
        position.change(day - timedelta(days=1), change)  # before that day's dividend and trades
        position.last_price /= ratio
        return Entry("split", day, symbol, change, position.currency, ZERO)

    def pay_dividend(self, symbol: str, per_share: Decimal, day: date) -> Entry:
        position = self.positions[symbol]
        paid = floored(position.held_before(day) * per_share)
        _add(self.balances, position.currency, paid)
        _add(self.dividends, position.currency, paid)
        return Entry("dividend", day, symbol, ZERO, position.currency, paid)


def _add(totals: dict[str, Decimal], key: str, change: Decimal) -> None:
    totals[key] = totals.get(key, ZERO) + change
