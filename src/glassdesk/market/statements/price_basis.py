"""Whether prices and filings count the same shares. With a split unrecorded, they may not."""

from datetime import timedelta

import numpy as np

from glassdesk.core.records import Basis
from glassdesk.market.history import History, day_number
from glassdesk.market.known import KnownFact
from glassdesk.market.statements import concepts, shares
from glassdesk.market.statements.figure import Figure, optional
from glassdesk.market.statements.reader import Statements

# All shares cannot be worth less than those in public hands. The margins allow for buybacks and
# dividend adjustment, and for a fall in price where the bars begin after the float's date.
_LEAST_OF_FLOAT = 0.6
_LEAST_OF_EARLIER_FLOAT = 0.35
_FLOAT_LIFE = timedelta(days=800)
_SPLIT_LIKE_MOVE = 1.8
_ADVICE = "Import the splits, or prices as traded."


def basis_conflict(statements: Statements, history: History, price: float) -> str | None:
    """Why the price cannot be set against the filings' shares, if it cannot."""
    if reason := shares.recount(statements):
        return reason
    # Vendors send splits with their prices, so an odd price from them is a real one.
    splits_unknown = history.source.startswith("file:") and not statements.recorded_splits
    count = optional(lambda: shares.shares_outstanding(statements))
    public = statements.line(concepts.PUBLIC_FLOAT).newest()
    if count and public and public.value > 0 and public.end >= statements.end - _FLOAT_LIFE:
        reason = _below_float(history, count, public)
    elif count and splits_unknown and history.basis != Basis.TRADED:
        reason = _implausibly_cheap(statements, price * count.value)
    return reason or (_split_like_jump(statements, history, price) if splits_unknown else None)


def _below_float(history: History, count: Figure, public: KnownFact) -> str | None:
    distances = np.abs(history.day_numbers - day_number(public.end))
    nearest = int(distances.argmin())
    least = _LEAST_OF_FLOAT if distances[nearest] <= 7 else _LEAST_OF_EARLIER_FLOAT
    if history.close[nearest] * count.value >= least * public.value:
        return None
    return (
        f"Prices and filings seem to count different shares: at the close of "
        f"{history.day(nearest)} the whole company would be worth far less than the public float "
        f"that it filed for {public.end}. {_ADVICE}"
    )


def _implausibly_cheap(statements: Statements, worth: float) -> str | None:
    income = optional(lambda: statements.trailing(concepts.NET_INCOME))
    equity = optional(lambda: statements.balance(concepts.EQUITY))
    if not (income and equity) or worth >= min(3 * income.value, equity.value / 2):
        return None
    return (
        "The prices seem adjusted for a split that is not on record: the company would be worth "
        f"less than three years' earnings and half of its equity. {_ADVICE}"
    )


def _split_like_jump(statements: Statements, history: History, price: float) -> str | None:
    filed = statements.filed
    first = max(int(np.searchsorted(history.day_numbers, day_number(filed), "right")) - 1, 0)
    closes = np.append(history.close[first:], price)
    moves = np.maximum(closes[1:] / closes[:-1], closes[:-1] / closes[1:])
    if moves.max() < _SPLIT_LIKE_MOVE:
        return None
    return (
        f"The price jumped after {history.day(first + int(moves.argmax()))} as it would at a "
        f"split, and no split is on record since the filing of {filed}. {_ADVICE}"
    )
