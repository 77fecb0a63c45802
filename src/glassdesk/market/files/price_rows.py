"""Turns a price table into arrays, a block of rows at a time.

Whole columns are converted at once. A row that looks wrong there is read again alone, which
names its fault.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from glassdesk.core.clock import utc_now
from glassdesk.core.markets import CN
from glassdesk.core.symbols import market_of
from glassdesk.market.bar_arrays import DAY, FIGURES, Records
from glassdesk.market.files.actions import split_ratio
from glassdesk.market.files.bar_checks import check_bar
from glassdesk.market.files.blocks import Block, blocks_of
from glassdesk.market.files.headings import heading_key
from glassdesk.market.files.numbers import parse_numbers
from glassdesk.market.files.reading import BadRow, Reading
from glassdesk.market.files.rows import Rows
from glassdesk.market.files.spool import Kept, keep
from glassdesk.market.files.stamps import UNREADABLE, each_distinct, is_readable_clock, read_stamps
from glassdesk.market.files.table import Table
from glassdesk.market.history import day_number

_NUMBERS = (*FIGURES, "adjusted close", "dividend", "amount")
_BLOCKS_SORTED_AT_ONCE = 50


class PriceRows:
    """Its records have `wall` and `offset`, and a field for each figure in the table."""

    def __init__(self, table: Table, reading: Reading, *, open_alone: bool) -> None:
        self._table, self._reading, self._open_alone = table, reading, open_alone
        _find_time_column(table)
        texts = ("date", "time", "symbol", "split")
        self._rows = Rows(table, reading, texts=texts, numbers=_NUMBERS)
        self._numbers = [name for name in _NUMBERS if name in FIGURES or table.has(name)]
        figures = [*self._numbers, *(["split"] if table.has("split") else [])]
        self._dtype = [("wall", "i8"), ("offset", "i8"), ("symbol", "i4")]
        self._dtype += [(name, "f8") for name in figures]
        self._latest = CN.day_of(utc_now())
        self._symbols: dict[str, int] = {}

    def by_symbol(self) -> dict[str, Kept]:
        """Each symbol's usable rows, in the file's order."""
        parts: dict[int, list[Kept]] = defaultdict(list)
        blocks = self._blocks()
        while some := list(islice(blocks, _BLOCKS_SORTED_AT_ONCE)):
            records = np.concatenate(some)
            records = records[np.argsort(records["symbol"], kind="stable")]
            numbers, firsts = np.unique(records["symbol"], return_index=True)
            for number, part in zip(numbers.tolist(), np.split(records, firsts[1:]), strict=False):
                parts[number].append(keep(self._reading.spool, part))
        if not parts:
            raise self._rows.nothing_usable("prices")
        return {
            symbol: partial(_joined, parts[number])
            for symbol, number in self._symbols.items()
            if number in parts
        }

    def _blocks(self) -> Iterator[Records]:
        for block in blocks_of(self._table):
            records = self._converted(block)
            usable = np.ones(len(records), bool)
            for at in np.flatnonzero(self._doubtful(records, block)).tolist():
                row = block.row(at)
                is_data = any(row[1]) and row[1] != self._table.header
                usable[at] = is_data and self._rows.attempt(row, self._check_row)
            for name in ("open", "high", "low"):  # zero is how some vendors write "none"
                records[name][records[name] == 0] = np.nan
            yield records[usable]

    def _converted(self, block: Block) -> Records:
        cells = {name: block.columns[at] for name, at in self._table.columns.items()}
        records = np.empty(len(block.numbers), self._dtype)
        for name in self._numbers:
            records[name] = parse_numbers(cells[name], self._rows.mark) if name in cells else np.nan
        if "split" in cells:
            records["split"] = each_distinct(cells["split"], self._ratio)
        records["symbol"] = each_distinct(cells.get("symbol", [""]), self._symbol_number)
        stamps = read_stamps(self._rows.dates(), cells["date"], cells.get("time"))
        records["wall"], records["offset"] = stamps
        return records

    def _doubtful(self, records: Records, block: Block) -> Records:
        doubtful: Records = (records["symbol"] < 0) | (records["offset"] == UNREADABLE)
        doubtful[list(block.ragged)] = True
        doubtful |= records["wall"] // DAY >= day_number(self._latest)
        doubtful |= ~(records["close"] > 0) | (records["high"] < records["low"])
        for name, _ in self._dtype[3:]:
            doubtful |= np.isinf(records[name])
        for name in FIGURES:
            doubtful |= records[name] < 0
        return doubtful

    def _check_row(self) -> None:
        rows = self._rows
        day = rows.day(market=market_of(rows.symbol()))
        if not is_readable_clock(rows.text("time")):
            raise BadRow("the time cannot be read", rows.text("time"))
        if day > self._latest:
            raise BadRow("dated in the future", str(day))
        figures = [rows.number(name) for name in _NUMBERS][: len(FIGURES)]
        split_ratio(rows.text("split"), rows.mark)
        check_bar(day, *figures, open_alone=self._open_alone)

    def _symbol_number(self, text: str) -> int:
        try:
            return self._symbols.setdefault(self._rows.symbol(text), len(self._symbols))
        except BadRow:
            return -1

    def _ratio(self, text: str) -> float:
        try:
            return split_ratio(text, self._rows.mark) or np.nan
        except BadRow:
            return np.inf


def _joined(parts: list[Kept]) -> Records:
    return np.concatenate([load() for load in parts])


def _find_time_column(table: Table) -> None:
    """A column of times of day, beside the one of dates."""
    for at, heading in enumerate(table.header):
        if at != table.columns["date"] and heading_key(heading) in ("time", "时间", "uhrzeit"):
            sample = islice(table.cells(at), 20)
            if any(re.fullmatch(r"\d{1,6}|\d\d?:\d\d[\d:. apm]*", c.lower()) for c in sample):
                table.columns["time"] = at
