"""What every adapter's tests begin with."""

from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from itertools import count

from glassdesk.brokers import http
from glassdesk.core.brokerage import Ticket

_numbers = count(1)


def ticket(amount="10", limit=None, side="buy", symbol="AAPL"):
    limit = None if limit is None else Decimal(limit)
    client_id = f"gd{next(_numbers):018d}"
    return Ticket(client_id, symbol, side, Decimal(amount), limit, datetime.now(UTC))


def reader(settings):
    """A dict as an adapter reads its settings."""
    return lambda *names: next((settings[name] for name in names if settings.get(name)), None)


def hurry(monkeypatch, **limits):
    """Reads are still repeated, but without a pause."""
    monkeypatch.setattr(http, "LIMITS", replace(http.LIMITS, pauses=(0, 0), **limits))
