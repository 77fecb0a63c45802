"""Blocking work off the event loop, with its failures shown where the person is looking."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from nicegui import background_tasks, ui

from glassdesk.core.envelope import failure, jsonable
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.threads import in_thread
from glassdesk.web.kit.elements import box, button, error_state, stack, toast
from glassdesk.web.wording import COMMON, Phrases

t = Phrases(COMMON)
T = TypeVar("T")
_FIRST_PAINT_SECONDS = 0.35
log = logging.getLogger(__name__)


async def fetch(work: Callable[[], object]) -> Any:
    """The plain data that `--json` would print, with keys masked. It raises GlassdeskError only."""
    return await off_loop(lambda: jsonable(work()))


async def off_loop(work: Callable[[], T]) -> T:
    """Like `fetch`, for a result that is not JSON, such as a file's bytes."""
    try:
        return await in_thread(work)
    except Exception as error:
        raise as_ours(error) from None


async def attempt(work: Callable[[], object], done: str = "") -> Any:
    """For a click. A failure is shown and gives None; work without a result gives True."""
    page = ui.context.client.content
    try:
        result = await fetch(work)
    except GlassdeskError as error:
        with page:
            show_failure(error)
        return None
    if done:
        with page:
            toast(done)
    return True if result is None else result


class Starter:
    """A second click while the new run's page loads must not pay for a second run."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._last: tuple[object, str] | None = None

    async def run_for(self, asked: object, start: Callable[[], str]) -> str:
        async with self._turn:
            if self._last is None or self._last[0] != asked:
                self._last = (asked, await off_loop(start))
            return self._last[1]


def show_failure(error: Exception) -> None:
    toast(failure(as_ours(error))["error"]["message"], "bad")


def as_ours(error: Exception) -> GlassdeskError:
    if isinstance(error, GlassdeskError):
        return error
    log.error("Unexpected error", exc_info=error)
    return GlassdeskError("This is a fault in glassdesk. The server's log shows where.")


def poll(seconds: float, refresh: Callable[[], Awaitable[None]]) -> ui.timer:
    """A page that was left is kept for a while in case it reconnects, and must cost nothing."""
    client = ui.context.client

    async def if_watched() -> None:
        if client.has_socket_connection:
            await refresh()

    return ui.timer(seconds, if_watched, immediate=False)


class Region:
    """A part of a page that loads its own data, and is drawn again only when that has changed."""

    def __init__(
        self,
        load: Callable[[], object],
        draw: Callable[[Any], object],
        *,
        every: float | None = None,
    ) -> None:
        self._load, self._draw = load, draw
        self._shown: object = None
        self._turn = asyncio.Lock()
        with stack("gd-region") as self.element:
            box("gd-skeleton", role="progressbar", aria_label=t("Loading"))
        self._timer = poll(every, self.refresh) if every else None
        first = background_tasks.create(self.refresh(), name="load a region")
        self.element.client.storage.setdefault("loading", []).append(first)

    async def refresh(self, *, force: bool = False) -> None:
        async with self._turn:
            try:
                data = await fetch(self._load)
                self._show({"data": data}, lambda: self._draw(data), force)
            except Exception as error:
                ours = as_ours(error)
                self._show(failure(ours), lambda: self._failed(ours), force)

    def stop(self) -> None:
        """No more polling, as when a run has ended."""
        if self._timer:
            self._timer.deactivate()

    def _show(self, state: object, draw: Callable[[], object], force: bool) -> None:
        if self.element.is_deleted or (state == self._shown and not force):
            return
        self._shown = state
        with self.element.clear():
            draw()

    def _failed(self, error: GlassdeskError) -> None:
        with error_state(error):
            button(t("Try again"), self.refresh)


async def first_paint() -> None:
    """Quick regions go out with the page. Slow ones follow, and hold nothing up."""
    if loading := ui.context.client.storage.pop("loading", None):
        await asyncio.wait(list(loading), timeout=_FIRST_PAINT_SECONDS)
