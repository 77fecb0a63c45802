"""How a contest lies in its journal. Results, logs and exports are all read from here."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from glassdesk.arena.record import Holding, Period, Trade
from glassdesk.store.database import Store
from glassdesk.store.journal import Entry, Journal

MARKET = "/market"  # a role that no signature can be
# Kinds of entry. The market's come first, then each contestant's, in the order of a period.
BEFORE, OPENING, CLOSING, WARNING = "before", "opening", "closing", "warning"
ACCOUNT, PROMPT, TURN, PERIOD = "account", "prompt", "turn", "period"


@dataclass(frozen=True)
class Name:
    """Who an entrant is: a contestant's one run, or a baseline."""

    role: str
    repeat: int
    name: str
    kind: Any  # as Play.kind
    training_cutoff: str | None = None


class ContestJournal(Journal):
    """Finds one turn's entries without passing over the whole contest."""

    def __init__(self, store: Store, run_id: str, *, replaying: bool = False) -> None:
        super().__init__(store, run_id, replaying=replaying)
        self._turns: defaultdict[tuple[str, int, str], list[Entry]] = defaultdict(list)
        for entry in self.entries():
            self._index(entry)

    def append(self, role: str, sample: int, step: str, kind: str, payload: object) -> Entry:
        if found := self.find(role, sample, step):
            return found
        return self._index(super().append(role, sample, step, kind, payload))

    def of_turn(self, who: Name, label: str) -> list[Entry]:
        return self._turns.get((who.role, who.repeat, label), [])

    def _index(self, entry: Entry) -> Entry:
        self._turns[entry.role, entry.sample, entry.step.partition("/")[0]].append(entry)
        return entry


def period_of(record: dict[str, Any]) -> Period:
    return Period(
        record["label"],
        date.fromisoformat(record["day"]),
        record["status"],
        record["cash"],
        {symbol: Holding(**holding) for symbol, holding in record["holdings"].items()},
        [Trade(**trade) for trade in record["trades"]],
        record["dividends"],
        record["error"],
    )
