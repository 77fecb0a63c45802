"""Compare each number in a report with the run's evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.agents.figures.numbers import PLAIN, scan
from glassdesk.core.evidence import Evidence


@dataclass(frozen=True)
class Figure:
    text: str  # as written: report[start:end]
    start: int
    end: int
    evidence_id: str | None  # None: no evidence backs it

    @property
    def verified(self) -> bool:
        return self.evidence_id is not None


class FigureChecker:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self._values = [(abs(e.value), e.id) for e in evidence if isinstance(e.value, int | float)]

    def check(self, text: str) -> list[Figure]:
        figures = []
        for n in scan(text):
            if n.kind != PLAIN or n.step < 1:
                ids = (id for size, id in self._values if abs(size - n.size) <= n.step * 0.5001)
                figures.append(Figure(text[n.start : n.end], n.start, n.end, next(ids, None)))
        return figures
