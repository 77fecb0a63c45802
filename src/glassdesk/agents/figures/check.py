"""Compare each number in a report with the run's evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.agents.figures.claims import is_claim
from glassdesk.agents.figures.context import MAX_MENTIONS, mentions_in
from glassdesk.agents.figures.index import Index
from glassdesk.agents.figures.matching import best_source
from glassdesk.agents.figures.numbers import fold, scan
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
        figures: list[Figure] = []
        for count, mention in enumerate(mentions_in(text)):
            start, end = mention.number.start, mention.number.end
            if count == MAX_MENTIONS:
                return figures + _all_unverified(text, start)
            if is_claim(mention):
                source = best_source(mention, self._index)
                figures.append(Figure(text[start:end], start, end, source))
        return figures


def _all_unverified(text: str, offset: int) -> list[Figure]:
    """A model caught in a loop should cost little, and still pass nothing off as checked."""
    spans = ((offset + number.start, offset + number.end) for number in scan(fold(text[offset:])))
    return [Figure(text[start:end], start, end, None) for start, end in spans]
