"""Compare each number in a report with the run's evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.agents.figures.claims import is_claim
from glassdesk.agents.figures.context import mentions_in
from glassdesk.agents.figures.index import Index
from glassdesk.agents.figures.matching import best_source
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
    """Reads the evidence once, and can then check any number of texts."""

    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self._index = Index(evidence)

    def check(self, text: str) -> list[Figure]:
        """The figures that `text` claims, in order. Dates, own targets and the like are not."""
        figures = []
        for mention in filter(is_claim, mentions_in(text)):
            start, end = mention.number.start, mention.number.end
            figures.append(Figure(text[start:end], start, end, best_source(mention, self._index)))
        return figures
