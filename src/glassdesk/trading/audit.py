"""The append-only log. Each entry's hash covers the one before, so an edit breaks the chain."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from glassdesk.core.clock import utc_now
from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.secrets import redact
from glassdesk.store.database import Store
from glassdesk.store.schema import properties
from glassdesk.store.trading_tables import audit_log

# The newest number and hash are kept apart from the log, so that a cut-off end shows too.
_HEAD = "audit_head"
_EMPTY = (0, "0" * 64)
_READ_HEAD = select(properties.c.value).where(properties.c.name == _HEAD)
_WRITE_HEAD = update(properties).where(properties.c.name == _HEAD).values(value=bindparam("head"))
_APPEND = insert(audit_log)
_IN_ORDER = select(audit_log).order_by(audit_log.c.seq).execution_options(yield_per=1000)


class AuditBroken(GlassdeskError):
    code = "audit_broken"


@dataclass(frozen=True)
class Verified:
    entries: int
    head: str


def append(connection: Connection, events: Sequence[Mapping[str, Any]]) -> None:
    """In the transaction of the change itself, so that neither exists without the other."""
    first, digest = _head(connection)
    rows, now = [], utc_now()
    for seq, event in enumerate(events, first + 1):
        entry = json.dumps(jsonable({"at": now, **event}), separators=(",", ":"))
        digest = _hash(digest, seq, entry)
        rows.append({"seq": seq, "entry": entry, "hash": digest})
    connection.execute(_APPEND, rows)
    head = f"{rows[-1]['seq']}:{digest}"
    if first:
        connection.execute(_WRITE_HEAD, {"head": head})
    else:
        connection.execute(insert(properties), {"name": _HEAD, "value": head})


def as_given(given: Mapping[str, Any]) -> dict[str, Any]:
    """A caller's input, bounded and safe to log, whatever was sent."""

    def shown(item: object) -> str:
        if isinstance(item, int) and abs(item) > 10**30:
            return "a huge number"
        if isinstance(item, str | int | float | Decimal):
            return redact(str(item))[:300]
        return f"a {type(item).__name__}"

    return {name: shown(item) for name, item in given.items() if item not in (None, "")}


def verify(store: Store, known_head: str | None = None) -> Verified:
    """`known_head`, a hash noted earlier, also exposes a log that was rewritten as a whole."""
    with store.snapshot() as connection:
        return verify_on(connection, known_head)


def verify_on(connection: Connection, known_head: str | None = None) -> Verified:
    """In a snapshot or a write, where no entry is added meanwhile."""
    last, head = _head(connection)
    count, digest = _EMPTY
    seen = known_head in (None, digest)
    with connection.execute(_IN_ORDER) as rows:
        for row in rows:
            count += 1
            digest = _hash(digest, count, row.entry)
            if (row.seq, row.hash) != (count, digest) or (count == last and digest != head):
                raise _broken(f"Entry {count} was changed or removed.", count)
            seen = seen or digest == known_head
    if count != last:
        raise _broken(f"The log has {count} entries and should have {last}.", min(count, last) + 1)
    if not seen:
        raise _broken("No entry has the hash that you gave: the log was rewritten.", None)
    return Verified(count, digest)


def newest(store: Store, limit: int) -> list[dict[str, Any]]:
    with store.read() as connection:
        rows = connection.execute(select(audit_log).order_by(audit_log.c.seq.desc()).limit(limit))
        return [{"seq": row.seq, **json.loads(row.entry), "hash": row.hash} for row in rows]


def _head(connection: Connection) -> tuple[int, str]:
    stored = connection.scalar(_READ_HEAD)
    if stored is None:
        return _EMPTY
    seq, _, digest = str(stored).partition(":")  # a damaged file may hold bytes
    if not seq.isdecimal() or len(seq) > 18:
        raise _broken("The note of its newest entry was changed.", None)
    return int(seq), digest


def _hash(previous: str, seq: int, entry: str) -> str:
    return hashlib.sha256(f"{previous}\n{seq}\n{entry}".encode()).hexdigest()


def _broken(what: str, seq: int | None) -> AuditBroken:
    return AuditBroken(
        f"The audit log is not intact. {what} Compare it with a backup.", {"seq": seq}
    )
