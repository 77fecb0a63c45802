"""The figures that a filing tags in its own text (inline XBRL)."""

import re
from collections.abc import Collection, Iterator
from datetime import date
from typing import NamedTuple

from glassdesk.sources.sec_markup import Element, text_of
from glassdesk.sources.shapes import finite

_ZERO = re.compile(r"zero|dash")


class Context(NamedTuple):
    start: date | None
    end: date | None
    members: dict[str, str]  # by axis, whose prefix is dropped


class Tagged(NamedTuple):
    concept: str
    value: float
    currency: str
    context: Context
    row: Element | None


class InlineFacts:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._contexts = {node.get("id"): _context(node) for node in root.iter("xbrli:context")}
        self._units = {
            unit.get("id"): text_of(unit).rpartition(":")[2] for unit in root.iter("xbrli:unit")
        }
        texts = list(root.iter("ix:nonnumeric"))
        self._texts = {node.get("name"): node for node in reversed(texts)}

    def text(self, concept: str) -> str:
        return text_of(self._texts.get(concept))

    def period(self) -> Context | None:
        """The year that the report is about."""
        cover = self._texts.get("dei:DocumentType")
        return None if cover is None else self._contexts.get(cover.get("contextref"))

    def note(self, concept: str) -> Iterator[Element]:
        """The pieces of a tagged note, which continues from page to page."""
        rest = {node.get("id"): node for node in self._root.iter("ix:continuation")}
        piece = self._texts.get(concept)
        while piece is not None:
            yield piece
            piece = rest.pop(piece.get("continuedat"), None)

    def numbers(self, concepts: Collection[str]) -> list[Tagged]:
        return [
            Tagged(
                node.get("name"),
                value,
                self._units.get(node.get("unitref"), ""),
                self._contexts[node.get("contextref")],
                next(node.iterancestors("tr"), None),
            )
            for node in self._root.iter("ix:nonfraction")
            if node.get("name") in concepts and (value := _number(node)) is not None
        ]


def _context(node: Element) -> Context:
    def day(tag: str) -> date | None:
        text = text_of(next(node.iter(tag), None))
        return date.fromisoformat(text) if text else None

    members = {
        member.get("dimension").rpartition(":")[2]: text_of(member)
        for member in node.iter("xbrldi:explicitmember", "xbrldi:typedmember")
    }
    return Context(day("xbrli:startdate"), day("xbrli:enddate"), members)


def _number(node: Element) -> float | None:
    style, digits = (node.get("format") or "").replace("-", ""), text_of(node)
    if _ZERO.search(style):
        return 0.0
    if "commadecimal" in style:
        digits = digits.replace(".", "").replace(",", ".")
    digits = re.sub(r"[, ]", "", digits)
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", digits):  # nil, or spelled out
        return None
    size = finite(f"{digits}e{int(node.get('scale') or 0)}")
    return -size if node.get("sign") == "-" else size
