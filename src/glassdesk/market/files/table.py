"""Rows under a header, from delimited text or from a JSON list of objects."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any

from glassdesk.market.files.dates import looks_like_date
from glassdesk.market.files.headings import heading_key, understand
from glassdesk.market.files.reading import BadFile

Lines = Callable[[], Iterator[str]]
Row = tuple[int, list[str]]  # a line or item number, and the cells

_SEPARATORS = ",;\t|， "
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_HEAD_ROWS, _HEAD_LINES, _HEAD_CHARACTERS = 60, 5_000, 200_000
_MAX_FIELDS = 500
MAX_COLUMNS = 10_000


@dataclass
class Table:
    header: list[str]  # empty if the file has none
    rows: Callable[[], Iterator[Row]]  # read anew on each call, so that none are held
    separator: str = ""  # empty for JSON
    column_symbols: list[str] = field(default_factory=list)  # yfinance's row of tickers
    lines: Lines | None = None  # of the text, if the rows are just those lines
    lines_above: int = 0  # the first row
    columns: dict[str, int] = field(init=False)

    def __post_init__(self) -> None:
        self.columns = understand(self.header)
        if self.header and not self.has("date") and not self.has("ex-date"):
            self._adopt_index_as_date()

    def has(self, *meanings: str) -> bool:
        return all(meaning in self.columns for meaning in meanings)

    def cells(self, *positions: int) -> Iterator[str]:
        return (cells[at] for _, cells in self.rows() for at in positions if at < len(cells))

    def place(self, number: int) -> str:
        return f"{'line' if self.separator else 'item'} {number}"

    def _adopt_index_as_date(self) -> None:
        """pandas saves its index of dates under no heading, or under "Price"."""
        unnamed = heading_key(self.header[0]) in ("", "price", "index", "unnamed0")
        if unnamed and any(map(looks_like_date, islice(self.cells(0), 5))):
            self.columns = {"date": 0} | understand(["", *self.header[1:]])


def table_from_text(text: str, whole: Lines | None = None) -> Table | None:
    """The header is the row with the most known headings; titles may stand above it.

    With `whole`, the text is only the start of a file that is too long to hold.
    """
    lines = whole or partial(_lines_of, text)
    heads = {mark: _head(text, mark) for mark in _SEPARATORS}
    candidates = [
        (len(understand(cells)), -_SEPARATORS.index(mark), -index, mark)
        for mark, head in heads.items()
        for index, (_, cells) in enumerate(head)
        if _could_be_header(cells, [below for _, below in head[index + 1 : index + 6]], mark)
    ]
    if not candidates:
        return _headerless(lines, heads)
    *_, negated_index, mark = max(candidates)
    head, index = heads[mark], -negated_index
    last_line, header = head[index]
    if len(header) > MAX_COLUMNS:
        raise BadFile(f"It has over {MAX_COLUMNS:,} columns. Split it up.")
    symbols = head[index - 1][1] if index and _labelled(head[index - 1][1], "ticker") else []
    for line, cells in head[index + 1 : index + 3]:
        if _is_ticker_row(cells):
            last_line, symbols = line, cells
        elif _labelled(cells, "date") and not any(cells[1:]):
            last_line = line

    def rows() -> Iterator[Row]:
        return (row for row in _split(lines, mark) if row[0] > last_line and row[1] != header)

    return Table(header, rows, mark, symbols[1:] and ["", *symbols[1:]], lines, last_line)


def table_from_records(records: Sequence[dict[str, Any]]) -> Table:
    header = list(dict.fromkeys(key for record in records for key in record))[:_MAX_FIELDS]

    def rows() -> Iterator[Row]:
        for number, record in enumerate(records, 1):
            yield number, [_as_cell(record.get(key)) for key in header]

    return Table(header, rows)


def _as_cell(value: Any) -> str:
    if isinstance(value, dict):  # a publisher, given with its address and logo
        value = value.get("name")
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _could_be_header(cells: list[str], below: list[list[str]], separator: str) -> bool:
    if len(cells) < 2 or any(map(_ISO_DAY.fullmatch, cells[:3])):  # the quick way out for most rows
        return False
    known = understand(cells[:_MAX_FIELDS])
    if not known or any(map(looks_like_date, cells[:3])):
        return False
    if separator == " ":  # any sentence splits at spaces
        return len(known) > 1 and any(len(row) == len(cells) for row in below)
    return len(known) > 1 or any(looks_like_date(cell) for row in below for cell in row[:3])


def _headerless(lines: Lines, heads: dict[str, list[Row]]) -> Table | None:
    mark = next((m for m, head in heads.items() if head and len(head[0][1]) > 1), None)
    return Table([], lambda: _split(lines, mark), mark) if mark else None


def _labelled(cells: list[str], label: str) -> bool:
    return heading_key(cells[0]) == label


def _is_ticker_row(cells: list[str]) -> bool:
    names = cells[1:]
    repeated = len(set(names)) < len(names) and all(re.search("[A-Z]", name) for name in names)
    return (_labelled(cells, "ticker") or not cells[0]) and repeated


def _head(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []

    def lines() -> Iterator[str]:
        return islice(_lines_of(text[:_HEAD_CHARACTERS]), _HEAD_LINES)

    with suppress(BadFile):  # quotes that make no sense with this separator
        for row in islice(_split(lines, separator, check=False), _HEAD_ROWS):
            rows.append(row)
    return rows


def _lines_of(text: str) -> Iterator[str]:
    if len(text) <= 2**20:  # faster, but it takes four bytes a character
        return io.StringIO(text, newline="")
    return map(itemgetter(0), _LINE.finditer(text))


def _split(lines: Lines, separator: str, *, check: bool = True) -> Iterator[Row]:
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            if check and reader.line_num > line:  # a cell with a line break, or a stray quote
                if sum(text.count('"') for text in lines()) % 2:
                    raise csv.Error
                check = False
            cells = [*map(str.strip, raw)]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadFile(
            f"Line {line} opens a quote that never closes, or holds a cell of over "
            f"{csv.field_size_limit():,} characters. Correct that line."
        ) from error
