"""Where a contest's next open and close come from: its journal first, and then the store."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol

from glassdesk.arena.reading import Reading
from glassdesk.arena.tape import Closing, Opening
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS
from glassdesk.core.threads import in_thread
from glassdesk.market.calendars import calendar_of

# After a close, how long a forward contest waits for a symbol that opened and has no close yet.
PATIENCE = timedelta(hours=6)


class Bars(Protocol):
    async def opening_after(self, last: Opening | None) -> Opening | None:
        """None ends the contest."""

    async def closing_of(self, opening: Opening) -> Closing | None: ...

    def before(self) -> dict[str, Any]:
        """What the contest knows ahead of its first bar."""


@dataclass
class StoredBars:
    reading: Reading
    read_again: Callable[[], Reading] | None = None  # set in a forward contest
    poll_seconds: float = 60
    waiting: Callable[[str], None] = lambda _: None

    async def opening_after(self, last: Opening | None) -> Opening | None:
        while True:
            reading = self.reading
            opening = reading.next_opening(last)
            if opening or not self.read_again or self._is_over(last):
                return opening
            if opening := await in_thread(lambda: self.reading.unfinished(last)):
                return opening
            await self._wait("the next bar")

    async def closing_of(self, opening: Opening) -> Closing | None:
        starts = datetime.fromisoformat(opening.starts)
        while True:
            reading = self.reading
            closing = reading.closing(starts)
            whole = closing.closes.keys() >= opening.opens.keys()
            overdue = reading.now > self._end_of(starts) + PATIENCE
            if closing.closes and (whole or overdue or not self.read_again):
                return closing
            if not self.read_again:
                return None
            await self._wait(f"the close of {opening.label}")

    def before(self) -> dict[str, Any]:
        reading = self.reading
        return {
            "symbols": reading.symbols,
            "benchmark": reading.benchmark,
            "names": reading.names(),
            "days": reading.warm_up(),
        }

    def _end_of(self, starts: datetime) -> datetime:
        config = self.reading.config
        closes = calendar_of(config.exchange).hours(starts.date()).closes
        if config.bar_size == DAILY:
            return closes
        return min(closes, starts + timedelta(seconds=TIMEFRAME_SECONDS[config.bar_size]))

    def _is_over(self, last: Opening | None) -> bool:
        config = self.reading.config
        calendar = calendar_of(config.exchange)
        if last is None:
            return False
        ended = self._end_of(datetime.fromisoformat(last.starts))
        if ended >= calendar.hours(last.day).closes:
            ended = calendar.hours(calendar.next_session(last.day)).opens
        return ended > config.ends

    async def _wait(self, what: str) -> None:
        assert self.read_again
        self.waiting(what)
        await asyncio.sleep(self.poll_seconds)
        self.reading = await in_thread(self.read_again)
