"""Replays a ledger against prices. Its positions are taken as written, and its faults flagged."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Literal

from glassdesk.arena.ledgers.fills import CENT, as_trade, cost_rates, matching_trade, mismatch
from glassdesk.arena.ledgers.prices import Prices
from glassdesk.arena.ledgers.reading import Entry, Ledger, Order
from glassdesk.arena.record import Holding, Period, Play, Trade
from glassdesk.arena.scoring.board import day_of
from glassdesk.core.errors import InvalidRequest

UNEXPLAINED = "unexplained"  # stands among the positions, for cash that came from none of them
_AMOUNT_ROUNDING = 5.1e-5  # ledgers keep coins to four decimals


def check_lines(ledger: Ledger) -> None:
    """The faults that show without prices."""
    first_use: dict[str, int] = {}
    previous = ledger.entries[0]
    for entry in ledger.entries:
        if entry.id is not None and first_use.setdefault(entry.id, entry.line) != entry.line:
            used = first_use[entry.id]
            ledger.flag(entry, "repeated_id", f"Repeated id {entry.id}, first used on line {used}.")
        if entry.label < previous.label:
            ledger.flag(entry, "out_of_order", f"It is dated before line {previous.line}.")
        if (order := entry.order) and order.amount <= 0:
            size = "negative" if order.amount else "zero"
            ledger.flag(entry, f"{size}_amount", f"A {size} amount: {_described(order)}.")
        if overdrawn := _overdrawn(entry) - _overdrawn(previous):
            ledger.flag(entry, "negative_balance", f"{', '.join(sorted(overdrawn))} is below zero.")
        previous = entry


def replay(ledger: Ledger, prices: Prices, labels: Sequence[str]) -> Play:
    """A line dated between two periods counts in the later one."""
    waiting = deque(sorted(ledger.entries, key=lambda entry: prices.period_of(entry.label)))
    account = _Account(ledger, prices)
    initial = account.open(waiting, labels[0])
    periods = []
    for label in labels:
        entries = []
        while waiting and prices.period_of(waiting[0].label) <= label:
            entries.append(waiting.popleft())
        periods.append(account.play(label, entries))
    return Play(ledger.name, initial, periods, kind="ledger", model_cost_usd=None)


class _Account:
    def __init__(self, ledger: Ledger, prices: Prices) -> None:
        self._ledger, self._prices = ledger, prices
        self._cost_rates = cost_rates(ledger, prices)
        self._cash = 0.0
        self._shares: dict[str, float] = {}
        self._label = ""
        self._past: deque[Entry] = deque(maxlen=200)
        self._due: dict[str, float] = defaultdict(float)  # dividends, which a ledger may ignore
        self._received: dict[str, float] = defaultdict(float)

    def open(self, waiting: deque[Entry], label: str) -> float:
        first, self._label = waiting[0], label
        self._cash, self._shares = first.cash, dict(first.shares)
        if order := first.order:
            self._ledger.flag(first, "no_opening", "No opening line: the cash is inferred.")
            self._cash += order.change * self._open(order.symbol)
            self._shares = _moved(first.shares, order, -1)
        elif not first.failed:
            self._past.append(waiting.popleft())
        for symbol, amount in self._shares.items():
            self._received[symbol] -= amount * self._open(symbol)
        initial = self._cash - sum(self._received.values())
        if initial <= 0:
            raise InvalidRequest(f"{self._ledger.path} opens with no cash, so it has no return.")
        return initial

    def play(self, label: str, entries: list[Entry]) -> Period:
        self._apply_corporate_actions(label)
        trades = [trade for entry in entries if (trade := self._follow(entry))]
        holdings = {symbol: self._holding(symbol) for symbol in self._shares}
        received, self._received = dict(self._received), defaultdict(float)
        status: Literal["played", "failed"] = "played"
        if any(entry.failed for entry in entries):
            status = "failed"
        return Period(label, day_of(label), status, self._cash, holdings, trades, received)

    def _apply_corporate_actions(self, label: str) -> None:
        after, until, self._label = day_of(self._label), day_of(label), label
        for symbol in self._shares:
            for action in self._prices.actions(symbol, after, until):
                if action.kind == "split":
                    self._shares[symbol] *= action.value
                else:
                    self._due[symbol] += self._shares[symbol] * action.value

    def _follow(self, entry: Entry) -> Trade | None:
        order = entry.order if entry.order and entry.order.amount else None
        paid = self._cash - entry.cash
        if strays := _differences(_moved(self._shares, order), entry.shares):
            trade = self._after_break(entry, order, strays)
        elif order:
            trade = self._fill(entry, order, paid)
        else:
            trade = None
            if abs(paid) > CENT and not self._collect(-paid):
                self._ledger.flag(entry, "mismatch", f"Cash moves by {-paid:+,.2f} with no trade.")
                self._received[UNEXPLAINED] -= paid
        self._cash, self._shares = entry.cash, dict(entry.shares)
        self._due.clear()
        self._past.append(entry)
        return trade

    def _collect(self, cash: float) -> bool:
        """Books `cash` as the dividends due, if that is what it is."""
        if not self._due or abs(cash - sum(self._due.values())) > CENT * len(self._due):
            return False
        for symbol, dividend in self._due.items():
            self._received[symbol] += dividend
        return True

    def _fill(self, entry: Entry, order: Order, paid: float) -> Trade:
        bar = self._prices.bar(order.symbol, self._prices.period_of(entry.label))
        rate = self._cost_rates.get(order.side)
        for dividends in dict.fromkeys([0.0, sum(self._due.values())]):
            if bar and (trade := matching_trade(order, paid + dividends, bar, self._label, rate)):
                self._collect(dividends)
                return trade
        price = paid / order.change
        fill = f"{_described(order)} at {price:,.4f}"
        self._ledger.flag(entry, "price_mismatch", f"The fill, {fill}, {mismatch(price, bar)}.")
        return as_trade(order, price, price)

    def _after_break(
        self, entry: Entry, order: Order | None, strays: dict[str, float]
    ) -> Trade | None:
        """Shares came or went with no order, so they and the order are priced at the open."""
        shown = ", ".join(f"{symbol} {change:+g}" for symbol, change in list(strays.items())[:6])
        message = f"Positions change by more than the action explains: {shown}."
        for earlier in reversed(self._past):
            if not _differences(_moved(earlier.shares, order), entry.shares):
                message += f" It continues from line {earlier.line}."
                break
        self._ledger.flag(entry, "mismatch", message)
        trade = order and as_trade(order, self._open(order.symbol), self._open(order.symbol))
        unexplained = (
            entry.cash - self._cash + (order.change * trade.price if order and trade else 0)
        )
        for symbol, change in strays.items():
            self._received[symbol] -= change * self._open(symbol)
            unexplained += change * self._open(symbol)
        self._received[UNEXPLAINED] += unexplained
        return trade

    def _open(self, symbol: str) -> float:
        bar = self._prices.bar(symbol, self._label)
        return bar.open if bar and bar.open > 0 else self._prices.last_close(symbol, self._label)

    def _holding(self, symbol: str) -> Holding:
        amount, bar = self._shares[symbol], self._prices.bar(symbol, self._label)
        price = bar.close if bar else self._prices.last_close(symbol, self._label)
        return Holding(amount, amount * price, stale=bar is None)


def _moved(shares: dict[str, float], order: Order | None, sign: int = 1) -> dict[str, float]:
    moved = dict(shares)
    if order:
        moved[order.symbol] = moved.get(order.symbol, 0.0) + sign * order.change
    return {symbol: amount for symbol, amount in moved.items() if abs(amount) > 1e-10}


def _differences(expected: dict[str, float], found: dict[str, float]) -> dict[str, float]:
    pairs = {s: (expected.get(s, 0.0), found.get(s, 0.0)) for s in expected | found}
    return {
        symbol: has - should
        for symbol, (should, has) in pairs.items()
        if not math.isclose(should, has, abs_tol=_AMOUNT_ROUNDING)
    }


def _overdrawn(entry: Entry) -> set[str]:
    short = {symbol for symbol, amount in entry.shares.items() if amount < 0}
    return short | {"Cash"} if entry.cash < -CENT else short


def _described(order: Order) -> str:
    return f"{order.side} {order.amount:g} {order.symbol}"
