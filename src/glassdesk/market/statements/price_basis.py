"""Whether prices and filings count the same shares. With a split unrecorded, they may not."""

from datetime import timedelta

import numpy as np

from glassdesk.market.history import History, day_number
from glassdesk.market.statements import concepts, shares
from glassdesk.market.statements.figure import optional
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
    return (
        shares.recount(statements)
        or _below_float(statements, history)
        or _unrecorded_split(statements, history, price)
    )


def _below_float(statements: Statements, history: History) -> str | None:
    public = statements.line(concepts.PUBLIC_FLOAT).newest()
    count = optional(lambda: shares.shares_outstanding(statements))
    if not (public and count) or public.value <= 0 or public.end < statements.end - _FLOAT_LIFE:
        return None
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


def _unrecorded_split(statements: Statements, history: History, price: float) -> str | None:
    # Vendors send splits with their prices, so a jump there is a real move.
    if statements.recorded_splits or not history.source.startswith("file:"):
        return None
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
