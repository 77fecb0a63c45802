"""Reads a broker's account, and keeps its history net of transfers for the loss rules."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, select

from glassdesk.core.brokerage import Broker, BrokerAccount
from glassdesk.core.clock import utc_now
from glassdesk.core.errors import GlassdeskError
from glassdesk.store.database import Store, upsert
from glassdesk.store.trading_tables import equity_history, live_accounts
from glassdesk.trading import audit
from glassdesk.trading.live import flights
from glassdesk.trading.live.venues import account_key
from glassdesk.trading.money import ONE, STEP, ZERO, exact
from glassdesk.trading.orders import Status

_STORED = select(live_accounts.c.history).where(live_accounts.c.account_key == bindparam("key"))


@dataclass(frozen=True)
class History:
    """The last reading. Performance is the value of a unit, so that a deposit is no gain."""

    began: datetime
    at: datetime
    day: date
    equity: Decimal
    cash: Decimal
    shares: dict[str, Decimal]
    reported: Decimal | None  # the broker's own sum of transfers since `began`
    transferred: Decimal = ZERO
    unit_value: Decimal = ONE
    day_start: Decimal = ONE
    peak: Decimal = ONE

    @property
    def daily_return(self) -> Decimal:
        return self.unit_value / self.day_start - ONE

    @property
    def drawdown(self) -> Decimal:
        return ONE - self.unit_value / self.peak


_HISTORY = TypeAdapter(History)


@dataclass(frozen=True)
class Reading:
    key: str
    account: BrokerAccount
    started: datetime  # an order that was open at or after this may be missing from it
    history: History | None
    problem: str | None = None  # why there is no history


def read_account(store: Store, broker: Broker, day: date) -> Reading:
    """Asks the broker, so it must not be called under the store's write lock."""
    started, account = utc_now(), broker.account()
    key = account_key(broker, account.account_id)
    with store.read() as connection:
        last = _stored(connection, key)
    began = last.began if last else started
    try:
        reported = broker.net_transfers(began)
    except GlassdeskError as error:
        return Reading(key, account, started, None, f"Transfers cannot be read. {error.message}")
    if last and reported != last.reported:  # the transfer may be newer than the equity just read
        started, account = utc_now(), broker.account()
    shares = {symbol: held.amount for symbol, held in account.holdings.items() if held.amount}
    now = History(began, started, day, account.equity, account.cash, shares, reported)
    with store.write() as connection:
        history = _advanced(connection, key, now)
        _save(connection, key, history)
    return Reading(key, account, started, history)


def accept_drawdown(store: Store, key: str, by: str) -> None:
    with store.write() as connection:
        if history := _stored(connection, key):
            _save(connection, key, replace(history, peak=history.unit_value))
            event = {"event": "drawdown_accepted", "account": key, "by": by}
            audit.append(connection, [{**event, "drawdown": history.drawdown}])


def _advanced(connection: Connection, key: str, now: History) -> History:
    last = _stored(connection, key)
    if last is None:
        return now
    if (last.at > now.at and last.at <= utc_now()) or last.began != now.began:
        return last  # another process has a later reading
    if now.reported is None or last.reported is None:
        flow = _unexplained_cash(connection, key, last, now)
    else:
        flow = now.reported - last.reported
    if flow:
        source = "cash" if now.reported is None else "broker"
        event = {"event": "transfer", "account": key, "amount": flow, "known_from": source}
        audit.append(connection, [event])
    unit_value = last.unit_value * _growth(last.equity, now.equity, flow)
    return replace(
        now,
        transferred=last.transferred + flow,
        unit_value=unit_value,
        day_start=last.unit_value if now.day > last.day else last.day_start,
        peak=max(last.peak, unit_value),
    )


def _growth(before: Decimal, after: Decimal, flow: Decimal) -> Decimal:
    """A transfer counts as made just before the later reading, so that none dilutes a loss."""
    if before <= 0:
        return ONE
    if after > flow:
        return (after - flow) / before
    return max(after / (before + flow), STEP) if before + flow > 0 else STEP


def _unexplained_cash(connection: Connection, key: str, last: History, now: History) -> Decimal:
    """Zero if shares changed in a way that our fills do not explain: then cash proves nothing."""
    cash, shares = last.cash, dict(last.shares)
    for flight in flights.open_since(connection, key, last.at):
        order = flight.order
        if order.status is Status.SENDING or (flight.settled_at and flight.settled_at >= now.at):
            return ZERO  # it may have filled between the reading of cash and that of shares
        change = order.filled_amount * (1 if order.request.side == "buy" else -1)
        shares[order.request.symbol] = shares.get(order.request.symbol, ZERO) + change
        cash -= change * (order.fill_price or exact(order.details["price"]))
    explained = {symbol: amount for symbol, amount in shares.items() if amount} == now.shares
    return now.cash - cash if explained and abs(now.cash - cash) >= ONE else ZERO


def _stored(connection: Connection, key: str) -> History | None:
    text = connection.scalar(_STORED, {"key": key})
    return None if text is None else _HISTORY.validate_json(text)


def _save(connection: Connection, key: str, history: History) -> None:
    text = _HISTORY.dump_json(history).decode()
    upsert(connection, live_accounts, [{"account_key": key, "history": text}])
    mark = {"day": history.day, "equity": history.equity, "unit_value": history.unit_value}
    upsert(connection, equity_history, [{"account_id": key, **mark}])
