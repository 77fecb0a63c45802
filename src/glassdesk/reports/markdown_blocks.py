"""A document as Markdown. All text is escaped, so the only markup is what is written here."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import assert_never

from glassdesk.reports import document as d

_SPECIAL = re.compile(r"[\\`*|~]|(?<![^\W_])_|_(?![^\W_])|(?<=\])\(")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?![ \d=$])")
_LINE_START = re.compile(r"^(?:(\d{1,9})(?=[.)](?:\s|$))|(?=[#>=]|[-+:](?![\w$.])))", re.MULTILINE)
_EDGE = re.compile(r"\W*")
_UNSAFE_CODE = re.compile(r"[`<|\]\n]")  # viewers differ on where such code ends
_STYLES = (("bold", "**"), ("italic", "*"), ("struck", "~~"))


def to_markdown(document: d.Document) -> bytes:
    """One file: the chart is in it as data, at the end, where it is out of a reader's way."""
    footer = d.Paragraph(d.plain(document.footer))
    parts = [blocks_markdown([*document.first_page, *document.body, d.Rule(), footer])]
    parts += [
        f"[{_label(block)}]: data:image/png;base64,{b64encode(block.png).decode()}"
        for block in document.first_page
        if isinstance(block, d.Picture)
    ]
    return ("\n\n".join(parts) + "\n").encode()


def blocks_markdown(blocks: Sequence[d.Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: d.Block) -> str:
    match block:
        case d.Heading(level, line):
            return f"{'#' * level} {_line(line, ' ')}"
        case d.Paragraph(line, style):
            text = _paragraph(line)
            return _indented(text, "> ", "> ") if style == "notice" else text
        case d.Items(items, start):
            marks = ("- " if start is None else f"{start + at}. " for at in range(len(items)))
            pairs = zip(marks, items, strict=True)
            return "\n".join(_indented(blocks_markdown(i), m, " " * len(m)) for m, i in pairs)
        case d.Table(head, rows, aligns):
            rules = [{"right": "--:", "center": ":-:"}.get(align, "---") for align in aligns]
            lines = [[_line(cell, " ") for cell in row] for row in (head, *rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in (lines[0], rules, *lines[1:]))
        case d.Quote(blocks):
            return _indented(blocks_markdown(blocks), "> ", "> ")
        case d.Code(text):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}\n{text}\n{fence}"
        case d.Rule():
            return "***"
        case d.Picture(_, caption):
            words = re.sub(r"[^\w .,-]", "", caption)
            return f"![{words}][{_label(block)}]"
        case d.Figures(title, figures):
            head = [d.plain(figure.label) for figure in figures]
            values = [[d.Span(figure.value, bold=True)] for figure in figures]
            notes = [[d.plain(f.note) for f in figures]] * any(f.note for f in figures)
            return _titled(title, [d.Table(head, [values, *notes], ["left"] * len(head))])
        case d.Panels(panels):
            return "\n\n".join(_titled(panel.title, panel.blocks) for panel in panels)
        case d.Verdict(action, details, _, blocks):
            return blocks_markdown([d.Heading(2, d.plain(" · ".join((action, *details)))), *blocks])
    assert_never(block)


def _titled(title: str, blocks: Sequence[d.Block]) -> str:
    return blocks_markdown([*[d.Heading(3, d.plain(title))] * bool(title), *blocks])


def _label(picture: d.Picture) -> str:
    return f"chart-{hashlib.sha256(picture.png).hexdigest()[:12]}"


def _indented(text: str, first: str, rest: str) -> str:
    opening, *lines = text.split("\n")
    return "\n".join([first + opening, *(rest + line if line else rest.rstrip() for line in lines)])


def _paragraph(line: d.Line) -> str:
    lines = filter(None, (part.strip() for part in _line(line, "\n").split("\n")))
    text = _LINE_START.sub(lambda found: f"{found[1] or ''}\\", "  \n".join(lines))
    return f"\\{text}" if text.startswith("[") and "]:" in text else text  # or it defines a link


def _line(line: d.Line, newline: str) -> str:
    spans = [
        replace(
            span,
            text=span.text.replace("\n", newline),
            code=span.code and not _UNSAFE_CODE.search(span.text),
            mark="",
        )
        for span in line
    ]
    return _styled(list(_trimmed(spans)), _STYLES)


def _trimmed(spans: Sequence[d.Span]) -> Iterator[d.Span]:
    """Emphasis cannot begin or end on a space, nor on punctuation that touches a letter."""
    merged = [
        replace(style, text="".join(span.text for span in group))
        for style, group in groupby(spans, lambda span: replace(span, text=""))
    ]
    for place, span in enumerate(merged):
        if span.code or not (span.bold or span.italic or span.struck):
            yield span
            continue
        before = merged[place - 1].text[-1:] if place else ""
        after = merged[place + 1].text[:1] if place + 1 < len(merged) else ""
        start = _edge(span.text, before)
        end = max(start, len(span.text) - _edge(span.text[::-1], after))
        parts = (d.Span(span.text[:start]), replace(span, text=span.text[start:end]))
        yield from (part for part in (*parts, d.Span(span.text[end:])) if part.text)


def _edge(text: str, neighbour: str) -> int:
    return len(text) - len(_EDGE.sub("", text, 1) if neighbour.isalnum() else text.lstrip())


def _styled(spans: Sequence[d.Span], styles: Sequence[tuple[str, str]]) -> str:
    if not styles:
        runs = groupby(spans, lambda span: span.code)
        texts = ((code, "".join(span.text for span in run)) for code, run in runs)
        return "".join(f"`{text}`" if code else _escaped(text) for code, text in texts)
    (name, sign), pieces = styles[0], []
    for on, group in groupby(spans, lambda span: getattr(span, name)):
        inner = _styled(list(group), styles[1:])
        pieces.append(f"{sign}{inner}{sign}" if on else inner)
    return "".join(pieces)


def _escaped(text: str) -> str:
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", _SPECIAL.sub(r"\\\g<0>", text)))
