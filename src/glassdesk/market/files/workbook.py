"""The sheets of an Excel workbook, each as the text of a CSV file."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from glassdesk.core.text import one_line
from glassdesk.market.files.reading import BadFile, DecimalMark, UnknownKind

MAX_WORKBOOK_BYTES = 128 * 2**20  # unpacked
_MAX_ROWS, _MAX_COLUMNS = 2**20, 500
_EMPTY_ROWS_KEPT = 10_000  # to keep row numbers; one stray cell can stand for a million more
_ZIP = b"PK\x03\x04"


def is_workbook(start: bytes) -> bool:
    return start.startswith(_ZIP)


def sheets_of(path: Path, mark: DecimalMark | None) -> dict[str, str]:
    """The visible sheets that hold anything, by title. A formula gives its saved value."""
    from openpyxl import load_workbook

    try:
        _check_archive(path)
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                sheets, room = {}, MAX_WORKBOOK_BYTES
                for sheet in book.worksheets:
                    if sheet.sheet_state == "visible":
                        sheet.reset_dimensions()  # some programs state them wrongly
                        sheets[sheet.title] = _as_csv(sheet.iter_rows(), mark, room)
                        room -= len(sheets[sheet.title])
    except BadFile:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise BadFile(
            f"The Excel workbook is damaged ({one_line(str(error), 80)}). Save it again, or as CSV."
        ) from error
    return {title: text for title, text in sheets.items() if text.strip(",\r\n")}


def _check_archive(path: Path) -> None:
    """No member unpacks to more than it declares, so the declared sizes settle it."""
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise _too_large()
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if not any(member.filename == "xl/workbook.xml" for member in members):
        raise UnknownKind("It is a zip archive, not an xlsx workbook. Unpack it, or save as CSV.")
    if sum(member.file_size for member in members) > MAX_WORKBOOK_BYTES:
        raise _too_large()


def _as_csv(rows: Iterable[tuple[Any, ...]], mark: DecimalMark | None, room: int) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    width = empty = 0
    for row in islice(rows, _MAX_ROWS):
        if not row and (empty := empty + 1) > _EMPTY_ROWS_KEPT:
            continue
        if any(cell.value is not None for cell in row[_MAX_COLUMNS:]):
            raise BadFile(f"A sheet has over {_MAX_COLUMNS} columns. Save it as CSV.")
        cells = [_as_text(cell, mark) for cell in row[:_MAX_COLUMNS]]
        width = max(width, len(cells))  # empty cells at a row's end are not saved
        writer.writerow(cells + [""] * (width - len(cells)) if cells else [])
        if text.tell() > room:
            raise _too_large()
    return text.getvalue()


def _as_text(cell: Any, mark: DecimalMark | None) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time.min else value)
    if isinstance(value, int) and set(cell.number_format or "") == {"0"}:  # a code such as 000001
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, float) and mark is DecimalMark.COMMA:
        return str(value).replace(".", ",")
    return "" if value is None else " ".join(str(value).splitlines())


def _too_large() -> BadFile:
    limit = MAX_WORKBOOK_BYTES // 2**20
    return BadFile(f"The workbook unpacks to more than {limit} MB. Save its sheets as CSV.")
