"""What a reader is given, and what it hands back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from io import BytesIO
from itertools import islice
from typing import IO, TYPE_CHECKING, SupportsInt

from glassdesk.core.clock import Clock
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.records import Basis, Batch

if TYPE_CHECKING:  # the command line imports this module for its options
    from sqlalchemy import Connection

_EXAMPLES = 3


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


class Kind(StrEnum):
    PRICES = "daily prices"
    INTRADAY = "intraday prices"
    MEMBERSHIP = "index membership"
    LISTINGS = "company names"
    ACTIONS = "splits and dividends"
    COMPANY_FACTS = "SEC company facts"
    TICKERS = "SEC tickers"
    SUBMISSIONS = "SEC submissions"
    ANNUAL_REPORT = "SEC 10-K"
    FORM_4 = "SEC Form 4"
    FUND_HOLDINGS = "SEC 13F table"
    SUMMARY = "Yahoo summary"
    MACRO = "macro series"
    HEADLINES = "headlines"
    EMPTY = "empty list"
    UNKNOWN = "not read"


@dataclass(frozen=True)
class ImportOptions:
    symbol: str | None = None
    series: str | None = None
    basis: Basis | None = None
    known_at: Clock | None = None  # when the file was saved
    replace: bool = False
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None


class BadFile(InvalidRequest):
    """The importer puts the file's name before the message."""


class UnknownKind(BadFile):
    """Not market data. In a folder, such a file is passed over."""


class BadRow(Exception):
    """Skips one row. `reason` is the same for every row with that fault."""

    def __init__(self, reason: str, value: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.value = value


@dataclass
class Skipped:
    reason: str
    rows: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class Reading:
    """One file's records, and the account of how they were read."""

    name: str
    options: ImportOptions
    batch: Batch
    spool: IO[bytes] = field(default_factory=BytesIO)  # where bars wait to be stored
    sheet: str = ""  # the title of the workbook's sheet that is being read
    symbols_by_sheet: bool = False  # several sheets hold data, so titles outrank the file's name
    kind: Kind = Kind.UNKNOWN
    columns: dict[str, str] = field(default_factory=dict)  # meaning → the file's heading
    skipped: dict[str, Skipped] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # stored, but suspect
    renamed: str | None = None  # the symbol or series in the content, if a flag overruled it
    filer: tuple[str, str | None] | None = None  # a CIK and name still in need of a symbol
    ticker: str | None = None  # the filer's symbol, if the content gives one
    finish: Callable[["Connection"], None] | None = None  # what needs stored listings or filings

    def note(self, text: str) -> None:
        if text not in self.batch.notes:
            self.batch.notes.append(text)

    def rename(self, written: str, stated: str) -> None:
        self.renamed = written
        self.note(f"The file says {written}; it is stored as {stated}.")

    def skip(self, reason: str, example: str) -> None:
        self.skip_many(reason, 1, [example])

    def skip_many(self, reason: str, rows: SupportsInt, examples: Iterable[str]) -> None:
        if int(rows):
            entry = self.skipped.setdefault(reason, Skipped(reason))
            entry.rows += int(rows)
            entry.examples += islice(examples, _EXAMPLES - len(entry.examples))
