"""Where the figures come from: the sources with their dates, every item, and what was missing."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from glassdesk.core.formatting import format_value
from glassdesk.reports import document as d
from glassdesk.reports.words import Words, literal
from glassdesk.research.result import Analysis

Item = Mapping[str, Any]
_LONGEST_CELL = 300
_BETWEEN_SOURCES = re.compile(", (?!via |called by )")
_FILING = re.compile(r"(?P<form>\S+) filed (?P<day>[\d-]{10})")


def sources(analysis: Analysis, say: Words) -> list[d.Block]:
    """An item may rest on several sources. Its dates are those of the first."""
    counts: Counter[str] = Counter()
    dated: defaultdict[str, list[Item]] = defaultdict(list)
    for item in analysis["evidence"]:
        if item["value"] is not None and item["known_at"] and item["source"]:
            names = sources_of(item, say)
            counts.update(names)
            dated[names[0]].append(item)
    rows = [
        (source, str(count), _latest(dated[source], "period_end"), _latest(dated[source]))
        for source, count in counts.items()
    ]
    table = _table(say.columns("document.source_columns"), rows, (58, 10, 16, 16))
    return [say.heading("document.sources"), table] if rows else []


def evidence(analysis: Analysis, say: Words) -> list[d.Block]:
    rows = []
    missing: dict[str, list[str]] = {}
    for item in analysis["evidence"]:
        name = say.item(item["name"])
        if item["value"] is None:
            missing.setdefault(item["reason"] or "", []).append(f"{item['id']} {name}")
            continue
        origin = ", ".join(sources_of(item, say))
        dates = (item["period_end"] or "", _latest([item]))
        rows.append((item["id"], name, shown_value(item, say), *dates, origin))
    blocks: list[d.Block] = [
        say.heading("report.evidence"),
        d.Paragraph(d.plain(say("document.citations")), "small"),
        _table(say.columns("report.columns"), rows, (5, 25, 24, 10, 10, 26)),
    ]
    blocks = blocks if rows else []
    if missing:
        gaps = [
            [d.plain("\n".join(names)), literal(say.reason(reason), _LONGEST_CELL)]
            for reason, names in missing.items()
        ]
        table = d.Table(say.columns("document.missing_columns"), gaps, ["left"] * 2, (35, 65))
        blocks += [say.heading("document.missing"), table]
    return blocks


def sources_of(item: Item, say: Words) -> list[str]:
    def named(source: str) -> str:
        filing = _FILING.fullmatch(source)
        return say("document.filing", **filing.groupdict()) if filing else say.reason(source)

    return [named(source) for source in _BETWEEN_SOURCES.split(item["source"] or "")]


def _latest(items: Sequence[Item], field: str = "known_at") -> str:
    return max((str(item[field] or "")[:10] for item in items), default="")


def shown_value(item: Item, say: Words) -> str:
    if isinstance(item["value"], dict | list):
        return _flat(item["value"])
    shown = format_value(item["value"], item["unit"], say.lang)
    return say.reason(shown) if item["name"] == "account.state" else shown


def _flat(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_flat(part)}" for key, part in value.items() if part is not None)
    return "; ".join(map(_flat, value)) if isinstance(value, list) else str(value)


def _table(head: list[d.Line], rows: Sequence[Sequence[str]], widths: Sequence[int]) -> d.Table:
    cells = [[literal(cell, _LONGEST_CELL) for cell in row] for row in rows]
    return d.Table(head, cells, ["left"] * len(head), widths)
