"""Opens a file in the way that suits it: whole, as a stream of prices, or sheet by sheet."""

from functools import partial
from pathlib import Path

from glassdesk.core.text import decode_text, one_line
from glassdesk.market.files import loading, workbook
from glassdesk.market.files.detection import is_price_table, read_content, reader_of
from glassdesk.market.files.prices import read_prices
from glassdesk.market.files.reading import BadFile, Reading, UnknownKind
from glassdesk.market.files.table import table_from_text

HELD_WHOLE_BYTES = 2**20


def read_file(path: Path, reading: Reading) -> int:
    """Fills in `reading`, and returns the size of what was read."""
    start = loading.read_start(path, HELD_WHOLE_BYTES)
    if workbook.is_workbook(start):
        return _read_workbook(path, reading)
    if len(start) < HELD_WHOLE_BYTES:
        read_content(loading.as_text(start), reading)
        return len(start)
    size = loading.unpacked_size(path)
    start = start.rpartition(b"\n")[0] or start  # not within a character
    text = decode_text(start).lstrip("\ufeff").replace("\x00", "")
    table = table_from_text(text, partial(loading.stream_lines, path, start))
    if table and table.header and is_price_table(text, table):
        read_prices(table, reading)
    else:
        read_content(loading.load_text(path), reading)
    return size


def _read_workbook(path: Path, reading: Reading) -> int:
    sheets = workbook.sheets_of(path, reading.options.decimal)
    if not sheets:
        raise UnknownKind("It is empty.")
    known = [title for title, text in sheets.items() if reader_of(table_from_text(text))]
    reading.symbols_by_sheet = len(known) > 1
    priced: set[str] = set()
    for title in known or list(sheets)[:1]:  # reading one of no known kind says what is wrong
        reading.sheet, before = one_line(title, 40), len(reading.batch.prices)
        try:
            read_content(sheets[title], reading)
        except BadFile as error:
            raise type(error)(f"Sheet {reading.sheet}: {error.message}", error.data) from error
        symbols = {series.symbol for series in reading.batch.prices[before:]}
        if symbols & priced:
            reading.warnings.append(
                f"Several sheets are read as {min(symbols & priced)}. If they hold different "
                "stocks, name each sheet after its symbol, in capitals."
            )
        priced |= symbols
    if others := [title for title in sheets if title not in known]:
        reading.note(f"Sheets of no known kind are not read: {one_line(', '.join(others), 120)}.")
    return sum(map(len, sheets.values()))
