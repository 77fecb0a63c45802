"""Walks a table for a reader: typed cells, and an account of every row left out."""

from collections.abc import Callable, Iterable
from datetime import date, datetime, time
from typing import TypeVar

from glassdesk.core.markets import OTHER, Market
from glassdesk.core.text import one_line
from glassdesk.market.files.dates import DateColumn
from glassdesk.market.files.naming import RowSymbols
from glassdesk.market.files.numbers import MISSING, parse_number, settle_decimal_mark
from glassdesk.market.files.reading import BadFile, BadRow, DecimalMark, Reading
from glassdesk.market.files.table import Row, Table

Record = TypeVar("Record")


class Rows:
    """The cell methods read the row that `collect` is at. An absent column reads as empty."""

    def __init__(
        self, table: Table, reading: Reading, *, texts: Iterable[str], numbers: Iterable[str] = ()
    ) -> None:
        self._table = table
        self._reading = reading
        numeric = [meaning for meaning in numbers if table.has(meaning)]
        used = {*texts, *numeric}
        self._at = {meaning: at for meaning, at in table.columns.items() if meaning in used}
        self._needed_width = max(self._at.values()) + 1 if numeric else 0
        self._dates: dict[str, DateColumn] = {}
        self._cells: list[str] = []
        self._symbols: RowSymbols | None = None
        self.mark = reading.options.decimal or settle_decimal_mark(
            table.cells(*(self._at[meaning] for meaning in numeric)) if numeric else (),
            table.separator,
        )
        if self.mark is DecimalMark.COMMA:
            reading.note("Numbers are read with a decimal comma.")
        for meaning, at in self._at.items():
            reading.columns[meaning] = one_line(table.header[at], 40) or f"column {at + 1}"

    def collect(self, read_row: Callable[[], Record], what: str) -> list[Record]:
        records: list[Record] = []
        for row in self._table.rows():
            self.attempt(row, lambda: records.append(read_row()))
        if not records:
            raise self.nothing_usable(what)
        return records

    def attempt(self, row: Row, read_row: Callable[[], object]) -> bool:
        """Whether the row could be read. If not, it is counted as skipped."""
        number, self._cells = row
        try:
            self._check_width()
            read_row()
        except BadRow as fault:
            value = f": {one_line(fault.value, 40)}" if fault.value else ""
            sheet = f"{self._reading.sheet}, " if self._reading.sheet else ""
            self._reading.skip(fault.reason, sheet + self._table.place(number) + value)
            return False
        return True

    def nothing_usable(self, what: str) -> BadFile:
        faults = [f"{s.reason} ({s.examples[0]})" for s in self._reading.skipped.values()]
        return BadFile(f"It holds no usable {what}: {'; '.join(faults) or 'it has no rows'}.")

    def text(self, meaning: str) -> str:
        at = self._at.get(meaning)
        return self._cells[at] if at is not None and at < len(self._cells) else ""

    def number(self, meaning: str) -> float | None:
        text = self.text(meaning)
        return parse_number(text, self.mark) if text else None

    def symbol(self, text: str | None = None) -> str:
        if self._symbols is None:
            written = self._table.cells(self._at["symbol"]) if "symbol" in self._at else ()
            self._symbols = RowSymbols(written, self._reading)
        return self._symbols.of(self.text("symbol") if text is None else text)

    def moment(self, meaning: str = "date") -> date | datetime:
        text = self.text(meaning)
        if text.casefold() in MISSING:
            raise BadRow("no date")
        if moment := self.dates(meaning).parse(text):
            return moment
        raise BadRow("the date cannot be read", text)

    def dates(self, meaning: str = "date") -> DateColumn:
        if meaning not in self._dates:
            at = self._at[meaning]
            self._dates[meaning] = DateColumn(lambda: self._table.cells(at), self._reading)
        return self._dates[meaning]

    def day(self, meaning: str = "date", market: Market = OTHER) -> date:
        return day_at(self.moment(meaning), market)

    def _check_width(self) -> None:
        cells, width = self._cells, len(self._table.header)
        if len(cells) > width and any(cells[width:]):
            raise BadRow("more cells than headings", self._table.separator.join(cells))
        if len(cells) < self._needed_width:
            raise BadRow("fewer cells than headings", self._table.separator.join(cells))


def day_at(moment: date | datetime, market: Market) -> date:
    """Midnight only labels a day. Any other time with a zone is placed at the exchange."""
    if not isinstance(moment, datetime):
        return moment
    as_written = moment.tzinfo is None or moment.time() == time.min or market is OTHER
    return moment.date() if as_written else market.day_of(moment)
