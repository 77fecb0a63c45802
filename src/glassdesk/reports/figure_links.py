"""Ties each figure in a text to its evidence, as a button that a page can answer.

A figure is tagged in the Markdown, passes through the document model as plain letters, and becomes
a button once everything around it has been escaped.
"""

import re
from collections.abc import Collection, Sequence

from glassdesk.reports import document as d
from glassdesk.reports import verdict
from glassdesk.reports.html_blocks import blocks_html
from glassdesk.reports.turns import Turn
from glassdesk.research.result import Analysis

_START, _MIDDLE, _END = "\ue010", "\ue011", "\ue012"
_TAGGED = re.compile(rf"{_START}(\w*){_MIDDLE}([^<{_START}{_END}]*){_END}")
_CUT_OFF = re.compile(rf"{_START}(\w*){_MIDDLE}?|[{_MIDDLE}{_END}]")
# Written by a model, also as entities, these would pass a figure off as checked.
_LOOKALIKES = re.compile(rf"[{_START}-{_END}]|&#(?:x0*e01[0-2]|0*5736[0-2]);", re.IGNORECASE)
_CITATION = re.compile(r'<span class="citation">([^<]*)</span>')


def tag(figure: str, evidence_id: str | None) -> str:
    return f"{_START}{evidence_id or ''}{_MIDDLE}{figure}{_END}"


def tagged(analysis: Analysis) -> Analysis:
    """The same analysis, with its figures in its texts in place of lists beside them."""
    decision, ruling = analysis["decision"], verdict.ruling(analysis)
    if ruling:
        start = ruling["text"].index(decision["summary"])
        summary = _tagged_text(ruling, start, start + len(decision["summary"]))
    else:
        summary = decision["summary"] and _untagged(decision["summary"])
    turns = [turn | {"text": _tagged_text(turn), "figures": []} for turn in analysis["transcript"]]
    return analysis | {"decision": decision | {"summary": summary}, "transcript": turns}


def linked_html(blocks: Sequence[d.Block], evidence: Collection[str], unverified: str) -> str:
    """`evidence` has the ids that a citation may name. `unverified` is that word, translated."""
    mark = f"<small>⚠ {unverified}</small>"

    def figure(found: re.Match[str]) -> str:
        source, text = found.groups()
        return _button(source, text, "figure") if source else _button("", text + mark, "unverified")

    def cited(found: re.Match[str]) -> str:
        return _button(found[0], found[0], "cited") if found[0] in evidence else found[0]

    def citation(found: re.Match[str]) -> str:
        return re.sub(r"[ET]\d+", cited, found[0])

    html = _TAGGED.sub(figure, _CITATION.sub(citation, blocks_html(blocks)))
    return _CUT_OFF.sub(lambda found: "⚠" if found[1] == "" else "", html)


def _tagged_text(turn: Turn, start: int = 0, end: int | None = None) -> str:
    text, pieces, done = _untagged(turn["text"][:end]), [], start
    for figure in turn["figures"]:
        first, last, source = figure["start"], figure["end"], figure["evidence_id"]
        if first < done or last > len(text):
            continue
        pieces += [text[done:first], tag(text[first:last], source)]
        repeated = (each for each in (f" [{source}]", f"[{source}]") if text.startswith(each, last))
        done = last + len(next(repeated, ""))
    return "".join([*pieces, text[done:]])


def _untagged(text: str) -> str:
    """Of the same length, since figures are found by place."""
    return _LOOKALIKES.sub(lambda found: " " * len(found[0]), text)


def _button(evidence_id: str, html: str, kind: str) -> str:
    attributes = f'class="{kind}" data-evidence="{evidence_id}" aria-haspopup="dialog"'
    return f'<button type="button" {attributes}>{html}</button>'
