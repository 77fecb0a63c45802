"""Sends each stored digest once on each channel."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

from sqlalchemy import select, update

from glassdesk.core.clock import utc_now
from glassdesk.store.database import Store, insert_new
from glassdesk.store.watch_tables import watch_deliveries as table
from glassdesk.store.watch_tables import watch_digests
from glassdesk.watch.channels import Channel, NotDelivered
from glassdesk.watch.ledger import Digest

RETRIED_FOR = timedelta(days=7)
_NOT_SENT = ("pending", "failed")
_UNANSWERED = "Sending began, and no answer is on record."


class Outbox:
    def __init__(self, store: Store, channels: Mapping[str, Channel]) -> None:
        self._store = store
        self._channels = channels

    def flush(self) -> None:
        """Oldest first, with those that an earlier check surely failed to send."""
        waiting = (
            select(table.c.run_id, table.c.channel, watch_digests.c.digest)
            .join(watch_digests, watch_digests.c.run_id == table.c.run_id)
            .where(table.c.status.in_(_NOT_SENT), table.c.channel.in_(list(self._channels)))
            .where(watch_digests.c.written_at > utc_now() - RETRIED_FOR)
            .order_by(watch_digests.c.written_at)
        )
        with self._store.read() as connection:
            rows = list(connection.execute(waiting))
        for _, channel, digest in rows:
            self._send(digest, channel, _NOT_SENT)

    def send_again(self, digest: Digest) -> None:
        """On a person's word, also where it may have arrived. Never where it surely has."""
        row = {"run_id": digest["run_id"], "status": "pending", "attempts": 0}
        with self._store.write() as connection:
            insert_new(connection, table, [row | {"channel": name} for name in self._channels])
        for channel in self._channels:
            self._send(digest, channel, (*_NOT_SENT, "unknown"))

    def _send(self, digest: Digest, channel: str, statuses: Collection[str]) -> None:
        this = update(table).where(table.c.run_id == digest["run_id"], table.c.channel == channel)
        # Marked first: after a crash here, nobody can tell whether it went out.
        claim = this.where(table.c.status.in_(list(statuses))).values(
            status="unknown", error=_UNANSWERED, attempts=table.c.attempts + 1
        )
        with self._store.write() as connection:
            if not connection.execute(claim).rowcount:
                return
        try:
            self._channels[channel].send(digest)
            ending = this.values(status="sent", error=None)
        except NotDelivered as error:
            status = "unknown" if error.may_have_arrived else "failed"
            ending = this.values(status=status, error=str(error))
        with self._store.write() as connection:
            connection.execute(ending)


def deliveries_of(store: Store, run_id: str) -> list[dict[str, Any]]:
    columns = (table.c.channel, table.c.status, table.c.attempts, table.c.error)
    query = select(*columns).where(table.c.run_id == run_id).order_by(table.c.channel)
    with store.read() as connection:
        return [row._asdict() for row in connection.execute(query)]
