"""A seat's turns and calls in the store, as the contest and the outside client each use them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Table, func, insert, select, update

from glassdesk.arena.contestant import Briefing
from glassdesk.core.envelope import Envelope, failure
from glassdesk.core.errors import GlassdeskError
from glassdesk.store.database import AnyRow, Store, upsert
from glassdesk.store.run_tables import runs
from glassdesk.store.seat_tables import seat_calls as calls
from glassdesk.store.seat_tables import seat_turns as turns

MAX_CALLS_A_TURN = 1000
BRIEFING_TOOL, FINISH_TOOL = "get_briefing", "finish_day"


class TurnOver(GlassdeskError):
    code = "not_your_turn"


def too_late(label: str) -> TurnOver:
    return TurnOver(f"The turn of {label} is over, so this call was not run. Call {BRIEFING_TOOL}.")


def runs_with_seat(store: Store, seat: str) -> list[str]:
    """Newest first."""
    query = select(runs.c.run_id).join(turns).where(turns.c.seat == seat)
    with store.read() as connection:
        return list(connection.scalars(query.order_by(runs.c.updated_at.desc()).limit(20)))


@dataclass(frozen=True)
class Mailbox:
    store: Store
    run_id: str
    seat: str

    def turn(self) -> AnyRow | None:
        with self.store.read() as connection:
            return self._turn(connection)

    def open(self, briefing: Briefing, deadline: datetime) -> None:
        with self.store.write() as connection:
            last = self._turn(connection)
            turn = {
                "seat": self.seat,
                "run_id": self.run_id,
                "label": briefing.label,
                "state": "open",
                "in_step": last is None or (last.in_step and last.state != "missed"),
                "briefing": briefing,
                "deadline": deadline,
            }
            upsert(connection, turns, [turn])

    def take(self, label: str) -> AnyRow | None:
        """The oldest call without an answer."""
        oldest = select(calls).where(*self._unanswered(label)).order_by(calls.c.id).limit(1)
        with self.store.read() as connection:
            if connection.execute(oldest).first() is None:
                return None
        with self.store.write() as connection:
            if call := connection.execute(oldest).first():
                connection.execute(update(calls).filter_by(id=call.id).values(taken=True))
            return call

    def answer(self, call_id: int, answer: Envelope) -> None:
        with self.store.write() as connection:
            this = update(calls).where(*self._mine(calls), calls.c.id == call_id)
            connection.execute(this.values(answer=answer))

    def close(self, label: str, state: Literal["finished", "missed"], keep: int = -1) -> None:
        """Refuses the calls that still wait, but for the one that ended the turn."""
        with self.store.write() as connection:
            this = update(turns).where(*self._mine(turns), turns.c.label == label)
            connection.execute(this.values(state=state))
            left = update(calls).where(*self._unanswered(label), calls.c.id != keep)
            connection.execute(left.values(answer=failure(too_late(label))))

    def brief(self, label: str) -> list[dict[str, Any]]:
        """Notes that the client has seen this turn. Returns the fills made in it so far."""
        with self.store.write() as connection:
            this = update(turns).where(*self._mine(turns), turns.c.label == label)
            connection.execute(this.values(in_step=True))
            orders = select(calls.c.answer).where(
                *self._mine(calls), calls.c.label == label, calls.c.tool.in_(("buy", "sell"))
            )
            answers = connection.scalars(orders.order_by(calls.c.id))
            return [answer["data"] for answer in answers if answer and answer["ok"]]

    def post(self, label: str, tool: str, arguments: dict[str, Any]) -> int:
        with self.store.write() as connection:
            turn = self._turn(connection)
            if turn is None or (turn.label, turn.state) != (label, "open"):
                raise too_late(label)
            if not turn.in_step:  # the call may have been meant for the prices of the missed turn
                raise TurnOver(
                    f"A turn ran out of time, and it is now {label}. This call was not run: "
                    f"call {BRIEFING_TOOL} first."
                )
            made = select(func.count()).where(*self._mine(calls), calls.c.label == label)
            if tool != FINISH_TOOL and (connection.scalar(made) or 0) >= MAX_CALLS_A_TURN:
                raise GlassdeskError(
                    f"A turn has at most {MAX_CALLS_A_TURN:,} calls. Call {FINISH_TOOL}.",
                    code="rate_limited",
                )
            call = {"seat": self.seat, "run_id": self.run_id, "label": label, "tool": tool}
            posted = insert(calls).values(**call, arguments=arguments, taken=False)
            return int(connection.execute(posted.returning(calls.c.id)).scalar_one())

    def answer_to(self, call_id: int) -> Envelope | None:
        with self.store.read() as connection:
            answer: Envelope | None = connection.scalar(
                select(calls.c.answer).filter_by(id=call_id)
            )
        return answer

    def withdraw(self, call_id: int, answer: Envelope) -> None:
        """Answers a call in the contest's place, unless the contest has begun on it."""
        with self.store.write() as connection:
            this = update(calls).filter_by(id=call_id, taken=False).where(calls.c.answer.is_(None))
            connection.execute(this.values(answer=answer))

    def _turn(self, connection: Connection) -> AnyRow | None:
        return connection.execute(select(turns).where(*self._mine(turns))).first()

    def _mine(self, table: Table) -> tuple[ColumnElement[bool], ...]:
        return table.c.run_id == self.run_id, table.c.seat == self.seat

    def _unanswered(self, label: str) -> tuple[ColumnElement[bool], ...]:
        return *self._mine(calls), calls.c.label == label, calls.c.answer.is_(None)
