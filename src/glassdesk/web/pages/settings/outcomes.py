"""What a save or a test came to, shown beside the button that caused it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from nicegui import ui

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.secrets import redact
from glassdesk.web import kit
from glassdesk.wiring.doctor_findings import Finding, Status

t = kit.Phrases("settings")
T = TypeVar("T")
Refresh = Callable[[], Awaitable[None]]
_STATUSES: dict[Status, tuple[str, kit.Tone]] = {
    Status.READY: (t.later("Ready"), "good"),
    Status.WORKS: (t.later("It works"), "good"),
    Status.OFF: (t.later("Not in use"), "neutral"),
    Status.WARNING: (t.later("Needs attention"), "warn"),
    Status.PROBLEM: (t.later("It does not work"), "bad"),
}


def status_badge(status: Status) -> None:
    label, tone = _STATUSES[status]
    kit.badge(t(label), tone)


class Outcome:
    def __init__(self, reword: Callable[[str], str] = str) -> None:
        self._reword = reword
        self.place: ui.element = kit.stack("gd-region gd-settings-outcome")

    def say(self, message: str, tone: kit.Tone) -> None:
        with self.place.clear():
            kit.notice(self._reword(redact(message)), tone)

    async def of(self, work: Callable[[], T]) -> T | None:
        """None after a failure, which it shows."""
        self.place.clear()
        try:
            return await kit.off_loop(work)
        except GlassdeskError as error:
            self.say(error.message, "bad")
            return None

    async def test(self, trial: Callable[[], Finding]) -> None:
        if found := await self.of(trial):
            label, tone = _STATUSES[found.status]
            details = f"{found.detail} {found.next_step or ''}".strip()
            self.say(t("{status}. {details}", status=t(label), details=details), tone)
