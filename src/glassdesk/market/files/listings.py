"""A table of symbols and company names, with Hong Kong's board lots if it has them."""

import unicodedata

from glassdesk.core.clock import utc_now
from glassdesk.core.markets import CN, HK, US
from glassdesk.core.names import short_forms
from glassdesk.core.records import BOARD_LOT, Listing, Snapshot
from glassdesk.core.symbols import market_of, try_symbol
from glassdesk.market.files.headings import heading_key
from glassdesk.market.files.reading import BadRow, Kind, Reading
from glassdesk.market.files.rows import Rows
from glassdesk.market.files.table import Table

_NAMES = ("name", "full name", "English name")
_TEXTS = ("symbol", *_NAMES, "exchange", "industry", "board lot")
A_SHARE_CODE = 6


def holds_listings(table: Table) -> bool:
    return table.has("symbol") and any(map(table.has, _NAMES)) and not table.has("date")


def read_listings(table: Table, reading: Reading) -> None:
    reading.kind = Kind.LISTINGS
    keys = list(map(heading_key, table.header))
    if "tscode" in keys:  # Tushare's table also has the bare code, under "symbol"
        table.columns["symbol"] = keys.index("tscode")
    rows = Rows(table, reading, texts=_TEXTS)
    codes = [plain_code(code) for code in table.cells(table.columns["symbol"])]
    has_a_shares = any(code.isdigit() and len(code) == A_SHARE_CODE for code in codes)
    known_at = reading.options.known_at.now(HK) if reading.options.known_at else utc_now()
    for listing, lot in rows.collect(lambda: _read_row(rows, has_a_shares), "listings"):
        reading.batch.listings.append(listing)
        if lot:
            payload = {"shares": lot}
            reading.batch.snapshots.append(Snapshot(listing.symbol, BOARD_LOT, known_at, payload))
    if reading.batch.snapshots and not reading.options.known_at:
        reading.note("Board lots count from now on; --known-at gives them an earlier date.")


def _read_row(rows: Rows, has_a_shares: bool) -> tuple[Listing, int | None]:
    symbol = symbol_in_cell(plain_code(rows.text("symbol")), rows.text("exchange"), has_a_shares)
    names = [name for meaning in _NAMES if (name := rows.text(meaning))]
    if not names:
        raise BadRow("no name", symbol)
    listing = Listing(
        symbol,
        names[0],
        rows.text("exchange") or None,
        industry=rows.text("industry") or None,
        other_names=(*short_forms(names[0]), *names[1:]),
    )
    return listing, _lot(rows.text("board lot")) if market_of(symbol) is HK else None


def symbol_in_cell(code: str, exchange: str, has_a_shares: bool) -> str:
    """A spreadsheet turns 002594 into 2594, which is a Hong Kong code. No zero is guessed."""
    venue = plain_code(exchange).upper()
    if code.isdigit() and (placed := try_symbol(f"{venue}:{code}")) and market_of(placed) is not US:
        return placed
    if code.isdigit() and len(code) < A_SHARE_CODE:
        on_mainland = market_of(try_symbol(f"{venue}:000001") or "") is CN
        if on_mainland or (has_a_shares and not code.startswith("0")):
            raise BadRow("a code that may have lost its leading zeros", code)
    if symbol := try_symbol(code):
        return symbol
    raise BadRow("no symbol", code)


def _lot(text: str) -> int | None:
    digits = plain_code(text).replace(",", "").removesuffix(".0")
    if not digits:
        return None
    if not (digits.isascii() and digits.isdigit() and len(digits) < 8 and int(digits)):
        raise BadRow("the board lot is not a number of shares", text)
    return int(digits)


def plain_code(cell: str) -> str:
    """Without what exporters add to keep a code's zeros: ="000001" or '000001."""
    return unicodedata.normalize("NFKC", cell).strip("=\"'\t ")
