"""Changes to orders and to the halt, from any process, as the audit log records them."""

import json
from typing import Any

from sqlalchemy import func, select

from glassdesk.store.trading_tables import audit_log, orders
from glassdesk.trading.account import Account
from glassdesk.trading.records import LIVE, PAPER, order_of

_ENTRIES_AT_ONCE = 2000
_DESK_ORDERS = select(orders).where(orders.c.account_id.in_((PAPER, LIVE)))  # and no contestant's


def latest_entry(account: Account) -> int:
    with account.store.read() as connection:
        return connection.scalar(select(func.max(audit_log.c.seq))) or 0


def events_after(account: Account, seq: int) -> tuple[list[dict[str, Any]], int]:
    """Each changed order once, as it stands now, and the number to go on from."""
    newer = select(audit_log).where(audit_log.c.seq > seq).order_by(audit_log.c.seq)
    events: list[dict[str, Any]] = []
    changed_at: dict[str, int] = {}
    with account.store.read() as connection:
        rows = connection.execute(newer.limit(_ENTRIES_AT_ONCE)).all()
        for row in rows:
            entry = json.loads(row.entry)
            if entry["event"] in ("halt", "unhalt"):
                events.append({"type": "halt", "seq": row.seq, "halted": entry["event"] == "halt"})
            elif order_id := entry.get("order_id") or entry.get("data", {}).get("order_id"):
                changed_at[order_id] = row.seq
        changed = _DESK_ORDERS.where(orders.c.order_id.in_(changed_at))
        found = [*map(order_of, connection.execute(changed))] if changed_at else []
    events += [
        {"type": "order", "seq": changed_at[order.order_id], "order": order.described()}
        for order in found
        if not account.is_ahead(order.market_time)
    ]
    return sorted(events, key=lambda event: event["seq"]), rows[-1].seq if rows else seq
