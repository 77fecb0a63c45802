"""The briefs of the roles that a client's model plays next, at a size that a chat can take."""

from collections.abc import Sequence

from glassdesk.agents.choice import HOST
from glassdesk.agents.prompt import shorten
from glassdesk.agents.turns import Section
from glassdesk.research.briefing import brief
from glassdesk.research.floor import Floor
from glassdesk.research.hosting import answer_schema
from glassdesk.research.request import Seat
from glassdesk.tools.research import Handout, Task

MAX_HANDOUT_CHARACTERS = 24_000
_SHORTEST_PIECE = 200
_ONE_MODEL = (
    "**One model.** You play every role, one task at a time. Give each its own voice and its best "
    "case, whatever you said in another role. Work from the material alone: a figure from another "
    "tool or from the web is marked as unverified. Send each answer with submit_report."
)


def handout(seats: Sequence[Seat], floor: Floor, known: Sequence[Section] | None = None) -> Handout:
    """As many of the seats as fit, and at least one.

    It stands by itself, unless `known` is a brief that the client has just answered. Then that
    material is left out, as are the rules and the client's own reports.
    """
    briefs = {seat: brief(seat, floor) for seat in seats}
    material = {
        seat: [s for s in sections[:-1] if known is None or _is_new(s, known, floor)]
        for seat, sections in briefs.items()
    }
    first, *others = material.values()
    shared = [s for s in first if all(s in other for other in others)] if others else []
    instructions = f"{floor.request.house_rules()}\n\n{_ONE_MODEL}"
    given: Handout = {"instructions": instructions} if known is None else {}
    if shared:
        given["shared_evidence"] = _fitted(shared, MAX_HANDOUT_CHARACTERS * 3 // 4)
    room = MAX_HANDOUT_CHARACTERS - len(given.get("shared_evidence", ""))
    tasks: list[Task] = []
    for seat in seats:
        own = [section for section in material[seat] if section not in shared]
        if tasks and len(_joined(own)) > room:
            break
        tasks.append(
            {
                "role": seat.role,
                "round": seat.round,
                "evidence": _fitted(own, room),
                "brief": briefs[seat][-1].text,
                "answer_schema": answer_schema(seat.role),
            }
        )
        room -= len(tasks[-1]["evidence"]) + len(tasks[-1]["brief"])
    return {**given, "tasks": tasks}


def _is_new(section: Section, known: Sequence[Section], floor: Floor) -> bool:
    own_words = (s.said.full_text for s in floor.statements if s.said.model == HOST)
    is_quotation = section.text.startswith("<")
    return section not in known and not (
        is_quotation and any(f">\n{words}\n" in section.text for words in own_words)
    )


def _fitted(sections: Sequence[Section], room: int) -> str:
    """The longest pieces are cut first, to one length, so that no report is lost whole."""
    limit = max((len(section.text) for section in sections), default=0)
    while len(text := _joined(sections, limit)) > room and limit > _SHORTEST_PIECE:
        limit = limit * 9 // 10
    return text


def _joined(sections: Sequence[Section], limit: int | None = None) -> str:
    return "\n\n".join(shorten(s.text, limit if s.shrinkable else None) for s in sections)
