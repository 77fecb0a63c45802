"""Splits and dividends from a table of their own."""

import re
from collections import defaultdict
from datetime import date
from typing import NamedTuple

from glassdesk.core.records import Dividend, Split
from glassdesk.core.symbols import currency_of, market_of
from glassdesk.market.files.numbers import parse_number
from glassdesk.market.files.reading import BadFile, BadRow, DecimalMark, Kind, Reading
from glassdesk.market.files.rows import Rows
from glassdesk.market.files.table import Table

_RATIO = re.compile(":|/|-?for-?", re.IGNORECASE)
_MAX_RATIO = 10_000


class _Action(NamedTuple):
    symbol: str
    ex_date: date
    label: str  # tells a special dividend from the regular one
    dividend: float | None
    split: float | None


def holds_actions(table: Table) -> bool:
    named = any(map(table.has, ("dividend", "split", "split to", "ratio")))
    by_row = table.has("action", "value") or table.has("ex-date", "amount")
    return (table.has("date") or table.has("ex-date")) and (named or by_row)


def read_actions(table: Table, reading: Reading) -> None:
    reading.kind = Kind.ACTIONS
    when = "ex-date" if table.has("ex-date") else "date"
    rows = Rows(
        table,
        reading,
        texts=(when, "symbol", "action", "currency"),
        numbers=("dividend", "amount", "value", "split", "ratio", "split from", "split to"),
    )
    splits: dict[tuple[str, date], float] = {}
    paid: dict[tuple[str, date], float] = defaultdict(float)
    actions = rows.collect(lambda: _read_action(rows, when), "splits or dividends")
    for symbol, ex_date, _, dividend, split in dict.fromkeys(actions):
        if split and splits.setdefault((symbol, ex_date), split) != split:
            raise BadFile(f"It has two different splits of {symbol} on {ex_date}. Remove one.")
        if dividend:
            if (symbol, ex_date) in paid:
                reading.note(f"{symbol}'s dividends of {ex_date} are added together.")
            paid[symbol, ex_date] += dividend
    reading.batch.splits = [Split(*key, ratio) for key, ratio in splits.items()]
    reading.batch.dividends = [Dividend(*key, round(cash, 8)) for key, cash in paid.items()]
    if when == "date":
        reading.note("Each date is taken as the ex-date.")
    if paid and table.separator:
        reading.note("Dividends are taken as paid at the time, not adjusted for later splits.")


def split_ratio(text: str, mark: DecimalMark) -> float | None:
    """New shares for each old one, from `4`, `4:1`, `4/1` or `4-for-1`. 0 and 1 mean none."""
    if not text:
        return None
    parts = [parse_number(part.strip(), mark) for part in _RATIO.split(text)]
    if len(parts) == 1 and parts[0] in (None, 0, 1):
        return None
    new, old = parts[0], parts[1] if len(parts) == 2 else 1
    if len(parts) > 2 or not new or not old or not 1 / _MAX_RATIO <= new / old <= _MAX_RATIO:
        raise BadRow("not a split ratio", text)
    return new / old if new != old else None


def _read_action(rows: Rows, when: str) -> _Action:
    symbol, label = rows.symbol(), rows.text("action").casefold()
    ex_date = rows.day(when, market_of(symbol))
    ratio, dividend = rows.text("split") or rows.text("ratio"), rows.number("dividend")
    if rows.text("split to"):
        ratio = f"{rows.text('split to')}:{rows.text('split from')}"
    if "split" in label:
        ratio = ratio or rows.text("value") or rows.text("amount")
    elif dividend is None and (when == "ex-date" or "div" in label):
        dividend = rows.number("amount") or rows.number("value")
    split = split_ratio(ratio, rows.mark)
    if not dividend and not split:
        raise BadRow("neither a split nor a dividend", str(ex_date))
    if dividend and dividend < 0:
        raise BadRow("a negative dividend", f"{dividend:g} on {ex_date}")
    currency = rows.text("currency").upper()
    if dividend and currency and currency != (currency_of(symbol) or currency):
        raise BadRow("paid in another currency than the price's", currency)
    return _Action(symbol, ex_date, label, dividend, split)
