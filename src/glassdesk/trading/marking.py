"""Brings a book up to the clock, and values it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from glassdesk.core.errors import MarketDataError
from glassdesk.trading.book import Book, Entry
from glassdesk.trading.money import ONE, ZERO, exact
from glassdesk.trading.prices import Prices

_NEAR = Decimal("0.1")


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

    Every close counts, so a peak on a day when nobody looked still sets the drawdown. A missing
    price or rate stays at its last known value here, because an exit must not depend on it.
    """
    changes = Changes()
    today = prices.trading_day(book.currency, book.positions)
    if book.day and book.knows_prices_of:
        # Selling out of a market that is a day ahead must not let that day start twice.
        today = max(today, book.day)
    if book.day and book.day < today:
        _mark_closes(book, prices, book.day, today, changes, dividends)
    for symbol, position in book.positions.items():
        changes.entries += _settle(book, prices, symbol, date.max, dividends)
        position.last_price = prices.latest(symbol).value or position.last_price
    for currency in _foreign(book):
        with suppress(MarketDataError):
            book.rates[currency] = prices.rate(currency, book.currency)
    if book.day != today:
        book.day, book.traded_today = today, {}
    return changes


def value(book: Book, prices: Prices) -> Valuation:
    """Raises MarketDataError if an exchange rate is missing."""
    book.rates |= {currency: prices.rate(currency, book.currency) for currency in _foreign(book)}
    equity = _equity(book)
    unit_value = book.unit_value(equity)
    book.peak_unit_value = max(book.peak_unit_value, unit_value)
    problems = {symbol: prices.latest(symbol).problem for symbol in book.positions}
    return Valuation(
        equity,
        _cash(book),
        daily_return=unit_value / (book.day_start_unit_value or ONE) - ONE,
        drawdown=ONE - unit_value / book.peak_unit_value,
        unpriced={symbol: problem for symbol, problem in problems.items() if problem},
    )


def _mark_closes(
    book: Book, prices: Prices, since: date, today: date, changes: Changes, dividends: bool
) -> None:
    closes = {symbol: prices.closes(symbol, since) for symbol in book.positions}
    rates = {cur: prices.past_rates(cur, book.currency, since) for cur in _foreign(book)}
    days = {day for by_day in (*closes.values(), *rates.values()) for day in by_day if day < today}
    for day in sorted({since, *days}):
        for symbol, position in book.positions.items():
            # Crypto bought on a Saturday was not held at Friday's close.
            if day in closes[symbol] and day >= (position.bought_on or day):
                changes.entries += _settle(book, prices, symbol, day, dividends)
                position.last_price = closes[symbol][day]
        book.rates |= {cur: by_day[day] for cur, by_day in rates.items() if day in by_day}
        equity = _equity(book)
        book.day_start_unit_value = book.unit_value(equity)
        book.peak_unit_value = max(book.peak_unit_value, book.day_start_unit_value)
        changes.marks.append(Mark(day, equity, book.day_start_unit_value))


def _settle(book: Book, prices: Prices, symbol: str, until: date, dividends: bool) -> list[Entry]:
    """Each action counts once, for the shares held before its day, however late it arrives."""
    position, entries = book.positions[symbol], []
    due = [
        action
        for action in prices.actions(symbol)
        if position.settles_after < action.ex_date <= until
        and (action.ex_date, action.kind) not in position.settled
    ]
    # On one day the split comes first: a dividend is per share as it trades that day.
    for action in sorted(due, key=lambda a: (a.ex_date, a.kind != "split")):
        position.settled.add((action.ex_date, action.kind))
        size = exact(action.value)
        if action.kind == "split":
            if not _bought_adjusted(book, prices, symbol, size):
                entries.append(book.split(symbol, size, action.ex_date))
        elif dividends and not prices.holds_dividends(symbol):
            entries.append(book.pay_dividend(symbol, size, action.ex_date))
    return entries


def _bought_adjusted(book: Book, prices: Prices, symbol: str, ratio: Decimal) -> bool:
    """Bought from a split-adjusted file before the split was on record: already in new shares."""
    position = book.positions[symbol]
    as_traded = prices.closes(symbol, position.opened_on).get(position.opened_on)
    if as_traded is None or abs(ratio - ONE) <= 2 * _NEAR:
        return False
    return abs(as_traded / position.opened_at / ratio - ONE) < _NEAR


def _foreign(book: Book) -> set[str]:
    held = {currency for currency, amount in book.balances.items() if amount}
    return (held | {position.currency for position in book.positions.values()}) - {book.currency}


def _converted(book: Book, amount: Decimal, currency: str) -> Decimal:
    return amount * book.rates[currency] if amount and currency != book.currency else amount


def _cash(book: Book) -> Decimal:
    return sum((_converted(book, amount, cur) for cur, amount in book.balances.items()), ZERO)


def _equity(book: Book) -> Decimal:
    positions = book.positions.values()
    return _cash(book) + sum(
        _converted(book, p.amount * p.last_price, p.currency) for p in positions
    )
