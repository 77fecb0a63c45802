"""One account's rows, read and written on one connection."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from glassdesk.store.database import AnyRow, upsert
from glassdesk.store.trading_tables import accounts, equity_history, ledger, orders
from glassdesk.trading.book import Book, Entry
from glassdesk.trading.counters import Counters
from glassdesk.trading.marking import Changes, Mark
from glassdesk.trading.orders import Order, OrderRequest, Status

PAPER, LIVE = "paper", "live"
# An id that was used in one mode is known in the other, so that a switch repeats no order.
_OTHER_MODE = {PAPER: LIVE, LIVE: PAPER}
_BOOK, _COUNTERS = TypeAdapter(Book), TypeAdapter(Counters)
_REQUEST_FIELDS = [field.name for field in fields(OrderRequest)]
_ORDER_FIELDS = [field.name for field in fields(Order) if field.name != "request"]

# Built once, since building a statement costs more than running it.
_ACCOUNT = select(accounts).where(accounts.c.account_id == bindparam("account"))
_SAVE_ACCOUNT = update(accounts).where(accounts.c.account_id == bindparam("account"))
_ORDERS = select(orders).where(orders.c.account_id == bindparam("account"))
_PENDING = _ORDERS.where(orders.c.status == Status.PENDING_APPROVAL.value)
_BY_CLIENT_ID = _ORDERS.where(orders.c.claimed_id == bindparam("id"))
_BY_ID = _ORDERS.where(orders.c.order_id == bindparam("id"))
_SAVE_ORDER = update(orders).where(orders.c.order_id == bindparam("id"))
_ADD_ORDER, _ADD_ENTRIES = insert(orders), insert(ledger)


class Records:
    def __init__(self, connection: Connection, account_id: str) -> None:
        self.connection = connection
        self.account_id = account_id
        self._mine = {"account": account_id}
        row = connection.execute(_ACCOUNT, self._mine).first()
        self._exists = row is not None
        self._stored_book = row.book if row else _BOOK.dump_json(Book()).decode()
        self.counters = _COUNTERS.validate_json(row.counters) if row else Counters()
        self.events: list[Mapping[str, Any]] = []

    def book(self) -> Book:
        """A copy, whose changes count only once it is saved."""
        return _BOOK.validate_json(self._stored_book)

    def save_book(self, book: Book, changes: Changes) -> None:
        self._stored_book = _BOOK.dump_json(book).decode()
        mine = {"account_id": self.account_id}
        if changes.entries:
            self.connection.execute(_ADD_ENTRIES, [e._asdict() | mine for e in changes.entries])
        upsert(self.connection, equity_history, [mark._asdict() | mine for mark in changes.marks])

    def flush(self) -> None:
        row = {"book": self._stored_book, "counters": _COUNTERS.dump_json(self.counters).decode()}
        if self._exists:
            self.connection.execute(_SAVE_ACCOUNT, row | self._mine)
        else:
            self.connection.execute(insert(accounts), row | {"account_id": self.account_id})

    def log(self, event: str, **details: Any) -> None:
        self.events.append({"event": event, "account": self.account_id, **details})

    def add_order(self, order: Order) -> None:
        claimed = None if order.status is Status.REFUSED else order.request.client_order_id
        row = _order_row(order) | {"account_id": self.account_id, "claimed_id": claimed}
        self.connection.execute(_ADD_ORDER, row)

    def save_order(self, order: Order) -> None:
        self.connection.execute(_SAVE_ORDER, _order_row(order) | {"id": order.order_id})

    def order(self, order_id: str) -> Order | None:
        return self._one(_BY_ID, order_id)

    def order_with_client_id(self, client_order_id: str) -> Order | None:
        return self._one(_BY_CLIENT_ID, client_order_id)

    def pending(self) -> list[Order]:
        """Oldest first, and including those whose time has run out."""
        rows = self.connection.execute(_PENDING, self._mine)
        return [order_of(row) for row in sorted(rows, key=lambda row: row.seq)]

    def newest_orders(
        self, until: datetime, limit: int, symbol: str | None = None, venue: str | None = None
    ) -> list[Order]:
        query = _ORDERS.where(orders.c.market_time <= until).order_by(orders.c.seq.desc())
        if symbol:
            query = query.where(orders.c.symbol == symbol)
        if venue:
            query = query.where(orders.c.venue == venue)
        return [order_of(row) for row in self.connection.execute(query.limit(limit), self._mine)]

    def entries(self) -> list[Entry]:
        query = select(*(ledger.c[name] for name in Entry._fields)).order_by(ledger.c.seq)
        rows = self.connection.execute(query.where(ledger.c.account_id == self.account_id))
        return [Entry._make(row) for row in rows]

    def marks(self) -> list[Mark]:
        table = equity_history
        query = select(*(table.c[name] for name in Mark._fields)).order_by(table.c.day)
        rows = self.connection.execute(query.where(table.c.account_id == self.account_id))
        return [Mark._make(row) for row in rows]

    def forget_marks(self) -> None:
        mine = equity_history.c.account_id == self.account_id
        self.connection.execute(delete(equity_history).where(mine))

    def _one(self, query: Any, key: str) -> Order | None:
        row = self.connection.execute(query, self._mine | {"id": key}).first()
        if row is None and (other := _OTHER_MODE.get(self.account_id)):
            row = self.connection.execute(query, {"account": other, "id": key}).first()
        return order_of(row) if row else None


def _order_row(order: Order) -> dict[str, Any]:
    row = {name: getattr(order, name) for name in _ORDER_FIELDS}
    return row | vars(order.request) | {"status": order.status.value}


def order_of(row: AnyRow) -> Order:
    values = row._asdict()
    request = OrderRequest(**{name: values[name] for name in _REQUEST_FIELDS})
    stored = {name: values[name] for name in _ORDER_FIELDS}
    stored["status"] = Status(stored["status"])
    return Order(request=request, **stored)
