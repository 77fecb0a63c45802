"""Holdings from a table: a broker's export of positions, or a plain list of symbols."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from glassdesk.core.symbols import try_symbol
from glassdesk.core.text import one_line
from glassdesk.market.files import loading, workbook
from glassdesk.market.files.headings import heading_key
from glassdesk.market.files.listings import A_SHARE_CODE, plain_code, symbol_in_cell
from glassdesk.market.files.numbers import parse_number, settle_decimal_mark
from glassdesk.market.files.reading import BadFile, BadRow, DecimalMark

MAX_BYTES = 2**20
MOST_SHARES = 1e15
_SEPARATORS = ",;\t|，"
# Where a table has several headings of one meaning, the one listed first is used.
_HEADINGS = {
    "symbol": "symbol symbols ticker tickers tickersymbol stocksymbol symbolcusip tscode stockcode "
    "证券代码 股票代码 股份代号 代码 code financialinstrument instrument stock",
    "shares": "quantity qty shares numberofshares sharesheld sharesowned units position "
    "持仓数量 持股数量 股票余额 证券数量 持仓 股数 数量",
    "exchange": "exchange 交易所",
}
_TRADES = {"side", "action", "transcode", "transactiontype", "buysell", "买卖方向", "买卖标志"}
_NO_HOLDING = re.compile(r"|cash|n/a|((account|grand|sub) ?)?totals?:?", re.IGNORECASE)

Row = tuple[int, list[str]]


@dataclass
class Holdings:
    shares: dict[str, float | None] = field(default_factory=dict)
    skipped: list[dict[str, object]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, symbol: str, shares: float | None) -> None:
        """A total with an unknown part is unknown."""
        held = self.shares.get(symbol, 0)
        self.shares[symbol] = None if shares is None or held is None else round(held + shares, 8)


def read_holdings(path: Path, decimal: DecimalMark | None = None) -> Holdings:
    """Lots of one symbol are added up. A row that is no holding is listed as skipped."""
    try:
        return _holdings_in(_text_of(path, decimal), decimal)
    except BadFile as error:
        raise BadFile(f"{one_line(path.name, 80)}: {error.message}", error.data) from error


def _text_of(path: Path, decimal: DecimalMark | None) -> str:
    raw = loading.read_start(path, MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise BadFile(f"It is larger than {MAX_BYTES // 2**20} MB. Keep only the positions.")
    if not workbook.is_workbook(raw):
        return loading.as_text(raw)
    sheets = list(workbook.sheets_of(path, decimal).values())
    return next((text for text in sheets if _find_header(text)), sheets[0] if sheets else "")


def _holdings_in(text: str, decimal: DecimalMark | None) -> Holdings:
    found = Holdings()
    separator, header, rows = _find_header(text) or _bare_list(text)
    columns = _columns(header)
    if _TRADES & set(map(heading_key, header)):
        raise BadFile("It lists trades, not holdings. Export the account's positions instead.")

    def cell(cells: list[str], meaning: str) -> str:
        return cells[columns[meaning]] if columns.get(meaning, len(cells)) < len(cells) else ""

    if "shares" not in columns:
        found.notes.append("It has no column such as Quantity, so no number of shares is stored.")
    mark = decimal or settle_decimal_mark((cell(cells, "shares") for _, cells in rows), separator)
    codes = [plain_code(cell(cells, "symbol")) for _, cells in rows]
    has_a_shares = any(code.isdigit() and len(code) == A_SHARE_CODE for code in codes)
    for (line, cells), code in zip(rows, codes, strict=True):
        try:
            if any(cells[len(header) :]):
                raise BadRow("more cells than headings", separator.join(cells))
            if _NO_HOLDING.fullmatch(code) and code != "CASH":  # which is a bank's symbol
                raise BadRow("no symbol", code)
            symbol = symbol_in_cell(code, cell(cells, "exchange"), has_a_shares)
            shares = _shares(cell(cells, "shares"), mark)
            if shares == 0:
                raise BadRow("no shares", code)
        except BadRow as row:
            found.skipped.append(
                {"line": line, "reason": row.reason, "text": one_line(row.value or cells[0], 60)}
            )
        else:
            found.add(symbol, shares)
            if shares is None and "shares" in columns:
                found.notes.append(f"Line {line}: {symbol} has no readable number of shares.")
    if not found.shares:
        first = "; ".join(f"line {s['line']} has {s['reason']}" for s in found.skipped[:3])
        raise BadFile(f"It holds no position{f' ({first})' if first else ''}. Check its columns.")
    return found


def _shares(text: str, mark: DecimalMark) -> float | None:
    try:
        shares = parse_number(text, mark)
    except BadRow:
        return None
    return shares if abs(shares or 0) < MOST_SHARES else None


def _columns(header: list[str]) -> dict[str, int]:
    keys = list(map(heading_key, header))
    return {
        meaning: keys.index(spelling)
        for meaning, spellings in _HEADINGS.items()
        for spelling in reversed(spellings.split())
        if spelling in keys
    }


def _find_header(text: str) -> tuple[str, list[str], list[Row]] | None:
    """The first row with the most known headings. Titles may stand above it."""
    best, most = None, 0
    for separator in _SEPARATORS:
        rows = list(_rows(text, separator))
        for index, (_, cells) in enumerate(rows[:60]):
            columns = _columns(cells)
            if "symbol" in columns and (score := 2 * len(columns) + (len(cells) > 1)) > most:
                below = [row for row in rows[index + 1 :] if row[1] != cells]
                best, most = (separator, cells, below), score
    if best and text.count('"') % 2 and any("\n" in "".join(cells) for _, cells in best[2]):
        raise BadFile("It opens a quote that never closes. Correct that line.")
    return best


def _bare_list(text: str) -> tuple[str, list[str], list[Row]]:
    """Without a header only symbols can be read, since a number might be a price."""
    rows = [(line, [cell]) for line, cells in _rows(text, ",") for cell in cells if cell]
    symbols = [try_symbol(plain_code(cell)) for _, (cell,) in rows]
    one_a_line = len({line for line, _ in rows}) == len(rows)
    if not all(symbols) or not (one_a_line or all(cell[0].isalpha() for _, (cell,) in rows)):
        raise BadFile(
            "It has no column headed Symbol or Ticker. Add a first line such as Symbol,Quantity."
        )
    return ",", ["symbol"], rows


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for raw in reader:
            if any(cells := [cell.strip() for cell in raw]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise BadFile(f"Line {reader.line_num} cannot be read ({error}). Correct it.") from error
