"""A book as people and agents read it."""

from decimal import Decimal
from typing import Any

from glassdesk.trading.book import Book
from glassdesk.trading.marking import value
from glassdesk.trading.money import ZERO, rounded
from glassdesk.trading.prices import Prices


def statement(book: Book, prices: Prices) -> dict[str, Any]:
    """Totals are in the account's currency, and a position's figures in its own."""
    valued = value(book, prices)

    def total(by_currency: list[tuple[str, Decimal]]) -> Decimal:
        converted = (
            amount * prices.rate(cur, book.currency) for cur, amount in by_currency if amount
        )
        return rounded(sum(converted, ZERO))

    positions = [
        _position(book, symbol, prices, valued.equity) for symbol in sorted(book.positions)
    ]
    return {
        "currency": book.currency,
        "cash": rounded(valued.cash),
        "equity": rounded(valued.equity),
        "balances": dict(book.balances) or {book.currency: ZERO},
        "positions": positions,
        "deposited": rounded(book.deposited),
        "realized_pnl": total(list(book.realised.items())),
        "unrealized_pnl": total([(p["currency"], p["unrealized_pnl"]) for p in positions]),
        "dividends": total(list(book.dividends.items())),
        "daily_return": rounded(valued.daily_return),
        "drawdown": rounded(valued.drawdown),
        "warnings": list(valued.unpriced.values()),
    }


def _position(book: Book, symbol: str, prices: Prices, equity: Decimal) -> dict[str, Any]:
    position, latest = book.positions[symbol], prices.latest(symbol)
    worth = position.amount * position.last_price
    return {
        "symbol": symbol,
        "amount": position.amount,
        "currency": position.currency,
        "average_cost": rounded(position.cost / position.amount),
        "cost_basis": position.cost,
        "price": rounded(position.last_price),
        "price_time": latest.quote.time if latest.quote else None,
        "stale": latest.problem is not None,
        "market_value": rounded(worth),
        "unrealized_pnl": rounded(worth - position.cost),
        "weight": rounded(worth * prices.rate(position.currency, book.currency) / equity),
    }
