"""QuantConnect LEAN's daily bars and factor files. Neither has a header."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from glassdesk.core.records import Basis, Dividend, Split
from glassdesk.core.symbols import market_of
from glassdesk.market.calendars import calendar_of
from glassdesk.market.files.naming import symbol_for
from glassdesk.market.files.prices import read_prices
from glassdesk.market.files.reading import BadFile, BadRow, Kind, Reading
from glassdesk.market.files.rows import Rows
from glassdesk.market.files.table import Row, Table

_BAR = re.compile(r"\d{8} 00:00(,\d+){5}")
_FACTORS = re.compile(r"\d{8},[01](\.\d+)?(,\d+(\.\d+)?){2}")
_FACTOR_COLUMNS = ("date", "dividend factor", "split factor", "reference price")


class _Factors(NamedTuple):
    """They hold up to and including `last_day`, whose close is `price`."""

    last_day: date
    dividend: float
    split: float
    price: float


def holds_lean_bars(table: Table) -> bool:
    return _starts_like(table, _BAR)


def holds_lean_factors(table: Table) -> bool:
    return _starts_like(table, _FACTORS)


def read_lean_bars(table: Table, reading: Reading) -> None:
    def in_dollars() -> Iterator[Row]:
        for line, cells in table.rows():
            prices = [str(Decimal(c).scaleb(-4)) if c.isdecimal() else f"{c}?" for c in cells[1:5]]
            yield line, [cells[0], *prices, *cells[5:]]

    reading.note("LEAN's layout: prices are as traded, in units of 1/10,000 dollar.")
    header = ["date", "open", "high", "low", "close", "volume"]
    read_prices(Table(header, in_dollars, table.separator), reading, Basis.TRADED)


def read_lean_factors(table: Table, reading: Reading) -> None:
    reading.kind = Kind.ACTIONS
    reading.note("A LEAN factor file: splits and dividends are worked out from its steps.")
    symbol = symbol_for(reading)
    calendar = calendar_of(market_of(symbol))
    for before, after in pairwise(_read_factors(table, reading)):
        ex_date = calendar.next_session(before.last_day)
        ratio = float(Fraction(after.split / before.split).limit_denominator(200))
        price = before.price
        if ratio != 1 and ratio > 0:
            reading.batch.splits.append(Split(symbol, ex_date, ratio))
            price /= ratio
        amount = round(price * (1 - before.dividend / after.dividend), 3)
        if amount > 0:
            reading.batch.dividends.append(Dividend(symbol, ex_date, amount))


def _read_factors(table: Table, reading: Reading) -> list[_Factors]:
    named = Table(list(_FACTOR_COLUMNS), table.rows, table.separator)
    named.columns = {name: at for at, name in enumerate(_FACTOR_COLUMNS)}
    rows = Rows(named, reading, texts=("date",), numbers=_FACTOR_COLUMNS[1:])

    def read_row() -> _Factors:
        dividend, split, price = (rows.number(name) or 0 for name in _FACTOR_COLUMNS[1:])
        if not (0 < dividend <= 1 and 1e-9 < split < 1e9):
            raise BadRow("not a factor")
        return _Factors(rows.day(), dividend, split, price)

    factors = sorted(rows.collect(read_row, "factors"))
    for fault in reading.skipped.values():  # each step is measured against the next row
        raise BadFile(f"A factor file needs every row: {fault.reason} ({fault.examples[0]}).")
    return factors


def _starts_like(table: Table, shape: re.Pattern[str]) -> bool:
    return not table.header and bool(shape.fullmatch(",".join(next(table.rows())[1])))
