"""Brings a book up to the clock, and values it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from glassdesk.trading.book import Book, Entry
from glassdesk.trading.money import ONE, ZERO, exact
from glassdesk.trading.prices import Past, Prices


class Mark(NamedTuple):
    day: date
    equity: Decimal
    unit_value: Decimal


@dataclass
class Changes:
    """What is stored along with the book."""

    entries: list[Entry] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)


@dataclass(frozen=True)
class Valuation:
    equity: Decimal  # in the account's currency, as is the next
    cash: Decimal
    daily_return: Decimal
    drawdown: Decimal  # positive
    unpriced: Mapping[str, str]  # positions without a fresh price, and why


def catch_up(book: Book, prices: Prices, *, dividends: bool) -> Changes:
    """Applies the splits, dividends and closes since the book was last stored.

    Every close counts, so a peak on a day when nobody looked still sets the drawdown.
    """
    changes = Changes()
    today = prices.trading_day(book.currency, book.positions)
    since = min(book.day or today, today)
    pasts = {symbol: prices.past(symbol, since) for symbol in book.positions}
    closed = {day for past in pasts.values() for day in past.closes if since <= day < today}
    for day in sorted(closed | ({since} if since < today else set())):
        for symbol, past in pasts.items():
            if day in past.closes:
                changes.entries += _settle(book, symbol, past, day, dividends)
                book.positions[symbol].last_price = past.closes[day]
        equity = _equity(book, prices)
        book.day_start_unit_value = book.unit_value(equity)
        book.peak_unit_value = max(book.peak_unit_value, book.day_start_unit_value)
        changes.marks.append(Mark(day, equity, book.day_start_unit_value))
    for symbol, past in pasts.items():
        position, latest = book.positions[symbol], prices.latest(symbol)
        # Only as far as the data reaches, so that a split which is fetched late still counts.
        reached = [
            *(a.ex_date for a in past.actions),
            *([latest.quote.day] if latest.quote else []),
        ]
        changes.entries += _settle(book, symbol, past, max(reached, default=date.min), dividends)
        position.last_price = latest.value or position.last_price
    if book.day != today:
        book.day, book.traded_today = today, {}
    return changes


def value(book: Book, prices: Prices) -> Valuation:
    equity = _equity(book, prices)
    unit_value = book.unit_value(equity)
    book.peak_unit_value = max(book.peak_unit_value, unit_value)
    problems = {symbol: prices.latest(symbol).problem for symbol in book.positions}
    return Valuation(
        equity,
        _cash(book, prices),
        daily_return=unit_value / (book.day_start_unit_value or ONE) - ONE,
        drawdown=ONE - unit_value / book.peak_unit_value,
        unpriced={symbol: problem for symbol, problem in problems.items() if problem},
    )


def _settle(book: Book, symbol: str, past: Past, day: date, dividends: bool) -> list[Entry]:
    position, entries = book.positions[symbol], []
    due = (a for a in past.actions if position.settled_through < a.ex_date <= day)
    # On one day the split comes first: a dividend is per share as it trades that day.
    for action in sorted(due, key=lambda a: (a.ex_date, a.kind != "split")):
        if action.kind == "split":
            entries.append(book.split(symbol, exact(action.value), action.ex_date))
        elif dividends:
            entries.append(book.pay_dividend(symbol, exact(action.value), action.ex_date))
    position.settled_through = max(position.settled_through, day)
    return entries


def _cash(book: Book, prices: Prices) -> Decimal:
    held = ((currency, amount) for currency, amount in book.balances.items() if amount)
    return sum((amount * prices.rate(currency, book.currency) for currency, amount in held), ZERO)


def _equity(book: Book, prices: Prices) -> Decimal:
    return _cash(book, prices) + sum(
        position.amount * position.last_price * prices.rate(position.currency, book.currency)
        for position in book.positions.values()
    )
