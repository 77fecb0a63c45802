"""What the roles said, with each figure tied to its evidence or marked as having none."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from glassdesk.reports import document as d
from glassdesk.reports.prose import CLOSE, OPEN, read_markdown, without_emoji
from glassdesk.reports.words import Words, literal
from glassdesk.research.result import Analysis
from glassdesk.research.wording.reasons import without_advice

Turn = Mapping[str, Any]
_UNDER_A_SPEAKER = 4
_LONGEST_LABEL = 40
_UNMARKED = str.maketrans(OPEN + CLOSE, "  ")  # the same length, since figures are found by place
_PAUSES = (
    re.compile(r".*(?:[.!?](?=\s)|[。！？；])", re.DOTALL),
    re.compile(r".*(?:\S(?=\s)|[^\d，、](?=[，、]))", re.DOTALL),
    re.compile(r".*[^\d.,]", re.DOTALL),
)


def first_turn(analysis: Analysis, role: str) -> Turn | None:
    """The role's opening, if it was given."""
    turns = (t for t in analysis["transcript"] if t["role"] == role and t["status"] == "done")
    return next(turns, None)


def spoken(turn: Turn, say: Words, start: int = 0, end: int | None = None) -> list[d.Block]:
    """The turn's text, or that stretch of it."""
    if turn["status"] == "failed":
        return [d.Paragraph(literal(say("report.role_failed", error=turn["error"])), "notice")]
    text, pieces, done = turn["text"][:end].translate(_UNMARKED), [], start
    for figure in turn["figures"]:
        first, last, source = figure["start"], figure["end"], figure["evidence_id"]
        if first < done or last > len(text):
            continue
        written = text[first:last]
        if source is None:
            written = f"{OPEN}{written} ⚠({say('report.unverified')}){CLOSE}"
        elif not re.search(rf"\b{re.escape(source)}\b", text[last:].partition("\n")[0], re.ASCII):
            written += f" [{source}]"
        pieces += [text[done:first], written]
        done = last
    marked = without_advice("".join([*pieces, text[done:]]))
    blocks = read_markdown(without_emoji(marked), _UNDER_A_SPEAKER)
    if blocks[-1:] == (credit := read_markdown(say("notice.rule_based"))):
        blocks[-1] = d.Paragraph(run_in(credit), "small")
    return blocks


def points(blocks: Sequence[d.Block]) -> Iterator[d.Line]:
    """Each paragraph and each list item as one line, without the labels between them."""
    for block in blocks:
        if isinstance(block, d.Paragraph) and not _is_label(block.line):
            yield block.line
        elif isinstance(block, d.Quote):
            yield from points(block.blocks)
        elif isinstance(block, d.Items):
            yield from filter(None, map(_gist, block.items))


def run_in(blocks: Sequence[d.Block]) -> d.Line:
    """The blocks' words as one line."""
    spans: list[d.Span] = []
    for block in blocks:
        if isinstance(block, d.Paragraph | d.Heading):
            spans += [d.Span(" "), *block.line]
        elif isinstance(block, d.Items | d.Quote):
            inner = block.items if isinstance(block, d.Items) else [block.blocks]
            spans += [span for each in inner for span in (d.Span(" "), *run_in(each))]
    return spans[1:]


def clipped(line: d.Line, room: int) -> d.Line:
    """Cut at a pause, and never between a figure and its mark. A Chinese character counts twice."""
    spans = [replace(span, text=span.text.replace("\n", " ")) for span in line]
    text, used, fits = d.text_of(spans), 0, 0
    while fits < len(text) and (used := used + d.width_of(text[fits])) <= room:
        fits += 1
    if fits == len(text):
        return spans
    ends = (found.end() for pause in _PAUSES if (found := pause.match(text[:fits])))
    left, kept = next((end for end in ends if end > fits / 2), fits), []
    for span in spans:
        if len(span.text) > left:
            kept += [] if span.mark else [replace(span, text=span.text[:left])]
            break
        kept.append(span)
        left -= len(span.text)
    return [*kept, d.Span(" …")]


def _gist(item: Sequence[d.Block]) -> d.Line:
    """Its first paragraph, unless that only names what follows."""
    opening = run_in(item[:1])
    return run_in(item) if _is_label(opening) or all(span.bold for span in opening) else opening


def _is_label(line: d.Line) -> bool:
    text = d.text_of(line).strip()
    looks_it = text.endswith((":", "：")) or all(span.bold for span in line)
    return looks_it and len(text) < _LONGEST_LABEL and not text.endswith((".", "。"))
