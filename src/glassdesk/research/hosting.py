"""An MCP client's own model in every role: its reports are read, journalled and then heard."""

import json
from typing import Any

from glassdesk.agents.choice import HOST
from glassdesk.agents.replies import Unreadable, typed_output, visible_text
from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import InvalidRequest
from glassdesk.research.cast import held_to_evidence, written
from glassdesk.research.desk import Desk, outcome_of, steps_of
from glassdesk.research.floor import Contribution, Floor
from glassdesk.research.meeting import open_minutes
from glassdesk.research.outputs import OUTPUT_TYPES
from glassdesk.research.request import Seat
from glassdesk.research.roster import role
from glassdesk.store.journal import Journal, Steps

SUBMISSION = "submission"
MAX_REPORT_CHARACTERS = 12_000
LABEL = (
    "Played by one model: the MCP client's own model wrote every role in one conversation, so "
    "the two sides of a debate are not independent."
)


class _NotSubmittedError(Exception):
    pass


async def hear_host(floor: Floor, journal: Journal) -> bool:
    """Plays the desk up to the first report that is still owed. True if none is."""
    open_minutes(floor, journal)
    try:
        await Desk(floor, journal, _speak, lambda _: None).run()
    except _NotSubmittedError:
        return False
    return True


def hear_up_to_open_wave(floor: Floor, journal: Journal) -> list[Seat]:
    """The seats that owe a report now. The floor gets the waves before theirs, and no more."""
    for wave in floor.request.waves():
        heard = [(seat, said) for seat in wave if (said := outcome_of(seat, journal))]
        if len(heard) < len(wave):
            spoken = dict(heard)
            return [s for s in wave if s not in spoken and submitted(s, journal) is None]
        floor.hear(heard)
    return []


def submitted(seat: Seat, journal: Journal) -> str | None:
    found: str | None = steps_of(seat, journal).find(SUBMISSION)
    return found


def submit(seat: Seat, text: str, journal: Journal) -> None:
    """`text` is from `read_report`. The first submission for a seat stands."""
    steps_of(seat, journal).record(SUBMISSION, SUBMISSION, text)


def stands(seat: Seat, text: str, journal: Journal) -> bool:
    """Whether the seat's report is this one, as the journal masks it."""
    return bool(submitted(seat, journal) == jsonable(text))


def read_report(name: str, report: str | dict[str, Any]) -> str:
    """The report as it is journalled. Raises InvalidRequest with what to correct."""
    output_type = OUTPUT_TYPES.get(role(name).output)
    if output_type is None and not isinstance(report, str):
        raise _unusable(name, "it must be Markdown text, not an object")
    text = visible_text(report if isinstance(report, str) else json.dumps(report))
    if not text:
        raise _unusable(name, "it is empty")
    if output_type:
        try:
            text, _ = typed_output(text, output_type)
        except Unreadable as error:
            raise _unusable(name, str(error), answer_schema=answer_schema(name)) from None
    if len(text) > MAX_REPORT_CHARACTERS:
        problem = f"it has {len(text):,} characters, and at most {MAX_REPORT_CHARACTERS:,} fit"
        raise _unusable(name, problem)
    return text


def answer_schema(name: str) -> dict[str, Any]:
    output_type = OUTPUT_TYPES.get(role(name).output)
    if output_type is None:
        return {"type": "string", "description": "Markdown", "maxLength": MAX_REPORT_CHARACTERS}
    return output_type.model_json_schema()


def _unusable(name: str, problem: str, **data: object) -> InvalidRequest:
    return InvalidRequest(
        f"The report of {name} was not taken: {problem}. Correct only that, keep your conclusion, "
        "and submit it again. The other reports are kept.",
        {"role": name, **data},
    )


async def _speak(seat: Seat, floor: Floor, steps: Steps) -> Contribution:
    text = steps.find(SUBMISSION)
    if text is None:
        raise _NotSubmittedError
    output_type = OUTPUT_TYPES.get(role(seat.role).output)
    said = written(output_type.model_validate_json(text) if output_type else text, floor, HOST)
    return held_to_evidence(said, seat, floor)
