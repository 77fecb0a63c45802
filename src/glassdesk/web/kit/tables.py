"""A plain HTML table, which screen readers and copying understand."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from glassdesk.web.kit.elements import box, text
from glassdesk.web.kit.formats import MISSING


@dataclass(frozen=True)
class Column:
    """`cell` returns a row's text, or draws elements of its own and returns one."""

    label: str
    cell: Callable[[Any], object]
    numeric: bool = False
    phone: bool = True  # False hides it on a narrow screen
    wrap: bool = False

    @property
    def classes(self) -> str:
        wanted = {"gd-numeric": self.numeric, "gd-wide-only": not self.phone, "gd-wrap": self.wrap}
        return " ".join(name for name, is_on in wanted.items() if is_on)


def table(columns: Sequence[Column], rows: Iterable[Any]) -> None:
    with box("gd-table"), box(tag="table"):
        with box(tag="thead"), box(tag="tr"):
            for column in columns:
                text(column.label, column.classes, "th").props("scope=col")
        with box(tag="tbody"):
            for entry in rows:
                with box(tag="tr"):
                    for column in columns:
                        _cell(column, entry)


def _cell(column: Column, entry: object) -> None:
    with text("", column.classes, "td") as cell:
        content = column.cell(entry)
    if not cell.default_slot.children:
        cell.text = MISSING if content is None else str(content)
