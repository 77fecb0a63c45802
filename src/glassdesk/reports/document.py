"""The one model of a document. Text in it is only ever text: each format escapes all of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Literal

FIRST_CJK = "\u2e80"
Tone = Literal["up", "down", "flat", "none"]


@dataclass(frozen=True)
class Span:
    text: str  # a newline breaks the line
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    mark: Literal["", "citation", "unverified"] = ""


Line = Sequence[Span]


@dataclass(frozen=True)
class Heading:
    level: int  # 1 is the title, 2 a section, 3 a speaker, 4 and 5 a speaker's own
    line: Line


@dataclass(frozen=True)
class Paragraph:
    line: Line
    style: Literal["", "small", "notice"] = ""


@dataclass(frozen=True)
class Items:
    items: Sequence[Sequence["Block"]]
    start: int | None = None  # None for bullets


@dataclass(frozen=True)
class Table:
    head: Sequence[Line]
    rows: Sequence[Sequence[Line]]
    aligns: Sequence[str]  # left, center or right
    widths: Sequence[int] = ()  # shares of the page. A table that has them is set in small type

    def shares(self) -> Sequence[int]:
        """The widths, or else room for each column's longest word and part of its longest cell."""
        columns = zip(self.head, *self.rows, strict=True)
        return self.widths or [_room([text_of(cell) for cell in column]) for column in columns]


@dataclass(frozen=True)
class Quote:
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Rule:
    pass


@dataclass(frozen=True)
class Picture:
    png: bytes
    caption: str


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Figures:
    title: str
    figures: Sequence[Figure]


@dataclass(frozen=True)
class Panel:
    title: str
    tone: Tone
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Panels:
    """Side by side, where the format can."""

    panels: Sequence[Panel]


@dataclass(frozen=True)
class Verdict:
    action: str
    details: Sequence[str]
    tone: Tone
    blocks: Sequence["Block"]


Block = (
    Heading | Paragraph | Items | Table | Quote | Code | Rule | Picture | Figures | Panels | Verdict
)


@dataclass(frozen=True)
class Document:
    lang: str
    title: str
    first_page: Sequence[Block]
    body: Sequence[Block]
    footer: str
    red_up: bool = False

    def colour(self, tone: Tone) -> str:
        rise, fall = ("#c9372c", "#17845a") if self.red_up else ("#17845a", "#c9372c")
        return {"up": rise, "down": fall, "flat": "#1f63b5", "none": "#555c66"}[tone]


def plain(text: str) -> Line:
    return [Span(text)]


def text_of(line: Line) -> str:
    return "".join(span.text for span in line)


def width_of(text: str) -> int:
    """In letters, of which a Chinese character takes two."""
    return len(text) + sum(char >= FIRST_CJK for char in text)


def _room(cells: Sequence[str]) -> int:
    word = max((len(word) for cell in cells for word in cell.split() if word.isascii()), default=0)
    return 3 + max(min(word, 20), round(min(max(map(width_of, cells)), 90) ** 0.8))


def bulleted(lines: Sequence[Line]) -> list[Block]:
    return [Items([[Paragraph(line)] for line in lines])] if lines else []


def strings_in(part: object) -> Iterator[str]:
    """Every string in a document or in a part of one, for choosing its fonts."""
    if isinstance(part, str):
        yield part
    elif is_dataclass(part):
        for field in fields(part):
            yield from strings_in(getattr(part, field.name))
    elif isinstance(part, list | tuple):
        for each in part:
            yield from strings_in(each)
