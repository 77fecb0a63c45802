"""Blocks as HTML. Every tag and attribute is written here, and all text is escaped."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import assert_never

from glassdesk.reports import document as d


def blocks_html(blocks: Sequence[d.Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: d.Block) -> str:
    match block:
        case d.Heading(level, line):
            return _tag(f"h{level}", _line(line))
        case d.Paragraph(line, style):
            return _tag("p", _line(line), style)
        case d.Items(items, start):
            listed = "".join(_tag("li", _item(item)) for item in items)
            return _tag("ul", listed) if start is None else f'<ol start="{start}">{listed}</ol>'
        case d.Table():
            return _table(block)
        case d.Quote(blocks):
            return _tag("blockquote", blocks_html(blocks))
        case d.Code(text):
            return _tag("pre", _tag("code", escape(text)))
        case d.Rule():
            return "<hr>"
        case d.Picture(png, caption):
            source = f"data:image/png;base64,{b64encode(png).decode()}"
            return f'<img src="{source}" alt="{escape(caption)}">'
        case d.Figures(title, figures):
            listed = _tag("dl", "".join(map(_figure, figures)), "" if title else "terms")
            return _tag("h3", escape(title)) + listed if title else listed
        case d.Panels(panels):
            boxes = (
                _tag("section", _tag("h3", escape(one.title)) + blocks_html(one.blocks), one.tone)
                for one in panels
            )
            return _tag("div", "".join(boxes), "panels")
        case d.Verdict(action, details, tone, blocks):
            heading = _tag("h2", f"{escape(action)} {_tag('small', escape(' · '.join(details)))}")
            return _tag("section", heading + blocks_html(blocks), f"verdict {tone}")
    assert_never(block)


def _item(blocks: Sequence[d.Block]) -> str:
    if blocks and isinstance(blocks[0], d.Paragraph):
        return _line(blocks[0].line) + blocks_html(blocks[1:])
    return blocks_html(blocks)


def _figure(figure: d.Figure) -> str:
    value = escape(figure.value) + _tag("small", escape(figure.note))
    return _tag("div", _tag("dt", escape(figure.label)) + _tag("dd", value))


def _table(table: d.Table) -> str:
    def row(tag: str, cells: Sequence[d.Line]) -> str:
        pairs = zip(table.aligns, cells, strict=True)
        return _tag("tr", "".join(_tag(tag, _line(cell), align) for align, cell in pairs))

    columns = "".join(f'<col style="width:{width}%">' for width in table.widths)
    body = _tag("tbody", "\n".join(row("td", cells) for cells in table.rows))
    whole = columns + _tag("thead", row("th", table.head)) + body
    return _tag("div", _tag("table", whole, "dense" if table.widths else ""), "scroll")


def _line(line: d.Line) -> str:
    return "".join(map(_span, line))


def _span(span: d.Span) -> str:
    html = escape(span.text).replace("\n", "<br>")
    tags = {"code": span.code, "s": span.struck, "em": span.italic, "strong": span.bold}
    for tag in filter(tags.get, tags):
        html = _tag(tag, html)
    if span.mark:
        html = _tag("mark" if span.mark == "unverified" else "span", html, span.mark)
    return html


def _tag(name: str, inner: str, style: str = "") -> str:
    return f'<{name} class="{style}">{inner}</{name}>' if style else f"<{name}>{inner}</{name}>"
