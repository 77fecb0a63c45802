"""A run as server-sent events. They are read from the store, so any process may play the run."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

from fastapi.concurrency import run_in_threadpool
from fastapi.sse import format_sse_event

from glassdesk.app import App
from glassdesk.core.envelope import failure, jsonable
from glassdesk.core.errors import GlassdeskError
from glassdesk.research.stored import KIND, request_of
from glassdesk.store.runs import UNDER_WAY, Run

POLL_SECONDS = 0.25
KEEP_ALIVE_SECONDS = 15
Event = tuple[str, dict[str, Any]]


def standing(app: App, run: Run) -> dict[str, Any]:
    """Asking for a queued run's place also replaces a worker that has died."""
    place = app.jobs.place(run.run_id) if run.status == "queued" else None
    return {"run_id": run.run_id, "kind": run.kind, "status": run.status, "place": place}


async def stream(app: App, run_id: str) -> AsyncIterator[bytes]:
    follower, last_sent = _Follower(app, run_id), time.monotonic()
    while True:
        for name, data in await run_in_threadpool(follower.news):
            yield format_sse_event(event=name, data_str=json.dumps(jsonable(data)))
            last_sent = time.monotonic()
            if name in ("end", "error"):
                return
        if time.monotonic() - last_sent > KEEP_ALIVE_SECONDS:
            yield format_sse_event(comment="waiting")
            last_sent = time.monotonic()
        await asyncio.sleep(POLL_SECONDS)


class _Follower:
    """Begins with all that has happened, so a client that connects again misses nothing."""

    def __init__(self, app: App, run_id: str) -> None:
        self._app = app
        self._run_id = run_id
        self._standing: dict[str, Any] = {}
        self._seats: list[dict[str, Any]] = []
        self._turns: set[tuple[str, int, str]] = set()

    def news(self) -> list[Event]:
        try:
            return list(self._changes(self._app.runs.get(self._run_id)))
        except GlassdeskError as error:
            return [("error", failure(error)["error"])]

    def _changes(self, run: Run) -> Iterator[Event]:
        if (now := standing(self._app, run)) != self._standing:
            self._standing = now
            yield "status", now
        if run.kind == KIND:
            yield from self._of_analysis(run)
        if run.status not in UNDER_WAY:
            result = self._app.read_run(run.run_id)
            if result["status"] not in UNDER_WAY:  # it may have been resumed just now
                yield "end", result | {"place": None}

    def _of_analysis(self, run: Run) -> Iterator[Event]:
        research = self._app.research
        seats = research.progress(run.run_id)["seats"]
        if seats == self._seats:
            return
        self._seats = seats
        yield "progress", {"seats": seats}
        # Which sample is the typical one is known only at the end.
        sample = 1 if request_of(run).samples > 1 else None
        for turn in research.read(run.run_id, sample)["transcript"]:
            if (key := (turn["role"], turn["round"], turn["status"])) not in self._turns:
                self._turns.add(key)
                yield "turn", turn
