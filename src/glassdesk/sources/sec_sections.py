"""The prose of a 10-K: its items, and bounded excerpts from them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from glassdesk.core.text import first_sentences, one_line
from glassdesk.sources.sec_markup import Element, text_of

MOST_RISKS = 60
_BLOCKS = frozenset("div p li h1 h2 h3 h4 h5 h6".split())
_ITEM = re.compile(r"(?:part i+\W*)?items?\s*(\d{1,2}[a-c]?)\b(?!,)", re.IGNORECASE)
_PAGE_FURNITURE = re.compile(r"\d{1,3}|table of contents|.{0,60}form 10-k\W*\d*", re.IGNORECASE)
_EMPHASIS = re.compile(r"font-weight:\s*(bold|[6-9]00)|font-style:\s*italic")
_ABOUT_THE_REPORT = re.compile(
    r"forward-looking|this (annual report|form 10-k|report)|following risk", re.IGNORECASE
)
_PARAGRAPH = 80  # characters; anything shorter is a heading or a caption


class Block(NamedTuple):
    text: str
    emphasised: bool  # all of it is bold or italic
    in_table: bool

    @property
    def is_heading(self) -> bool:
        return self.emphasised and len(self.text) < _PARAGRAPH


def blocks_of(root: Element) -> list[Block]:
    """Paragraphs and table rows in order, with those that a page break cut joined again."""
    found: list[Block] = []
    for element in _innermost(root):
        in_table = element.tag == "tr"
        text = " ".join(filter(None, map(text_of, element))) if in_table else text_of(element)
        if not text or (_PAGE_FURNITURE.fullmatch(text) and len(found) > 40):
            continue
        if found and _runs_on(found[-1], text) and not in_table:
            found[-1] = found[-1]._replace(text=f"{found[-1].text} {text}")
        else:
            found.append(Block(text, _is_emphasised(element), in_table))
    return found


def _innermost(root: Element) -> Iterator[Element]:
    waiting = [root]
    while waiting:
        element = waiting.pop()
        if element.tag in ("ix:header", "head", "script", "style"):
            continue
        is_row = element.tag == "tr" and element.find(".//table") is None
        nested = element.iterdescendants("table", *_BLOCKS)
        if is_row or (element.tag in _BLOCKS and next(nested, None) is None):
            yield element
        else:
            waiting.extend(reversed(element))


def _runs_on(before: Block, text: str) -> bool:
    unfinished = before.text[-1] not in '.:;”")' and len(before.text) >= _PARAGRAPH
    return unfinished and not before.in_table and text.split()[0].islower()


def _is_emphasised(element: Element) -> bool:
    def stands_out(node: Element) -> bool:
        marked = node.tag in ("b", "strong", "i", "em", "h1", "h2", "h3", "h4")
        return marked or _EMPHASIS.search(node.get("style") or "") is not None

    def throughout(node: Element) -> bool:
        own = (node.text or "") + "".join(child.tail or "" for child in node)
        return stands_out(node) or (not own.strip() and all(map(throughout, node)))

    return throughout(element)


def item(blocks: Sequence[Block], number: str) -> Sequence[Block]:
    """The longest run under that heading, as the table of contents has the heading too."""
    starts = [(-1, "")]
    for at, block in enumerate(blocks):
        match = len(block.text) < 150 and _ITEM.match(block.text)
        if match and match[1].upper() != starts[-1][1]:  # some repeat it on each page
            starts.append((at, match[1].upper()))
    runs = [
        blocks[start + 1 : end]
        for (start, name), (end, _) in pairwise([*starts, (len(blocks), "")])
        if name == number
    ]
    return max(runs, key=lambda run: sum(len(block.text) for block in run), default=[])


def opening(blocks: Sequence[Block], limit: int) -> str:
    """The first paragraphs, up to the next heading."""
    for at, block in enumerate(blocks):
        if _is_prose(block):
            return _up_to_heading(blocks[at:], limit)
    return ""


def under_heading(blocks: Sequence[Block], heading: str, limit: int) -> str:
    for at, block in enumerate(blocks):
        if block.is_heading and re.fullmatch(heading, block.text, re.IGNORECASE):
            return _up_to_heading(blocks[at + 1 : at + 20], limit)
    return ""


def risk_headings(blocks: Iterable[Block]) -> list[str]:
    """Each risk factor opens with a sentence in bold or italics that states it."""
    stated = (
        block.text
        for block in blocks
        if block.emphasised and block.text.endswith(".") and len(block.text) > 30
    )
    risks = [one_line(text, 420) for text in stated if not _ABOUT_THE_REPORT.search(text)]
    return list(dict.fromkeys(risks))[:MOST_RISKS]


def _is_prose(block: Block) -> bool:
    long = len(block.text) >= _PARAGRAPH
    return long and not block.in_table and not _ABOUT_THE_REPORT.search(block.text)


def _up_to_heading(blocks: Iterable[Block], limit: int) -> str:
    section = takewhile(lambda block: not block.is_heading, blocks)
    whole = [block.text for block in section if _is_prose(block) and block.text[-1] != ":"]
    return first_sentences(" ".join(text for text in whole if text[0] != "•"), limit)
