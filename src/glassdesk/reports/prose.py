"""Reads a model's Markdown into blocks. HTML, images and links are not parsed, so stay text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from glassdesk.core.text import printable
from glassdesk.reports.document import (
    Block,
    Code,
    Heading,
    Items,
    Line,
    Paragraph,
    Quote,
    Rule,
    Span,
    Table,
)

LONGEST = 500_000
# Private-use characters, which pass through the parser as letters do.
OPEN, CLOSE, _PAD = "\ue000", "\ue001", "\ue002"  # OPEN and CLOSE enclose an unverified figure
_DEEPEST = 4  # of lists and quotes; more would leave a page no room for the words
_WIDEST = 10
MOST_COLUMNS = 100
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_STRAY = dict.fromkeys(map(ord, (OPEN, CLOSE, _PAD, "\ufffe", "\uffff")))
_BOLD = re.compile(r"(?<![*\\])\*\*(?=[^\s*])([^*\n]{1,300})(?<=[^\s\\])\*\*(?!\*)")
_WRAPPED = re.compile(r"\s*```(?:markdown|md)\n(.*)\n```\s*", re.DOTALL)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_PIECES = re.compile(rf"([{OPEN}{CLOSE}]|\[[ET]\d+(?:[,，、] ?[ET]\d+)*\])")
_SIGNS = str.maketrans("✅❌⭐📈📉🔺🔻🟢🟡🔴❗❓", "✓✗★↗↘▲▼✓○✗!?")
_EMOJI = re.compile("[\U0001f300-\U0001faff]\ufe0f? ?|\ufe0f")
_STYLES = {"strong": "bold", "em": "italic", "s": "struck"}


def read_markdown(text: str, top: int = 1) -> list[Block]:
    """`top` is the level that the text's highest heading gets."""
    if len(text) > LONGEST:
        text = text[:LONGEST] + "…"
    if whole := _WRAPPED.fullmatch(text):
        text = whole[1]
    # CommonMark does not close `**结论：**买入`, which is how Chinese is written.
    text = _BOLD.sub(rf"**{_PAD}\1{_PAD}**", printable(text))
    tokens = _parser(_tables_fit(text)).parse(text)
    highest = min((int(t.tag[1]) for t in tokens if t.type == "heading_open"), default=1)
    return _blocks(iter(tokens), top - highest, 0)


def clean(text: str) -> str:
    """What every format can hold."""
    return printable(text).translate(_STRAY)


def without_emoji(text: str) -> str:
    """Few fonts have them. Those that carry a meaning become signs that most fonts have."""
    return _EMOJI.sub("", text.translate(_SIGNS))


def _tables_fit(text: str) -> bool:
    """Short rows are filled up with cells, so a few lines could stand for millions of them."""
    cells = 0
    for part in _BLANK_LINE.split(text):
        lines = part.split("\n")
        bars = max((line.count("|") for line in lines if not line.strip("|-: \t>")), default=0)
        if bars > MOST_COLUMNS + 1:
            return False
        cells += bars * len(lines)
    return cells <= max(len(text), 1000)


@cache
def _parser(with_tables: bool) -> MarkdownIt:
    unwanted = ["link", "image", "autolink", "reference", *([] if with_tables else ["table"])]
    # Models indent for looks, and underline a paragraph with `---` to mean a rule.
    return MarkdownIt("js-default").disable([*unwanted, "code", "lheading"])


def _blocks(tokens: Iterator[Token], shift: int, depth: int) -> list[Block]:
    """Reads up to the end of the enclosing block."""
    blocks: list[Block] = []
    for token in tokens:
        match token.type:
            case "paragraph_open":
                blocks.append(Paragraph(_line(tokens)))
            case "heading_open":
                blocks.append(Heading(min(int(token.tag[1]) + shift, 5), _line(tokens)))
            case "bullet_list_open" | "ordered_list_open":
                items = []
                while next(tokens).type == "list_item_open":
                    items.append(_blocks(tokens, shift, depth + 1))
                start = int(token.attrs.get("start", 1)) if token.tag == "ol" else None
                flat = [block for item in items for block in item]
                blocks += [Items(items, start)] if depth < _DEEPEST else flat
            case "blockquote_open":
                inner = _blocks(tokens, shift, depth + 1)
                blocks += [Quote(inner)] if depth < _DEEPEST else inner
            case "table_open":
                blocks += _tables(tokens)
            case "fence":
                blocks.append(Code(clean(token.content).rstrip("\n")))
            case "hr":
                blocks.append(Rule())
            case _:
                break
    return blocks


def _tables(tokens: Iterator[Token]) -> Iterator[Table]:
    """A table too wide for a page goes on in another, which repeats its first column."""
    rows: list[list[Line]] = []
    aligns = []
    while (token := next(tokens)).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type in ("th_open", "td_open"):
            rows[-1].append(_line(tokens))
            if token.tag == "th":
                aligns.append(str(token.attrs.get("style", "left")).removeprefix("text-align:"))
    for start in range(1, max(len(aligns), 2), _WIDEST - 1):
        part = slice(start, start + _WIDEST - 1)
        head, *body = ([row[0], *row[part]] for row in rows)
        yield Table(head, body, [aligns[0], *aligns[part]])


def _line(tokens: Iterator[Token]) -> Line:
    inline, _closing = next(tokens), next(tokens)
    return list(_spans(inline.children or ()))


def _spans(tokens: Sequence[Token]) -> Iterator[Span]:
    depths, unverified = dict.fromkeys(_STYLES.values(), 0), False
    for token in tokens:
        if token.tag in _STYLES:
            depths[_STYLES[token.tag]] += token.nesting
            continue
        code = token.type == "code_inline"
        text = "\n" if token.type.endswith("break") else token.content
        style = Span("", depths["bold"] > 0, depths["italic"] > 0, depths["struck"] > 0, code)
        for place, piece in enumerate(_PIECES.split(text if code else _BREAK.sub("\n", text))):
            if piece in (OPEN, CLOSE):
                unverified = piece == OPEN
            elif words := clean(piece):
                span = replace(style, text=words, mark="citation" if place % 2 else "")
                yield replace(span, mark="unverified") if unverified else span
