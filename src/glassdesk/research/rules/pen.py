"""The sentences that all rule-based roles share. Every figure is written with its evidence id."""

from collections.abc import Iterable

from glassdesk.core.evidence import Evidence
from glassdesk.core.formatting import format_value
from glassdesk.core.text import capitalised
from glassdesk.research import roster
from glassdesk.research.floor import Floor
from glassdesk.research.rules.scorecard import Reading, Scorecard, lean
from glassdesk.research.wording.plans import bullets


class Pen:
    def __init__(self, floor: Floor) -> None:
        self.floor = floor
        self.dossier = floor.dossier
        self.say = floor.say
        self.symbol = floor.dossier.instrument.symbol
        analysts = [name for name in floor.request.roles if name in roster.ANALYSTS]
        self.card = Scorecard(floor.dossier, floor.request.horizon_days, analysts)

    def cited(self, item: Evidence, value: float | None = None) -> str:
        shown = format_value(item.value if value is None else value, item.unit, self.say.lang)
        return f"{shown} [{item.id}]"

    def figure(self, metric: str) -> str | None:
        item = self.dossier.metric(metric)
        return self.cited(item) if item else None

    def figures(self, *metrics: str) -> str:
        """A list of those that are known."""
        return bullets(
            self.say("term.pair", name=capitalised(self.say.metric(metric)), value=shown)
            for metric in metrics
            if (shown := self.figure(metric))
        )

    def point(self, reading: Reading) -> str:
        item = reading.evidence
        words = self.say.table("signals")[item.name]
        template = words.get("falling", words["says"]) if item.value < 0 else words["says"]
        said = template.format(value=self.cited(item), size=self.cited(item, abs(item.value)))
        return str(said + words["means"][lean(reading.score)])

    def points(self, readings: Iterable[Reading]) -> list[str]:
        return [self.point(reading) for reading in readings]

    def area_reading(self, name: str) -> str:
        return self.say(
            "rules.reading",
            area=capitalised(self.say(f"area.{name}")),
            lean=self.say(f"rules.lean_{lean(self.card.areas[name].score)}"),
            score=self.figure(f"rules.{name}_score"),
        )
