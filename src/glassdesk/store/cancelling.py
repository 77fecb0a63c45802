"""Ends a run's work when another process cancels the run."""

import asyncio
from contextlib import suppress

from glassdesk.core.errors import GlassdeskError, StoreError
from glassdesk.store.runs import Runs

CANCEL_POLL_SECONDS = 0.5


class Cancelled(GlassdeskError):
    code = "cancelled"


class Interrupted(GlassdeskError):
    code = "interrupted"


async def until_cancelled(runs: Runs, run_id: str, task: asyncio.Task[object]) -> None:
    try:
        while not (await asyncio.wait([task], timeout=CANCEL_POLL_SECONDS))[0]:
            with suppress(StoreError):  # calls in flight outlast a database that is restarting
                if runs.status(run_id) == "cancelled":
                    raise Cancelled("The run was cancelled.")
    finally:
        task.cancel()
        await asyncio.wait([task])
    task.result()
