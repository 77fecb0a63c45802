"""One start of one job, on a thread and an event loop of its own."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.tracing import span
from glassdesk.store.fence import Hold, fenced

log = logging.getLogger(__name__)


class Play:
    def __init__(self, hold: Hold, kind: str, player: Callable[[str], Awaitable[Any]]) -> None:
        self.hold = hold
        self.kind = kind
        self.error: GlassdeskError | None = None
        self._player = player
        self._over = threading.Event()
        self._cancel: Callable[[], object] = lambda: None

    def run(self) -> None:
        """Returns when the player does, or when it is abandoned."""
        threading.Thread(target=self._run, name=f"job-{self.hold.run_id}", daemon=True).start()
        self._over.wait()

    def abandon(self) -> None:
        """Nobody waits for the player to stop: without its hold it can write nothing."""
        self._over.set()
        with suppress(RuntimeError):  # its loop has closed
            self._cancel()

    def _run(self) -> None:
        try:
            with fenced(self.hold), span("job", run_id=self.hold.run_id, kind=self.kind):
                asyncio.run(self._play())
        except GlassdeskError as error:
            self.error = error
        except BaseException as error:
            if not self._over.is_set():
                log.exception("The player of run %s raised.", self.hold.run_id)
            advice = "This is a fault in glassdesk. The worker's log shows where."
            self.error = GlassdeskError(f"{type(error).__name__}: {error}. {advice}")
        finally:
            self._over.set()

    async def _play(self) -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        self._cancel = lambda: loop.call_soon_threadsafe(task.cancel)
        if not self._over.is_set():
            await self._player(self.hold.run_id)
