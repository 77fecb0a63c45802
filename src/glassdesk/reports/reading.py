"""An analysis for a screen: what its document says, as plain data and HTML with linked figures."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from glassdesk.core.formatting import format_value
from glassdesk.core.text import capitalised
from glassdesk.reports import document as d
from glassdesk.reports import highlights, sections, sources, verdict
from glassdesk.reports.figure_links import linked_html, tag, tagged
from glassdesk.reports.turns import Turn, spoken
from glassdesk.reports.words import Words, literal
from glassdesk.research import roster
from glassdesk.research.result import Analysis
from glassdesk.research.wording import plans

Data = dict[str, Any]
_LONGEST_VALUE = 1500
_TEAM_OF = {name: team for team, names in roster.TEAMS.items() for name in names}


class Reading:
    """Labels are in the reader's language. What the roles said stays in the run's."""

    def __init__(self, analysis: Analysis, lang: str) -> None:
        self._analysis = tagged(analysis)
        self._say, self._said = Words(lang), Words(analysis["lang"])
        self._ids = {item["id"] for item in analysis["evidence"]}

    def front(self) -> Data:
        analysis, say = self._analysis, self._say
        ruled = verdict.verdict(analysis, say, [])
        failed = [name for name, r in analysis["reports"].items() if r["status"] == "failed"]
        return {
            "company": verdict.company(analysis),
            "played_by": verdict.played_by(analysis, say),
            "verdict": {"word": ruled.action, "tone": ruled.tone, "details": ruled.details},
            "summary": self._html(verdict.summary(analysis, self._said)),
            "terms": plans.terms(analysis["decision"], analysis["instrument"]["currency"], say),
            "key_figures": [item["id"] for item in highlights.key_figures(analysis)],
            "panels": [*self._sides(), *self._conditions()],
            "failed_roles": say.listing([say.role(name) for name in failed]),
            "unverified": [
                {"title": say.role(figure["role"]), "text": figure["text"]}
                for figure in analysis["figures"]["unverified"]
            ],
            "notes": list(dict.fromkeys(sections.notes_on(analysis, say))),
            "usage": sections.usage_line(analysis, say),
            "disclaimer": say("report.disclaimer"),
        }

    def turns(self) -> list[Data]:
        heard = (turn for turn in self._analysis["transcript"] if turn["status"] != "skipped")
        return list(map(self._turn, heard))

    def evidence(self) -> dict[str, Data]:
        return {item["id"]: self._item(item) for item in self._analysis["evidence"]}

    def _turn(self, turn: Turn) -> Data:
        seat = {"role": turn["role"], "round": turn["round"]}
        blocks = spoken(turn, self._said)
        if self._analysis["rule_based"]:  # a page says so once, and not under every turn
            blocks = [block for block in blocks if getattr(block, "style", "") != "small"]
        return seat | {
            "team": _TEAM_OF[turn["role"]],
            "title": self._say.role(turn["role"]),
            "status": turn["status"],
            "html": self._html(blocks),
            "tools": list(dict.fromkeys(call["name"] for call in turn["tool_calls"])),
            "unverified": sum(
                seat.items() <= figure.items() for figure in self._analysis["figures"]["unverified"]
            ),
        }

    def _item(self, item: Mapping[str, Any]) -> Data:
        say, is_missing = self._say, item["value"] is None
        label = say.metric(item["name"]) if say.lang == "en" else say.item(item["name"])
        value = d.text_of(literal(sources.shown_value(item, say), _LONGEST_VALUE))
        note = item["reason"] or item["note"]
        return {name: item[name] for name in ("id", "name", "period_end", "known_at")} | {
            "label": capitalised(label),
            "value": None if is_missing else value,
            "sources": list(filter(None, sources.sources_of(item, say))),
            "note": note and say.reason(note),
        }

    def _sides(self) -> Iterator[Data]:
        keys = [f"document.{name}" for name in ("bull", "bear", "reason", "risk")]
        titles = {self._said(key): self._say(key) for key in keys}
        for block in highlights.both_sides(self._analysis, self._said):
            for panel in block.panels if isinstance(block, d.Panels) else ():
                yield self._panel(titles[panel.title], panel.tone, panel.blocks)

    def _conditions(self) -> Iterator[Data]:
        def linked(text: str, item: Data) -> str:
            shown = format_value(item["value"], item["unit"], self._say.lang)
            before, now, after = text.rpartition(shown)
            return before + tag(now, item["id"]) + after

        for panel in highlights.conditions(self._analysis, self._say, linked):
            yield self._panel(panel.title, panel.tone, panel.blocks)

    def _panel(self, title: str, tone: d.Tone, blocks: Sequence[d.Block]) -> Data:
        return {"title": title, "tone": tone, "html": self._html(blocks)}

    def _html(self, blocks: Sequence[d.Block]) -> str:
        return linked_html(blocks, self._ids, self._say("report.unverified"))
