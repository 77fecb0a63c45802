"""What a look at one company found."""

from dataclasses import dataclass, field
from typing import Any

Event = dict[str, Any]  # has key, kind, day and known_at


@dataclass
class Findings:
    events: list[Event] = field(default_factory=list)
    gaps: list[dict[str, Any]] = field(default_factory=list)  # what could not be checked
    notes: list[str] = field(default_factory=list)  # kinds of caveat that leave a day quiet
    progress: dict[str, Any] = field(default_factory=dict)  # by trigger

    def gap(self, kind: str, **details: object) -> None:
        if (found := {"kind": kind, **details}) not in self.gaps:
            self.gaps.append(found)

    def note(self, kind: str) -> None:
        if kind not in self.notes:
            self.notes.append(kind)
