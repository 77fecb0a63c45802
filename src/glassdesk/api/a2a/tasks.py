"""Starting, reading, following and canceling tasks. The store holds all of their state."""

import asyncio
import hashlib
import json
import threading
import uuid
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from glassdesk.api.a2a.asking import ANALYZE, MAX_ID_LENGTH, Ask
from glassdesk.api.a2a.errors import TASK_NOT_CANCELABLE, TASK_NOT_FOUND, RpcError
from glassdesk.api.a2a.records import Record, Records
from glassdesk.api.a2a.snapshots import Snapshot, snapshot
from glassdesk.app import App
from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.markets import Market
from glassdesk.market.resolve import resolve
from glassdesk.research.request import Options

REPEAT_WINDOW = timedelta(minutes=10)
_QUICKEST_POLL, _SLOWEST_POLL = 0.05, 0.5  # seconds
_POLLS_AT_ONCE = 2
_LOCKS = 64


class Tasks:
    def __init__(self, app: App) -> None:
        self._app = app
        self.records = Records(app.store, app.clock())
        self._starting = [threading.Lock() for _ in range(_LOCKS)]
        # Followers take turns, so that on a busy machine they leave time for the work itself.
        self._polling = ThreadPoolExecutor(_POLLS_AT_ONCE, "a2a-poll")

    def start(self, ask: Ask, message_id: str = "", context_id: str = "") -> Snapshot:
        """A message that is sent again, as after a lost answer, gets the task that it started."""
        asked = {"message_id": message_id or str(uuid.uuid4()), **ask.model_dump()}
        sent = json.dumps([asked, context_id, str(self.records.clock.pin)])
        fingerprint = hashlib.sha256(sent.encode()).hexdigest()
        with self._starting[hash(fingerprint) % _LOCKS]:
            if earlier := self.records.repeat_of(fingerprint, utc_now() - REPEAT_WINDOW):
                return self.snapshot(earlier)
            clock, market = self._clock_for(ask)
            created: list[Record] = []

            def create() -> str:
                task_id = self._enqueue(ask, clock)
                self.records.add(
                    task_id,
                    context_id=context_id or str(uuid.uuid4()),
                    asked=asked,
                    fingerprint=fingerprint,
                    market=market.code,
                    as_of=clock.now(market),
                )
                created.append(self._record(task_id))  # before any worker has it
                return task_id

            self._app.jobs.start(create)
        return self.snapshot(created[0])

    def get(self, task_id: str) -> Snapshot:
        return self.snapshot(self._record(task_id))

    def snapshot(self, record: Record) -> Snapshot:
        return snapshot(self._app, record)

    def cancel(self, task_id: str) -> Snapshot:
        state = self._record(task_id).state
        if state in ("submitted", "working"):
            try:
                self._app.runs.cancel(task_id)
                self.records.mark_canceled(task_id)
            except InvalidRequest:
                state = "completed"
        if state in ("completed", "failed"):
            text = f"Task {task_id} has {state}, so there is nothing to cancel."
            raise RpcError(TASK_NOT_CANCELABLE, text)
        return self.get(task_id)

    async def follow(self, seen: Snapshot) -> AsyncIterator[Snapshot]:
        """Each later state, up to the end. It polls, since any process may be playing the run."""
        pause, loop = _QUICKEST_POLL, asyncio.get_running_loop()
        while not seen.ended:
            await asyncio.sleep(pause)
            now = await loop.run_in_executor(self._polling, self.get, seen.record.task_id)
            pause = min(pause * 1.5, _SLOWEST_POLL)
            if _progress(now) != _progress(seen):
                pause, seen = _QUICKEST_POLL, now
                yield now

    def _record(self, task_id: str) -> Record:
        could_be = len(task_id) <= MAX_ID_LENGTH and task_id.isprintable()
        if could_be and (record := self.records.find(task_id)):
            return record
        raise RpcError(TASK_NOT_FOUND, f"There is no task {task_id[:40]!r}.")

    def _clock_for(self, ask: Ask) -> tuple[Clock, Market]:
        own = self.records.clock
        market = resolve(self._app.view_at(own), ask.query).market
        if ask.as_of is None:
            return own, market
        asked, present = Clock.parse(ask.as_of, "as_of"), utc_now()
        _require_not_later(asked, own, market)
        if asked.now(market) >= present:  # a pin would only hide what is about to be fetched
            return own, market
        # On another day a name may mean another company, whose days end at another hour.
        market = resolve(self._app.view_at(asked), ask.query).market
        _require_not_later(asked, own, market)
        return asked, market

    def _enqueue(self, ask: Ask, clock: Clock) -> str:
        if ask.skill != ANALYZE:
            return self._app.briefs.enqueue(ask.query, clock)
        options = Options(as_of=clock.as_of, lang=ask.lang, horizon=ask.horizon, fast=ask.fast)
        request = self._app.analysis_request(ask.query, options)
        # A role's prose could repeat the account, and an outside server's tools could trade.
        confined = {"sees_account": False, "mcp_config": None}
        return self._app.research.enqueue(request.model_copy(update=confined))


def _require_not_later(asked: Clock, own: Clock, market: Market) -> None:
    if asked.now(market) > (limit := own.now(market)):
        raise InvalidRequest(
            f"as_of is after this server's clock, {limit:%Y-%m-%d %H:%M %Z}. Choose an earlier "
            "time, or leave it out.",
            {"field": "as_of"},
        )


def _progress(task: Snapshot) -> object:
    return task.record.state, len(task.partial_metrics), task.roles
