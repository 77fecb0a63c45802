"""One question under both routings."""

from typing import Any

from glassdesk.core.errors import GlassdeskError
from glassdesk.research.ask.result import Document
from glassdesk.research.ask.routing import ROUTINGS
from glassdesk.research.ask.service import Supervisor


async def compare_routings(
    supervisor: Supervisor, question: str, max_cost: float | None = None, **options: Any
) -> Document:
    """The first answer, with both turns under `comparison`, and the files and usage of both.

    They run one after the other, so that their times are fair on a server with a single slot.
    A routing that fails is a result of the comparison, unless both do.
    """
    turns: dict[str, Document] = {}
    for routing in ROUTINGS:
        spent = sum(turn["usage"]["cost_usd"] or 0 for turn in turns.values())
        left = max_cost if max_cost is None or not turns else max(max_cost - spent, 0)
        try:
            turn = await supervisor.ask(question, routing=routing, max_cost=left, **options)
        except GlassdeskError as error:
            if "turn" not in error.data or error.code == "cancelled":
                raise
            turn = error.data
        turns[routing] = turn
    both = list(turns.values())
    lead = next((turn for turn in both if not turn["error"]), both[0])
    document = lead | {
        "files": list(dict.fromkeys(path for turn in both for path in turn["files"])),
        "usage": {name: _total([turn["usage"][name] for turn in both]) for name in lead["usage"]},
        "comparison": turns,
    }
    if failed := lead["error"]:
        raise GlassdeskError(failed["message"], document, code=failed["code"])
    return document


def _total(amounts: list[Any]) -> Any:
    return None if None in amounts else round(sum(amounts), 8)
