"""An outside MCP client as a contestant. The contest runs each call that the client posts."""

import asyncio
from datetime import datetime, timedelta
from itertools import count
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from glassdesk.agents.turns import TurnFailed
from glassdesk.arena.config import folder_name
from glassdesk.arena.contestant import Seat
from glassdesk.arena.contestants.options import read_options
from glassdesk.arena.contestants.outside_mailbox import FINISH_TOOL, Mailbox
from glassdesk.arena.setup import Setup
from glassdesk.core.clock import utc_now

POLL_SECONDS = 0.03
_REQUEST = "outside_request"


class OutsideOptions(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    timeout: float = Field(600, gt=0, le=7 * 86_400)  # seconds for a whole turn


def outside_contestant(setup: Setup) -> "OutsideContestant":
    name = folder_name(setup.entry.signature, setup.repeat)
    return OutsideContestant(name, read_options(OutsideOptions, setup))


class OutsideContestant:
    def __init__(self, name: str, options: OutsideOptions) -> None:
        self._name = name
        self._timeout = options.timeout

    async def play(self, seat: Seat) -> str | None:
        """Each request is journalled before it runs, so a resume repeats them and waits on."""
        steps, label = seat.steps, seat.briefing.label
        mailbox, deadline = Mailbox(steps.journal.store, steps.journal.run_id, self._name), None
        for number in count(1):
            step = f"outside/{number}"
            request = steps.find(step)
            if request is None:
                steps.require_live(step)
                if deadline is None:
                    deadline = utc_now() + timedelta(seconds=self._timeout)
                    mailbox.open(seat.briefing, deadline)
                request = steps.record(step, _REQUEST, await _next(mailbox, label, deadline))
            if request["tool"] is None:
                break
            answer = await seat.call(request["tool"], **request["arguments"])
            finished = request["tool"] == FINISH_TOOL and answer["ok"]
            if not steps.journal.replaying:
                if finished:  # before the answer, or the client could act in this turn again
                    mailbox.close(label, "finished", keep=request["id"])
                mailbox.answer(request["id"], answer)
            if finished:
                return request["arguments"].get("note") or None
        if not steps.journal.replaying:
            mailbox.close(label, "missed")
        raise TurnFailed(
            f"The seat did not call {FINISH_TOOL} within {self._timeout:g} s. An MCP client plays "
            f"it through `glassdesk mcp --seat {self._name}`."
        )


async def _next(mailbox: Mailbox, label: str, deadline: datetime) -> dict[str, Any]:
    while utc_now() < deadline:
        if call := mailbox.take(label):
            return {"id": call.id, "tool": call.tool, "arguments": call.arguments}
        await asyncio.sleep(POLL_SECONDS)
    return {"tool": None}
